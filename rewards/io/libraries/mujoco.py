"""Gymnasium's MuJoCo environments: they log each term with its weight in it, and gym.make takes the weights."""

from collections.abc import Collection
from typing import Any

from rewards.core.errors import RewardError
from rewards.core.notes import Note
from rewards.core.run.columns import leaf
from rewards.core.spec.spec import Spec
from rewards.io.libraries.library import Library

_ARGUMENTS = {
    "reward_forward": "forward_reward_weight",
    "reward_ctrl": "ctrl_cost_weight",
    "reward_contact": "contact_cost_weight",
    "reward_survive": "healthy_reward",
    "reward_dist": "reward_dist_weight",
    "reward_near": "reward_near_weight",
}
_ARM_CONTROL = "reward_control_weight"  # Reacher's and Pusher's name for the weight of reward_ctrl
_COSTS = ("ctrl_cost_weight", "contact_cost_weight", _ARM_CONTROL)
_ENDINGS = Note(
    "not-recomputable",
    "Settings that change when an episode ends, such as healthy_z_range, can't be recomputed from a log. "
    "Record again with each setting.",
)


class MuJoCo(Library):
    """Its specs have no `kind`: each term's `export` names its argument."""

    terms = tuple(_ARGUMENTS)
    weight_arguments = _ARGUMENTS

    def describe(self, env: Any) -> dict[str, Any]:
        """The environment keeps its weights, so they need not be asked for at export."""
        weights = {name: getattr(env, f"_{name}", None) for name in (*_ARGUMENTS.values(), _ARM_CONTROL)}
        return {"recorded_with": {name: float(weight) for name, weight in weights.items() if weight is not None}}

    def notes_on(self, columns: Collection[str]) -> list[Note]:
        return [_ENDINGS] if "reward_survive" in map(leaf, columns) else []

    def renamed_arguments(self, arguments: list[str | None]) -> dict[str, str | None]:
        """The terms tell which environment it is."""
        if "reward_dist_weight" in arguments:
            return {"ctrl_cost_weight": _ARM_CONTROL}
        if arguments == ["healthy_reward"]:  # InvertedPendulum has no such argument
            return {"healthy_reward": None}
        return {}

    def check_arguments(self, spec: Spec) -> None:
        """A cost's weight is positive, though the logged term is negative."""
        for term in spec.model.terms.values():
            if term.export in _COSTS and isinstance(term.recorded_with, float) and term.recorded_with < 0:
                raise RewardError(
                    f"the environment subtracts this cost, so give {term.export} as a positive number.",
                    code="bad-value",
                )

    def argument_remarks(self, spec: Spec, env: str) -> list[str]:
        """Ant clips the contact forces, and Humanoid their weighted cost."""
        return [
            f"In Humanoid, which clips it, multiply contact_cost_range by {spec.knobs[name]:g} too."
            for name, term in spec.model.terms.items()
            if term.export == "contact_cost_weight" and spec.knobs[name] != 1 and "Ant" not in env
        ]
