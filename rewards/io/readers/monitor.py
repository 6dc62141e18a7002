"""Stable-Baselines3's Monitor files: one row an episode, with the return `r`, the length `l` and the clock `t`."""

import numpy as np
import pyarrow as pa

from rewards.core.errors import counted
from rewards.core.run.columns import KEYS, LENGTH, as_numbers
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import reconciled
from rewards.io.infer.inferred_spec import REWARD_NAME, infer_spec
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.options import Options
from rewards.io.tables.sheet import Sheet

_CLOCK = "wall_clock_seconds"
_WHOLE = "A row is a whole episode, so there are no steps to replay, and the discount does nothing."
_NO_PARTS = "it has no column for any part of r"
_LAST_STEP = "its columns don't add up to r, as happens when info_keywords logs only the last step's values"
_ADVICE = (
    "Log sums instead: wrap the environment with rewards.Recorder(DIR).wrap(env), or add each term up in a wrapper "
    "and name the sums in info_keywords."
)


def is_monitor(sheet: Sheet) -> bool:
    return {"r", "l", "t"} <= {name.lower() for name in sheet.table.column_names}


def read_monitor(sheet: Sheet, options: Options, name: str) -> Run:
    roles = {"reward": ["r"], LENGTH: ["l"], _CLOCK: ["t"]}
    table = sheet.in_units(options).with_roles(roles, {})[0].table
    table = table.drop_columns([it for it in KEYS if it in table.column_names])
    table = table.add_column(0, "episode", pa.array(np.arange(len(table))))
    for column in ("reward", LENGTH, *filter(REWARD_NAME.search, table.column_names)):
        as_numbers(table[column], {"reward": "r", LENGTH: "l"}.get(column, column))
    outcome = Sheet(table).column(["is_success", "success"], options.get("outcome"))
    origin = f"SB3 Monitor: {counted(len(table), 'episode')}"
    run = Run(table, outcomes=[outcome] if outcome else [], name=name, origin=origin, notes=[_WHOLE])
    candidates = [it for it in run.signals if it not in (LENGTH, _CLOCK, outcome)]
    env_id = sheet.beside.get("env_id")
    trainer = {"env": env_id} if isinstance(env_id, str) and env_id != "None" else None
    found = reconciled(run, *infer_spec(run, candidates, outcome, options, trainer=trainer))
    size = np.nansum(np.abs(np.asarray(run.numbers("reward")))) or 1
    adds_up = found.unexplained is None or np.abs(found.unexplained).sum() < 0.01 * size
    if "terms" in options or (adds_up and list(found.spec.model.terms) != ["reward"]):
        return found
    writer = SpecWriter(name, options, outcome=outcome)
    writer.add("reward", 1.0)
    cause = _LAST_STEP if candidates else _NO_PARTS
    return reconciled(run, writer.spec(), [f"This file can't be re-weighted: {cause}. {_ADVICE}"])
