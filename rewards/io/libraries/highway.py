"""highway-env's reward: raw terms, a normalisation that moves with the weights, and a road term that is a gate.

The constant that normalising adds to every step is in the bucket `adjustment`. A normalised log fixes only the weights'
ratios, so `collision_reward` is taken as -1 unless the user gives it. Where no weights make the scenario's formula fit,
as with a reward wrapper or several controlled vehicles, the logged reward is the only term.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from rewards.core.errors import RewardError, listed
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.building import Inferred
from rewards.io.infer.regression import LinearFit, Regression
from rewards.io.infer.spec_writer import SpecWriter, stated_weights
from rewards.io.libraries.checking import reproduces
from rewards.io.libraries.highway_scenarios import ARRIVAL, CRASH, GATE, SCENARIOS, Scenario, scenario_with
from rewards.io.libraries.library import BEYOND_WEIGHTS, Library
from rewards.io.options import Options

_FITTED = "weights fitted to the log"
_SPEED_RANGE = Note(
    "not-recomputable",
    "reward_speed_range is applied before logging, so it can't be recomputed. Its raw input is info/speed.",
)


class _Configuration(NamedTuple):
    """A configuration that a log may have been made with."""

    weights: dict[str, float]
    normalized: bool
    provenance: str  # where the weights come from, for a note


class Highway(Library):
    """The scenarios that log their terms. Parking, lane-keeping and random-road log none."""

    kind = "highway"
    terms = frozenset({GATE, *(name for scenario in SCENARIOS for name in scenario.defaults)})
    has_total = True

    def describe(self, env: Any) -> dict[str, Any]:
        """The weights in the environment's `config`."""
        if not type(env).__module__.startswith("highway_env"):
            return {}
        config = getattr(env, "config", {})
        return {"config": {name: float(weight) for name, weight in config.items() if name in self.terms}}

    def weights_among(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        config = arguments.get("config")
        return {name: config[name] for name in self.terms & config.keys()} if isinstance(config, dict) else {}

    def whole_spec(self, run: Run, options: Options, outcome: str | None, facts: Mapping[str, Any]) -> Inferred | None:
        """None unless the run has just the reward terms of one scenario."""
        columns = {leaf(name): name for name in run.signals if leaf(name).endswith("_reward")}
        scenario = scenario_with(columns)
        if scenario is None:
            return None
        terms = {name: np.asarray(run.numbers(column)) for name, column in columns.items()}
        trainer = {"kind": self.kind} | ({"env": facts["env_id"]} if facts.get("env_id") else {})
        given = {**(facts.get("recorded_with") or {}), **stated_weights(options)}
        guess = {name: given.get(name, default) for name, default in scenario.defaults.items()}

        candidates = []
        for found in _configurations(scenario, guess, terms, np.asarray(run.numbers("reward"))):
            writer = SpecWriter(run.name, options, outcome=outcome, trainer=trainer)
            spec = _spec(writer, scenario, found, columns)
            candidates.append(Inferred(spec, _notes(scenario, found, terms, given)))
            if reproduces(run, spec, every_step=True):
                return candidates[-1]
        nearly = next((candidate for candidate in candidates if reproduces(run, candidate.spec)), None)
        return nearly or _without_parts(run, scenario, options, outcome)

    def gymnasium_code(self, spec: Spec, weights: dict[str, float], env: str) -> str:
        """The weights go in `config`, and so does whether to normalise."""
        _check_total(spec, weights)
        switches = {param.export: bool(spec.knobs[name]) for name, param in spec.model.params.items() if param.export}
        entries = "".join(f"        {key!r}: {value!r},\n" for key, value in {**weights, **switches}.items())
        entries += "        # Keep any other settings that you had.\n"
        imports = "import gymnasium as gym\nimport highway_env  # it registers the scenarios"
        return f"{imports}\n\nenv = gym.make(\n    {env},\n    config={{\n{entries}    }},\n)\n"


def _spec(writer: SpecWriter, scenario: Scenario, found: _Configuration, columns: dict[str, str]) -> Spec:
    if scenario.worst:
        writer.params["normalize"] = {"value": int(found.normalized), "min": 0, "max": 1, "label": "Normalize (1 or 0)"}
        writer.params["normalize"] |= {"export": "normalize_reward"} if scenario.has_switch else {"locked": True}
    for name in scenario.defaults:
        writer.add(columns[name], float(found.weights[name]))
    if scenario.worst:
        gate = writer.signal(columns[GATE]) if GATE in columns else None
        arrived = writer.signal(columns[ARRIVAL]) if ARRIVAL in columns else ARRIVAL
        writer.more["total"] = scenario.total(gate, arrived)
    return writer.spec()


def _notes(scenario: Scenario, found: _Configuration, terms: dict[str, Floats], given: Collection[str]) -> list[Note]:
    about = f"This is highway-env's {scenario.name} reward, with {found.provenance}."
    in_range = (*scenario.worst, *scenario.best) if found.normalized else ()
    if found.normalized and any(found.weights[name] for name in scenario.worst):
        about += (
            " Normalising adds a constant to every step, a hidden bonus for staying alive: it is in the bucket "
            "'adjustment'."
        )
    if ARRIVAL in scenario.defaults:
        about += f" On arrival it pays {ARRIVAL} alone."
    notes = [Note("known-library", about)]
    unseen = [name for name in scenario.defaults if not np.nan_to_num(terms[name]).any()]
    if assumed := [name for name in unseen if name not in given and name not in in_range]:
        text = (
            f"Zero throughout, so the log can't confirm the default weight of {listed(assumed)}. "
            f"If yours differed: --read weight.{assumed[0]}=W."
        )
        notes.append(Note("weight-assumed", text))
    if scenario.name not in ("racetrack", "two-way"):
        notes.append(_SPEED_RANGE)
    return notes


def _without_parts(run: Run, scenario: Scenario, options: Options, outcome: str | None) -> Inferred:
    """The logged reward as the only term. The columns are raw, so adding them up as they are would be wrong."""
    kept = {key: value for key, value in options.items() if not key.startswith("weight.")}
    writer = SpecWriter(run.name, kept, outcome=outcome)
    writer.add("reward", 1.0)
    text = (
        f"The columns are those of highway-env's {scenario.name} scenario, but no weights were found with which its "
        "formula gives the logged reward, as happens with a reward wrapper or several controlled vehicles. So the "
        "logged reward is the only term. Write terms over the columns in Edit, or give --code."
    )
    return Inferred(writer.spec(), [Note("no-parts", text)])


def _check_total(spec: Spec, terms: Collection[str]) -> None:
    """The environment has its own way to join the terms, and the spec's must still be that."""
    scenario = scenario_with(terms)
    if scenario is None:
        return
    is_own = "".join(spec.model.total.split()) == "".join(scenario.total().split())
    always_normalizes = scenario.normalizes and not scenario.has_switch
    if not is_own or (always_normalizes and not spec.knobs["normalize"]):
        raise RewardError(
            f"this reward's `total` is not the scenario's own, which `config` can't change. {BEYOND_WEIGHTS}",
            code="unsupported",
        )


def _configurations(
    scenario: Scenario, guess: dict[str, float], terms: dict[str, Floats], reward: Floats
) -> Iterator[_Configuration]:
    """Those worth trying, the likeliest first: `guess`, and then weights fitted to the steps."""
    switch = (scenario.normalizes, not scenario.normalizes) if scenario.worst else (False,)
    for normalized in switch:
        yield _Configuration(guess, normalized, "its default weights, or those that you gave")
    fit = _linear_fit(scenario, terms, reward)
    if fit is None:
        return
    seen = {name: fit.weights.get(name, 0.0) for name in guess if np.nan_to_num(terms[name]).any()}
    for normalized in switch:
        if not normalized and not fit.offset:
            yield _Configuration(guess | seen, False, _FITTED)
        elif normalized and (fit.offset or not guess[CRASH]):
            yield _before_normalizing(scenario, guess, seen, fit.offset)


def _linear_fit(scenario: Scenario, terms: dict[str, Floats], reward: Floats) -> LinearFit | None:
    """The reward against the terms, on the steps where it is linear in them."""
    is_linear = terms.get(GATE, np.ones(len(reward))) == 1
    if scenario.clips:
        is_linear &= (reward != 0) & (reward != 1)
    columns = {name: terms[name] for name in scenario.defaults}
    if ARRIVAL in columns:
        columns = {name: values * (terms[ARRIVAL] == 0) for name, values in columns.items()} | {ARRIVAL: terms[ARRIVAL]}
    if not is_linear.any():
        return None
    return Regression({name: values[is_linear] for name, values in columns.items()}, reward[is_linear]).solve()


def _before_normalizing(
    scenario: Scenario, guess: dict[str, float], seen: dict[str, float], offset: float
) -> _Configuration:
    """The weights behind a normalised reward, whose slopes are weight / (high - low) and offset -low / (high - low).

    So the offset gives the slope of one term at each end of the range, even if that term never paid.
    """
    slopes = dict(seen)
    slopes[CRASH] = -offset - sum(seen.get(name, 0.0) for name in scenario.worst if name != CRASH)
    if len(scenario.best) == 1:
        slopes[scenario.best[0]] = 1 - offset
    provenance = _FITTED
    if scenario.best:
        anchor = CRASH if slopes[CRASH] and guess[CRASH] else scenario.best[0]
        scale = guess[anchor] / (slopes.get(anchor) or 1)
        provenance += f". It fixes only their ratios, so the scale comes from a {anchor} of {guess[anchor]:g}"
    else:
        scale = 1 / ((1 - offset) or 1)
    weights = {name: float(f"{slope * scale:.9g}") + 0.0 for name, slope in slopes.items()}
    return _Configuration(guess | weights, True, provenance)
