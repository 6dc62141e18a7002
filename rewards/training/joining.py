"""Add rollouts to a recording as new policies."""

from collections.abc import Iterable
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.analysis.names import noun
from rewards.core.errors import RewardError, counted
from rewards.core.formula.arrays import Floats
from rewards.core.notes import MATCH, Note
from rewards.core.run.columns import UNEXPLAINED_COLUMN
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.io.combine import stacked
from rewards.training.tasks.registered import OWN_REWARD, reads_reward

RECORDED = "recorded"  # the policy of episodes that had none


def joined(whole: Run, rollouts: Run) -> Run:
    """A new run. It keeps the recording's own spec, so the rollouts' logged reward is what that would have paid."""
    if (whole.domain, whole.keys) != (rollouts.domain, rollouts.keys) or not whole.has_steps or whole.groups:
        raise RewardError("it is another kind of log.")
    run = _held(whole)
    spec = run.own_spec or rollouts.spec
    old, new = run.steps, _named_as(run, rollouts.steps)
    if "policy" not in old.column_names:
        old = _with(old, "policy", pa.repeat(RECORDED, len(old)))
    for column in spec.program.uses:
        if column.default is not None and column.name in new.column_names and run.find(column.name) is None:
            old = _with(old, column.name, pa.repeat(column.default, len(old)))
    new = _with_logged_reward(new, run)
    if UNEXPLAINED_COLUMN in old.column_names:
        new = _with(new, UNEXPLAINED_COLUMN, pa.repeat(0.0, len(new)))

    policies = pc.unique(new["policy"]).to_pylist()
    taken = set(pc.unique(old["policy"].cast(pa.string())).to_pylist())
    turn = next(it for it in count(1) if taken.isdisjoint(_numbered(policies, it)))
    if turn > 1:
        for name in ("policy", "episode"):
            new = _with(new, name, pc.binary_join_element_wise(new[name], str(turn), "_"))
    frames = dict(zip(_numbered(rollouts.frames, turn), rollouts.frames.values(), strict=True))
    notes = [note for note in run.coded_notes if note.code != MATCH]
    if note := left_out(whole):
        notes.append(Note("left-out", note))
    return Run(
        stacked([old, new]).combine_chunks(),
        spec,
        labels=list(dict.fromkeys([*run.labels, *rollouts.labels])),
        outcomes=run.outcomes,
        frames={**run.frames, **frames},
        name=run.name,
        domain=run.domain,
        origin=". ".join(filter(None, [run.origin, rollouts.origin])),
        notes=list(dict.fromkeys([*notes, *rollouts.coded_notes])),
    )


def left_out(whole: Run) -> str | None:
    """A run that stays on disk is not copied whole for a preview. This says so, if any episode is left behind."""
    held, count = _held(whole).layout.count, whole.layout.count
    if held == count:
        return None
    return (
        f"The recording is too large to copy, so the trained episodes join a sample of it: {held:,} of "
        f"{counted(count, noun(whole))}. The original is unchanged."
    )


def _held(whole: Run) -> Run:
    """Whole episodes, in memory. A sample may cut a long one or lack some of its agents, which would falsify it."""
    run = whole.sample()
    if run is whole:
        return run
    held, full = (it.episodes["steps"].groupby(level="episode").sum() for it in (run, whole))
    uncut = held.index[held == full[held.index]]
    if uncut.empty:
        raise RewardError("its episodes are too long to copy.")
    return run.with_steps(run.steps.filter(pc.is_in(run.steps["episode"], pa.array(uncut))), run.own_spec)


def _numbered(names: Iterable[str], turn: int) -> list[str]:
    return [f"{name}_{turn}" if turn > 1 else name for name in names]


def _named_as(run: Run, steps: pa.Table) -> pa.Table:
    """A log may hold NAME as info/NAME."""
    for name in steps.column_names:
        if (theirs := run.find(name)) and theirs not in steps.column_names:
            steps = steps.rename_columns({name: theirs})
    return steps


def _with_logged_reward(steps: pa.Table, run: Run) -> pa.Table:
    if "reward" not in run.columns:
        return steps.select([name for name in steps.column_names if name != "reward"])
    if reads_reward(run.spec) and OWN_REWARD in steps.column_names:
        return _with(steps, "reward", steps[OWN_REWARD])
    return _with(steps, "reward", pa.array(_paid(Run(steps, name="the environment"), run.spec)))


def _paid(run: Run, spec: Spec) -> Floats:
    scores, paid = score(run, spec), np.zeros(len(run.steps))
    for position in range(run.layout.count):
        paid[run.layout.rows(position)] = scores.step_matrix(position) @ scores.coefficients
    return paid


def _with(steps: pa.Table, name: str, values: pa.Array | pa.ChunkedArray) -> pa.Table:
    if name in steps.column_names:
        return steps.set_column(steps.column_names.index(name), name, values)
    return steps.append_column(name, values)
