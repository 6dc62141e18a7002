"""Add rollouts to a recording as new policies."""

from collections.abc import Collection, Iterable
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rewards.analysis.names import noun
from rewards.core.errors import RewardError, counted, listed
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import columns_read
from rewards.core.notes import MATCH, Note
from rewards.core.run.columns import KEYS, UNEXPLAINED_COLUMN, as_numbers, leaf
from rewards.core.run.run import Run
from rewards.core.run.transitions import is_transition
from rewards.core.run.values import Catalog
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.io.combine import stacked
from rewards.io.record.cells import arrays
from rewards.training.tasks.registered import OWN_REWARD, reads_reward
from rewards.training.tasks.weights import MADE_WITH

RECORDED = "recorded"  # the policy of episodes that had none


def joined(recording: Run, rollouts: Run, continued: Collection[str] = ()) -> Run:
    """A new run: the episodes of `recording`, and then those of `rollouts`.

    It keeps the recording's own spec, so the rollouts' logged reward is what that would have paid. If the recording
    has their policies' names already, their policies and episodes get a number: trained_2. The names of `continued`
    policies don't count as taken: those gain episodes. Raises if the rollouts were paid for signals that hold other
    weights than the recording's do, since the same spec would pay the two unlike.
    """
    is_same_kind = recording.domain == rollouts.domain and recording.keys == rollouts.keys
    if not is_same_kind or not recording.has_steps or recording.groups:
        raise RewardError("it is another kind of log.", code="unsupported")
    copied = copied_part(recording)
    spec = copied.own_spec or rollouts.spec

    new_steps, weight_notes = _at_recorded_weights(rollouts, spec)
    new_steps = _with_arrays_as_in(copied, _with_names_of(copied, new_steps))
    old_steps = _with_missing_columns(copied, spec, new_steps.column_names)
    new_steps = _with_logged_reward(new_steps, copied, rollouts.spec)
    if UNEXPLAINED_COLUMN in old_steps.column_names:
        new_steps = _with_constant(new_steps, UNEXPLAINED_COLUMN, 0.0)

    number = _first_free_number(old_steps, new_steps, continued)
    if number > 1:
        for name in ("policy", "episode"):
            new_steps = _with_column(new_steps, name, pc.binary_join_element_wise(new_steps[name], str(number), "_"))
    new_frames = dict(zip(_numbered(rollouts.frames, number), rollouts.frames.values(), strict=True))
    played_in = copied if copied.env_id or copied.env_arguments or copied.domain else rollouts

    return Run(
        stacked([old_steps, new_steps]).combine_chunks(),
        spec,
        labels=list(dict.fromkeys([*copied.labels, *rollouts.labels])),
        outcomes=copied.outcomes,
        frames={**copied.frames, **new_frames},
        name=copied.name,
        domain=copied.domain,
        env_id=played_in.env_id,
        env_arguments=played_in.env_arguments,
        origin=". ".join(filter(None, [copied.origin, rollouts.origin])),
        notes=[*_joined_notes(copied, left_out(recording), rollouts), *weight_notes],
    )


def left_out(recording: Run) -> str | None:
    """A run that stays on disk is not copied whole for a preview. This says so, if any episode is left behind."""
    copied_count = copied_part(recording).layout.count
    full_count = recording.layout.count
    if copied_count == full_count:
        return None
    return (
        f"The recording is too large to copy, so the new episodes join a sample of it: {copied_count:,} of "
        f"{counted(full_count, noun(recording))}. The original is unchanged."
    )


def copied_part(recording: Run) -> Run:
    """Whole episodes, in memory. A sample may cut a long one or lack some of its agents, which would falsify it."""
    sample = recording.sample()
    if sample is recording:
        return sample
    sampled_steps = _steps_by_episode(sample)
    full_steps = _steps_by_episode(recording)[sampled_steps.index]
    uncut = sampled_steps.index[sampled_steps == full_steps]
    if uncut.empty:
        raise RewardError("its episodes are too long to copy.", code="too-large")
    is_uncut = pc.is_in(sample.steps["episode"], pa.array(uncut))
    return sample.with_steps(sample.steps.filter(is_uncut), sample.own_spec)


def _steps_by_episode(run: Run) -> "pd.Series[int]":
    """Over all the episode's agents."""
    return run.episodes["steps"].groupby(level="episode").sum()


def _joined_notes(copied: Run, left_out_text: str | None, rollouts: Run) -> list[Note]:
    """Each text once. How well the spec matched the recording alone says nothing of the joined run."""
    notes = [note for note in copied.coded_notes if note.code != MATCH]
    if left_out_text:
        notes.append(Note("left-out", left_out_text))
    notes += rollouts.coded_notes
    return list({note.text: note for note in notes}.values())


def _first_free_number(old_steps: pa.Table, new_steps: pa.Table, continued: Collection[str]) -> int:
    """The lowest number with which none of the new policies' names is taken."""
    policies = pc.unique(new_steps["policy"]).to_pylist()
    taken = set(pc.unique(old_steps["policy"].cast(pa.string())).to_pylist()) - set(continued)
    return next(number for number in count(1) if taken.isdisjoint(_numbered(policies, number)))


def _numbered(names: Iterable[str], number: int) -> list[str]:
    return [f"{name}_{number}" if number > 1 else name for name in names]


def _at_recorded_weights(rollouts: Run, spec: Spec) -> tuple[pa.Table, list[Note]]:
    """The rollouts' steps, where each signal that holds a weight holds the one of `spec`'s recording, and notes."""
    steps = rollouts.steps
    made_with = {
        name.removeprefix(MADE_WITH): steps[name][0].as_py()
        for name in steps.column_names
        if name.startswith(MADE_WITH)
    }
    steps = steps.drop_columns([MADE_WITH + name for name in made_with])
    paid_for = {rollouts.find(leaf(column.name)) for column in rollouts.spec.program.uses}
    unknown = []
    for term in spec.program.terms:
        entry = spec.model.terms[term.name]
        used = made_with.get(entry.export or "")
        if used is None or entry.recorded_with in (used, None):
            continue
        if not isinstance(entry.recorded_with, float):
            unknown.append(f"{entry.export}={used:g}")
            continue
        signals = [rollouts.find(leaf(column.name)) for column in columns_read(term.value)]
        if not used or len(signals) != 1 or signals[0] is None or signals[0] in paid_for:
            raise RewardError(
                f"it was recorded with {entry.export}={entry.recorded_with:g}, and they were played with {used:g}.",
                code="unsupported",
            )
        steps = _with_column(steps, signals[0], pc.multiply(steps[signals[0]], entry.recorded_with / used))
    if not unknown:
        return steps, []
    text = (
        f"The new episodes are from an environment with {listed(unknown)}. The log doesn't tell its own weights: "
        "if they were others, the two are not paid alike. Give them with --read weight.TERM=VALUE, and start again."
    )
    return steps, [Note("recorded-weights-unknown", text)]


def _with_arrays_as_in(run: Run, steps: pa.Table) -> pa.Table:
    """`steps` with each array held as `run` holds it: in one column of lists, or in a column for each element."""
    theirs, ours = Catalog(run.steps.schema), Catalog(steps.schema)
    for name in ours.lists:
        if (held := theirs.held(name)) and held.is_family:
            stem = held.columns[0].removesuffix("_0")
            elements = np.asarray(Run(steps.select([name])).values(name)).reshape(len(steps), -1).T
            steps = steps.drop_columns([name])
            for position, values in enumerate(elements):
                steps = _with_column(steps, f"{stem}_{position}", pa.array(values))
    for name, members in ours.families.items():
        if (held := theirs.held(name)) and held.columns[0] in theirs.lists:
            rows = np.column_stack([as_numbers(steps[member], member) for member in members])
            steps = _with_column(steps.drop_columns(members), held.columns[0], arrays(rows))
    return steps


def _with_names_of(run: Run, steps: pa.Table) -> pa.Table:
    """`steps` with its columns named as they are in `run`: a log may hold NAME as info/NAME, or the reverse."""
    for name in steps.column_names:
        name_in_run = run.find(name)
        if not name_in_run and leaf(name) in run.columns and leaf(name) not in (*KEYS, "reward"):
            name_in_run = None if is_transition(name) else leaf(name)
        if name_in_run and name_in_run not in steps.column_names:
            steps = steps.rename_columns({name: name_in_run})
    return steps


def _with_missing_columns(run: Run, spec: Spec, new_columns: list[str]) -> pa.Table:
    """The run's steps with a policy, and with the spec's default for each signal that only the rollouts have."""
    steps = run.steps
    if "policy" not in steps.column_names:
        steps = _with_constant(steps, "policy", RECORDED)
    for signal in spec.program.uses:
        if signal.default is not None and signal.name in new_columns and run.find(signal.name) is None:
            steps = _with_constant(steps, signal.name, signal.default)
    return steps


def _with_logged_reward(steps: pa.Table, run: Run, played_under: Spec) -> pa.Table:
    """`steps` with the `reward` that `run` would have logged for them, or with none if it logs none.

    If either spec reads `reward`, that must go on meaning the environment's own.
    """
    if "reward" not in run.columns:
        return steps.select([name for name in steps.column_names if name != "reward"])
    if (reads_reward(run.spec) or reads_reward(played_under)) and OWN_REWARD in steps.column_names:
        return _with_column(steps, "reward", steps[OWN_REWARD])
    return _with_column(steps, "reward", pa.array(step_rewards(Run(steps, name="the environment"), run.spec)))


def step_rewards(run: Run, spec: Spec) -> Floats:
    """What `spec` pays on each row of a run in memory."""
    scores = score(run, spec)
    rewards = np.zeros(len(run.steps))
    for position in range(run.layout.count):
        rewards[run.layout.rows(position)] = scores.step_matrix(position) @ scores.coefficients
    return rewards


def _with_constant(steps: pa.Table, name: str, value: object) -> pa.Table:
    return _with_column(steps, name, pa.repeat(value, len(steps)))


def _with_column(steps: pa.Table, name: str, values: pa.Array | pa.ChunkedArray) -> pa.Table:
    if name in steps.column_names:
        return steps.set_column(steps.column_names.index(name), name, values)
    return steps.append_column(name, values)
