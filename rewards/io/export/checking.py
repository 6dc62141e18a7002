"""Run an export on some recorded episodes, and compare what it pays with their scores.

The check runs the generated code and the file that `--code` named. A spec's names, texts and patterns are only strings
in it.
"""

import math
from contextlib import nullcontext
from importlib.util import find_spec
from types import ModuleType
from typing import NamedTuple

import numpy as np
import pandas as pd

from rewards.core.code.running import FAULTS, user_code
from rewards.core.errors import RewardError, counted, listed, quoted
from rewards.core.models.reward_models import RewardModel
from rewards.core.run.run import Run
from rewards.core.scoring.model_signals import model_signals
from rewards.core.scoring.scoring import score
from rewards.core.spec.schema import ADJUSTMENT
from rewards.core.spec.spec import Spec
from rewards.io.export.sampling import some_steps
from rewards.io.export.target import Pay, Written
from rewards.io.export.units import as_logged


class Check(NamedTuple):
    """Whether an export was run and agreed, and a sentence or two on what was checked or why nothing was."""

    passed: bool
    text: str


def check(written: Written, spec: Spec, run: Run | None) -> Check:
    """Run `written` on some episodes of `run`. If it fails, or pays other than `spec` scores, raise `RewardError`."""
    if isinstance(written.pay, str):
        return Check(False, f"Not checked: {written.pay}.")
    if run is None:
        return Check(False, "Not checked: there is no run to try it on.")
    if absent := [package for package in written.needs if find_spec(package) is None]:
        return Check(False, f"Not checked: running it needs {listed(absent)}, which is not installed.")

    steps = some_steps(run, spec)
    sample = run.replace(steps=steps, spec=None)
    wanted, sizes = _scored(sample, spec)
    with user_code() if spec.program.calls else nullcontext():
        paid = _paid(written.code, written.pay, as_logged(sample, spec, run))
    # A term that is left out must pay nothing.
    for term in dict.fromkeys([*wanted, *paid]):
        scored = wanted[term].to_numpy() if term in wanted else np.zeros(len(steps))
        found = paid[term].to_numpy() if term in paid else np.zeros(len(steps))
        allowed = written.tolerance * (sizes.get(term) or 1.0)
        if (differs := ~(np.abs(found - scored) <= allowed)).any():
            row = int(differs.argmax())
            raise _withheld(
                f"for the term {quoted(term)} at {sample.place(row)} it pays {found[row]:.9g}, "
                f"where the score is {scored[row]:.9g}"
            )
    return Check(True, _summary(sample, spec, wanted))


def _scored(sample: Run, spec: Spec) -> tuple[pd.DataFrame, dict[str, float]]:
    """What each term pays on each row, undiscounted, and the largest number that goes into any of its payments."""
    scores = score(sample, spec)
    if sample.one_step:
        features = scores.matrix
    else:
        features = np.concatenate([scores.step_matrix(position) for position in range(sample.layout.count)])
    names = list(scores.term_buckets)
    parts = scores.terms_of(np.abs(features) * np.sign(scores.coefficients))
    sizes = dict(zip(names, parts.max(axis=0).tolist(), strict=True))
    sizes[ADJUSTMENT] = sum(sizes.values())  # it is a difference from the sum of the others
    return pd.DataFrame(scores.terms_of(features), columns=names), sizes


def _paid(code: str, pay: Pay, sample: Run) -> pd.DataFrame:
    """The same, by the exported code. This is the only place where that code is run."""
    module = ModuleType("exported_reward")
    try:
        exec(compile(code, "<the export>", "exec"), vars(module))
        vars(module)["model_score"] = lambda *given: module.as_value(_known_score(*given))
        terms = {name: np.asarray(values, dtype=np.float64) for name, values in pay(module, sample).items()}
        return pd.DataFrame(terms, index=range(len(sample.store)))
    except RewardError:
        raise
    except FAULTS as error:  # it calls the user's own functions, which may raise anything
        place = "".join(f" {note}" for note in getattr(error, "__notes__", ()))
        raise _withheld(f"it raised {type(error).__name__}{place}: {str(error).rstrip('.')}") from error


def _known_score(name: str, label: str | None, *texts: object) -> float:
    """In place of the export's own call of a reward model: the check loads none, and takes what was scored."""
    if not all(isinstance(text, str) for text in texts):
        return math.nan
    return float(RewardModel(name, label).scores(*(np.array([str(text)], dtype=object) for text in texts))[0])


def _withheld(cause: str) -> RewardError:
    return RewardError(f"this export is not offered, since it failed its check: {cause}.", code="unsupported")


def _summary(sample: Run, spec: Spec, wanted: pd.DataFrame) -> str:
    count = sample.layout.count
    if not sample.has_steps:
        tried = counted(count, "row")
    elif sample.one_step:
        tried = counted(count, "episode")
    else:
        tried = f"{counted(len(sample.store), 'step')} of {counted(count, 'episode')}"
    text = f"Checked on {tried}: every term pays what it scores."
    if models := model_signals(spec):
        text += f" The export did not run its reward models, but was given their scores: {listed(models)}."
    weighted = [term.name for term in spec.program.terms if not term.muted and spec.knobs[term.name]]
    if idle := [name for name in weighted if not wanted[name].any()]:
        text += f" These paid only 0 there: {listed(idle, 5)}."
    return text
