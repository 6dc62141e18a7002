"""Stable-Baselines3's Monitor files: one row an episode, with the return `r`, the length `l` and the clock `t`."""

import re
from functools import partial

import numpy as np
import pyarrow as pa

from rewards.core.errors import counted
from rewards.core.notes import Note
from rewards.core.run.columns import KEYS, LENGTH, as_numbers
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import reconciled
from rewards.core.spec.spec import Spec
from rewards.io.building import Inferred, Log, with_fixed_keys
from rewards.io.infer.inferred_spec import infer_spec
from rewards.io.infer.names import REWARD_NAME
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.options import Options
from rewards.io.reader import Reader, Source
from rewards.io.tables.sheet import Sheet, without_columns

_CLOCK = "wall_clock_seconds"
_HEADER = re.compile(r'#\{.*"env_id": "([^"\\]+)"')
_WHOLE_EPISODES = Note(
    "rows-are-episodes", "A row is a whole episode, so there are no steps to replay, and the discount does nothing."
)
_NO_PARTS = "it has no column for any part of r"
_LAST_STEP = "its columns don't add up to r, as happens when info_keywords logs only the last step's values"
_ADVICE = (
    "Log sums instead: wrap the environment with rewards.Recorder(DIR).wrap(env), or add each term up in a wrapper "
    "and name the sums in info_keywords."
)


def env_id_in_header(sheet: Sheet) -> str | None:
    """The environment that a Monitor's first line names. The line outlives a change to the file's columns."""
    header = _HEADER.match(sheet.comment)
    return header[1] if header else None


def _matches(source: Source) -> bool:
    return {"r", "l", "t"} <= {name.lower() for name in source.sheet.table.column_names}


def _read(source: Source, options: Options) -> Log:
    sheet = source.sheet
    renamed, _ = sheet.in_units(options).with_roles({"reward": ["r"], LENGTH: ["l"], _CLOCK: ["t"]}, {})
    table = without_columns(renamed.table, KEYS)
    table = table.add_column(0, "episode", pa.array(np.arange(len(table))))
    as_written = {"reward": "r", LENGTH: "l"}
    for column in (*as_written, *filter(REWARD_NAME.search, table.column_names)):
        as_numbers(table[column], as_written.get(column, column))  # raises at a cell that is no number
    outcome = Sheet(table).column(["is_success", "success"], options.get("outcome"))
    run = Run(
        table,
        outcomes=[outcome] if outcome else [],
        name=source.name,
        origin=f"SB3 Monitor: {counted(len(table), 'episode')}",
        notes=[_WHOLE_EPISODES, *sheet.notes],
    )
    env_id = sheet.beside.get("env_id", env_id_in_header(sheet))
    if not isinstance(env_id, str) or env_id == "None":
        env_id = None
    infer = partial(_infer, outcome=outcome, options=options, env_id=env_id)
    return Log(with_fixed_keys(run, sheet.table.column_names), infer=infer)


def _infer(run: Run, outcome: str | None, options: Options, env_id: str | None) -> Inferred:
    """The other columns are terms only if they add up to the return, or the user says so."""
    candidates = [name for name in run.signals if name not in (LENGTH, _CLOCK, outcome)]
    inferred = infer_spec(run, candidates, outcome, options, env_id=env_id)
    if "terms" in options or _explains_returns(run, inferred.spec):
        return inferred
    writer = SpecWriter(run.name, options, outcome=outcome)
    writer.add("reward", 1.0)
    cause = _LAST_STEP if candidates else _NO_PARTS
    return Inferred(writer.spec(), [Note("parts-unknown", f"This file can't be re-weighted: {cause}. {_ADVICE}")])


def _explains_returns(run: Run, spec: Spec) -> bool:
    """Whether terms other than the return itself give it to within 1%."""
    if list(spec.model.terms) == ["reward"]:
        return False
    unexplained = reconciled(run, spec, []).unexplained
    size = np.nansum(np.abs(np.asarray(run.numbers("reward")))) or 1
    return unexplained is None or bool(np.abs(unexplained).sum() < 0.01 * size)


MONITOR = Reader(
    "SB3 Monitor",
    _matches,
    _read,
    vouches_for=lambda _: False,  # it is written as CSV
    about="Stable-Baselines3's `monitor.csv`",
)
