"""Run an export on some recorded episodes, and compare what it pays with their scores."""

from importlib.util import find_spec
from types import ModuleType
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, counted, listed, quoted
from rewards.core.formula.nodes import walk
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.schema import UNEXPLAINED
from rewards.core.spec.spec import Spec
from rewards.io.export.target import Pay, Written
from rewards.io.export.units import as_logged

MOST_STEPS = 2000
_FEWEST_STEPS = 100
_MOST_WORK = 150_000  # steps × the nodes of the spec's graph, which keeps a check to about a second
_MOST_ONE_STEP_EPISODES = 256
_PLACES = 8  # in the run, that episodes are taken from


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

    steps = _some_steps(run, spec)
    sample = run.replace(steps=steps, spec=None)
    wanted = _scored(sample, spec)
    paid = _paid(written.code, written.pay, sample.replace(steps=as_logged(steps, spec, run)))
    # A term that is left out must pay nothing.
    for term in dict.fromkeys([*wanted, *paid]):
        scored = wanted[term].to_numpy() if term in wanted else np.zeros(len(steps))
        found = paid[term].to_numpy() if term in paid else np.zeros(len(steps))
        allowed = written.tolerance * (np.abs(scored).max() or 1.0)
        if (differs := ~(np.abs(found - scored) <= allowed)).any():
            row = int(differs.argmax())
            raise _withheld(
                f"for the term {quoted(term)} at {sample.place(row)} it pays {found[row]:.9g}, "
                f"where the score is {scored[row]:.9g}"
            )
    return Check(True, _summary(sample, spec, wanted))


def _some_steps(run: Run, spec: Spec) -> pa.Table:
    """Episodes from all over the run, one after another. Of a long one, its end."""
    size = len(walk(term.value for term in spec.program.terms))
    most = int(np.clip(_MOST_WORK // size, _FEWEST_STEPS, MOST_STEPS))
    run = run.sample()
    if run.one_step:
        return run.steps.select(run.columns).take(_whole_groups(run, min(most, _MOST_ONE_STEP_EPISODES)))
    positions = _spread(run.layout.count, _PLACES) if len(run.store) > most else range(run.layout.count)
    episodes = sorted((run.episode(position) for position in positions[:_MOST_ONE_STEP_EPISODES]), key=len)
    kept: list[pa.Table] = []
    for index, episode in enumerate(episodes):  # the shortest first, so that what they leave goes to the longer
        share = (most - sum(map(len, kept))) // (len(episodes) - index)
        kept.append(episode[-share:])
    return pa.concat_tables(kept)


def _whole_groups(run: Run, most: int) -> list[int]:
    """About `most` rows of a run of one-step episodes, with each group's together."""
    if run.groups is None:
        return _spread(run.layout.count, most)
    group_of, _ = run.groups
    groups = np.unique(group_of)
    chosen = groups[_spread(len(groups), max(1, most * len(groups) // len(group_of)))]
    return [int(row) for group in chosen for row in run.layout.first_rows[group_of == group][:MOST_STEPS]]


def _spread(count: int, most: int) -> list[int]:
    """Up to `most` of the numbers below `count`, evenly spaced."""
    return list(dict.fromkeys(np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()))


def _scored(sample: Run, spec: Spec) -> pd.DataFrame:
    """What each term pays on each row, undiscounted."""
    scores = score(sample, spec)
    terms = scores.terms if sample.one_step else pd.concat(scores.steps(*key) for key in sample.ids)
    return terms.drop(columns=UNEXPLAINED, errors="ignore")


def _paid(code: str, pay: Pay, sample: Run) -> pd.DataFrame:
    """The same, by the exported code. This is the only place where that code is run."""
    module = ModuleType("exported_reward")
    try:
        exec(compile(code, "<the export>", "exec"), vars(module))
        terms = {name: np.asarray(values, dtype=np.float64) for name, values in pay(module, sample).items()}
        return pd.DataFrame(terms, index=range(len(sample.store)))
    except RewardError:
        raise
    except Exception as error:  # it calls the user's own functions, which may raise anything
        place = "".join(f" {note}" for note in getattr(error, "__notes__", ()))
        raise _withheld(f"it raised {type(error).__name__}{place}: {str(error).rstrip('.')}") from error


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
    if idle := [term.name for term in spec.program.terms if not term.muted and not wanted[term.name].any()]:
        text += f" These paid only 0 there: {listed(idle, 5)}."
    return text
