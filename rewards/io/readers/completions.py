"""What the logs of language-model trainers share: a completion a row, each an episode, in groups."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, counted
from rewards.core.formula.arrays import Ints
from rewards.core.run.columns import as_numbers, is_numeric
from rewards.core.run.run import Run
from rewards.io.building import with_fixed_keys
from rewards.io.infer.inferred_spec import REWARD_NAME
from rewards.io.options import Options
from rewards.io.reader import Source
from rewards.io.tables.cells import is_mostly_numbers
from rewards.io.tables.sheet import Sheet, with_column, without_columns


def completions_table(sheet: Sheet, roles: dict[str, list[str]], options: Options) -> pa.Table:
    """The sheet's numbers and texts under the names of `roles`, with a batch column, and chats as plain text."""
    renamed, _ = sheet.in_units(options).with_roles(roles, {})
    table = renamed.table
    if "batch" not in table.column_names:
        table = table.append_column("batch", pa.array(np.zeros(len(table), dtype=int)))
    for name in filter(REWARD_NAME.search, table.column_names):
        if name != "reward" and is_mostly_numbers(table[name]):
            as_numbers(table[name], name)  # raises at the cell that spoils it
    if (blank := np.flatnonzero(np.isnan(as_numbers(table["batch"], "step")))).size:
        raise RewardError(f"data row {blank[0] + 1} has no step.", code="missing-data")
    for name in ("prompt", "completion"):
        table = with_column(table, name, pa.array([chat_text(cell) for cell in table[name].to_pylist()], pa.string()))
    usable = [field.name for field in table.schema if is_numeric(field.type) or pa.types.is_string(field.type)]
    return table.select(usable)


def prompt_numbers(table: pa.Table) -> Ints:
    """For each row, a number that it shares with those of the same batch and prompt."""
    keys = pd.MultiIndex.from_arrays([table["batch"].to_pandas(), table["prompt"].to_pandas()])
    return keys.factorize()[0]


def completions_run(table: pa.Table, groups: Ints, source: Source, trainer: str) -> Run:
    """A run with no spec, in which each row of `completions_table` is an episode of its group."""
    table = without_columns(table, ["episode", "group"])
    table = table.append_column("episode", pa.array(np.arange(len(table)))).append_column("group", pa.array(groups))
    run = Run(table, labels=["batch"], name=source.name, origin=f"{trainer}: {counted(len(table), 'completion')}")
    return with_fixed_keys(run, source.sheet.table.column_names)


def chat_text(value: Any) -> str:
    """A prompt or a completion as text. A chat of several messages gets a line for each, after its role.

    >>> chat_text([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "2 + 2?"}]).splitlines()
    ['system: Be brief.', 'user: 2 + 2?']
    """
    if value is None:
        return ""
    if not isinstance(value, list) or not all(isinstance(message, dict) for message in value):
        return str(value)
    if len(value) == 1:
        return _content(value[0])
    return "\n".join(f"{message.get('role')}: {_content(message)}" for message in value)


def _content(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, list):  # a multimodal message's parts
        return "".join(str(part.get("text") or "") if isinstance(part, dict) else str(part) for part in content)
    return str(content)
