"""The columns that tell apart the runs in one table, such as a seed or an algorithm. Each may own episode ids."""

from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.run.columns import is_text
from rewards.io.tables.sheet import Sheet

OWNERS = (
    *("run", "run_id", "run_name", "trial", "repeat", "repetition", "fold", "experiment", "variant", "config"),
    *("algorithm", "algo", "method", "model", "strategy", "team", "player", "worker", "worker_id"),
)
OTHER_OWNERS = ("policy", "seed", "agent", "env", "env_id", "environment", "task", "mode", "phase", "split")
HYPERPARAMETERS = ("alpha", "gamma", "lr", "learning_rate")


def owner_columns(sheet: Sheet) -> list[str]:
    """The columns named like the owner of a run that have several values, though not one for each row."""
    table = sheet.table
    found = sheet.columns((*OTHER_OWNERS, *OWNERS))
    found += [name for name in sheet.columns(HYPERPARAMETERS) if 4 * len(table[name].unique()) <= len(table)]
    return [name for name in found if not pa.types.is_nested(table[name].type) and len(table[name].unique()) > 1]


def grid_columns(table: pa.Table) -> list[str]:
    """The columns of text that have each of their values once under every id."""
    ids = table["episode"].to_pandas()
    count = ids.nunique()
    texts = [field.name for field in table.schema if is_text(field.type) and field.name != "episode"]
    full = [name for name in texts if count > 1 and len(table[name].unique()) * count == len(table)]
    return [name for name in full if not table.select(["episode", name]).to_pandas().duplicated().any()]


def streams_of(table: pa.Table, owners: list[str]) -> list[Any]:
    """The keys by which pandas groups each run's rows."""
    return [table[name].to_pandas() for name in owners] or [np.zeros(len(table))]
