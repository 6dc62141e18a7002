"""How long a run's episodes were: in steps, or for completions in tokens or characters."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from rewards.core.formula.arrays import Floats
from rewards.core.run.columns import LENGTH, as_numbers
from rewards.core.run.pooling import PooledRun
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec

_TOKENS = re.compile(r"(^|/)(completion_tokens|(completions?|response)[/_](mean_)?length(/mean)?)$", re.IGNORECASE)
_STEPS = re.compile(
    r"(^|/)((mean|avg|average)_?)?(ep|episode|episodic)[_ ]?len(gths?)?(_(mean|avg)|/step|/iter)?$", re.IGNORECASE
)


class EpisodeLengths(NamedTuple):
    """A length for each episode, or an iteration's mean of them."""

    values: Floats
    unit: str


def episode_lengths(run: Run) -> EpisodeLengths | None:
    """None if the run doesn't tell them."""
    return run.cached("episode lengths", lambda: _lengths(run), lambda found: found.values.nbytes if found else 0)


def _lengths(run: Run) -> EpisodeLengths | None:
    if isinstance(run, PooledRun):
        each = episode_lengths(run.whole)
        if each is None:
            return None
        longest = pd.Series(each.values).groupby(run.pool_of).max()
        return EpisodeLengths(np.asarray(longest, dtype=np.float64), each.unit)
    if not run.one_step or LENGTH in run.columns:
        return EpisodeLengths(run.lengths.astype(float), "steps")
    for pattern, unit in ((_TOKENS, "tokens"), (_STEPS, "steps")):
        if column := next(filter(pattern.search, run.signals), None):
            return EpisodeLengths(as_numbers(run.store.ends([column])[0], column), unit)
    if "completion" in run.texts:
        counted = score(run, Spec.parse('terms.length.formula = "len(completion)"')).terms["length"]
        return EpisodeLengths(np.asarray(counted, dtype=np.float64), "characters")
    return None
