"""Tables of completions, one a row: to be measured, or with their measurements already."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, counted, listed, located, quoted
from rewards.core.run.columns import as_numbers, is_numeric
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import reconciled
from rewards.core.spec.spec import Spec
from rewards.domains.text.batches import Report
from rewards.domains.text.choices import Choices
from rewards.io.options import Options
from rewards.io.tables.sheet import Sheet, read_sheet

MEASURED = ("p_ai", "similarity", "perplexity")
_ROLES = {
    "completion": ("completion", "rewrite", "paraphrase", "output", "response", "text"),
    "original": ("original", "source", "prompt", "input", "original_text"),
    "is_esl": ("is_esl", "esl"),
    "group": ("group", "group_id", "prompt_id"),
    **{name: (name,) for name in (*MEASURED, "words", "original_words", "episode", "policy", "reward")},
}
_MOST_LABEL_VALUES = 50


def is_measured(sheet: Sheet) -> bool:
    return all(sheet.column([name]) for name in MEASURED) and not sheet.column(["step"])


def is_unmeasured(sheet: Sheet) -> bool:
    """Texts, and no number that a spec could score."""
    scored = any(pa.types.is_floating(column.type) for column in sheet.table.columns) or sheet.column(
        ["reward", "step"]
    )
    return all(sheet.column(_ROLES[role]) for role in ("original", "completion")) and not scored


def read_measured(sheet: Sheet, options: Options, name: str) -> Run:
    table, notes = _standard(sheet, options)
    for column in MEASURED:
        as_numbers(table[column], column)
    return _run(table, name, f"Measured texts: {counted(len(table), 'row')}", notes)


def measure_file(
    path: Path, choices: Choices, options: Options, report: Report, shown: str, notes: Sequence[str] = ()
) -> Run:
    with located(shown):
        return measure_sheet(read_sheet(path, options), choices, options, report, path.stem, notes)


def measure_sheet(
    sheet: Sheet, choices: Choices, options: Options, report: Report, name: str, notes: Sequence[str] = ()
) -> Run:
    from rewards.domains.text.measure import measure

    table, read_notes = _standard(sheet, options)
    if "completion" not in table.column_names:
        own = listed(sheet.table.column_names)
        raise RewardError(f"there is no 'completion' column, only {own}. Name it: --read completion=COLUMN.")
    _run(table.drop_columns([it for it in ["reward"] if it in table.column_names]), name, "", [])  # bad ids show now
    table, measured_notes = measure(table, choices, report)
    origin = f"Measured with {choices.language_model} and {choices.encoder}"
    return _run(table, name, origin, [*notes, *measured_notes, *read_notes])


def read_labelled(path: Path, options: Options) -> tuple[tuple[str, bool], ...]:
    """Texts to calibrate a detector on: a `text` column, and `is_ai` or an `author` that is human or ai."""
    from rewards.domains.text.calibration import check_enough

    with located(str(path)):
        sheet = read_sheet(path, options)
        text, label = sheet.column(("text", "completion")), sheet.column(("is_ai", "ai", "author", "label"))
        if text is None or label is None:
            raise RewardError("labelled texts need the columns 'text' and 'is_ai'.")
        meanings = {
            "1": True,
            "1.0": True,
            "true": True,
            "ai": True,
            "0": False,
            "0.0": False,
            "false": False,
            "human": False,
        }
        values = [str(value).lower() for value in sheet.table[label].to_pylist()]
        for row, value in enumerate(values):
            if value not in meanings:
                raise RewardError(
                    f"{quoted(label)} should be 1, 0, ai or human, but data row {row + 1} has {quoted(value)}."
                )
        labelled = tuple(
            (str(it or ""), meanings[value]) for it, value in zip(sheet.table[text].to_pylist(), values, strict=True)
        )
        check_enough(np.array([is_ai for it, is_ai in labelled if it.strip()], dtype=bool))
        return labelled


def _standard(sheet: Sheet, options: Options) -> tuple[pa.Table, list[str]]:
    """Standard column names, an episode for each row, and a group for each original that has several."""
    sheet, notes = sheet.with_roles(_ROLES, options)
    table = sheet.table
    for name in {"original", "completion"} & set(table.column_names):
        if pa.types.is_nested(table[name].type):
            raise RewardError(f"the {name} column should hold text, but holds lists.")
        table = table.set_column(table.column_names.index(name), name, table[name].cast(pa.string()))
    if "is_esl" in table.column_names:
        flags = as_numbers(table["is_esl"], "is_esl")
        for row in np.flatnonzero((flags != 0) & (flags != 1) & ~np.isnan(flags))[:1]:
            raise RewardError(f"'is_esl' should be 1 or 0, but data row {row + 1} has {flags[row]:g}.")
        notes += [f"A blank is_esl counts as 0, in {counted(int(np.isnan(flags).sum()), 'row')}."] * bool(
            np.isnan(flags).any()
        )
        table = table.set_column(table.column_names.index("is_esl"), "is_esl", pa.array(flags == 1))
    if "group" not in table.column_names and "original" in table.column_names:
        codes = pc.dictionary_encode(table["original"]).combine_chunks()
        if 0 < len(codes.dictionary) <= (len(table) - table["original"].null_count) / 2:
            table = table.append_column("group", pc.add(codes.indices, 1))
            notes.append(
                f"Completions of the same original are a group, which makes {counted(len(codes.dictionary), 'group')}."
            )
    if "episode" not in table.column_names:
        table = table.add_column(0, "episode", pa.array(np.arange(len(table))))
    return table, notes


def _run(table: pa.Table, name: str, origin: str, notes: list[str]) -> Run:
    others = [it for it in table.column_names if it not in (*_ROLES, "agent") and not is_numeric(table[it].type)]
    few = min(_MOST_LABEL_VALUES, len(table) - 1)
    labels = [it for it in others if pa.types.is_string(table[it].type) and pc.count_distinct(table[it]).as_py() <= few]
    labels = ["policy"] * ("policy" in table.column_names) + labels
    run = Run(table, labels=labels, name=name, domain="text", origin=origin)
    if run.layout.count < len(table):
        raise RewardError("two rows have the same episode id. Each completion needs its own.")
    return reconciled(run, Spec.load("text"), notes)
