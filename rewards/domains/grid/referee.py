"""Step a world and pay its agents from a spec."""

from collections.abc import Mapping
from typing import Any

from rewards.core.scoring.online import OnlineReward, Payment
from rewards.domains.grid import rules
from rewards.domains.grid.film import standings
from rewards.domains.grid.signals import Measurer
from rewards.domains.grid.state import World


class Referee:
    """Runs one episode in `world`: applies the rules, measures the signals, and pays `reward` for them."""

    def __init__(self, world: World, reward: OnlineReward) -> None:
        self.world = world
        self.reward = reward
        self.measurer = Measurer({agent.id: agent.profile_name for agent in world.agents})
        reward.reset()

    def step(self, actions: Mapping[str, int]) -> dict[str, tuple[dict[str, Any], Payment]]:
        """Play `actions`, and give each agent's signals and payment.

        The dead have a row too, since an ally may revive them.
        """
        world = self.world
        rules.advance(world, actions)
        turns = {agent.id: agent.turn for agent in world.agents}
        map_seen = {agent.id: len(agent.seen) / len(world.tiles) for agent in world.agents}
        rows = self.measurer.step(turns, standings(world), map_seen)
        for row in rows.values():
            row["step"] = world.step
        return {name: (row, self.reward.pay(row, last=world.over, agent=name)) for name, row in rows.items()}
