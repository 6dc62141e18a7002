"""highway-env's reward: raw terms, a normalisation that moves with the weights, and a road term that is a gate."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from rewards.core.errors import RewardError
from rewards.core.notes import Note
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import rounding_unit
from rewards.core.spec.spec import Spec
from rewards.io.building import Inferred
from rewards.io.infer.regression import Regression
from rewards.io.infer.spec_writer import SpecWriter, stated_weights
from rewards.io.libraries.library import BEYOND_WEIGHTS, Library
from rewards.io.options import Options

_GATE, _CRASH, _MERGING = "on_road_reward", "collision_reward", "merging_speed_reward"


class _Scenario(NamedTuple):
    defaults: dict[str, float]  # each term's weight
    worst: tuple[str, ...]  # the terms whose weights add up to the bottom of its range
    best: tuple[str, ...]  # and to the top

    @property
    def total(self) -> str:
        """A step's reward as a formula, before any gate."""
        low = " + ".join(f"weights.{name}" for name in self.worst)
        high = " + ".join(f"weights.{name}" for name in self.best)
        return f"where(normalize, (sum - ({low})) / ({high} - ({low})), sum)"


_SCENARIOS = (
    _Scenario(  # highway
        {_CRASH: -1, "right_lane_reward": 0.1, "high_speed_reward": 0.4},
        worst=(_CRASH,),
        best=("high_speed_reward", "right_lane_reward"),
    ),
    _Scenario(  # roundabout
        {_CRASH: -1, "high_speed_reward": 0.2, "lane_change_reward": -0.05},
        worst=(_CRASH,),
        best=("high_speed_reward",),
    ),
    _Scenario(  # merge
        {
            _CRASH: -1,
            "right_lane_reward": 0.1,
            "high_speed_reward": 0.2,
            "lane_change_reward": -0.05,
            _MERGING: -0.5,
        },
        worst=(_CRASH, _MERGING),
        best=("high_speed_reward", "right_lane_reward"),
    ),
)
_SPEED_RANGE = Note(
    "not-recomputable",
    "reward_speed_range is applied before logging, so it can't be recomputed. Its raw input is info/speed.",
)


class _Configuration(NamedTuple):
    """The configuration that a log seems to have been made with."""

    weights: dict[str, float]
    normalized: bool
    provenance: str  # where the weights come from, for a note


class Highway(Library):
    """The highway, roundabout and merge scenarios."""

    kind = "highway"
    terms = frozenset({_GATE, *(name for scenario in _SCENARIOS for name in scenario.defaults)})
    has_total = True

    def describe(self, env: Any) -> dict[str, Any]:
        """The weights in the environment's `config`."""
        if not type(env).__module__.startswith("highway_env"):
            return {}
        config = getattr(env, "config", {})
        return {"config": {name: float(weight) for name, weight in config.items() if name in self.terms}}

    def whole_spec(self, run: Run, options: Options, outcome: str | None, facts: Mapping[str, Any]) -> Inferred | None:
        """None unless the run has just the reward terms of one scenario."""
        columns = {leaf(name): name for name in run.signals if leaf(name).endswith("_reward")}
        scenario = _scenario_with(columns.keys() - {_GATE})
        if scenario is None:
            return None
        found = _configuration(run, columns, scenario, {**scenario.defaults, **stated_weights(options)})

        trainer = {"kind": self.kind} | ({"env": facts["env_id"]} if facts.get("env_id") else {})
        writer = SpecWriter(run.name, options, outcome=outcome, trainer=trainer)
        writer.params["normalize"] = {"value": int(found.normalized), "min": 0, "max": 1, "label": "Normalize (1 or 0)"}
        writer.params["normalize"] |= {"export": "normalize_reward"} if _GATE in columns else {"locked": True}
        for name in scenario.defaults:
            writer.add(columns[name], float(found.weights[name]))
        total = scenario.total
        if _GATE in columns:
            total += f" * {writer.signal(columns[_GATE])}"
        writer.more["total"] = total

        about = (
            f"This is highway-env's reward, with {found.provenance}. Normalising adds a constant to every step, a "
            "hidden bonus for staying alive: it is in the bucket 'adjustment'."
        )
        return Inferred(writer.spec(), [Note("known-library", about), _SPEED_RANGE])

    def gymnasium_code(self, spec: Spec, weights: dict[str, float], env: str) -> str:
        """The weights go in `config`, and so does whether to normalise."""
        _check_total(spec, weights)
        switches = {param.export: bool(spec.knobs[name]) for name, param in spec.model.params.items() if param.export}
        entries = "".join(f"        {key!r}: {value!r},\n" for key, value in {**weights, **switches}.items())
        entries += "        # Keep any other settings that you had.\n"
        imports = "import gymnasium as gym\nimport highway_env  # it registers the scenarios"
        return f"{imports}\n\nenv = gym.make(\n    {env},\n    config={{\n{entries}    }},\n)\n"


def _scenario_with(terms: Collection[str]) -> _Scenario | None:
    return next((scenario for scenario in _SCENARIOS if scenario.defaults.keys() == set(terms)), None)


def _check_total(spec: Spec, terms: Collection[str]) -> None:
    """The environment has its own way to join the terms, and the spec's must still be that."""
    scenario = _scenario_with(terms)
    if scenario is None:
        return
    has_switch = any(param.export for param in spec.model.params.values())  # merge has no gate, and always normalises
    own = f"{scenario.total} * {_GATE}" if has_switch else scenario.total
    is_own = "".join(spec.model.total.split()) == "".join(own.split())
    if not is_own or (_MERGING in terms and not spec.knobs["normalize"]):
        raise RewardError(
            f"this reward's `total` is not the scenario's own, which `config` can't change. {BEYOND_WEIGHTS}",
            code="unsupported",
        )


def _configuration(run: Run, columns: dict[str, str], scenario: _Scenario, guess: dict[str, float]) -> _Configuration:
    """`guess` if it reproduces the steps on the road, or else weights fitted to them."""
    terms = {name: np.asarray(run.numbers(column)) for name, column in columns.items()}
    on_road = terms.pop(_GATE, np.ones(len(run.steps))) == 1
    terms = {name: values[on_road] for name, values in terms.items()}
    reward = np.asarray(run.numbers("reward"))[on_road]

    raw_sum = np.sum([guess[name] * values for name, values in terms.items()], axis=0)
    finite = np.isfinite(raw_sum + reward)
    low = sum(guess[name] for name in scenario.worst)
    high = sum(guess[name] for name in scenario.best)
    for normalized, paid in ((True, (raw_sum - low) / ((high - low) or np.nan)), (False, raw_sum)):
        if np.allclose(paid[finite], reward[finite], atol=max(1e-5, rounding_unit(reward))):
            return _Configuration(guess, normalized, "its default weights, or those that you gave")

    fit = Regression(terms, reward).solve()
    if fit is None:
        return _Configuration(guess, True, "its default weights, which don't reproduce this log")
    slopes = {name: fit.weights.get(name, 0.0) for name in terms}
    if not fit.offset:
        seen = {name: slopes[name] for name, values in terms.items() if values.any()}
        return _Configuration(guess | seen, False, "weights fitted to the log")
    # The offset is -low / (high - low), which gives the crash's slope even if there was none.
    slopes[_CRASH] = -fit.offset - sum(slopes[name] for name in scenario.worst if name != _CRASH)
    scale = guess[_CRASH] / (slopes[_CRASH] or 1)
    provenance = (
        "weights fitted to the log. It fixes only their ratios, so the scale comes from "
        f"a {_CRASH} of {guess[_CRASH]:g}"
    )
    return _Configuration({name: float(f"{slope * scale:.9g}") for name, slope in slopes.items()}, True, provenance)
