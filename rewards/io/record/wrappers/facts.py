"""What a recording keeps of its environment: its id, its weights, and what else it was made with."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AsyncVectorEnv, VectorEnv

from rewards.io.env_arguments import repeatable
from rewards.io.libraries import libraries
from rewards.io.record.parts import ARGUMENTS

_STEP_LIMIT = "max_episode_steps"
_OF_A_VECTOR = ("num_envs", "vectorization_mode", "vector_kwargs", "wrappers")


@dataclass(frozen=True)
class EnvInWorker:
    """Stands for an environment in another process. It asks before it fetches, as a worker dies of any error."""

    has_attribute: Callable[[str], bool]
    get_attribute: Callable[[str], Any]

    def __getattr__(self, name: str) -> Any:
        if not self.has_attribute(name):
            raise AttributeError(name)
        return self.get_attribute(name)


def facts_of(env: gymnasium.Env[Any, Any] | VectorEnv) -> dict[str, Any]:
    """Entries of the manifest for a Gymnasium environment. Of a vector, they are those of the first."""
    wrapped = getattr(env.unwrapped, "envs", [env])[0]
    first: Any = wrapped.unwrapped
    spec = first.spec
    if isinstance(first, AsyncVectorEnv):
        workers = first
        first = EnvInWorker(
            lambda name: workers.call("has_wrapper_attr", name)[0], lambda name: workers.get_attr(name)[0]
        )
    facts = library_facts(getattr(spec, "id", None), first)
    weights = facts.get("recorded_with", ())
    if isinstance(spec, EnvSpec) and (arguments := _own_arguments(spec, _step_limit(wrapped), weights)):
        facts[ARGUMENTS] = arguments
    return facts


def library_facts(env_id: str | None, unwrapped: Any) -> dict[str, Any]:
    """An environment's id, and whatever a known library tells of its weights."""
    facts: dict[str, Any] = {"env_id": env_id}
    for library in libraries():
        facts |= library.describe(unwrapped)
    return facts


def _own_arguments(spec: EnvSpec, step_limit: int | None, weights: Collection[str]) -> dict[str, Any]:
    """What `gymnasium.make` was given, other than `weights`. Of one that can't be repeated, only the name is kept."""
    registered = gymnasium.registry.get(spec.id)
    defaults = {**registered.kwargs, _STEP_LIMIT: registered.max_episode_steps} if registered else {}
    given = {**spec.kwargs, _STEP_LIMIT: step_limit} if step_limit else spec.kwargs
    return repeatable(
        {
            name: value
            for name, value in given.items()
            if name not in (*weights, *_OF_A_VECTOR) and not _is_default(value, defaults.get(name))
        }
    )


def _is_default(value: Any, default: Any) -> bool:
    """By their texts, since an array has no plain equality and `gymnasium.make` copies the defaults."""
    return repr(value) == repr(default)


def _step_limit(env: Any) -> int | None:
    """That of its `TimeLimit` wrapper, which the unwrapped environment's spec leaves out."""
    is_limited = isinstance(env, gymnasium.Wrapper) and env.has_wrapper_attr("_max_episode_steps")
    return env.get_wrapper_attr("_max_episode_steps") if is_limited else None
