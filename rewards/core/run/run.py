"""A recording: what happened on each step, whatever it was paid."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.cache import Cache
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.notes import Note, as_note
from rewards.core.run import storage
from rewards.core.run.columns import KEYS, LENGTH, UNEXPLAINED_COLUMN, as_numbers, is_numeric
from rewards.core.run.reduction import Block, Query
from rewards.core.run.steps import Steps, TableSteps
from rewards.core.spec.spec import Spec

RowKind = Literal["step", "episode", "iteration"]  # an iteration is one of training, with many episodes averaged
SAMPLE_STEPS = 500_000  # of a run on disk, for what needs steps side by side
CHART_STEPS = 200_000  # of any run, for a histogram
T = TypeVar("T")


class RunArguments(TypedDict, total=False):
    """The arguments of `Run`, as `Run.replace` takes them."""

    steps: pa.Table | pd.DataFrame | Steps
    spec: Spec | None
    labels: Sequence[str]
    outcomes: Sequence[str]
    frames: Mapping[str, str] | None
    name: str
    domain: str | None
    origin: str
    notes: Sequence[Note | str]
    iterations: bool
    file_columns: Sequence[str]
    fixed_keys: bool
    group_names: Sequence[str] | None
    unexplained_id: str | None


class Run:
    """One row per episode, agent and step.

    `steps` is a pyarrow table or a DataFrame. Its key columns are `episode`, `step`, `agent` and `group`,
    all optional; `reward` is the logged reward, `finished` tells whether an episode ran to its end, and the
    rest are signals. `labels` and `outcomes` name the columns whose last value describes an episode.
    `frames` holds what a domain's replay scene needs, as JSON text for each episode.
    """

    def __init__(
        self,
        steps: pa.Table | pd.DataFrame | Steps,
        spec: Spec | None = None,
        *,
        labels: Sequence[str] = (),
        outcomes: Sequence[str] = (),
        frames: Mapping[str, str] | None = None,
        name: str = "run",
        domain: str | None = None,
        origin: str = "",
        notes: Sequence[Note | str] = (),
        iterations: bool = False,
        file_columns: Sequence[str] = (),
        fixed_keys: bool = False,
        group_names: Sequence[str] | None = None,
        unexplained_id: str | None = None,
    ) -> None:
        self.store = steps if isinstance(steps, Steps) else TableSteps(steps)
        self.keys, self.layout = self.store.keys, self.store.layout
        self.unexplained_id = unexplained_id or self.store.unexplained_id
        self._group_names = None if group_names is None else tuple(group_names)
        self.labels, self.outcomes = tuple(labels), tuple(outcomes)
        self.frames = {} if frames is None else frames
        self.name, self.domain, self.origin = name, domain, origin
        self.coded_notes = tuple(as_note(note) for note in notes)
        self.row_kind: RowKind = "iteration" if iterations else "episode" if LENGTH in self.store.names else "step"
        for column in (*labels, *outcomes):
            if column not in self.store.names:
                raise RewardError(f"there is no column {quoted(column)}.{suggest(column, self.columns)}")
        self._cache = Cache(entries=1024, budget=256 * 2**20)
        self.matrices = Cache(entries=24, budget=512 * 2**20)  # a spec and a baseline for a dozen viewers
        self._samples = Cache(entries=3, budget=512 * 2**20)
        self.file_columns: Sequence[str] = list(file_columns)
        self.fixed_keys = fixed_keys
        self.own_spec = None if spec is None else replace(spec, unexplained_id=self.unexplained_id)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed or left out in making the run, as sentences."""
        return tuple(note.text for note in self.coded_notes)

    def replace(self, **changes: Unpack[RunArguments]) -> Run:
        """A run like this one, with some of the constructor's arguments changed. The steps are not copied."""
        arguments: RunArguments = {
            "steps": self.store,
            "spec": self.own_spec,
            "labels": self.labels,
            "outcomes": self.outcomes,
            "frames": self.frames,
            "name": self.name,
            "domain": self.domain,
            "origin": self.origin,
            "notes": self.coded_notes,
            "iterations": self.row_kind == "iteration",
            "file_columns": self.file_columns,
            "fixed_keys": self.fixed_keys,
        }
        if "steps" not in changes:  # these two describe the steps
            arguments["group_names"] = self._group_names
            arguments["unexplained_id"] = self.unexplained_id
        arguments.update(changes)
        run = Run(**arguments)
        if run.store is self.store:
            run.matrices = self.matrices
        return run

    def with_notes(self, notes: Iterable[Note | str]) -> Run:
        """The same run with `notes` in place of its own."""
        return self.replace(notes=tuple(notes))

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

    @property
    def in_memory(self) -> bool:
        return isinstance(self.store, TableSteps)

    @property
    def steps(self) -> pa.Table:
        return self._whole.table

    @property
    def _whole(self) -> TableSteps:
        if not isinstance(self.store, TableSteps):
            raise RewardError(f"{self.name} is read in parts, so its steps are never in memory at once.")
        return self.store

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """One row per episode and agent, in order of first appearance: steps, finished, labels, outcomes."""
        wanted = dict.fromkeys(["finished", *self.labels, *self.outcomes])
        ends = self.store.ends([name for name in wanted if name in self.store.names])
        finished = ends["finished"].to_pylist() if "finished" in ends.column_names else None
        columns: dict[str, Any] = {"steps": self.lengths, "finished": finished}
        for label in self.labels:
            columns.setdefault(label, _as_labels(ends[label]))
        columns |= {outcome: as_numbers(ends[outcome], outcome) for outcome in self.outcomes}
        return pd.DataFrame(columns, index=self.index)

    @cached_property
    def index(self) -> pd.Index[Any]:
        ids = [
            pd.Index(column.to_pandas(), name=key)
            for key, column in zip(self.keys, self.store.ends(self.keys).columns, strict=True)
        ]
        return pd.MultiIndex.from_arrays(ids) if ids[1:] else ids[0]

    @cached_property
    def ids(self) -> list[tuple[str, str | None]]:
        """Each episode's id and agent."""
        ids = self.index.tolist()
        return ids if len(self.keys) > 1 else [(episode, None) for episode in ids]

    @cached_property
    def groups(self) -> tuple[Ints, list[str]] | None:
        """Each episode's group as a number, -1 for none, and the groups' names. None if the run has no groups."""
        if "group" not in self.store.names:
            return None
        codes, names = pd.factorize(self.store.ends(["group"])[0].to_pandas())
        return (codes.astype(np.intp), [str(name) for name in self._group_names or names]) if len(names) else None

    @property
    def lengths(self) -> Ints:
        if self.one_step and LENGTH in self.store.names:
            return np.nan_to_num(as_numbers(self.store.ends([LENGTH])[0], LENGTH)).astype(np.intp)
        return self.layout.lengths

    @property
    def has_steps(self) -> bool:
        """False if a row is a whole episode or a training iteration."""
        return self.row_kind == "step"

    @cached_property
    def ranked(self) -> Flags:
        """The episodes that may be ranked. One that was cut off is not comparable, unless they all were."""
        cut = self.episodes["finished"].eq(False).to_numpy(dtype=bool, na_value=False)
        return np.asarray(~cut | cut.all())

    @property
    def one_step(self) -> bool:
        """Whether every episode is a single step, as a completion is."""
        return self.layout.count == len(self.store)

    @cached_property
    def groupings(self) -> dict[str, pd.Series[str]]:
        """What episodes can be grouped or filtered by: the labels, and the agent."""
        found = {name: self.episodes[name] for name in self.labels}
        if "agent" in self.keys:
            found["agent"] = pd.Series(self.index.get_level_values("agent"), index=self.index, dtype=str)
        return found

    def position(self, episode: str | None, agent: str | None = None) -> int | None:
        """Where an episode is in `ids`; None if the run has no such episode."""
        return self._positions.get((episode, agent))

    @cached_property
    def _positions(self) -> dict[tuple[str | None, str | None], int]:
        return {key: position for position, key in enumerate(self.ids)}

    @property
    def columns(self) -> list[str]:
        return [name for name in self.store.names if name != UNEXPLAINED_COLUMN]

    @property
    def signals(self) -> list[str]:
        """The numeric columns that are not keys, labels or the logged reward."""
        other = {*KEYS, *self.labels, "reward", "finished"}
        return [name for name in self.columns if name not in other and is_numeric(self.store.schema.field(name).type)]

    def find(self, name: str) -> str | None:
        """The column that `name` means: itself, or the only one that differs by nesting or letter case."""
        return self.store.find(name)

    def numbers(self, column: str) -> Floats | None:
        """A column as floats, with NaN where it is missing; None if the run has no such column."""
        return self._whole.numbers(column)

    def has_numbers(self, column: str) -> bool:
        """Whether there is such a column. If it holds anything but numbers, that is an error."""
        name = self.find(column)
        if name is not None:
            self.store.check_numbers(name)
        return name is not None

    @property
    def unexplained(self) -> Floats | None:
        """The unexplained reward on each step."""
        return self.numbers(UNEXPLAINED_COLUMN) if self.store.unexplained else None

    def reduce(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        """The way to ask about all steps: it is exact and cached, however large the run is."""
        return self.store.reduce(queries, knobs)

    def cached(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """`compute()`, kept with the run in a bounded cache that threads may share."""
        return self._cache.cached(key, compute, size)

    def rows(self, episode: int | None = None) -> Block:
        """The rows of the episode at a position, or of the whole run, for formulas to read."""
        return self._whole.rows if episode is None else self.store.episode_rows(episode)

    def episode(self, position: int, columns: Sequence[str] | None = None) -> pa.Table:
        """The steps of the episode at a position, in order."""
        return self.store.episode(position, self.columns if columns is None else columns)

    def last_steps(self, positions: Sequence[int]) -> list[dict[str, Any]]:
        return [self.episode(position)[-1:].to_pylist()[0] for position in positions]

    def sample(self, most: int | None = None) -> Run:
        """A run in memory: this one, or some of its episodes if it is on disk or has over `most` steps."""
        if self.in_memory and (most is None or len(self.store) <= most):
            return self
        size = most or SAMPLE_STEPS

        def drawn() -> Run:
            return self.replace(steps=self.store.sample(size), unexplained_id=self.unexplained_id)

        return self._samples.cached(size, drawn, lambda it: it.steps.nbytes)

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        (found,) = self.store.slice(row, 1, [*self.store.keys, "step"]).to_pylist()
        return ", ".join(f"{key} {value}" for key, value in found.items())

    def with_steps(self, steps: pa.Table | Steps, spec: Spec | None, notes: Sequence[Note | str] = ()) -> Run:
        """The same recording with other columns, another spec and more notes."""
        return self.replace(steps=steps, spec=spec, notes=[*self.coded_notes, *notes])

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the run as a folder. With `overwrite`, an earlier run there is replaced; nothing else is."""
        spec = self.own_spec.to_toml() if self.own_spec else None
        storage.write(Path(folder), self.store.tables(), spec, self._details(), overwrite=overwrite)

    def _details(self) -> dict[str, Any]:
        details = {key: getattr(self, key) for key in ("labels", "outcomes", "frames", "domain", "origin")}
        return {**details, "notes": self.coded_notes, "iterations": self.row_kind == "iteration"}

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {self.layout.count:,} episodes, {len(self.store):,} steps>"


def _as_labels(values: pa.ChunkedArray) -> Any:
    if pa.types.is_string(values.type) or pa.types.is_integer(values.type):
        return pc.fill_null(values.cast(pa.string()), "(none)").to_pandas().array
    return ["(none)" if value is None else str(value) for value in values.to_pylist()]
