"""Record what TRL's reward functions return."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from rewards.core.errors import RewardError, quoted
from rewards.core.run.storage import SPEC
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.readers.completions import chat_text
from rewards.io.record.recorder import Recorder


def wrap_rewards(
    recorder: Recorder, functions: Sequence[Callable[..., Any]], weights: Sequence[float] | None, group_size: int | None
) -> list[Callable[..., Any]]:
    for function in functions:
        if not callable(function) or hasattr(function, "state_dict"):
            raise RewardError(f"only reward functions can be recorded, not the model {quoted(function)}.")
    names = [getattr(getattr(it, "func", it), "__name__", type(it).__name__) for it in functions]
    columns = [f"{name}_{at}" if names.count(name) > 1 else name for at, name in enumerate(names)]
    if weights is not None and len(weights) != len(functions):
        raise RewardError(f"there are {len(weights)} weights for {len(functions)} reward functions.")
    if not (recorder.path / SPEC).exists():
        writer = SpecWriter(recorder.path.name, {}, advantage="group", trainer={"kind": "trl"})
        for column, weight in zip(columns, [1.0] * len(names) if weights is None else weights, strict=True):
            writer.add(column, float(weight))
        writer.spec().save(recorder.path / SPEC)
    batch = _Batch(recorder, columns, group_size)
    return [
        _recording(function, name, functools.partial(batch.add, column))
        for function, name, column in zip(functions, names, columns, strict=True)
    ]


def _recording(
    function: Callable[..., Any], name: str, keep: Callable[[dict[str, Any], Any], Any]
) -> Callable[..., Any]:
    def plain(**arguments: Any) -> Any:
        return keep(arguments, function(**arguments))

    async def awaited(**arguments: Any) -> Any:
        return keep(arguments, await function(**arguments))

    wrapper = awaited if inspect.iscoroutinefunction(function) else plain
    wrapper.__name__ = name  # TRL logs a function under its name
    return wrapper


class _Batch:
    """The trainer calls each function on the same completions. Once all have answered, the rows are whole."""

    def __init__(self, recorder: Recorder, columns: list[str], group_size: int | None) -> None:
        self.recorder, self.columns, self.group_size = recorder, columns, group_size
        self.answers: dict[str, list[Any]] = {}
        self.batches = self.groups = 0

    def add(self, column: str, arguments: dict[str, Any], values: Any) -> Any:
        self.answers[column] = [None if it is None else float(it) for it in values]
        if len(self.answers) == len(self.columns):
            prompts, completions = ([chat_text(it) for it in arguments[key]] for key in ("prompts", "completions"))
            for at, (prompt, completion) in enumerate(zip(prompts, completions, strict=True)):
                self.groups += at % self.group_size == 0 if self.group_size else not at or prompt != prompts[at - 1]
                row = {"group": str(self.groups), "batch": self.batches, "prompt": prompt, "completion": completion}
                self.recorder.step(None, row | {name: self.answers[name][at] for name in self.columns}, done=True)
            self.answers, self.batches = {}, self.batches + 1
        return values
