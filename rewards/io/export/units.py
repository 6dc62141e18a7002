"""The mapping's units. Scores see a column times its unit, so exported code has to multiply what it is given."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, quoted
from rewards.core.formula.arrays import Floats
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.run.units import Unit
from rewards.core.run.values import ELEMENT_NAME, Held
from rewards.core.spec.spec import Spec
from rewards.io.options import each, number
from rewards.io.tables.sheet import Sheet, plain, with_column


def units(spec: Spec, run: Run | None) -> dict[str, float]:
    """What to multiply each signal by, under the name of the column that `spec` reads. Most have no entry.

    For an array `x`, `x_2` is the unit of that element, and outranks that of `x`.
    """
    stated = _stated(spec, run)
    by_column = {} if run is None else _by_column(stated, run)
    found = {}
    for name in dict.fromkeys(column.name for column in spec.program.uses):
        held = run.store.catalog.held(name) if run else None
        unit = _recorded_unit(held, by_column) if held else _named_unit(name, stated)
        for element, _ in unit:
            found[name if element is None else f"{name}_{element}"] = _factor(unit, element)
    return found


def as_logged(sample: Run, spec: Spec, run: Run) -> Run:
    """Some of the steps of `run`, with the numbers that its log had before the units were applied."""
    table = sample.steps
    for column, unit in _by_column(_stated(spec, run), run).items():
        if column not in sample.texts:
            values = sample.values(column)
            factors = [_factor(unit, element) or 1.0 for element in range(values[0].size)]
            logged = _divided(values, np.reshape(factors, values.shape[1:]))
            table = with_column(table, column, pa.array(logged.tolist()))
    return sample if table is sample.steps else sample.replace(steps=table)


def _stated(spec: Spec, run: Run | None) -> dict[str, float]:
    """The `unit.NAME` settings. A run's own spec has those that the run was read with."""
    mapping = (run.own_spec if run and run.own_spec else spec).model.read
    return {name: number(unit, f"the unit of {quoted(name)}") for name, unit in each(mapping, "unit").items()}


def _by_column(stated: dict[str, float], run: Run) -> dict[str, Unit]:
    header = Sheet(pa.Table.from_batches([], run.store.schema))
    by_column: dict[str, Unit] = {}
    for name, factor in stated.items():
        with suppress(RewardError):  # the run has that column under the name of its role, or not at all
            for column, unit in header.units({f"unit.{name}": repr(factor)}).items():
                by_column[column] = by_column.get(column, ()) + unit
    return by_column


def _recorded_unit(held: Held, by_column: dict[str, Unit]) -> Unit:
    """The unit of a signal that the run has."""
    if held.is_family:
        members = enumerate(by_column.get(column, ()) for column in held.columns)
        return tuple((element, _factor(unit, None)) for element, unit in members if unit)
    unit = by_column.get(held.columns[0], ())
    return unit if held.element is None else _of_element(unit, held.element)


def _named_unit(name: str, stated: dict[str, float]) -> Unit:
    """The same where there are only names to go by. A log may hold NAME as info/NAME."""
    exact = [logged for logged in stated if plain(logged) == plain(name)]
    same = exact or [logged for logged in stated if _may_mean(name, logged)]
    unit: Unit = tuple((None, stated[logged]) for logged in same[:1])
    within = ELEMENT_NAME.fullmatch(name)
    for logged, factor in stated.items():
        if within and _may_mean(within["array"], logged):
            unit += ((None, factor),)
        elif (element := ELEMENT_NAME.fullmatch(logged)) and _may_mean(name, element["array"]):
            unit += ((int(element["position"]), factor),)
    return unit


def _may_mean(name: str, logged: str) -> bool:
    return plain(name) in (plain(logged), plain(leaf(logged)))


def _of_element(unit: Unit, element: int) -> Unit:
    return tuple((None, factor) for place, factor in unit if place in (None, element))


def _factor(unit: Unit, element: int | None) -> float:
    return math.prod((factor for place, factor in unit if place in (None, element)), start=1.0)


def _divided(values: Floats, factors: Any) -> Floats:
    """Numbers that give exactly `values` when multiplied by `factors`, so that no comparison falls differently."""
    quotients: Floats = values / factors
    for direction in (-np.inf, np.inf):
        neighbours = np.nextafter(values / factors, direction)
        quotients = np.where((quotients * factors != values) & (neighbours * factors == values), neighbours, quotients)
    return quotients
