"""Call a function on completions, as TRL or verl does.

For TRL, the function may be async, and returns a list with None for a missing value. For verl, it returns a number or a
dict with `score`. Its `ground_truth` is the column `gts`, and its `extra_info` is that column or else the row's other
columns. An argument with a default that is no knob gets the run's column if there is one.
"""

import copy
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from rewards.core.code.chats import as_chat, chat_text, reads_chats
from rewards.core.code.function import Function
from rewards.core.code.results import batch_result, completion_result
from rewards.core.code.running import FAULTS, Invoker, failure
from rewards.core.code.signature import REQUIRED
from rewards.core.errors import RewardError, suggest
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note

Record = dict[str, Any]  # one completion's values, by column or by keyword
TRL_ARGUMENTS = "trl_arguments"  # a recording's column: JSON of what TRL gave its functions, by keyword
_NOT_FOR_TRL = ("prompt", "completion", TRL_ARGUMENTS)
_NOT_EXTRA = ("prompt", "completion", "gts", "data_source", "episode", "step", "group", "batch", "reward")
_FORM_FAULTS = (TypeError, AttributeError, LookupError, AssertionError, ValueError)  # of a text for a chat, or reverse


def nested(row: Mapping[str, Any]) -> Record:
    """A row with its columns 'outer/inner' as dicts, as the dataset had them."""
    record: Record = {name: value for name, value in row.items() if "/" not in name}
    for name in [name for name in row if name not in record]:
        *outer, inner = name.split("/")
        parent = record
        for key in outer:
            parent = parent.setdefault(key, {}) if isinstance(parent, dict) else None
        if isinstance(parent, dict):
            parent[inner] = row[name]
    return record


@dataclass(frozen=True)
class _TrainerState:
    """What the run tells of the trainer."""

    known: Mapping[str, Any]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self.known:
            raise AttributeError(f"the run has no trainer_state.{name}. Record it with recorder.attach(trainer)")
        return self.known[name]


@dataclass(frozen=True)
class _UnrecordedIds:
    """Stands for a completion's token ids, of which a run may know the number."""

    count: int | None

    def __len__(self) -> int:
        return self._refuse() if self.count is None else int(self.count)

    def __getitem__(self, index: object) -> NoReturn:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise RewardError("the run has no completion_ids. Record them with recorder.attach(trainer).", code="bad-code")


class CompletionCaller:
    """Calls a function for TRL or verl. `fixed` holds the arguments that are the same on every row, such as knobs.

    `notes` gathers what was assumed.
    """

    def __init__(self, function: Function, fixed: Mapping[str, Any]) -> None:
        self.function = function
        self.fixed = {name: it.tolist() if isinstance(it, np.ndarray) else it for name, it in fixed.items()}
        self.invoke = Invoker(function)
        self.notes: dict[Note, None] = {}
        self._arguments = function.arguments
        self._chats: bool | None = None  # whether the last call that worked was given chat messages

    def keywords(self, row: Mapping[str, Any], given: Mapping[str, Any]) -> Record:
        """What the function is to get of one completion: from its row, and what the formula gives in `given`."""
        record = nested(row)
        offered = self._for_trl(record, given) if self.function.convention == "trl" else self._for_verl(record, given)
        for name, argument in self._arguments.items():
            if name not in offered and name not in self.fixed and argument.default is REQUIRED:
                self._refuse_absent(name, record)
        takes_any = self.function.signature.takes_any
        return {name: value for name, value in offered.items() if takes_any or name in self._arguments}

    def __call__(self, completions: Sequence[Record], places: Sequence[str]) -> Floats:
        """A number for each of `completions`, which `keywords` gave. `places` name their episodes."""
        if self.function.convention == "trl":
            return self._batch(completions, places)
        return np.array([self._single(keywords, where) for keywords, where in zip(completions, places, strict=True)])

    def _for_trl(self, record: Record, given: Mapping[str, Any]) -> Record:
        offered = {name: value for name, value in record.items() if name not in _NOT_FOR_TRL}
        offered["completions"] = record.get("completion")
        offered.setdefault("completion_ids", _UnrecordedIds(record.get("completion_tokens")))
        if "prompt" in record or "prompts" not in self._arguments:
            offered["prompts"] = record.get("prompt")
        else:
            offered.setdefault("prompts", "")
            self._note("no-prompts", "was given empty prompts, as the run has no column 'prompt'.")
        offered["trainer_state"] = _known_state(record)
        offered |= _recorded_arguments(record)
        changed = {name: it for name, it in given.items() if name != "completions" or it != record.get("completion")}
        return offered | changed | {"log_extra": None, "log_metric": None}

    def _for_verl(self, record: Record, given: Mapping[str, Any]) -> Record:
        offered = {name: record[name] for name in self._arguments if name in record}
        reward_model = record.get("reward_model")
        for source, name in ((reward_model, "ground_truth"), (record, "ground_truth"), (record, "gts")):
            if isinstance(source, dict) and name in source:
                offered["ground_truth"] = source[name]
        offered["data_source"] = record.get("data_source", "")
        if "data_source" in self._arguments and "data_source" not in {*record, *given, *self.fixed}:
            self._note("no-data-source", "was given an empty data_source, as the run has no such column.")
        others = {name: value for name, value in record.items() if name not in _NOT_EXTRA}
        offered["extra_info"] = record.get("extra_info", others)
        return offered | dict(given)

    def _single(self, keywords: Record, where: str) -> float:
        try:
            result = self.invoke({name: _copied(value) for name, value in keywords.items()} | self.fixed)
        except FAULTS as error:
            raise failure(self.function, error, where) from error
        return completion_result(self.function, result, where)

    def _batch(self, completions: Sequence[Record], places: Sequence[str]) -> Floats:
        """With texts or with chat messages, and if it fails with one, then with the other."""
        where = places[0] if len(places) == 1 else f"the batch from {places[0]} to {places[-1]}"
        chats = self._tries_chats(completions)
        try:
            try:
                result = self._in_lists(completions, chats)
            except _FORM_FAULTS as error:
                if self._chats is not None or isinstance(error, RewardError):
                    raise
                chats = not chats
                result = self._in_other_form(completions, chats, error)
        except FAULTS as error:
            raise failure(self.function, error, self._culprit(completions, places, error) or where) from error
        self._chats = chats
        if chats:
            self._note("chat-messages", "reads chat messages, so it was given each completion and prompt as those.")
        elif "completions" in self._arguments and _recorded_as_chats(completions):
            text = (
                "was given texts, where this run's trainer gave chat messages. To pay there what it pays here, "
                'it must read completion[0]["content"], or go through the export to TRL.'
            )
            self._note("texts-for-chats", text)
        return batch_result(self.function, result, len(completions), where)

    def _tries_chats(self, completions: Sequence[Record]) -> bool:
        """Whether to give it chat messages: as on the last call that worked, or else as its source suggests."""
        if self._chats is not None:
            return self._chats
        return reads_chats(self.function, recorded_as_chats=_recorded_as_chats(completions))

    def _in_other_form(self, completions: Sequence[Record], chats: bool, first_error: Exception) -> Any:
        """If this form fails too, the error is that of the form which the function did not refuse by its type."""
        try:
            return self._in_lists(completions, chats)
        except FAULTS as error:
            refusals = (TypeError, AttributeError)
            if isinstance(first_error, refusals) and not isinstance(error, refusals):
                self._chats = chats
                raise
        raise first_error

    def _culprit(self, completions: Sequence[Record], places: Sequence[str], error: BaseException) -> str | None:
        """The first completion that raises the same error alone, found by halving the batch."""
        chats = self._tries_chats(completions)

        def fails(start: int, stop: int) -> bool:
            try:
                self._in_lists(completions[start:stop], chats)
            except FAULTS as other:
                return type(other) is type(error) and str(other) == str(error)
            return False

        start, stop = 0, len(completions)
        while stop - start > 1:
            middle = (start + stop) // 2
            start, stop = (start, middle) if fails(start, middle) else (middle, stop)
        return places[start] if len(completions) == 1 or fails(start, stop) else None

    def _in_lists(self, completions: Sequence[Record], chats: bool) -> Any:
        names = dict.fromkeys(name for completion in completions for name in completion)
        keywords: Record = {name: [_copied(completion.get(name)) for completion in completions] for name in names}
        for name, role in (("prompts", "user"), ("completions", "assistant")):
            if name in keywords:
                keywords[name] = [_in_form(value, role, chats) for value in keywords[name]]
        if "trainer_state" in keywords:
            keywords["trainer_state"] = _TrainerState(keywords["trainer_state"][0] or {})
        keywords |= {name: _unlogged for name in ("log_extra", "log_metric") if name in keywords}
        result = self.invoke(keywords | self.fixed)
        return list(result) if hasattr(result, "__next__") else result

    def _note(self, code: str, text: str) -> None:
        self.notes[Note(code, f"{self.function.name}() {text}")] = None

    def _refuse_absent(self, name: str, record: Record) -> NoReturn:
        cause = (
            f"{self.function.name}() takes '{name}', and there is no such column.{suggest(name, record)} "
            "A dataset's columns are added with --read join=FILE."
        )
        raise RewardError(cause, code="unknown-name", place=self.function.place)


def _recorded_as_chats(completions: Sequence[Record]) -> bool:
    return isinstance(completions[0].get("completions"), list)


def _recorded_arguments(record: Record) -> Record:
    if not record.get(TRL_ARGUMENTS):
        return {}
    try:
        arguments = json.loads(record[TRL_ARGUMENTS])
    except (TypeError, ValueError):
        arguments = None
    if not isinstance(arguments, dict):
        raise RewardError(f"the column '{TRL_ARGUMENTS}' should hold JSON objects.", code="bad-value")
    return arguments


def _known_state(record: Record) -> Record:
    if "trainer_step" in record:
        return {"global_step": record["trainer_step"]}
    if "logged_advantage" in record and record.get("batch"):  # TRL logs a batch after the update that it was for
        return {"global_step": record["batch"] - 1}
    return {}


def _in_form(value: Any, role: str, chats: bool) -> Any:
    if isinstance(value, list):
        return value if chats else chat_text(value)
    text = "" if value is None else value
    return as_chat(text, role) if chats and isinstance(text, str) else text


def _copied(value: Any) -> Any:
    """A function may change what it is given, and may be called again with it."""
    return copy.deepcopy(value) if isinstance(value, list | dict) else value


def _unlogged(*args: object, **keywords: object) -> None:
    """In place of TRL's `log_extra` and `log_metric`."""
