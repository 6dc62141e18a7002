"""Record what TRL's reward functions return."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rewards.core.errors import RewardError, quoted
from rewards.core.run.storage import SPEC
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.readers.completions import chat_text

if TYPE_CHECKING:
    from rewards.io.record.recorder import Recorder

RewardFunction = Callable[..., Any]  # takes `prompts`, `completions` and more by name, and scores each completion


def wrap_rewards(
    recorder: Recorder, functions: Sequence[RewardFunction], weights: Sequence[float] | None, group_size: int | None
) -> list[RewardFunction]:
    """Each of `functions`, recording what it returns as a column. A completion is an episode of one step.

    A recording without a spec is given their weighted sum. Without `group_size`, a group is a row of equal prompts.
    """
    for function in functions:
        if not callable(function) or hasattr(function, "state_dict"):
            raise RewardError(
                f"only reward functions can be recorded, not the model {quoted(function)}.", code="unsupported"
            )
    names = [_name_of(function) for function in functions]
    columns = [f"{name}_{index}" if names.count(name) > 1 else name for index, name in enumerate(names)]
    if weights is None:
        weights = [1.0] * len(functions)
    if len(weights) != len(functions):
        raise RewardError(f"there are {len(weights)} weights for {len(functions)} reward functions.", code="bad-value")
    if not (recorder.path / SPEC).exists():
        _save_spec(recorder.path, columns, weights)
    collector = _BatchCollector(recorder, columns, group_size)
    return [
        _recording(function, name, functools.partial(collector.add, column))
        for function, name, column in zip(functions, names, columns, strict=True)
    ]


def _name_of(function: RewardFunction) -> str:
    """A function's name, that of the function inside a partial, or the class of a callable object."""
    unwrapped = getattr(function, "func", function)
    return getattr(unwrapped, "__name__", type(function).__name__)


def _save_spec(folder: Path, columns: list[str], weights: Sequence[float]) -> None:
    writer = SpecWriter(folder.name, {}, advantage="group", trainer={"kind": "trl"})
    for column, weight in zip(columns, weights, strict=True):
        writer.add(column, float(weight))
    writer.spec().save(folder / SPEC)


def _recording(function: RewardFunction, name: str, keep: Callable[[dict[str, Any], Any], None]) -> RewardFunction:
    """`function`, which also gives `keep` its arguments and what it returned. It is async if `function` is."""

    def plain(**arguments: Any) -> Any:
        values = function(**arguments)
        keep(arguments, values)
        return values

    async def awaited(**arguments: Any) -> Any:
        values = await function(**arguments)
        keep(arguments, values)
        return values

    wrapper = awaited if inspect.iscoroutinefunction(function) else plain
    wrapper.__name__ = name  # TRL logs a function under its name
    return wrapper


class _BatchCollector:
    """The trainer calls each function on the same completions. Once all have answered, the rows are whole."""

    def __init__(self, recorder: Recorder, columns: list[str], group_size: int | None) -> None:
        self.recorder = recorder
        self.columns = columns
        self.group_size = group_size
        self.answers: dict[str, list[float | None]] = {}  # for the batch under way, by column
        self.batch = 0  # its number, from 0
        self.group = 0  # the number of the latest group, from 1

    def add(self, column: str, arguments: dict[str, Any], values: Any) -> None:
        self.answers[column] = [None if value is None else float(value) for value in values]
        if len(self.answers) == len(self.columns):
            self._record(arguments)
            self.answers = {}
            self.batch += 1

    def _record(self, arguments: dict[str, Any]) -> None:
        prompts = [chat_text(prompt) for prompt in arguments["prompts"]]
        completions = [chat_text(completion) for completion in arguments["completions"]]
        for index, (prompt, completion) in enumerate(zip(prompts, completions, strict=True)):
            if self._starts_group(prompts, index):
                self.group += 1
            row = {"group": str(self.group), "batch": self.batch, "prompt": prompt, "completion": completion}
            values = {column: self.answers[column][index] for column in self.columns}
            self.recorder.step(None, row | values, done=True)

    def _starts_group(self, prompts: list[str], index: int) -> bool:
        if self.group_size:
            return index % self.group_size == 0
        return index == 0 or prompts[index] != prompts[index - 1]
