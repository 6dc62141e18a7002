"""Write a TRL trainer's batches to a recording: a completion a row, each an episode of one step."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import pyarrow as pa

from rewards.core.code.chats import chat_text
from rewards.core.errors import quoted
from rewards.core.run.columns import LENGTH
from rewards.core.run.storage import SPEC
from rewards.core.scoring.match.stored_advantages import LOGGED_ADVANTAGE
from rewards.core.spec.spec import Spec
from rewards.io.infer.names import END_FLAGS
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.readers.column_roles import ROLES
from rewards.io.record import trl_columns as names
from rewards.io.record.trl.processes import TrainerProcesses
from rewards.io.tables.sheet import plain

if TYPE_CHECKING:
    from rewards.io.record.recorder import Recorder

_MOST_ELEMENTS = 100_000  # of a tensor in the dataset; a larger one is a picture or a sound
_NOT_COLUMNS = ("prompts", "completions", "completion_ids", "trainer_state")  # of the functions' keywords
_LABELS = (names.TRAINER_STEP, names.SPLIT, names.BATCH)
# A column of one of these names, however it is spelled, would be misread when the recording is opened.
_TAKEN = frozenset(
    plain(name)
    for name in (
        *(alias for role, aliases in ROLES.items() if role != "policy" for alias in aliases),
        *("finished", *END_FLAGS, LENGTH),
        *("prompt", "completion", names.PROMPT_TOKENS, names.COMPLETION_TOKENS, names.KL, names.ARGUMENTS),
        *(*_LABELS, LOGGED_ADVANTAGE),
    )
)


@dataclass(frozen=True)
class TrainerReward:
    """How a trainer makes advantages of what its functions return."""

    functions: Sequence[str]  # their names, which may repeat
    weights: Sequence[float]
    rule: str = "group"
    kl_weight: float = 0.0  # RLOO's beta
    clip: Sequence[float] | None = None  # RLOO's reward_clip_range

    @property
    def columns(self) -> list[str]:
        """A column for each function. Two of one name are told apart by their positions."""
        columns: list[str] = []
        for index, name in enumerate(self.functions):
            column = f"{name}_{index}" if self.functions.count(name) > 1 else name
            while column in columns:
                column += f"_{index}"
            columns.append(column)
        return [f"function/{column}" if plain(column) in _TAKEN else column for column in columns]

    def spec(self, name: str) -> Spec:
        total = None
        if self.clip:
            total = names.CLIP_BEFORE_KL if self.kl_weight else names.CLIP
        writer = SpecWriter(name, {}, advantage=self.rule, total=total, trainer={"kind": "trl"})
        if self.clip:
            writer.params = {param: {"value": end} for param, end in zip(names.CLIP_PARAMS, self.clip, strict=True)}
        for column, weight in zip(self.columns, self.weights, strict=True):
            writer.add(column, float(weight))
        if self.kl_weight:
            writer.add(names.KL, -self.kl_weight, label="KL from the reference model")
        return writer.spec()


@dataclass
class CompletionRow:
    """One completion. It is plain data, since it may go to another process."""

    arguments: dict[str, Any]  # what the reward functions were given for it, by keyword
    values: list[float | None] = field(default_factory=list)  # what each returned
    facts: dict[str, Any] = field(default_factory=dict)  # from the trainer, by column
    extras: dict[str, Any] = field(default_factory=dict)  # what the functions passed to log_extra


class BatchWriter:
    """Turns batches into a recorder's rows, and numbers them and their groups."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.trainers: WeakSet[Any] = WeakSet()  # those that are attached
        self._batches = 0
        self._groups = 0
        self._reward: TrainerReward | None = None  # of the first batch

    def warn_once(self, topic: str, text: str) -> None:
        """Warn now, and whoever opens the recording."""
        self.recorder._buffer.reports.warn(text, topic=f"TRL: {topic}")

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Whatever goes wrong inside costs the recording one batch, and never ends the training."""
        try:
            yield
        except Exception as error:
            kind = type(error).__name__
            self.warn_once(kind, f"A batch was not recorded, and others may not be. {kind}: {error}")

    def rows(self, arguments: Mapping[str, Any]) -> list[CompletionRow]:
        """A copy of the keywords of a reward function's call, by completion."""
        count = len(arguments["completions"])
        columns = {
            key: self.as_data(values, key)
            for key, values in arguments.items()
            if key != "environments" and isinstance(values, list | tuple) and len(values) == count
        }
        if state := arguments.get("trainer_state"):
            progress = {key: getattr(state, key, None) for key in ("global_step", "max_steps", "epoch")}
            columns["trainer_state"] = [progress] * count
        return [CompletionRow({key: values[index] for key, values in columns.items()}) for index in range(count)]

    def as_data(self, value: Any, column: str) -> Any:
        """A copy that JSON can hold. An object such as a picture becomes None, with a warning."""
        if isinstance(value, str):
            return value.encode(errors="replace").decode()
        if hasattr(value, "tolist") and len(value.reshape(-1)) <= _MOST_ELEMENTS:
            return self.as_data(value.tolist(), column)
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, Mapping):
            return {self.as_data(str(key), column): self.as_data(item, column) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.as_data(item, column) for item in value]
        if isinstance(value, date):
            return value.isoformat()
        self.warn_once(column, f"Each {type(value).__name__} in {quoted(column)} is left out of the recording.")
        return None

    def write(
        self, rows: list[CompletionRow], reward: TrainerReward, group_size: int | None, processes: TrainerProcesses
    ) -> None:
        """Record a batch, of which `rows` is this process's share. Without a size, a group is a row of equal prompts.

        Every process must call this for every batch, with no rows if it could not make them.
        """
        shares = processes.gathered(rows)
        first_row = 0
        if not processes.all_record:
            first_row = processes.rank * len(rows)
            text = "Only this process's share of each batch is recorded, so groups may be cut. Record in every process."
            self.warn_once("processes", text)
        elif processes.rank:
            return
        if not all(shares):
            self.warn_once("shares", "A batch was not recorded, as a process could not copy its completions.")
            return
        rows = [row for share in shares for row in share]
        self._describe(reward)
        columns = self._columns(rows, reward.columns, self._group_numbers(rows, group_size, first_row))
        self._batches += 1
        self.recorder._buffer.write_episodes(pa.table(columns))

    def _describe(self, reward: TrainerReward) -> None:
        """The first batch gives the recording its labels, and its spec unless the user gave one."""
        if self._reward is None:
            self.recorder.describe(label_columns=list(_LABELS))
            if not (self.recorder.path / SPEC).exists():
                reward.spec(self.recorder.path.name).save(self.recorder.path / SPEC)
            self._reward = reward
        elif reward != self._reward:
            self.warn_once("reward", "The trainer's reward has changed. The recording's spec is still the first one.")

    def _group_numbers(self, rows: list[CompletionRow], size: int | None, first_row: int) -> list[str]:
        numbers = []
        for index, row in enumerate(rows):
            if size:
                starts = (first_row + index) % size == 0
            else:
                starts = row.arguments["prompts"] != rows[index - 1].arguments["prompts"]
            self._groups += starts or index == 0
            numbers.append(str(self._groups))
        return numbers

    def _columns(self, rows: list[CompletionRow], functions: list[str], groups: list[str]) -> dict[str, pa.Array]:
        columns = {
            "group": pa.array(groups),
            names.BATCH: pa.array([self._batches] * len(rows)),
            "prompt": pa.array([chat_text(row.arguments["prompts"]) for row in rows]),
            "completion": pa.array([chat_text(row.arguments["completions"]) for row in rows]),
        }
        for index, column in enumerate(functions):
            columns[column] = pa.array([row.values[index] for row in rows], pa.float64())
        columns |= _typed_columns({**_implied_facts(row), **row.facts} for row in rows)
        dataset = ({key: value for key, value in row.arguments.items() if key not in _NOT_COLUMNS} for row in rows)
        for name, values in _typed_columns(dataset).items():
            while name in columns or plain(name) in _TAKEN:
                name = names.DATASET_PREFIX + name
            columns[name] = values
        for name, values in _typed_columns(row.extras for row in rows).items():
            columns[f"extra_{name}" if name in columns or plain(name) in _TAKEN else name] = values
        columns[names.ARGUMENTS] = pa.array([json.dumps(row.arguments).encode() for row in rows], pa.binary())
        return columns


def writer_of(recorder: Recorder) -> BatchWriter:
    """A recorder has one writer, so that the groups of a second trainer don't merge with the first one's."""
    writer: BatchWriter = vars(recorder).setdefault("_batch_writer", BatchWriter(recorder))
    return writer


def _implied_facts(row: CompletionRow) -> dict[str, Any]:
    """The columns that follow from a reward function's arguments."""
    facts = {}
    if "trainer_state" in row.arguments:
        facts[names.TRAINER_STEP] = row.arguments["trainer_state"]["global_step"]
    if "completion_ids" in row.arguments:
        facts[names.COMPLETION_TOKENS] = len(row.arguments["completion_ids"])
    return facts


def _typed_columns(records: Iterable[Mapping[str, Any]]) -> dict[str, pa.Array]:
    """A column for each key, and OUTER/INNER for those of a dict inside."""
    flat = [dict(_leaves(record)) for record in records]
    keys = dict.fromkeys(key for record in flat for key in record)
    return {key: _typed([record.get(key) for record in flat]) for key in keys}


def _leaves(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}/")
        else:
            yield f"{prefix}{key}", value


def _typed(values: list[Any]) -> pa.Array:
    """Numbers, texts and lists of them keep their type. Lists of dicts, and values of mixed types, become JSON."""
    with suppress(pa.ArrowException, OverflowError):
        column = pa.array(values)
        kind = column.type
        while pa.types.is_list(kind):
            kind = kind.value_type
        if not pa.types.is_struct(kind):
            return column
    return pa.array([value if value is None or isinstance(value, str) else json.dumps(value) for value in values])
