"""What can be set about a world. None of it is reward: that is in the spec."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real

from rewards.core.errors import RewardError, suggest
from rewards.domains.grid.catalog import ITEMS

SKILLS = ("athletics", "exploration", "melee", "medic")


@dataclass(frozen=True)
class Settings:
    size: int = 14  # cells a side, walls included
    max_steps: int = 300
    agents: int = 4
    hunger_every: int = 1  # steps between hunger ticks; 0 turns hunger off
    chest_share: float = 0.06  # of walkable cells
    monster_share: float = 0.05
    kit: tuple[str, ...] = ()  # what every agent starts with
    skills: Mapping[str, int] = field(default_factory=dict)
    combat_training: bool = False  # also record attacks taken and passed up
    pair_cap: int = 8  # paid gives, trades, revives or guards for each pair in an episode; 0 is no cap
    pair_gap: int = 2  # steps between two of them
    proximity_cap: int = 25
    proximity_gap: int = 1

    def __post_init__(self) -> None:
        limits = {"size": (7, 100), "max_steps": (1, 10_000), "agents": (1, 8), "hunger_every": (0, 10_000)}
        limits |= dict.fromkeys(("pair_cap", "pair_gap", "proximity_cap", "proximity_gap"), (0, 10_000))
        for name, (low, high) in {**limits, "chest_share": (0, 0.4), "monster_share": (0, 0.4)}.items():
            value = getattr(self, name)
            if not isinstance(value, Integral if name in limits else Real) or not low <= float(value) <= high:
                whole = "a whole number " * (name in limits)
                raise RewardError(f"the grid's {name} must be {whole}from {low} to {high:,}, not {value!r}.")
        for skill in self.skills.keys() - SKILLS:
            raise RewardError(f"there is no skill '{skill}'.{suggest(skill, SKILLS)}")
        if isinstance(self.kit, str):
            raise RewardError(f"the kit should be a tuple of items, such as ('{self.kit}',).")
        for item in self.kit:
            if item not in ITEMS:
                raise RewardError(f"there is no item '{item}'.{suggest(item, ITEMS)}")
