"""Tables of completions, one a row: to be measured, or with their measurements already."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, counted, listed, located, quoted
from rewards.core.models.batches import Report
from rewards.core.notes import CAVEAT, Note
from rewards.core.run.columns import as_numbers
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.domains.text.choices import Choices
from rewards.io.building import Log, build_run
from rewards.io.options import Options
from rewards.io.reader import Reader, ReaderSetting, Source
from rewards.io.readers.column_roles import ROLES
from rewards.io.readers.curves.monitor import MONITOR
from rewards.io.readers.step_table import read_step_table
from rewards.io.tables.formats import read_sheet
from rewards.io.tables.sheet import Sheet, with_column, without_columns
from rewards.io.tables.texts import with_chats_as_text

MEASURED = ("p_ai", "similarity", "perplexity")
_ROLES = {
    "completion": ("completion", "rewrite", "paraphrase", "output", "response", "text"),
    "original": ("original", "source", "prompt", "input", "original_text"),
    "is_esl": ("is_esl", "esl"),
    "group": ("group", "group_id", "prompt_id"),
    **{name: (name,) for name in (*MEASURED, "words", "original_words", "episode", "policy", "reward")},
}
_IS_AI = {**dict.fromkeys(("1", "1.0", "true", "ai"), True), **dict.fromkeys(("0", "0.0", "false", "human"), False)}
_MOST_LABEL_VALUES = 50
_UNSCORED_ROLES = {"prompt": ("prompt",), "completion": ("completion",)}
_NO_REWARD = Note(
    "no-reward",
    "These completions have no reward yet. Score them with --spec or --code, or measure them for the text presets: "
    "rewards measure FILE -o DIR",
)


def measure_file(
    path: Path, choices: Choices, options: Options, report: Report, shown: str, notes: Sequence[str] = ()
) -> Run:
    """`measure_sheet` for a file, which messages call `shown`."""
    with located(shown):
        return measure_sheet(read_sheet(path, options), choices, options, report, path.stem, notes)


def measure_sheet(
    sheet: Sheet, choices: Choices, options: Options, report: Report, name: str, notes: Sequence[str] = ()
) -> Run:
    """Measure a table's texts with the models of `choices`, and give its run under the `text` preset.

    `notes` are the user's own. They are kept as caveats, so that they stand wherever the texts are shown.
    """
    from rewards.domains.text.measure import measure

    table, reading_notes = _standard(sheet, options)
    if "completion" not in table.column_names:
        raise RewardError(
            f"there is no 'completion' column, only {listed(sheet.table.column_names)}. "
            "Name it: --read completion=COLUMN.",
            code="missing-data",
        )
    _log(without_columns(table, ["reward"]), name, "", [])  # so that bad ids show before the slow part
    table, measuring_notes = measure(table, choices, report)
    origin = f"Measured with {choices.language_model} and {choices.encoder}"
    caveats = [Note(CAVEAT, text) for text in notes]
    return build_run(_log(table, name, origin, [*caveats, *measuring_notes, *reading_notes]))


def read_labelled(path: Path, options: Options) -> tuple[tuple[str, bool], ...]:
    """Texts to calibrate a detector on, each with whether a model wrote it.

    The file has a `text` column, and `is_ai` or an `author` that is human or ai.
    """
    from rewards.domains.text.calibration import check_enough

    with located(str(path)):
        sheet = read_sheet(path, options)
        text_column = sheet.column(("text", "completion"))
        label_column = sheet.column(("is_ai", "ai", "author", "label"))
        if text_column is None or label_column is None:
            raise RewardError("labelled texts need the columns 'text' and 'is_ai'.", code="missing-data")
        labels = [str(cell).lower() for cell in sheet.table[label_column].to_pylist()]
        for row, label in enumerate(labels):
            if label not in _IS_AI:
                raise RewardError(
                    f"{quoted(label_column)} should be 1, 0, ai or human, but data row {row + 1} has {quoted(label)}.",
                    code="bad-value",
                )
        texts = [str(cell or "") for cell in sheet.table[text_column].to_pylist()]
        labelled = tuple((text, _IS_AI[label]) for text, label in zip(texts, labels, strict=True))
        check_enough(np.array([is_ai for text, is_ai in labelled if text.strip()], dtype=bool))
        return labelled


def _is_measured(source: Source) -> bool:
    return source.sheet.has(*MEASURED) and not source.sheet.has("step")


def _read_unmeasured(source: Source, options: Options) -> Log:
    """Rewrites have to be measured first. A model's completions of prompts open, for a reward that reads texts.

    Each row is an episode, unless the table has ids, and the completions of one prompt are a group.
    """
    if not source.sheet.has("prompt", "completion"):
        raise RewardError(
            "these texts are not measured yet. Use “Measure texts” on the Runs page, or: rewards measure FILE -o DIR",
            code="unsupported",
        )
    sheet, notes = Sheet(with_chats_as_text(source.sheet.table)).with_roles(_UNSCORED_ROLES, options)
    table = sheet.table
    if not sheet.column([*ROLES["episode"], *ROLES["group"]], options.get("episode") or options.get("group")):
        table = _grouped_by(table, "prompt", notes).add_column(0, "episode", pa.array(np.arange(len(table))))
    log = read_step_table(replace(source.sheet, table=table, notes=(*source.sheet.notes, *notes)), options, source.name)
    return log.with_closing_note(_NO_REWARD)


def _is_unmeasured(source: Source) -> bool:
    """Texts, and no number that a spec could score."""
    sheet = source.sheet
    if sheet.column(["reward", "step"]) or any(pa.types.is_floating(column.type) for column in sheet.table.columns):
        return False
    return all(sheet.column(_ROLES[role]) for role in ("original", "completion"))


def _read_measured(source: Source, options: Options) -> Log:
    table, notes = _standard(source.sheet, options)
    for column in MEASURED:
        as_numbers(table[column], column)  # raises at a cell that is no number
    return _log(table, source.name, f"Measured texts: {counted(len(table), 'row')}", notes)


def _standard(sheet: Sheet, options: Options) -> tuple[pa.Table, list[Note]]:
    """Standard column names, an episode for each row, and a group for each original that has several."""
    sheet, notes = Sheet(with_chats_as_text(sheet.table)).with_roles(_ROLES, options)
    table = sheet.table
    for name in ("original", "completion"):
        if name not in table.column_names:
            continue
        if pa.types.is_nested(table[name].type):
            raise RewardError(f"the {name} column should hold text, but holds lists.", code="bad-value")
        table = with_column(table, name, table[name].cast(pa.string()))
    if "is_esl" in table.column_names:
        table = with_column(table, "is_esl", _esl_flags(table["is_esl"], notes))
    if "group" not in table.column_names and "original" in table.column_names:
        table = _grouped_by(table, "original", notes)
    if "episode" not in table.column_names:
        table = table.add_column(0, "episode", pa.array(np.arange(len(table))))
    return table, notes


def _esl_flags(column: pa.ChunkedArray, notes: list[Note]) -> pa.Array:
    values = as_numbers(column, "is_esl")
    is_blank = np.isnan(values)
    is_wrong = (values != 0) & (values != 1) & ~is_blank
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise RewardError(f"'is_esl' should be 1 or 0, but data row {row + 1} has {values[row]:g}.", code="bad-value")
    if is_blank.any():
        notes.append(Note("blank-flags", f"A blank is_esl counts as 0, in {counted(int(is_blank.sum()), 'row')}."))
    return pa.array(values == 1)


def _grouped_by(table: pa.Table, column: str, notes: list[Note]) -> pa.Table:
    """With a `group` column, if the texts in `column` have two completions or more on average."""
    texts = pc.utf8_trim_whitespace(table[column].cast(pa.string()))
    originals = pc.dictionary_encode(pc.if_else(pc.equal(texts, ""), None, texts)).combine_chunks()
    groups = len(originals.dictionary)
    if not 0 < groups <= (len(table) - originals.null_count) / 2:
        return table
    text = f"Completions of the same {column} are a group, which makes {counted(groups, 'group')}."
    notes.append(Note("groups-derived", text))
    return table.append_column("group", pc.add(originals.indices, 1))


def _log(table: pa.Table, name: str, origin: str, notes: list[Note]) -> Log:
    run = Run(table, labels=_labels(table), name=name, domain="text", origin=origin, notes=notes)
    if run.layout.count < len(table):
        raise RewardError("two rows have the same episode id. Each completion needs its own.", code="bad-value")
    return Log(run, Spec.load("text"))


def _labels(table: pa.Table) -> list[str]:
    """The policy, and any other text with few values, some of them repeated."""
    labels = ["policy"] if "policy" in table.column_names else []
    most_values = min(_MOST_LABEL_VALUES, len(table) - 1)
    for name in table.column_names:
        is_other_text = name not in (*_ROLES, "agent", "prompt") and pa.types.is_string(table[name].type)
        if is_other_text and pc.count_distinct(table[name]).as_py() <= most_values:
            labels.append(name)
    return labels


MEASURED_TEXTS = Reader(
    "measured texts",
    _is_measured,
    _read_measured,
    settings={
        "original": ReaderSetting("the column with the original texts", topic="column"),
        "completion": ReaderSetting("the column with the completions", topic="column"),
    },
    ahead_of=MONITOR.name,  # whose three one-letter columns say less than these
    about="Texts that `rewards measure` has measured",
)
UNMEASURED_TEXTS = Reader(
    "unmeasured texts", _is_unmeasured, _read_unmeasured, declined_by=("reward",), vouches_for=lambda _: False
)
