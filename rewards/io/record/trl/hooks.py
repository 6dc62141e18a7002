"""Record TRL: a whole trainer, or what its reward functions return.

TRL has no callback for a scored batch. So `attach` wraps the methods that GRPOTrainer and RLOOTrainer share for it.
"""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rewards.core.errors import RewardError, quoted
from rewards.core.scoring.match.stored_advantages import LOGGED_ADVANTAGE
from rewards.io.record import trl_columns as names
from rewards.io.record.trl.batches import BatchWriter, CompletionRow, TrainerReward, writer_of
from rewards.io.record.trl.processes import TrainerProcesses

if TYPE_CHECKING:
    from rewards.io.record.recorder import Recorder

RewardFunction = Callable[..., Any]  # takes `prompts`, `completions` and more by name, and scores each completion
_MODEL = "reward_model"  # the name of one that was not loaded from anywhere


def attach(recorder: Recorder, trainer: Any) -> None:
    """Record each batch that `trainer` generates and scores from here on. Attaching it again changes nothing."""
    if not _is_trainer(trainer):
        kind = type(trainer).__name__
        raise RewardError(f"attach() takes TRL's GRPOTrainer or RLOOTrainer, not a {kind}.", code="unsupported")
    writer = writer_of(recorder)
    if trainer not in writer.trainers:
        writer.trainers.add(trainer)
        _TrainerHooks(writer, trainer).install()


def wrap_rewards(
    recorder: Recorder, functions: Sequence[RewardFunction], weights: Sequence[float] | None, group_size: int | None
) -> list[RewardFunction]:
    """Each of `functions`, recording what it returns as a column. A reward model comes back itself, with a hook.

    What is not given is taken from the trainer that calls them. Without one, a group is a row of equal prompts.
    """
    for function in functions:
        if not callable(function) or all(map(_is_model, functions)):
            raise RewardError(
                f"wrap_rewards can't see the completions that {quoted(function)} scores. Use recorder.attach(trainer).",
                code="unsupported",
            )
    if weights is not None and len(weights) != len(functions):
        raise RewardError(f"there are {len(weights)} weights for {len(functions)} reward functions.", code="bad-value")
    return list(_FunctionHooks(writer_of(recorder), functions, weights, group_size).wrapped)


def _is_trainer(candidate: Any) -> bool:
    return all(hasattr(candidate, name) for name in ("_generate_and_score_completions", "reward_func_names", "args"))


def _is_model(function: Any) -> bool:
    return hasattr(function, "register_forward_hook")


def _reward_of(trainer: Any) -> TrainerReward:
    """The trainer's weights are in single precision, so each is written with the digits that this has."""
    functions = [name or _MODEL for name in trainer.reward_func_names]
    weights = [float(str(weight)) for weight in trainer.reward_weights.float().cpu().numpy()]
    if hasattr(trainer, "normalize_advantages"):
        rule = "rloo-batch" if trainer.normalize_advantages else "rloo"
        return TrainerReward(functions, weights, rule, trainer.beta, trainer.reward_clip_range)
    is_gdpo = getattr(trainer, "multi_objective_aggregation", None) == "normalize_then_sum"
    return TrainerReward(functions, weights, "gdpo" if is_gdpo else trainer.scale_rewards)


def _split_of(trainer: Any) -> tuple[str, int]:
    """Whether the trainer is in training or evaluation, and the size of a group there."""
    if trainer.model.training:
        return "train", trainer.num_generations
    return "eval", getattr(trainer, "num_generations_eval", trainer.num_generations)


def _as_value(value: Any) -> float | None:
    number = math.nan if value is None else float(value)
    return None if math.isnan(number) else number


class _TrainerHooks:
    """Watches a trainer generate and score each batch. The trainer's own results and errors pass through."""

    def __init__(self, writer: BatchWriter, trainer: Any) -> None:
        self.writer = writer
        self.trainer = trainer
        self.rows: list[CompletionRow] = []  # this process's share of the batch under way
        self.log_probs: list[Any] | None = None  # RLOO's, while it generates: the policy's, then the reference's

    @functools.cached_property
    def processes(self) -> TrainerProcesses:
        return TrainerProcesses(self.trainer)

    def install(self) -> None:
        hooks: dict[str, Callable[..., Any]] = {
            "_generate_and_score_completions": self.generate_and_score,
            "_calculate_rewards": self.calculate_rewards,
        }
        if _reward_of(self.trainer).kl_weight:
            hooks["_get_per_token_logps_and_entropies"] = self.keep_log_probs
        for name, hook in hooks.items():
            setattr(self.trainer, name, functools.partial(hook, getattr(self.trainer, name)))

    def generate_and_score(self, original: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        self.rows, self.log_probs = [], []
        output = original(*args, **keywords)
        complete: list[CompletionRow] = []
        with self.writer.guard():
            self._add_facts(output)
            complete = self.rows
        self.rows, self.log_probs = [], None
        with self.writer.guard():
            self.writer.write(complete, _reward_of(self.trainer), _split_of(self.trainer)[1], self.processes)
        return output

    def calculate_rewards(self, original: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        rows: list[CompletionRow] = []
        with self.writer.guard():  # before the call, since a function may change what it is given
            rows = self.writer.rows(self._function_arguments(*args, **keywords))
        values = original(*args, **keywords)  # completions of all processes × functions
        with self.writer.guard():
            own_values = values[self.trainer.accelerator.process_index * len(rows) :][: len(rows)]
            for row, returned in zip(rows, own_values.tolist(), strict=True):
                row.values = [_as_value(value) for value in returned]
            for column, logged in getattr(self.trainer, "_pending_extra_logs", {}).items():
                for row, value in zip(rows, self.writer.as_data(logged, column), strict=False):
                    row.extras[column] = value
            self.rows = rows
        return values

    def keep_log_probs(self, original: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        results = original(*args, **keywords)
        if self.log_probs is not None:
            self.log_probs.append(results)
        return results

    def _function_arguments(
        self, inputs: list[dict[str, Any]], prompts: Any, completions: Any, completion_ids_list: Any
    ) -> dict[str, Any]:
        """The keywords with which the trainer calls a function. The parameters are `_calculate_rewards`'s."""
        columns = [key for key in inputs[0] if key not in ("prompt", "completion", "completion_ids")]
        return {
            "prompts": prompts,
            "completions": completions,
            "completion_ids": completion_ids_list,
            **{column: [example[column] for example in inputs] for column in columns},
            "trainer_state": self.trainer.state,
        }

    def _add_facts(self, output: Mapping[str, Any]) -> None:
        if not self.rows:
            return
        facts = {
            names.SPLIT: [_split_of(self.trainer)[0]] * len(self.rows),
            names.PROMPT_TOKENS: output["prompt_mask"].sum(1).tolist(),
            LOGGED_ADVANTAGE: output["advantages"].tolist(),
        }
        if self.log_probs:
            (policy, *_), (reference, *_) = self.log_probs
            divergences = ((policy - reference) * output["completion_mask"]).sum(1).tolist()
            # The trainer passes over a completion that no function scored, whatever its KL.
            scored = [any(value is not None for value in row.values) for row in self.rows]
            facts[names.KL] = [kl if counts else None for kl, counts in zip(divergences, scored, strict=True)]
        for column, values in facts.items():
            for row, value in zip(self.rows, values, strict=True):
                row.facts[column] = value


class _FunctionHooks:
    """The trainer calls each function on the same completions. Once all have answered, the rows are whole."""

    def __init__(
        self,
        writer: BatchWriter,
        functions: Sequence[RewardFunction],
        weights: Sequence[float] | None,
        group_size: int | None,
    ) -> None:
        self.writer = writer
        self.weights = None if weights is None else [float(weight) for weight in weights]
        self.group_size = group_size
        self.names = [_name_of(function) for function in functions]
        self.wrapped = [self._wrapped(index, function) for index, function in enumerate(functions)]
        self.processes: TrainerProcesses | None = None
        self.trainer: Any = None
        self.rows: list[CompletionRow] | None = None  # of the batch under way
        self.answers: dict[int, Any] = {}  # for that batch, by the function's position

    def _wrapped(self, index: int, function: Any) -> RewardFunction:
        if _is_model(function):
            function.register_forward_hook(lambda _model, _inputs, output: self._answer(index, output))
            return function  # type: ignore[no-any-return]

        def plain(**arguments: Any) -> Any:
            self._begin(index, arguments)
            values = _rereadable(function(**arguments))
            self._answer(index, values)
            return values

        async def awaited(**arguments: Any) -> Any:
            self._begin(index, arguments)
            values = _rereadable(await function(**arguments))
            self._answer(index, values)
            return values

        inner = _inside_partials(function)
        is_async = inspect.iscoroutinefunction(inner) or inspect.iscoroutinefunction(inner.__call__)
        wrapper = awaited if is_async else plain
        wrapper.__name__ = self.names[index]  # TRL logs a function under its name
        return wrapper

    def _begin(self, index: int, arguments: Mapping[str, Any]) -> None:
        """Copy the batch, if this is the first function to be called on it."""
        if index in self.answers:  # another function raised, and left the last batch incomplete
            self.rows, self.answers = None, {}
        if self.rows is not None:
            return
        self.rows = []
        with self.writer.guard():
            caller = getattr(arguments.get("log_extra"), "__self__", None)  # TRL passes a method of the trainer
            self.trainer = caller if _is_trainer(caller) else None
            self.processes = self.processes or TrainerProcesses(self.trainer)
            self.rows = self.writer.rows(arguments)

    def _answer(self, index: int, values: Any) -> None:
        self.answers[index] = values
        if len(self.answers) < len(self.wrapped):
            return
        rows, answers = self.rows or [], [self.answers[position] for position in range(len(self.wrapped))]
        self.rows, self.answers = None, {}
        if self.processes is None or (self.trainer is not None and self.trainer in self.writer.trainers):
            return
        split, group_size = _split_of(self.trainer) if self.trainer else (None, self.group_size)
        complete: list[CompletionRow] = []
        with self.writer.guard():
            columns = [answer.logits[:, 0].tolist() if hasattr(answer, "logits") else answer for answer in answers]
            for row, *returned in zip(rows, *columns, strict=True):
                row.values = [_as_value(value) for value in returned]
                row.facts = {names.SPLIT: split} if split else {}
            complete = rows
        with self.writer.guard():
            self.writer.write(complete, self._reward(), group_size, self.processes)

    def _reward(self) -> TrainerReward:
        reward = TrainerReward(self.names, self.weights or [1.0] * len(self.names))
        if self.trainer is None:
            return reward
        its_own = _reward_of(self.trainer)
        by_function = dict(zip(map(id, self.trainer.reward_funcs), its_own.weights, strict=True))
        weights = self.weights or [by_function.get(id(function), 1.0) for function in self.wrapped]
        return replace(reward, weights=weights, rule=its_own.rule, clip=its_own.clip)


def _rereadable(values: Any) -> Any:
    """TRL takes a generator too, which only one of us could read."""
    return list(values) if isinstance(values, Iterator) else values


def _inside_partials(function: Any) -> Any:
    while isinstance(function, functools.partial):
        function = function.func
    return function


def _name_of(function: Any) -> str:
    """As TRL names it: a model by where it came from, and a callable object by its class."""
    if _is_model(function):
        return str(getattr(function, "name_or_path", "")).rsplit("/", 1)[-1] or _MODEL
    inner = _inside_partials(function)
    return str(getattr(inner, "__name__", type(inner).__name__))
