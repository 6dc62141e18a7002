"""Which of TRL's logged rows are repeats, which form a group, and which come from an evaluation.

At each logging step the trainer writes the last batch's worth of completions that it has generated. So a batch that
is trained on twice is written twice, and an evaluation pushes out some or all of the training batch before it.

Evaluation rows get the label split=eval, and their groups may have another size. Under a rule with batch statistics,
`batch` names each evaluation batch and `trainer_step` has the step. The rows of a partial group have no advantage.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, counted, listed
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers
from rewards.core.scoring.match.stored_advantages import LOGGED_ADVANTAGE
from rewards.io.options import Options, number
from rewards.io.readers.llm.completions import prompt_numbers
from rewards.io.readers.llm.trl_state import TrainerHistory

NO_GROUP = -1
_ONE_A_PROMPT = Note(
    "no-groups",
    "There is one row a prompt, as TRL logs with log_unique_prompts=True. The rest of each group is lost, so "
    "advantages can't be worked out again. The Parquet files in the trainer's completions folder have every row.",
)


@dataclass(frozen=True)
class TrlGroups:
    """For each row, its group or `NO_GROUP`, and its place among its step's evaluation groups or -1."""

    of_row: Ints
    in_evaluation: Ints
    notes: list[Note]

    @property
    def evaluated(self) -> Flags:
        return self.in_evaluation >= 0


def without_repeats(table: pa.Table, history: TrainerHistory) -> tuple[pa.Table, list[Note]]:
    """`table` without each batch that is the one before it over again, and a note if there was any."""
    steps = as_numbers(table["batch"], "step")
    advantages = _advantages(table)
    rows = pd.MultiIndex.from_arrays([table["prompt"].to_pandas(), table["completion"].to_pandas(), advantages])
    contents = rows.factorize()[0]
    of_steps = np.split(np.arange(len(table)), np.flatnonzero(np.diff(steps)) + 1)
    size = min(map(len, of_steps))
    # W&B keeps each table that was logged, and the last step's is logged twice.
    batches = [part for of in of_steps for part in np.split(of, 1 if len(of) % size else len(of) // size)]
    is_repeat = np.zeros(len(table), dtype=bool)
    for before, batch in pairwise(batches):
        step = steps[batch[0]]
        if step <= history.last_step and step != steps[before[0]]:
            may_repeat = step not in history.training
        else:
            may_repeat = bool(advantages[batch].any())  # a policy that has settled may well say the same twice
        is_repeat[batch] = may_repeat and np.array_equal(contents[before], contents[batch])
    if not is_repeat.any():
        return table, []
    text = (
        f"{is_repeat.sum():,} of {counted(len(table), 'row')} are repeats, and are left out. TRL logs a batch again "
        "until it generates the next, as with num_iterations above 1, and once more when training ends."
    )
    return table.filter(~is_repeat), [Note("repeated-rows", text)]


def groups_of(table: pa.Table, history: TrainerHistory, options: Options) -> TrlGroups:
    """A group's rows share a step and a prompt, and their advantages add up to zero. Groups may share a prompt."""
    steps = as_numbers(table["batch"], "step")
    advantages = _advantages(table)
    prompts = prompt_numbers(table)
    alike = np.split(np.argsort(prompts, kind="stable"), np.cumsum(np.bincount(prompts))[:-1])
    if "group_size" in options:
        only_training = ~np.isin(steps, list(history.evaluated))
        size = _given_size(options, int(only_training.sum()))
        given = np.flatnonzero(only_training).reshape(-1, size)
        groups = [*given, *_divided([rows for rows in alike if not only_training[rows[0]]], size, advantages)]
    elif len(alike) == len(table) and advantages.any():
        return TrlGroups(np.full(len(table), NO_GROUP), np.full(len(table), -1), [_ONE_A_PROMPT])
    else:
        of_training = [rows for rows in alike if steps[rows[0]] not in history.evaluated]
        size = _usual_size(of_training or alike, advantages)
        groups = _divided(alike, size, advantages)
    groups.sort(key=lambda rows: rows[0])

    of_row = np.full(len(table), NO_GROUP)
    in_evaluation = _places_in_evaluations(groups, steps, history)
    whole = [rows for rows in groups if len(rows) % size == 0 or _cancel(advantages[rows])]
    for position, rows in enumerate(whole):
        of_row[rows] = position
    notes = [_size_note([rows for rows in whole if in_evaluation[rows[0]] < 0] or whole, size, steps)]
    if cut := int((of_row == NO_GROUP).sum()):
        text = f"The rest of the group is not in the log for {counted(cut, 'row')}, which so have no advantage."
        notes.append(Note("cut-groups", text))
    if evaluated := int((in_evaluation >= 0).sum()):
        text = f"{evaluated:,} of {counted(len(table), 'row')} come from evaluations, and have the label split=eval."
        notes.append(Note("evaluation-rows", text))
    return TrlGroups(of_row, in_evaluation, notes)


def _advantages(table: pa.Table) -> Floats:
    return np.nan_to_num(as_numbers(table[LOGGED_ADVANTAGE], "advantage"), posinf=0, neginf=0)


def _given_size(options: Options, rows: int) -> int:
    size = int(number(options["group_size"], "group_size"))
    if size < 2 or rows % size:
        raise RewardError(
            f"its {rows:,} rows don't fall into groups of {size}. Give the size: --read group_size=N.", code="bad-value"
        )
    return size


def _cancel(advantages: Floats) -> bool:
    """Whether the advantages of a group, or of each row of groups, add up to zero as far as a file rounds them."""
    allowed = 0.01 * np.abs(advantages).sum(axis=-1) + 1e-3 * advantages.shape[-1]
    return bool((np.abs(advantages.sum(axis=-1)) <= allowed).all())


def _usual_size(alike: list[Ints], advantages: Floats) -> int:
    """The commonest number of rows with one prompt, or a part of that where every prompt is repeated."""
    telling = [rows for rows in alike if advantages[rows].any() and _cancel(advantages[rows])]
    counts = np.bincount([len(rows) for rows in telling or alike])
    size = int(np.flatnonzero(counts == counts.max())[0 if telling else -1])
    if not telling:
        return size
    usual = np.array([advantages[rows] for rows in telling if len(rows) == size])
    if np.allclose(usual.std(axis=1, ddof=min(1, size - 1)), 1, atol=2e-3):  # each was normalised as one group
        return size
    return next(part for part in range(min(2, size), size + 1) if size % part == 0 and _cancel(usual.reshape(-1, part)))


def _divided(alike: list[Ints], size: int, advantages: Floats) -> list[Ints]:
    """The rows of each prompt, as several groups of `size` where their advantages allow it."""
    groups: list[Ints] = []
    for rows in alike:
        whole = len(rows) // size * size
        if whole and _cancel(advantages[rows[:whole]].reshape(-1, size)):
            groups += [*rows[:whole].reshape(-1, size), rows[whole:]]
        else:
            groups.append(rows)
    return [rows for rows in groups if len(rows)]


def _places_in_evaluations(groups: list[Ints], steps: Floats, history: TrainerHistory) -> Ints:
    """An evaluation's groups are the last of their step. The first of them may have been pushed out."""
    places = np.full(len(steps), -1)
    left = {step: prompts or len(groups) for step, prompts in history.evaluated.items()}
    for rows in reversed(groups):
        step = int(steps[rows[0]])
        if left.get(step):
            left[step] -= 1
            places[rows] = left[step]
    return places


def _size_note(groups: list[Ints], size: int, steps: Floats) -> Note:
    text = f"A group is {counted(size, 'completion')} of one prompt."
    if odd := dict.fromkeys(f"{steps[rows[0]]:g}" for rows in groups if len(rows) != size):
        text += f" Groups of other sizes, as an evaluation may have, are at step {listed(odd)}."
    return Note("group-size", text)
