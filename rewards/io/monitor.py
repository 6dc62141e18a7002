"""Stable-Baselines3's Monitor files: one row an episode, with the return `r`, the length `l` and the clock `t`."""

import numpy as np
import pyarrow as pa

from rewards.core.errors import counted
from rewards.core.reconcile import reconciled
from rewards.core.run import LENGTH, Run
from rewards.io.inferred_spec import infer_spec
from rewards.io.options import Options
from rewards.io.spec_writer import SpecWriter
from rewards.io.tables import Sheet

_WHOLE = "A row is a whole episode, so there are no steps to replay, and the discount does nothing."
_LAST_STEP = (
    "This file can't be re-weighted: its columns don't add up to r, because info_keywords logs only the last step's "
    "values. Log sums instead: wrap the environment with rewards.Recorder(DIR).wrap(env), or add each term up in a "
    "wrapper and name the sums in info_keywords."
)


def is_monitor(sheet: Sheet) -> bool:
    return {"r", "l", "t"} <= {name.lower() for name in sheet.table.column_names}


def read_monitor(sheet: Sheet, options: Options, name: str) -> Run:
    table = sheet.with_roles({"reward": ["r"], LENGTH: ["l"], "wall_clock_seconds": ["t"]}, {})[0].table
    table = table.add_column(0, "episode", pa.array(np.arange(len(table))))
    run = Run(table, name=name, origin=f"SB3 Monitor: {counted(len(table), 'episode')}", notes=[_WHOLE])
    candidates = [it for it in run.signals if it not in (LENGTH, "wall_clock_seconds")]
    found = reconciled(run, *infer_spec(run, candidates, options.get("outcome"), options))
    gap = 0 if found.gap is None else np.abs(found.gap).sum() / (np.abs(np.asarray(run.numbers("reward"))).sum() or 1)
    if gap < 0.01 and list(found.spec.model.terms) != ["reward"]:
        return found
    writer = SpecWriter(name, options, outcome=options.get("outcome"))
    writer.add("reward", 1.0)
    return reconciled(run, writer.spec(), [_LAST_STEP])
