"""How each of highway-env's scenarios joins the terms in `info["rewards"]`, as its `_reward` does in version 1.12."""

from collections.abc import Collection
from dataclasses import dataclass

GATE, CRASH, ARRIVAL = "on_road_reward", "collision_reward", "arrived_reward"
_SPEED, _RIGHT, _LEFT = "high_speed_reward", "right_lane_reward", "left_lane_reward"
_LANE_CHANGE, _MERGING = "lane_change_reward", "merging_speed_reward"


@dataclass(frozen=True)
class Scenario:
    """A weighted sum of raw terms, which normalising maps from the range (`worst`, `best`) to (0, 1)."""

    name: str
    defaults: dict[str, float]  # each term's weight
    worst: tuple[str, ...] = ()  # the terms whose weights add up to the bottom of its range. None: it never normalises
    best: tuple[str, ...] = ()  # and to the top. None: the top is 1
    normalizes: bool = True  # by default
    has_switch: bool = True  # whether it reads `normalize_reward`
    has_gate: bool = True  # whether it pays nothing off the road
    clips: bool = False  # what it has normalised

    def total(self, gate: str | None = GATE, arrived: str = ARRIVAL) -> str:
        """A step's reward as a formula, given the names of two signals. `gate` is None for a log without it."""
        if not self.worst:
            return "sum"
        low = " + ".join(f"weights.{name}" for name in self.worst)
        high = " + ".join(f"weights.{name}" for name in self.best) or "1"
        on_road = f" * {gate}" if gate and self.has_gate else ""
        raw = "sum"
        if ARRIVAL in self.defaults:  # arriving replaces the other terms, and the gate comes before normalising
            raw, on_road = f"where({arrived}, weights.{ARRIVAL}, sum){on_road}", ""
        normalized = f"({raw} - ({low})) / ({high} - ({low}))"
        if self.clips:
            normalized = f"clip({normalized}, 0, 1)"
        return f"where(normalize, {normalized}, {raw}){on_road}"


SCENARIOS = (
    Scenario("highway", {CRASH: -1, _RIGHT: 0.1, _SPEED: 0.4}, (CRASH,), (_SPEED, _RIGHT)),
    Scenario("roundabout", {CRASH: -1, _SPEED: 0.2, _LANE_CHANGE: -0.05}, (CRASH,), (_SPEED,)),
    Scenario(
        "merge",
        {CRASH: -1, _RIGHT: 0.1, _SPEED: 0.2, _LANE_CHANGE: -0.05, _MERGING: -0.5},
        (CRASH, _MERGING),
        (_SPEED, _RIGHT),
        has_switch=False,
        has_gate=False,
    ),
    Scenario("u-turn", {CRASH: -1, _LEFT: 0.1, _SPEED: 0.4}, (CRASH,), (_SPEED, _LEFT)),
    Scenario(
        "exit",
        {CRASH: 0, "goal_reward": 1, _SPEED: 0.1, _RIGHT: 0},
        (CRASH,),
        ("goal_reward",),
        has_gate=False,
        clips=True,
    ),
    Scenario("intersection", {CRASH: -5, _SPEED: 1, ARRIVAL: 1}, (CRASH,), (ARRIVAL,), normalizes=False),
    Scenario("racetrack", {"lane_centering_reward": 1, "action_reward": -0.3, CRASH: -1}, (CRASH,), has_switch=False),
    Scenario("two-way", {_SPEED: 0.8, _LEFT: 0.2}, normalizes=False, has_switch=False, has_gate=False),
)


def scenario_with(terms: Collection[str]) -> Scenario | None:
    """The scenario that has just these terms, besides the gate."""
    return next((scenario for scenario in SCENARIOS if scenario.defaults.keys() == set(terms) - {GATE}), None)
