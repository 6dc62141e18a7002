"""A recording: what happened on each step, whatever it was paid."""

from __future__ import annotations

import hashlib
import os
import re
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from cachetools import LRUCache

from rewards.core import storage
from rewards.core.arrays import Flags, Floats, Ints
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.layout import Layout
from rewards.core.spec import Spec

KEYS = ("episode", "step", "agent", "group")
GAP = "__unexplained__"  # the column that holds the logged reward minus the score of the run's own spec
LENGTH = "episode_length"  # where a row is a whole episode, how many steps it had
CURVES = "curves"  # the domain of a log whose rows are training iterations, not episodes
CACHE_BYTES = 256 * 2**20
T = TypeVar("T")


def is_numeric(kind: pa.DataType) -> bool:
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal)
    return any(test(kind) for test in tests) or pa.types.is_null(kind)


def leaf(column: str) -> str:
    """The last part of a nested column's name. 'speed (m/s)' and 'gain_0.5' are not nested."""
    return re.sub(r"^([A-Za-z_][\w-]*(/(?=.)|\.(?=\D)))+", "", column)


class Run:
    """One row per episode, agent and step.

    `steps` is a pyarrow table or a DataFrame. Its key columns are `episode`, `step`, `agent` and `group`,
    all optional; `reward` is the logged reward, `finished` tells whether an episode ran to its end, and the
    rest are signals. `labels` and `outcomes` name the columns whose last value describes an episode.
    `frames` holds what a domain's replay scene needs, as JSON text for each episode.
    """

    def __init__(
        self,
        steps: pa.Table | pd.DataFrame,
        spec: Spec | None = None,
        *,
        labels: Sequence[str] = (),
        outcomes: Sequence[str] = (),
        frames: Mapping[str, str] | None = None,
        name: str = "run",
        domain: str | None = None,
        origin: str = "",
        notes: Sequence[str] = (),
    ) -> None:
        self.steps = _with_keys(steps)
        self.labels, self.outcomes = tuple(labels), tuple(outcomes)
        self.frames = {} if frames is None else frames
        self.name, self.domain, self.origin, self.notes = name, domain, origin, tuple(notes)
        for column in (*labels, *outcomes):
            if column not in self.steps.column_names:
                raise RewardError(f"there is no column {quoted(column)}.{suggest(column, self.columns)}")
        self._cache: LRUCache[Hashable, tuple[Any, int]] = LRUCache(CACHE_BYTES, lambda entry: entry[1])
        self._lock = threading.Lock()
        self.file_columns: list[str] = []  # for a log whose mapping can be changed, the columns as they were named
        self.fixed_keys = False  # its format says which columns are the episode, the reward and so on
        self._found: dict[str, str | None] = {}
        self.keys = [key for key in ("episode", "agent") if key in self.steps.column_names]
        step = self.numbers("step") if "step" in self.steps.column_names else None
        self.layout = Layout.of([self.steps[key] for key in self.keys], step)
        if step is None:
            self.steps = self.steps.append_column("step", pa.array(self.layout.position))
            self._found.clear()
        self.gap = self.numbers(GAP) if GAP in self.steps.column_names else None
        self.gap_id = None if self.gap is None else hashlib.sha256(self.gap.tobytes()).hexdigest()
        self.own_spec = None if spec is None else replace(spec, gap_id=self.gap_id)

    @property
    def spec(self) -> Spec:
        """The spec that the run was recorded under, or the one inferred from its log."""
        if self.own_spec is None and "reward" in self.columns:
            raise RewardError(f"{self.name} has no spec. Give one, or let rewards.load(table) infer it.")
        if self.own_spec is None:
            raise RewardError(
                f"{self.name}: there is no 'reward' column to infer a spec from. "
                "Give a spec, or name the column: --read reward=COLUMN."
            )
        return self.own_spec

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """One row per episode and agent, in order of first appearance: steps, finished, labels, outcomes."""
        ends = self.steps.take(self.layout.last_rows)
        finished = ends["finished"].to_pylist() if "finished" in ends.column_names else None
        columns: dict[str, Any] = {"steps": self.lengths, "finished": finished}
        for label in self.labels:
            values = ends[label].to_pylist()
            columns.setdefault(label, ["(none)" if value is None else str(value) for value in values])
        columns |= {outcome: as_numbers(ends[outcome], outcome) for outcome in self.outcomes}
        return pd.DataFrame(columns, index=self.index)

    @cached_property
    def index(self) -> pd.Index[Any]:
        ids = [self.steps[key].take(self.layout.first_rows).to_pylist() for key in self.keys]
        return pd.MultiIndex.from_arrays(ids, names=self.keys) if ids[1:] else pd.Index(ids[0], name="episode")

    @cached_property
    def ids(self) -> list[tuple[str, str | None]]:
        """Each episode's id and agent."""
        return list(self.index) if len(self.keys) > 1 else [(episode, None) for episode in self.index]

    @cached_property
    def groups(self) -> tuple[Ints, list[str]] | None:
        """Each episode's group as a number, -1 for none, and the groups' names. None if the run has no groups."""
        if "group" not in self.steps.column_names:
            return None
        codes, names = pd.factorize(self.steps["group"].take(self.layout.last_rows).to_pandas())
        return (codes.astype(np.intp), [str(name) for name in names]) if len(names) else None

    @property
    def lengths(self) -> Ints:
        if self.one_step and LENGTH in self.steps.column_names:
            return np.nan_to_num(as_numbers(self.steps[LENGTH], LENGTH)[self.layout.order]).astype(np.intp)
        return self.layout.lengths

    @property
    def has_steps(self) -> bool:
        """False if a row is a whole episode or a training iteration."""
        return self.domain != CURVES and LENGTH not in self.columns

    @cached_property
    def ranked(self) -> Flags:
        """The episodes that may be ranked. One that was cut off is not comparable, unless they all were."""
        cut = self.episodes["finished"].eq(False).to_numpy(dtype=bool, na_value=False)
        return np.asarray(~cut | cut.all())

    @property
    def one_step(self) -> bool:
        """Whether every episode is a single step, as a completion is."""
        return self.layout.count == len(self.steps)

    @cached_property
    def groupings(self) -> dict[str, pd.Series[str]]:
        """What episodes can be grouped or filtered by: the labels, and the agent."""
        found = {name: self.episodes[name] for name in self.labels}
        agents = pd.Series([agent for _, agent in self.ids], index=self.index, dtype=str)
        return found | ({"agent": agents} if "agent" in self.keys else {})

    def position(self, episode: str | None, agent: str | None = None) -> int | None:
        """Where an episode is in `ids`; None if the run has no such episode."""
        return self._positions.get((episode, agent))

    @cached_property
    def _positions(self) -> dict[tuple[str | None, str | None], int]:
        return {key: position for position, key in enumerate(self.ids)}

    @property
    def columns(self) -> list[str]:
        return [name for name in self.steps.column_names if name != GAP]

    @property
    def signals(self) -> list[str]:
        """The numeric columns that are not keys, labels or the logged reward."""
        other = {*KEYS, *self.labels, "reward", "finished"}
        return [name for name in self.columns if name not in other and is_numeric(self.steps[name].type)]

    def find(self, name: str) -> str | None:
        """The column that `name` means: itself, or the only one that differs by nesting or letter case."""
        if name not in self._found:
            self._found[name] = name if name in self.steps.column_names else self._find_loosely(name)
        return self._found[name]

    def _find_loosely(self, name: str) -> str | None:
        spellings: list[Callable[[str], str]] = [lambda column: column.replace(".", "/"), leaf]
        for spell in spellings:
            matches = [it for it in self.columns if spell(it).lower() == name.replace(".", "/").lower()]
            if len(matches) > 1:
                raise RewardError(
                    f"'{name}' could be the column {' or '.join(map(quoted, matches))}. "
                    f'Say which under [signals], as in {name} = {{ column = "{matches[0]}" }}.'
                )
            if matches:
                return matches[0]
        return None

    def numbers(self, column: str) -> Floats | None:
        """A column as floats, with NaN where it is missing; None if the run has no such column."""
        name = self.find(column)
        if name is None:
            return None
        return self.cached(("column", name), lambda: as_numbers(self.steps[name], name), lambda it: it.nbytes)

    def cached(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """`compute()`, kept with the run in a bounded cache that threads may share."""
        with self._lock:
            entry = self._cache.get(key)
        if entry is None:
            value = compute()
            entry = value, size(value) + 4096
            if entry[1] <= CACHE_BYTES:
                with self._lock:
                    self._cache[key] = entry
        result: T = entry[0]
        return result

    def rows(self, episode: int | None = None) -> RunRows:
        """The rows of the episode at a position, or of the whole run, for formulas to read."""
        return RunRows(self, None if episode is None else self.layout.rows(episode))

    def sample(self) -> Run:
        """The run itself, or if it is large, some of its episodes."""
        return self

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return ", ".join(f"{key} {self.steps[key][row]}" for key in [*self.keys, "step"])

    def with_steps(self, steps: pa.Table, spec: Spec | None, notes: Sequence[str] = ()) -> Run:
        """The same recording with other columns, another spec and more notes."""
        run = Run(steps, spec, **{**self._details(), "name": self.name, "notes": [*self.notes, *notes]})
        run.file_columns, run.fixed_keys = self.file_columns, self.fixed_keys
        return run

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the run as a folder. With `overwrite`, an earlier run there is replaced; nothing else is."""
        spec = self.own_spec.to_toml() if self.own_spec else None
        storage.write(Path(folder), self.steps, spec, self._details(), overwrite=overwrite)

    def _details(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("labels", "outcomes", "frames", "domain", "origin", "notes")}

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {self.layout.count:,} episodes, {len(self.steps):,} steps>"


@dataclass(frozen=True)
class RunRows:
    run: Run
    subset: Ints | None  # one episode's rows in step order, or None for all

    def __len__(self) -> int:
        return len(self.run.steps if self.subset is None else self.subset)

    def numbers(self, column: str) -> Floats | None:
        values = self.run.numbers(column)
        return values if values is None or self.subset is None else values[self.subset]

    @property
    def previous(self) -> Ints:
        return self.run.layout.previous if self.subset is None else np.maximum(np.arange(len(self)) - 1, 0)

    @property
    def first(self) -> Flags:
        return self.run.layout.first if self.subset is None else np.arange(len(self)) == 0

    @property
    def last(self) -> Flags:
        return self.run.layout.last if self.subset is None else np.arange(len(self)) == len(self) - 1


def as_numbers(values: pa.ChunkedArray, column: str) -> Floats:
    """`values` as floats with NaN for blanks, or an error that shows the first that is not a number."""
    if is_numeric(values.type):
        return np.asarray(pc.cast(values, pa.float64(), safe=False).to_numpy(), dtype=np.float64)
    for row, value in enumerate(values.to_pylist()):
        try:
            float(str(value or 0).replace(",", "."))
        except ValueError:
            cause = f"data row {row + 1} has {quoted(value)}"
            break
    else:
        cause = f"holds text such as {quoted(values.drop_null()[0] if values.drop_null() else '')}"
    raise RewardError(f"the column {quoted(column)} should hold numbers, but {cause}.")


def _with_keys(steps: pa.Table | pd.DataFrame) -> pa.Table:
    """`steps` as an Arrow table with an `episode` column, and ids as text."""
    table = pa.Table.from_pandas(steps, preserve_index=False) if isinstance(steps, pd.DataFrame) else steps
    if not len(table):
        raise RewardError("there are no rows.")
    if "episode" not in table.column_names:
        table = table.add_column(0, "episode", pa.repeat("0", len(table)))
    for index, name in enumerate(table.column_names):
        column = table[name]
        if name in ("episode", "agent", "step"):
            blank = pc.index(pc.is_null(column, nan_is_null=True), True).as_py()
            if blank >= 0:
                raise RewardError(f"data row {blank + 1} has no {name}.")
        if name in ("episode", "agent", "group"):
            if pa.types.is_nested(column.type):
                raise RewardError(f"the column '{name}' should hold ids, but holds lists.")
            table = table.set_column(index, name, column.cast(pa.string()))
    return table
