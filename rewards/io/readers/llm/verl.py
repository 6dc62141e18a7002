"""The completions that verl dumps: a file for each training step, with the total as `score`.

Formulas read `input` as `prompt`, `output` as `completion`, and a dict's fields as gts/target or extra_info/index. The
trainer that writes `uid` dumps none of the reward function's extra keys. Advantages use TRL's epsilon of 1e-4, where
verl has 1e-6. Under DAPO's reward manager a function's own `score` overwrites the total, so the logged reward is
`score` plus `overlong_reward`.
"""

import re
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.formula.arrays import Floats, Ints
from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers
from rewards.core.run.run import Run
from rewards.io.building import Inferred, Log
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.options import Options
from rewards.io.reader import Reader, Source
from rewards.io.readers.llm.completions import (
    completions_run,
    completions_table,
    is_exact,
    parts_of_total,
    prompt_numbers,
)
from rewards.io.tables.sheet import with_column
from rewards.io.tables.texts import is_dataset_field

_ROLES = {"prompt": ["input"], "completion": ["output"], "reward": ["score"], "batch": ["step"]}
_OVERLONG = "overlong_reward"  # the length penalty of DAPO's reward manager
# Validation dumps repeat the total as `reward`, and `pred` is the answer that was read from the completion.
_NOT_TERMS = ("reward_column", "score", "pred", "overlong", "uid", "request_id")
_ROLLOUT_ID = re.compile(r"(.+)_\d+_\d+")  # the prompt's id, the rollout and its output
_EPSILON = Note(
    "advantage-rule", "Advantages follow TRL's group rule. verl's differ slightly: its epsilon is 1e-6, not 1e-4."
)
_OVERWRITTEN = Note(
    "total-rebuilt",
    f"The reward function's own score overwrote verl's total in this dump. The logged reward is taken as score plus "
    f"{_OVERLONG}, which is what was trained on.",
)
_NO_PARTS = Note(
    "no-parts", "The trainer that writes a uid dumps only the total. The reward function's other keys are not in it."
)


def _read(source: Source, options: Options) -> Log:
    table = completions_table(source.sheet, _ROLES, options)
    as_numbers(table["reward"], "score")  # raises at a cell that is no number
    run = completions_run(table, _groups(table), source, "verl")
    notes = [_NO_PARTS] if "uid" in run.columns and not _candidates(run) else []
    if _OVERLONG not in run.signals or _has_penalty_in_total(run):
        return Log(run, infer=partial(_infer, options=options), closing_notes=[*notes, _EPSILON])
    total = np.asarray(run.numbers("reward")) + _penalty(run)
    steps = with_column(run.steps, "reward", pa.array(total)).append_column("score", run.steps["reward"])
    infer = partial(_infer_with_penalty, options=options)
    return Log(run.replace(steps=steps), infer=infer, closing_notes=[_OVERWRITTEN, _EPSILON])


def _groups(table: pa.Table) -> Ints:
    """verl may reorder a batch, so a group is the rows of one step that share a prompt's id, or else its text."""
    if "uid" in table.column_names and not table["uid"].null_count:
        uids = [str(uid) for uid in table["uid"].to_pylist()]
        prompts = [match[1] if (match := _ROLLOUT_ID.fullmatch(uid)) else uid for uid in uids]
        groups, names = pd.MultiIndex.from_arrays([table["batch"].to_pandas(), prompts]).factorize()
        if len(names) < len(table) or prompts != uids:  # else it names a row
            return groups
    return prompt_numbers(table)


def _candidates(run: Run) -> list[str]:
    return [name for name in run.signals if name not in _NOT_TERMS and not is_dataset_field(name)]


def _infer(run: Run, options: Options) -> Inferred:
    return parts_of_total(run, _candidates(run), options)


def _penalty(run: Run) -> Floats:
    return np.nan_to_num(np.asarray(run.numbers(_OVERLONG), dtype=np.float64), posinf=0, neginf=0)


def _proves_penalty(run: Run, inferred: Inferred) -> bool:
    """Whether a spec is exact, and pays the length penalty as logged."""
    return inferred.spec.knobs.get(_OVERLONG) == 1 and is_exact(run, inferred.spec)


def _has_penalty_in_total(run: Run) -> bool:
    """A function that gives a dict has its `score` written over the total. A plain number is written as `acc`."""
    total, penalty = np.asarray(run.numbers("reward")), _penalty(run)
    if not penalty.any():
        return True
    if "acc" in run.signals and np.allclose(total, np.asarray(run.numbers("acc")) + penalty, atol=1e-5, equal_nan=True):
        return True
    return _proves_penalty(run, _infer(run, {}))


def _infer_with_penalty(run: Run, options: Options) -> Inferred:
    """The parts of `score` if they are proved, or else `score` itself, beside the penalty."""
    if "terms" in options or _proves_penalty(run, _infer(run, {})):
        return _infer(run, options)
    writer = SpecWriter(run.name, options, outcome=options.get("outcome"))
    writer.add("score", 1.0)
    writer.add(_OVERLONG, 1.0)
    return Inferred(writer.spec(), [])


VERL = Reader(
    "verl",
    matches=lambda source: source.sheet.has("input", "output", "score"),
    read=_read,
    text_columns=("input", "output", "gts", "uid"),
    joins_files=True,
    about="verl: `STEP.jsonl` files, or their folder",
)
