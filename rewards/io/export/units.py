"""The mapping's units. Scores see a column times its unit, so exported code has to multiply what it is given."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from rewards.core.errors import quoted
from rewards.core.formula.arrays import Floats
from rewards.core.run.columns import as_numbers, is_numeric, leaf
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.options import each, number
from rewards.io.tables.sheet import plain, with_column

_ELEMENT = re.compile(r"(.+)_(\d+)")


def units(spec: Spec, run: Run | None) -> dict[str, float]:
    """What to multiply each signal by, under the name of the column that `spec` reads. Most have no entry.

    For an array `x` whose elements were logged as columns, `x_2` is the unit of that element alone.
    """
    stated = _stated(spec, run)
    found = {}
    for column in spec.program.uses:
        name = column.name
        recorded = (run and run.find(name)) or name
        is_exact = any(plain(logged) == plain(recorded) for logged in stated) or (run and recorded in run.columns)
        for logged, unit in stated.items():
            element = _ELEMENT.fullmatch(logged)
            if plain(logged) == plain(recorded) or (not is_exact and _may_mean(name, logged)):
                found[name] = unit
            elif element and not is_exact and _may_mean(name, element[1]):
                found[f"{name}_{element[2]}"] = unit
    return found


def as_logged(table: pa.Table, spec: Spec, run: Run) -> pa.Table:
    """Some of the steps of `run`, with the numbers that its log had before the units were applied."""
    by_name = {plain(logged): unit for logged, unit in _stated(spec, run).items() if unit}
    for name in table.column_names:
        if plain(name) in by_name and is_numeric(table[name].type):
            table = with_column(table, name, pa.array(_divided(as_numbers(table[name], name), by_name[plain(name)])))
    return table


def _stated(spec: Spec, run: Run | None) -> dict[str, float]:
    """The `unit.COLUMN` settings. A run's own spec has those that the run was read with."""
    mapping: Mapping[str, str] = spec.model.read
    if run is not None and run.own_spec is not None:
        mapping = run.own_spec.model.read
    return {name: number(unit, f"the unit of {quoted(name)}") for name, unit in each(mapping, "unit").items()}


def _may_mean(name: str, logged: str) -> bool:
    return plain(name) in (plain(logged), plain(leaf(logged)))


def _divided(values: Floats, unit: float) -> Floats:
    """Numbers that give exactly `values` when multiplied by `unit`, so that no comparison falls differently."""
    quotients = values / unit
    for direction in (-np.inf, np.inf):
        neighbours = np.nextafter(values / unit, direction)
        quotients = np.where((quotients * unit != values) & (neighbours * unit == values), neighbours, quotients)
    return quotients
