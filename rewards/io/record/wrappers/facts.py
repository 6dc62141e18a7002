"""What a recording keeps of its environment: its id, its weights, and what else it was made with."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AsyncVectorEnv, VectorEnv

from rewards.io.libraries import libraries
from rewards.io.record.parts import ARGUMENTS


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
    first: Any = getattr(env.unwrapped, "envs", [env])[0].unwrapped
    spec = first.spec
    if isinstance(first, AsyncVectorEnv):
        workers = first
        first = EnvInWorker(
            lambda name: workers.call("has_wrapper_attr", name)[0], lambda name: workers.get_attr(name)[0]
        )
    facts = library_facts(getattr(spec, "id", None), first)
    if isinstance(spec, EnvSpec) and (arguments := _own_arguments(spec, facts.get("recorded_with", ()))):
        facts[ARGUMENTS] = arguments
    return facts


def library_facts(env_id: str | None, unwrapped: Any) -> dict[str, Any]:
    """An environment's id, and whatever a known library tells of its weights."""
    facts: dict[str, Any] = {"env_id": env_id}
    for library in libraries():
        facts |= library.describe(unwrapped)
    return facts


def _own_arguments(spec: EnvSpec, weights: Collection[str]) -> dict[str, Any]:
    """The numbers and switches that `gymnasium.make` was given, other than `weights`."""
    registered = gymnasium.registry.get(spec.id)
    defaults = registered.kwargs if registered else {}
    return {
        name: value
        for name, value in spec.kwargs.items()
        if isinstance(value, int | float)
        and name not in (*weights, "num_envs")
        and (name, value) not in defaults.items()
    }
