"""Gymnasium's MuJoCo environments: they log each term with its weight in it, and gym.make takes most of the weights."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from rewards.core.errors import RewardError, listed
from rewards.core.notes import Note
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import rounding_unit
from rewards.core.spec.spec import Spec
from rewards.io.building import SILENT_TERM, Inferred
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.libraries.library import BEYOND_WEIGHTS, Library
from rewards.io.options import Options

_FORWARD, _CONTROL, _HEALTHY = "forward_reward_weight", "ctrl_cost_weight", "healthy_reward"
_CONTACT, _IMPACT = "contact_cost_weight", "impact_cost_weight"
_DISTANCE, _NEAR = "reward_dist_weight", "reward_near_weight"
_ARM_CONTROL = "reward_control_weight"  # Reacher's and Pusher's name for the weight of reward_ctrl
_COSTS = (_CONTROL, _CONTACT, _IMPACT, _ARM_CONTROL)

# The names that v5 has settled on, which tell a term's argument whatever environment the log is from.
_ARGUMENTS = {
    "reward_forward": _FORWARD,
    "reward_ctrl": _CONTROL,
    "reward_contact": _CONTACT,
    "reward_survive": _HEALTHY,
    "reward_dist": _DISTANCE,
    "reward_near": _NEAR,
}
_WEIGHTS = (*_ARGUMENTS.values(), _ARM_CONTROL, _IMPACT)
# The environments that differ from those names: each term in `info`, with its argument or None.
_OWN_TERMS: dict[str, dict[str, str | None]] = {
    "Ant-v4": {"reward_forward": None, "reward_ctrl": _CONTROL, "reward_survive": _HEALTHY},
    "HalfCheetah-v4": {"reward_run": _FORWARD, "reward_ctrl": _CONTROL},
    "Humanoid-v4": {"reward_linvel": _FORWARD, "reward_quadctrl": _CONTROL, "reward_alive": _HEALTHY},
    "HumanoidStandup-v4": {"reward_linup": None, "reward_quadctrl": None, "reward_impact": None},
    "HumanoidStandup-v5": {"reward_linup": None, "reward_quadctrl": _CONTROL, "reward_impact": _IMPACT},
    "Reacher-v4": {"reward_dist": None, "reward_ctrl": None},
    "Swimmer-v4": {"reward_fwd": _FORWARD, "reward_ctrl": _CONTROL},
}
# The weights that each environment takes from gym.make and pays by. HumanoidStandup-v5 also takes uph_cost_weight,
# and never reads it.
_ACCEPTED: dict[str, tuple[str, ...]] = {
    "Ant-v4": (_CONTROL, _CONTACT, _HEALTHY),
    "Ant-v5": (_FORWARD, _CONTROL, _CONTACT, _HEALTHY),
    "HalfCheetah-v4": (_FORWARD, _CONTROL),
    "HalfCheetah-v5": (_FORWARD, _CONTROL),
    "Hopper-v4": (_FORWARD, _CONTROL, _HEALTHY),
    "Hopper-v5": (_FORWARD, _CONTROL, _HEALTHY),
    "Humanoid-v4": (_FORWARD, _CONTROL, _HEALTHY),
    "Humanoid-v5": (_FORWARD, _CONTROL, _CONTACT, _HEALTHY),
    "HumanoidStandup-v4": (),
    "HumanoidStandup-v5": (_CONTROL, _IMPACT),
    "InvertedDoublePendulum-v4": (),
    "InvertedDoublePendulum-v5": (_HEALTHY,),
    "InvertedPendulum-v4": (),
    "InvertedPendulum-v5": (),
    "Pusher-v4": (),
    "Pusher-v5": (_DISTANCE, _NEAR, _ARM_CONTROL),
    "Reacher-v4": (),
    "Reacher-v5": (_DISTANCE, _ARM_CONTROL),
    "Swimmer-v4": (_FORWARD, _CONTROL),
    "Swimmer-v5": (_FORWARD, _CONTROL),
    "Walker2d-v4": (_FORWARD, _CONTROL, _HEALTHY),
    "Walker2d-v5": (_FORWARD, _CONTROL, _HEALTHY),
}
_FALLERS = ("Hopper", "Humanoid", "InvertedDoublePendulum", "InvertedPendulum", "Walker2d")
_RANGES = {_CONTACT: ("Humanoid", "contact_cost_range"), _IMPACT: ("HumanoidStandup", "impact_cost_range")}
_USES_CONTACT = "use_contact_forces"  # a switch of Ant-v4's
_V4_FORWARD_COPY = "forward_reward"  # Ant, Humanoid and Swimmer log that term twice in v4

_ENDINGS = Note(
    "not-recomputable",
    "Settings that change when an episode ends, such as healthy_z_range, can't be recomputed from a log. "
    "Record again with each setting.",
)
_CONTACT_AS_CONTROL = Note(
    "known-library",
    "With use_contact_forces, Ant-v4 logs its contact cost as reward_ctrl, so that slider sets contact_cost_weight. "
    "The control cost is not in `info`.",
)


class MuJoCo(Library):
    """Its specs have no `kind`: each term's `export` names its argument."""

    terms = tuple(_ARGUMENTS)
    weight_arguments = _ARGUMENTS

    def describe(self, env: Any) -> dict[str, Any]:
        """The environment keeps its weights, so they need not be asked for at export."""
        weights = {name: getattr(env, f"_{name}", None) for name in _WEIGHTS}
        known = {name: float(weight) for name, weight in weights.items() if weight is not None}
        switch = getattr(env, f"_{_USES_CONTACT}", None)
        return {"recorded_with": known} | ({} if switch is None else {_USES_CONTACT: bool(switch)})

    def weights_among(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {name: weight for name, weight in arguments.items() if name in _WEIGHTS}

    def ends_by_falling(self, env_id: str) -> bool:
        """Not Ant, which also ends by leaping too high."""
        return env_id in _ACCEPTED and env_id.partition("-")[0] in _FALLERS

    def whole_spec(self, run: Run, options: Options, outcome: str | None, facts: Mapping[str, Any]) -> Inferred | None:
        """For an environment with terms of its own, if they give the logged reward."""
        columns = {leaf(name): name for name in run.signals}
        env_id = facts.get("env_id")
        name = _own_name(env_id) if env_id else _told_by(columns)
        if name not in _OWN_TERMS or not _OWN_TERMS[name].keys() <= columns.keys():
            return None
        arguments = dict(_OWN_TERMS[name])
        values = {term: np.asarray(run.numbers(columns[term])) for term in arguments}
        reward = np.asarray(run.numbers("reward"))
        constant = 1.0 if name.startswith("HumanoidStandup") else 0.0
        with np.errstate(invalid="ignore"):
            gap = reward - constant - np.sum(list(values.values()), axis=0)
        tolerance = 1e-5 * (1 + np.abs(reward)) + len(arguments) * rounding_unit(reward)

        notes = [_ENDINGS] if _HEALTHY in arguments.values() else []
        has_gap = (np.abs(gap) > tolerance).any()
        # Where the log doesn't say, a further cost on top of Ant's three terms can only be the one that was displaced.
        if name == "Ant-v4" and facts.get(_USES_CONTACT, has_gap and not (gap > tolerance).any()):
            arguments["reward_ctrl"] = _CONTACT
            notes.append(_CONTACT_AS_CONTROL)
            has_gap = (gap > tolerance).any()
        if has_gap:
            return None
        if silent := [term for term in arguments if not np.nan_to_num(values[term]).any()]:
            notes.append(Note(SILENT_TERM, f"Zero throughout, so no slider can bring it back: {listed(silent)}."))

        trainer = {"env": env_id} if env_id else None
        writer = SpecWriter(run.name, options, facts.get("recorded_with"), outcome=outcome, trainer=trainer)
        for term, argument in arguments.items():
            writer.add(columns[term], 1.0, recorded_with="unknown", **({"export": argument} if argument else {}))
        if constant:
            writer.terms["alive"] = {"weight": constant, "formula": "1", "recorded_with": "unknown"}
        return Inferred(writer.spec(), notes)

    def subtotals(self, columns: Collection[str]) -> list[str]:
        """The second copy of the forward term."""
        return [name for name in columns if leaf(name) == _V4_FORWARD_COPY] if _told_by(map(leaf, columns)) else []

    def notes_on(self, columns: Collection[str]) -> list[Note]:
        return [_ENDINGS] if "reward_survive" in map(leaf, columns) else []

    def renamed_arguments(self, arguments: list[str | None]) -> dict[str, str | None]:
        """The terms tell which environment it is."""
        if _DISTANCE in arguments:
            return {_CONTROL: _ARM_CONTROL}
        if arguments == [_HEALTHY]:  # InvertedPendulum has no such argument
            return {_HEALTHY: None}
        return {}

    def settled_arguments(self, spec: Spec, arguments: dict[str, float], env_id: str | None) -> dict[str, float]:
        """Only those that the environment takes. A cost's weight is positive, though the logged term is negative."""
        for term in spec.model.terms.values():
            if term.export in _COSTS and isinstance(term.recorded_with, float) and term.recorded_with < 0:
                raise RewardError(
                    f"the environment subtracts this cost, so give {term.export} as a positive number.",
                    code="bad-value",
                )
        name = _own_name(env_id or "")
        settled = dict(arguments)
        if _logs_contact_as_control(spec):
            settled[_USES_CONTACT] = True
        if name in _ACCEPTED and (refused := [key for key in arguments if key not in _ACCEPTED[name]]):
            takes = f"only {listed(_ACCEPTED[name])}" if _ACCEPTED[name] else "no weights"
            raise RewardError(
                f"{name} has no {listed(refused)}: gym.make takes {takes} for it. {BEYOND_WEIGHTS}", code="unsupported"
            )
        return settled

    def argument_remarks(self, spec: Spec, env_id: str | None) -> list[str]:
        """Ant clips the contact forces, and the humanoids their weighted cost."""
        remarks = []
        for name, term in spec.model.terms.items():
            if term.export in _RANGES and spec.knobs[name] != 1 and "Ant" not in (env_id or ""):
                robot, setting = _RANGES[term.export]
                remarks.append(f"In {robot}, which clips it, multiply {setting} by {spec.knobs[name]:g} too.")
            if term.export == _DISTANCE and not env_id:
                remarks.append("These are the arguments of v5. Reacher-v4 and Pusher-v4 take no weights.")
        return remarks


def _own_name(env_id: str) -> str:
    """An id without the module that may stand before it."""
    return env_id.rpartition(":")[2]


def _told_by(names: Iterable[str]) -> str | None:
    """Which of `_OWN_TERMS` logs these keys of `info`, if that can be told without its id."""
    keys = set(names)
    if _V4_FORWARD_COPY in keys:
        candidates = ["Ant-v4", "Humanoid-v4", "Swimmer-v4"]
    else:
        standup = "HumanoidStandup-v5" if "z_distance_from_origin" in keys else "HumanoidStandup-v4"
        candidates = ["HalfCheetah-v4", standup]
    return next((name for name in candidates if _OWN_TERMS[name].keys() <= keys), None)


def _logs_contact_as_control(spec: Spec) -> bool:
    """Whether it is Ant-v4's with use_contact_forces, even if that term has been removed since."""
    return spec.model.trainer.terms.get(_CONTACT) == "reward_ctrl"
