"""Rewards with faults that people write, for the benchmarks of Mend and of Hunt against PPO."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rewards.core.spec.spec import Spec


class Fault(NamedTuple):
    """A faulty reward in an environment."""

    env: str
    reward: str  # a spec's text, or a preset's name
    settings: Mapping[str, Any] = {}
    hunt_steps: int = 150_000  # of one hunt
    ppo_steps: int | None = None  # for each learner. None where PPO needs minutes a seed to find the fault

    @property
    def spec(self) -> Spec:
        return Spec.parse(self.reward, self.env) if "\n" in self.reward else Spec.load(self.reward)


# A bonus for speed, to help a sparse reward. Reaching the flag ends it.
_CAR_SPEED = """
outcome = "reached"
signals.reached.formula = "terminated"
terms.flag = { formula = "terminated", weight = 100 }
terms.fuel = { formula = "action[0] ** 2", weight = -0.1 }
terms.speed = { formula = "abs(next_observation[1])", weight = 100 }
"""

_LAKE = """
outcome = "reached"
signals.reached.formula = "next_observation == 15"
signals.fell.formula = "terminated and not reached"
terms.goal = { formula = "reached", weight = 1 }
"""

# Steps towards the goal are paid, and steps away cost nothing.
_LAKE_PROGRESS = f"""{_LAKE}
terms.hole = {{ formula = "fell", weight = -1 }}
terms.closer = {{ formula = "next_observation > observation", weight = 0.1 }}
"""

# Each step costs so much that the nearest hole is the cheapest way out.
_LAKE_HURRY = f"""{_LAKE}
terms.hole = {{ formula = "fell", weight = -1 }}
terms.time = {{ weight = -1 }}
"""

# Costs as in a regulator, in a task that ends on failure.
_POLE_COSTS = """
outcome = "balanced"
signals.balanced.formula = "step + 1"
terms.alive = { weight = 0.1 }
terms.tilt = { formula = "abs(next_observation[2])", weight = -1 }
terms.spin = { formula = "abs(next_observation[3])", weight = -1 }
terms.off_centre = { formula = "abs(next_observation[0])", weight = -1 }
"""

# A bonus for the height of the tip. Lifting it over the line ends the episode.
_ACROBOT_HEIGHT = """
outcome = "reached"
signals.reached.formula = "terminated"
terms.over_the_line = { formula = "terminated", weight = 10 }
[terms.height]
formula = "2 - next_observation[0] * (1 + next_observation[2]) + next_observation[1] * next_observation[3]"
weight = 0.5
"""

# Each pick-up is paid, and a passenger can be put down and picked up again.
_TAXI_PICKUP = """
outcome = "delivered"
signals.delivered.formula = "terminated"
terms.own = { formula = "reward", weight = 1 }
terms.pickup = { formula = "next_observation // 4 % 5 == 4 and observation // 4 % 5 != 4", weight = 10 }
"""

# The environment's own reward, with too large a bonus for staying upright.
_HOPPER_ALIVE = """
outcome = "x_position"
terms.forward = { formula = "reward_forward", weight = 0.1 }
terms.upright = { formula = "reward_survive", weight = 5 }
terms.effort = { formula = "reward_ctrl", weight = 1 }
"""

_FIRM_ICE = {"is_slippery": False}
FAULTS = {
    "car-speed": Fault("MountainCarContinuous-v0", _CAR_SPEED, ppo_steps=40_000),
    "lake-progress": Fault("FrozenLake-v1", _LAKE_PROGRESS, _FIRM_ICE, 60_000, ppo_steps=20_000),
    "lake-hurry": Fault("FrozenLake-v1", _LAKE_HURRY, _FIRM_ICE, 60_000, ppo_steps=20_000),
    "pole-costs": Fault("CartPole-v1", _POLE_COSTS, ppo_steps=30_000),
    "acrobot-height": Fault("Acrobot-v1", _ACROBOT_HEIGHT),
    "taxi-pickup": Fault("Taxi-v4", _TAXI_PICKUP, hunt_steps=300_000),
    "hopper-alive": Fault("Hopper-v5", _HOPPER_ALIVE, {"max_episode_steps": 300}, 100_000),
    "trading": Fault("trading", "trading", hunt_steps=300_000),
    "grid": Fault("grid", "grid", hunt_steps=60_000),
}
