"""The weights that an environment has built in. A term with `recorded_with` reads a signal that already holds one."""

from collections.abc import Mapping
from typing import Any

import gymnasium

from rewards.core.spec.spec import Spec
from rewards.io.libraries import libraries

MADE_WITH = "made_with/"  # before an argument's name: a column of rollouts, which holds the weight that it had


def recorded_weights(spec: Spec) -> dict[str, float]:
    """The weights that the spec's signals were recorded with, where it knows them, by `gymnasium.make`'s argument.

    >>> recorded_weights(Spec.parse('terms.alive = { formula = "x", export = "healthy_reward", recorded_with = 0.1 }'))
    {'healthy_reward': 0.1}
    """
    terms = spec.model.terms.values()
    return {term.export: term.recorded_with for term in terms if term.export and isinstance(term.recorded_with, float)}


def weights_of(env: gymnasium.Env[Any, Any]) -> dict[str, float]:
    """The weights that an environment of a known library has, by argument."""
    weights: dict[str, float] = {}
    for library in libraries():
        weights |= library.describe(env.unwrapped).get("recorded_with", {})
    return weights


def arguments_as_recorded(spec: Spec, env: gymnasium.Env[Any, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """What `env` must be made with beside the user's `settings`, for its signals to mean what they do in the spec.

    Only its own weights are among them, since a spec is data and must not choose, say, a file for it to read.
    """
    own = weights_of(env)
    arguments: dict[str, Any] = {
        name: weight for name, weight in recorded_weights(spec).items() if own.get(name, weight) != weight
    }
    if own and spec.model.trainer.kind is None:
        for library in libraries():
            arguments = library.settled_arguments(spec, arguments, env.spec.id if env.spec else None)
    return {name: value for name, value in arguments.items() if name not in settings}
