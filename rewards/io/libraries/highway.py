"""highway-env's reward: raw terms, a normalisation that moves with the weights, and a road term that is a gate."""

import numpy as np

from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import rounding_unit
from rewards.core.spec.spec import Spec
from rewards.io.infer.regression import Regression
from rewards.io.infer.spec_writer import SpecWriter, stated_weights
from rewards.io.options import Options

_GATE, _CRASH = "on_road_reward", "collision_reward"
# For each scenario: its default weights, and the terms whose weights add up to the top of its range.
_SCENARIOS = (
    ({_CRASH: -1, "right_lane_reward": 0.1, "high_speed_reward": 0.4}, ("high_speed_reward", "right_lane_reward")),
    ({_CRASH: -1, "high_speed_reward": 0.2, "lane_change_reward": -0.05}, ("high_speed_reward",)),
    (
        {
            _CRASH: -1,
            "right_lane_reward": 0.1,
            "high_speed_reward": 0.2,
            "lane_change_reward": -0.05,
            "merging_speed_reward": -0.5,
        },
        ("high_speed_reward", "right_lane_reward"),
    ),
)
HIGHWAY_TERMS = {_GATE, *(name for defaults, _ in _SCENARIOS for name in defaults)}


def highway_spec(run: Run, options: Options, outcome: str | None) -> tuple[Spec, list[str]] | None:
    """None unless the run has just the reward terms of the highway, roundabout or merge scenario."""
    columns = {leaf(name): name for name in run.signals if leaf(name).endswith("_reward")}
    found = next((it for it in _SCENARIOS if it[0].keys() == columns.keys() - {_GATE}), None)
    if found is None:
        return None
    defaults, best = found
    worst = [name for name in (_CRASH, "merging_speed_reward") if name in defaults]
    weights, normalize, source = _weights(run, columns, {**defaults, **stated_weights(options)}, worst, best)
    low, high = (" + ".join(f"weights.{name}" for name in names) for names in (worst, best))
    writer = SpecWriter(run.name, options, outcome=outcome, trainer={"kind": "highway"})
    writer.params["normalize"] = {"value": normalize, "min": 0, "max": 1, "label": "Normalize (1 or 0)"}
    writer.params["normalize"] |= {"export": "normalize_reward"} if _GATE in columns else {"locked": True}
    for name in defaults:
        writer.add(columns[name], float(weights[name]))
    total = f"where(normalize, (sum - ({low})) / ({high} - ({low})), sum)"
    writer.more["total"] = total + (f" * {writer.signal(columns[_GATE])}" if _GATE in columns else "")
    return writer.spec(), [
        f"This is highway-env's reward, with {source}. Normalising adds a constant to every step, a hidden bonus "
        "for staying alive: it is in the bucket 'adjustment'.",
        "reward_speed_range is applied before logging, so it can't be recomputed. Its raw input is info/speed.",
    ]


def _weights(
    run: Run, columns: dict[str, str], guess: dict[str, float], worst: list[str], best: tuple[str, ...]
) -> tuple[dict[str, float], int, str]:
    values = {name: np.asarray(run.numbers(column)) for name, column in columns.items()}
    on_road = values.pop(_GATE, np.ones(len(run.steps))) == 1
    values, reward = {name: it[on_road] for name, it in values.items()}, np.asarray(run.numbers("reward"))[on_road]
    plain = np.sum([guess[name] * it for name, it in values.items()], axis=0)
    known = np.isfinite(plain + reward)
    low, high = (sum(guess[name] for name in names) for names in (worst, best))
    for normalize, paid in ((1, (plain - low) / ((high - low) or np.nan)), (0, plain)):
        if np.allclose(paid[known], reward[known], atol=max(1e-5, rounding_unit(reward))):
            return guess, normalize, "its default weights, or those that you gave"
    fit = Regression(values, reward).solve()
    if fit is None:
        return guess, 1, "its default weights, which don't reproduce this log"
    slopes = {name: fit.weights.get(name, 0.0) for name in values}
    if not fit.offset:
        return guess | {name: slopes[name] for name, it in values.items() if it.any()}, 0, "weights fitted to the log"
    # The offset is -low / (high - low), which gives the crash's slope even if there was none.
    slopes[_CRASH] = -fit.offset - sum(slopes[name] for name in worst[1:])
    scale = guess[_CRASH] / (slopes[_CRASH] or 1)
    source = (
        "weights fitted to the log. It fixes only their ratios, so the scale comes from "
        f"a {_CRASH} of {guess[_CRASH]:g}"
    )
    return {name: float(f"{slope * scale:.9g}") for name, slope in slopes.items()}, 1, source
