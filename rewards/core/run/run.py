"""A recording: what happened on each step, whatever it was paid."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Hashable, Iterable, Mapping, MutableMapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, Final, Literal, TypedDict, TypeVar, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.cache import Cache
from rewards.core.errors import RewardError, counted, listed, quoted, suggest
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.nodes import Node
from rewards.core.notebook import as_html
from rewards.core.notes import NO_REWARD, Note, as_note
from rewards.core.run import storage
from rewards.core.run.columns import KEYS, LENGTH, UNEXPLAINED_COLUMN, as_numbers, is_numeric, is_text
from rewards.core.run.episode_ids import EpisodeId, EpisodeIds
from rewards.core.run.layout import Layout
from rewards.core.run.reduction import Block, Query
from rewards.core.run.steps import Steps, TableSteps
from rewards.core.run.training import TrainingCurves
from rewards.core.spec.spec import Spec

RowKind = Literal["step", "episode", "iteration"]  # an iteration is one of training, with many episodes averaged
SAMPLE_STEPS = 500_000  # of a run on disk, for what needs steps side by side
CHART_STEPS = 200_000  # of any run, for a histogram
MOST_LISTED_IDS = 100_000  # with more episodes, `ids` makes each one as it is asked for
_IDS = ("episode", "group")
T = TypeVar("T")


class RunArguments(TypedDict, total=False):
    """The arguments of `Run`, as `Run.replace` takes them."""

    steps: pa.Table | pd.DataFrame | Steps
    spec: Spec | None
    labels: Sequence[str]
    outcomes: Sequence[str]
    frames: Mapping[str, str] | None  # what a replay's scene needs, as JSON text by episode id
    name: str  # what messages call the run
    domain: str | None  # the name of its `Domain`
    origin: str  # where it came from, in a few words
    notes: Sequence[Note | str]
    env_id: str | None  # the environment that it was played in, if that is known
    env_arguments: Mapping[str, Any] | None  # what `gymnasium.make` was given. A value that was not kept is None
    iterations: bool  # whether a row is a training iteration
    training: TrainingCurves | None  # the training axis, and the curves that the log holds beside its rows
    file_columns: Sequence[str]  # for a log whose mapping can be changed, the columns as the file names them
    fixed_keys: bool  # whether the log's format says which columns are the episode, the reward and so on
    group_names: Sequence[str] | None  # shown in place of the values of `group`, in order of first appearance
    unexplained_id: str | None  # for a sample, that of the run it was drawn from, whose specs apply to it too


class Run:
    """One row per episode, agent and step. A run can't be changed, so threads and viewers may share it.

    `steps` is a pyarrow table or a DataFrame. Its key columns are `episode`, `step`, `agent` and `group`,
    all optional; `reward` is the logged reward, `finished` tells whether an episode ran to its end, and the
    rest are signals. `labels` and `outcomes` name the columns whose last value describes an episode.
    The other keywords are for readers of logs, and `RunArguments` describes them.

    >>> steps = pd.DataFrame({"episode": ["a", "a", "b"], "speed": [1.0, 2.0, 5.0]})
    >>> Run(steps, outcomes=["speed"])
    <Run 'run': 2 episodes, 3 steps>
    """

    _built = False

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
        env_id: str | None = None,
        env_arguments: Mapping[str, Any] | None = None,
        iterations: bool = False,
        training: TrainingCurves | None = None,
        file_columns: Sequence[str] = (),
        fixed_keys: bool = False,
        group_names: Sequence[str] | None = None,
        unexplained_id: str | None = None,
    ) -> None:
        self.store: Final = steps if isinstance(steps, Steps) else TableSteps(steps)
        for column in (*labels, *outcomes):
            if column not in self.store.names:
                hint = suggest(column, self.columns)
                raise RewardError(f"there is no column {quoted(column)}.{hint}", code="unknown-name")
        self.unexplained_id: Final = unexplained_id or self.store.unexplained_id
        self.own_spec: Final = None if spec is None else dataclasses.replace(spec, unexplained_id=self.unexplained_id)
        self.labels: Final = tuple(labels)
        self.outcomes: Final = tuple(outcomes)
        self.frames: Final = _read_only(frames)
        self.name: Final = name
        self.domain: Final = domain
        self.origin: Final = origin
        self.coded_notes: Final = tuple(as_note(note) for note in notes)
        self.env_id: Final = env_id
        self.env_arguments: Final = MappingProxyType(dict(env_arguments or {}))
        self.row_kind: Final = _row_kind(self.store, iterations)
        self.training: Final = training
        self.file_columns: Final = tuple(file_columns)
        self.fixed_keys: Final = fixed_keys
        self._group_names = None if group_names is None else tuple(group_names)
        self._cache = Cache(entries=1024, budget=256 * 2**20)
        self._samples = Cache(entries=3, budget=512 * 2**20)
        self._built = True

    def __setattr__(self, name: str, value: object) -> None:
        if self._built:
            raise AttributeError(f"a run can't be changed. Make another with run.replace(), not by setting '{name}'.")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"a run can't be changed. Make another with run.replace(), not by deleting '{name}'.")

    def __repr__(self) -> str:
        if self.row_kind == "iteration":
            return f"<Run {self.name!r}: {counted(self.layout.count, 'iteration')}>"
        return f"<Run {self.name!r}: {self.layout.count:,} episodes, {len(self.store):,} steps>"

    def _repr_html_(self) -> str:
        return as_html("of_run", self)

    # Other runs made from this one

    def replace(self, **changes: Unpack[RunArguments]) -> Run:
        """A run like this one, with some of the constructor's arguments changed.

        Unless `steps` is among them, the two share their steps and every sum that was taken over those.

        >>> run = Run(pd.DataFrame({"speed": [1.0, 2.0]}))
        >>> run.replace(name="walk").name, run.name
        ('walk', 'run')
        """
        arguments = self._arguments()
        if "steps" in changes:  # these two describe the old steps
            del arguments["group_names"], arguments["unexplained_id"]
        arguments.update(changes)
        return Run(**arguments)

    def with_notes(self, notes: Iterable[Note | str]) -> Run:
        """The same run with `notes` in place of its own."""
        return self.replace(notes=tuple(notes))

    def with_steps(self, steps: pa.Table | Steps, spec: Spec | None, notes: Sequence[Note | str] = ()) -> Run:
        """The same recording with other columns, another spec and more notes."""
        return self.replace(steps=steps, spec=spec, notes=[*self.coded_notes, *notes])

    def sample(self, most: int | None = None) -> Run:
        """A run in memory: this one, or some of its picked episodes if it is on disk or has over `most` steps."""
        if self.in_memory and (most is None or len(self.store) <= most):
            return self
        size = most or SAMPLE_STEPS
        if not self.in_memory and size < SAMPLE_STEPS:
            return self.sample().sample(size)  # which saves reading the files a second time

        def draw() -> Run:
            steps = self.store.sample(size, np.flatnonzero(self.picked))
            return self.replace(steps=steps, unexplained_id=self.unexplained_id)

        return self._samples.cached(size, draw, lambda drawn: drawn.steps.nbytes)

    def _arguments(self) -> RunArguments:
        """What would build this run again."""
        return {
            "steps": self.store,
            "spec": self.own_spec,
            "labels": self.labels,
            "outcomes": self.outcomes,
            "frames": self.frames,
            "name": self.name,
            "domain": self.domain,
            "origin": self.origin,
            "notes": self.coded_notes,
            "env_id": self.env_id,
            "env_arguments": dict(self.env_arguments),
            "iterations": self.row_kind == "iteration",
            "training": self.training,
            "file_columns": self.file_columns,
            "fixed_keys": self.fixed_keys,
            "group_names": self._group_names,
            "unexplained_id": self.unexplained_id,
        }

    # The run as a whole

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed or left out in making the run, as sentences.

        >>> Run(pd.DataFrame({"speed": [1.0]}), notes=["Recorded indoors."]).notes
        ('Recorded indoors.',)
        """
        return tuple(note.text for note in self.coded_notes)

    @property
    def spec(self) -> Spec:
        """The spec that the run was recorded under, or the one inferred from its log. Raises if it has none.

        >>> spec = Spec.parse('terms.pace = { formula = "speed", weight = 2 }')
        >>> Run(pd.DataFrame({"speed": [1.0]}), spec).spec.knobs["pace"]
        2.0
        """
        if self.own_spec is not None:
            return self.own_spec
        if "reward" in self.columns:
            message = f"{self.name} has no spec. Give one, or let rewards.load(table) infer it."
            raise RewardError(message, code="missing-data")
        message = (
            "there is no 'reward' column to infer a spec from. Give a spec, or name the column: --read reward=COLUMN."
        )
        asked = next((note.question for note in self.coded_notes if note.code == NO_REWARD), None)
        if asked and asked.key == "reward":
            message += f" It may be: {listed((choice.value for choice in asked.choices), 30)}."
        elif asked:
            message += f" {asked.sentence}"
        raise RewardError(message, code="missing-data", place=self.name, question=asked)

    @property
    def in_memory(self) -> bool:
        """False if the steps stay on disk, and are read in parts."""
        return isinstance(self.store, TableSteps)

    @property
    def has_steps(self) -> bool:
        """False if a row is a whole episode or a training iteration."""
        return self.row_kind == "step"

    @property
    def one_step(self) -> bool:
        """Whether every episode is a single step, as a completion is."""
        return self.layout.count == len(self.store)

    def cached(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """`compute()`, kept with the run in a bounded cache that threads may share. `size` gives a value's bytes."""
        return self._cache.cached(key, compute, size)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the run as a folder. With `overwrite`, an earlier run there is replaced; nothing else is.

        >>> Run(pd.DataFrame({"speed": [1.0, 2.0]})).save("walk")
        >>> sorted(os.listdir("walk"))
        ['run.json', 'steps.parquet']
        """
        spec = self.own_spec.to_toml() if self.own_spec else None
        storage.write(Path(folder), self.store.tables(), spec, self._arguments(), overwrite=overwrite)

    # Its episodes. With several agents, each agent's episode counts as one, and a position is a row of `episodes`.

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The columns that tell episodes apart: `episode`, and `agent` if there is one."""
        return tuple(self.store.keys)

    @cached_property
    def layout(self) -> Layout:
        """Which rows belong to which episode."""
        return self.store.layout

    @property
    def episodes(self) -> pd.DataFrame:
        """One row per episode and agent, in order of first appearance: steps, finished, labels, outcomes.

        >>> steps = pd.DataFrame({"episode": ["a", "a", "b"], "speed": [1.0, 2.0, 5.0]})
        >>> Run(steps, outcomes=["speed"]).episodes.loc["a"].to_dict()
        {'steps': 2, 'finished': None, 'speed': 2.0}
        """
        return self._episodes.copy(deep=False)  # pandas copies the data only if the caller writes to it

    @cached_property
    def _episodes(self) -> pd.DataFrame:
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
        """The index of every table with a row per episode. It has a level for each of `keys`."""
        ends = self.store.ends(self.store.keys)
        levels = [pd.Index(ends[key].to_pandas(), name=key) for key in self.keys]
        return pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]

    @cached_property
    def ids(self) -> Sequence[EpisodeId]:
        """Each episode's id and agent."""
        if self.layout.count > MOST_LISTED_IDS:
            return EpisodeIds(self.index)
        ids = self.index.tolist()
        return tuple(ids if len(self.keys) > 1 else [(episode, None) for episode in ids])

    @property
    def lengths(self) -> Ints:
        """How many steps each episode had, even if it is logged as one row. 1 where the log doesn't say."""
        if self.one_step and LENGTH in self.store.names:
            return np.nan_to_num(as_numbers(self.store.ends([LENGTH])[0], LENGTH), nan=1).astype(np.intp)
        return self.layout.lengths

    @cached_property
    def groups(self) -> tuple[Ints, tuple[str, ...]] | None:
        """Each episode's group as a number, -1 for none, and the groups' names. None if the run has no groups."""
        if "group" not in self.store.names:
            return None
        codes, names = pd.factorize(self.store.ends(["group"])[0].to_pandas())
        if not len(names):
            return None
        group_of = codes.astype(np.intp)
        group_of.flags.writeable = False
        return group_of, self._group_names or tuple(str(name) for name in names)

    @cached_property
    def picked(self) -> Flags:
        """The episodes to show: all, unless a search has narrowed the run."""
        picked = np.ones(self.layout.count, dtype=bool)
        picked.flags.writeable = False
        return picked

    @property
    def where(self) -> str | None:
        """The search that has narrowed the run, if one has."""
        return None

    @cached_property
    def ranked(self) -> Flags:
        """The picked episodes that may be ranked. One that was cut off is not comparable, unless they all were.

        Iterations are not comparable either: only each training run's last stands for it.
        """
        if self.lines:
            ranked = np.zeros(self.layout.count, dtype=bool)
            ranked[[rows[-1] for rows in self.picked_lines.values()]] = True
        elif "finished" not in self.store.names:
            return self.picked
        else:
            cut_off = self._episodes["finished"].eq(False).to_numpy(dtype=bool, na_value=False)
            ranked = np.asarray(self.picked & (~cut_off | cut_off[self.picked].all()))
        ranked.flags.writeable = False
        return ranked

    @cached_property
    def lines(self) -> Mapping[str, Ints]:
        """The positions of each training run's iterations, by its name. Empty unless the rows are iterations."""
        if self.row_kind != "iteration":
            return MappingProxyType({})
        codes, names = pd.factorize(pd.Series([episode.rpartition("/")[0] for episode, _ in self.ids]))
        return MappingProxyType({name: np.flatnonzero(codes == code) for code, name in enumerate(names)})

    @cached_property
    def picked_lines(self) -> Mapping[str, Ints]:
        """`lines` with only the picked iterations, and without the lines that have none."""
        lines = {name: rows[self.picked[rows]] for name, rows in self.lines.items()}
        return MappingProxyType({name: rows for name, rows in lines.items() if len(rows)})

    @cached_property
    def groupings(self) -> Mapping[str, pd.Series[str]]:
        """What episodes can be grouped or filtered by: the labels, and the agent."""
        groupings = {name: self._episodes[name] for name in self.labels}
        if "agent" in self.keys:
            groupings["agent"] = pd.Series(self.index.get_level_values("agent"), index=self.index, dtype=str)
        return MappingProxyType(groupings)

    def position(self, episode: str | None, agent: str | None = None) -> int | None:
        """Where an episode is in `ids`; None if the run has no such episode."""
        if isinstance(self.ids, EpisodeIds):
            return self.ids.position(episode, agent)
        return self._positions.get((episode, agent))

    def position_of(self, episode: object, agent: object = None) -> int:
        """`position` for ids as a user gives them, which may be numbers. Raises if there is no such episode."""
        position = self.position(str(episode), None if agent is None else str(agent))
        if position is None:
            of_agent = "" if agent is None else f" of agent '{agent}'"
            hint = " Name the agent too." if agent is None and "agent" in self.keys else ""
            raise RewardError(f"{self.name} has no episode '{episode}'{of_agent}.{hint}", code="unknown-name")
        return position

    @cached_property
    def _positions(self) -> dict[tuple[str | None, str | None], int]:
        return {key: position for position, key in enumerate(self.ids)}

    def episode(self, position: int, columns: Sequence[str] | None = None) -> pa.Table:
        """The steps of the episode at a position, in order."""
        return self.store.episode(position, self.columns if columns is None else columns)

    def last_steps(self, positions: Sequence[int]) -> list[dict[str, Any]]:
        """The last row of the episode at each position, by column."""
        return [self.episode(position)[-1:].to_pylist()[0] for position in positions]

    # Its columns and steps

    @property
    def steps(self) -> pa.Table:
        """Every row, with ids as text. An `episode` or `step` column that was not given is filled in.

        Raises if the run is too large for memory.

        >>> Run(pd.DataFrame({"speed": [1.0, 2.0]})).steps.to_pydict()
        {'episode': ['0', '0'], 'speed': [1.0, 2.0], 'step': [0, 1]}
        """
        return self._loaded.table

    @property
    def _loaded(self) -> TableSteps:
        if not isinstance(self.store, TableSteps):
            message = f"{self.name} is read in parts, so its steps are never in memory at once."
            raise RewardError(message, code="too-large")
        return self.store

    @property
    def columns(self) -> list[str]:
        """The names of the recorded columns, keys included."""
        return [name for name in self.store.names if name != UNEXPLAINED_COLUMN]

    @property
    def signals(self) -> list[str]:
        """The numeric columns that are not keys, labels or the logged reward."""
        other = {*KEYS, *self.labels, "reward", "finished"}
        return [name for name in self.columns if name not in other and is_numeric(self.store.schema.field(name).type)]

    @cached_property
    def arrays(self) -> Mapping[str, tuple[int, ...]]:
        """The shape of each array that formulas can read, by name: columns of lists, and families such as x_0, x_1."""
        catalog = self.store.catalog
        shapes = {}
        for column in catalog.lists:
            with suppress(RewardError):  # a formula that reads it is told what is wrong
                if shape := self.store.array_shape(column):
                    shapes[column] = shape
        return MappingProxyType(shapes | {name: (len(members),) for name, members in catalog.families.items()})

    @property
    def texts(self) -> list[str]:
        """The columns of text that formulas can read, labels and the agent among them."""
        return [field.name for field in self.store.schema if is_text(field.type) and field.name not in _IDS]

    def columns_of(self, name: str) -> tuple[str, ...]:
        """The columns that hold a signal: its own, a family's members, or the list that it is an element of."""
        held = self.store.catalog.held(name)
        return held.columns if held and self.store.has_signal(name) else ()

    def values(self, name: str) -> Any:
        """A signal as floats with the row as the first axis, or as an Arrow array of texts; None if there is none."""
        return self._loaded.rows.values(name)

    def find(self, name: str) -> str | None:
        """The column that `name` means: itself, or the only one that differs by nesting or letter case."""
        return self.store.find(name)

    def numbers(self, column: str) -> Floats | None:
        """A column as floats, with NaN where it is missing; None if the run has no such column."""
        return self._loaded.numbers(column)

    def has_numbers(self, column: str) -> bool:
        """Whether there is such a column or element. If it holds anything but numbers, that is an error."""
        name = self.find(column)
        if name is not None:
            self.store.check_numbers(name)
        return name is not None or self.store.shape_of(column) == ()

    @property
    def unexplained(self) -> Floats | None:
        """On each step, the logged reward minus what the run's own spec pays; None if the two agree."""
        return self.numbers(UNEXPLAINED_COLUMN) if self.store.unexplained else None

    def reduce(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        """An answer for each query. The way to ask about all steps: exact and cached, however large the run is."""
        return self.store.reduce(queries, knobs)

    def totals(self, roots: Sequence[Node], knobs: Mapping[str, float]) -> list[float]:
        """Each formula's plain sum over the steps of the picked episodes."""
        if self.where is None:
            return [answer[0] for answer in self.reduce([Query("peak", root) for root in roots], knobs)]
        return [answer[self.picked].sum() for answer in self.reduce([Query("count", root) for root in roots], knobs)]

    def rows(self, episode: int | None = None) -> Block:
        """The rows of the episode at a position, or of the whole run, for formulas to read."""
        return self._loaded.rows if episode is None else self.store.episode_rows(episode)

    def place(self, row: int) -> str:
        """Where a row is, for a message: 'episode 3, step 17'."""
        (keys,) = self.store.slice(row, 1, [*self.store.keys, "step"]).to_pylist()
        if self.row_kind == "iteration":
            run, _, at = str(keys["episode"]).rpartition("/")
            return f"training step {at}" + (f" of {run}" if run else "")
        return ", ".join(f"{key} {value}" for key, value in keys.items())


def _read_only(frames: Mapping[str, str] | None) -> Mapping[str, str]:
    if frames is None:
        return MappingProxyType({})
    if isinstance(frames, MutableMapping):
        return MappingProxyType(dict(frames))
    return frames  # not copied, since it may read each episode's from disk on demand


def _row_kind(store: Steps, iterations: bool) -> RowKind:
    if iterations:
        return "iteration"
    return "episode" if LENGTH in store.names and store.layout.count == len(store) else "step"


def _as_labels(values: pa.ChunkedArray) -> Any:
    """A column of pandas text, with "(none)" for a blank."""
    if pa.types.is_string(values.type) or pa.types.is_integer(values.type):
        return pc.fill_null(values.cast(pa.string()), "(none)").combine_chunks().to_pandas().array
    return ["(none)" if value is None else str(value) for value in values.to_pylist()]
