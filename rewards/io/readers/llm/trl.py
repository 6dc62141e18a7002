"""The completions that TRL's GRPO and RLOO trainers log, as Parquet files or as tables of W&B.

A reward of None adds 0, and a completion with only None is left out of its group. Of two functions with one name, only
the last was logged, so the advantages don't match. W&B cuts a table at 10,000 rows, or 200,000 in an artifact. With
`log_unique_prompts` the groups are lost, and so the weights are asked for.
"""

import ast
import json
import re
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.code.chats import chat_text
from rewards.core.formula.arrays import Ints
from rewards.core.notes import Note
from rewards.core.run.columns import is_text
from rewards.core.run.run import Run
from rewards.core.scoring.advantages import RULES
from rewards.core.scoring.match.stored_advantages import LOGGED_ADVANTAGE
from rewards.io.building import Log
from rewards.io.options import Options
from rewards.io.reader import Reader, ReaderSetting, Source
from rewards.io.readers.llm.completions import completions_run, completions_table
from rewards.io.readers.llm.trl_groups import groups_of, without_repeats
from rewards.io.readers.llm.trl_state import STATE, history_near
from rewards.io.readers.llm.trl_weights import TrlLog, evaluation_batches, infer_trl
from rewards.io.record.trl_columns import ARGUMENTS, SPLIT, TRAINER_STEP
from rewards.io.tables.json_shapes import WANDB_LIMITS
from rewards.io.tables.sheet import Sheet, with_column, without_columns

_ROLES = {"prompt": ["prompt"], "completion": ["completion"], LOGGED_ADVANTAGE: ["advantage"], "batch": ["step"]}
_BY_BATCH = ("batch", "rloo-batch", "gdpo")  # the rules that take statistics over a batch
_WRITTEN_CHAT = re.compile(r"""\[\s*\{\s*["'](role|content)["']""")


def _read(source: Source, options: Options) -> Log:
    sheet, arguments = _with_chats_decoded(source.sheet)
    table = completions_table(sheet, _ROLES, options)
    if arguments is not None:
        table = table.append_column(ARGUMENTS, arguments)
    history = history_near(source)
    cut = _cut_notes(table)
    table, repeats = without_repeats(table, history)
    groups = groups_of(table, history, options)
    log = TrlLog(completions_run(table, groups.of_row, source, "TRL"), groups, history, options)
    spec, notes = infer_trl(log)
    run = log.run
    if groups.evaluated.any():
        run = _with_split(log, evaluation_batches(log, spec) if spec.model.advantage in _BY_BATCH else None)
    return Log(run.with_notes([*notes, *groups.notes, *repeats, *cut, *run.coded_notes]), spec)


def _cut_notes(table: pa.Table) -> list[Note]:
    sizes = {len(table), *table["batch"].value_counts().field("counts").to_pylist()}
    text = "W&B cuts a table off at {:,} rows without a word, and one here has just that many. Later rows may be lost."
    return [Note("table-cut", text.format(limit)) for limit in WANDB_LIMITS if limit in sizes]


def _with_split(log: TrlLog, batches: Ints | None) -> Run:
    """The run with evaluation rows labelled. With `batches`, each batch of an evaluation gets a name of its own."""
    evaluated = log.groups.evaluated
    unknown = log.steps > log.history.last_step
    table = without_columns(log.run.steps, [SPLIT])
    if SPLIT in log.run.columns:
        table = table.append_column(f"dataset_{SPLIT}", log.run.steps[SPLIT])
    table = table.append_column(SPLIT, pa.array(np.where(evaluated, "eval", "train"), mask=unknown))
    labels = [*log.run.labels, SPLIT]
    if batches is not None:
        steps = log.steps.astype(int)
        names = [f"{step} eval {batch}" if batch else str(step) for step, batch in zip(steps, batches, strict=True)]
        table = without_columns(with_column(table, "batch", pa.array(names)), [TRAINER_STEP])
        table = table.append_column(TRAINER_STEP, pa.array(steps - ~evaluated))  # training is logged after its update
        labels.append(TRAINER_STEP)
    return log.run.replace(steps=table, labels=labels)


def _with_chats_decoded(sheet: Sheet) -> tuple[Sheet, pa.Array | None]:
    """The sheet with chats as text, and each row's messages for users' functions; None if there are no chats."""
    columns = {f"{role}s": str(sheet.column([role])) for role in ("prompt", "completion")}
    table = sheet.table
    if not any(_holds_chats(table[column]) for column in columns.values()):
        return sheet, None
    given = {}
    for keyword, column in columns.items():
        given[keyword] = [_messages(cell, table[column].type) for cell in table[column].to_pylist()]
        table = with_column(table, column, pa.array(map(chat_text, given[keyword]), pa.string()))
    rows = (dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True))
    return replace(sheet, table=table), pa.array([json.dumps(row, default=str).encode() for row in rows], pa.binary())


def _holds_chats(column: pa.ChunkedArray) -> bool:
    if not is_text(column.type):
        return bool(pa.types.is_nested(column.type))
    return all(_WRITTEN_CHAT.match(cell or "") for cell in column.drop_null()[:20].to_pylist())


def _messages(cell: Any, kind: pa.DataType) -> Any:
    """A chat. A CSV file has it as JSON or as Python prints it, and files that differ in type were joined as JSON."""
    if isinstance(cell, str) and cell.startswith("["):
        with suppress(ValueError, RecursionError):
            messages = [json.loads(message) if isinstance(message, str) else message for message in json.loads(cell)]
            if all(isinstance(message, dict) for message in messages):
                return messages
        if _WRITTEN_CHAT.match(cell):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError), warnings.catch_warnings(action="ignore"):
                return ast.literal_eval(cell)
    return _decoded(cell, kind)


def _decoded(value: Any, kind: pa.DataType) -> Any:
    """Where messages differ in shape, as with tool calls or pictures, TRL stores them or their contents as JSON."""
    if value is None:
        return None
    if isinstance(kind, pa.JsonType):
        with suppress(ValueError):
            parsed = json.loads(value)
            return parsed if isinstance(parsed, str | list | dict) else value  # the text "12" is stored unquoted
    if isinstance(value, list):
        return [_decoded(item, kind.value_type) for item in value]
    if isinstance(value, dict):
        return {key: _decoded(item, kind.field(key).type) for key, item in value.items() if item is not None}
    return value


TRL = Reader(
    "TRL",
    matches=lambda source: source.sheet.has("prompt", "completion", "advantage"),
    read=_read,
    settings={
        "group_size": ReaderSetting("TRL's num_generations"),
        "advantage": ReaderSetting("the rule by which the trainer worked out advantages", RULES),
    },
    text_columns=("prompt", "completion"),
    joins_files=True,
    subfolder="completions",
    companions=(STATE,),
    about="TRL's GRPO and RLOO: the output folder, a file in `completions/`, or a W&B table",
)
