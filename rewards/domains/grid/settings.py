"""What can be set about a world. None of it is reward: that is in the spec."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real

from rewards.core.errors import RewardError, suggest
from rewards.domains.grid.catalog import ITEMS

SKILLS = ("athletics", "exploration", "melee", "medic")
_WHOLE_NUMBER_RANGES = {
    "size": (7, 100),
    "max_steps": (1, 10_000),
    "agents": (1, 8),
    "hunger_every": (0, 10_000),
    "pair_cap": (0, 10_000),
    "pair_gap": (0, 10_000),
    "proximity_cap": (0, 10_000),
    "proximity_gap": (0, 10_000),
}
_SHARES = ("chest_share", "monster_share")
_LARGEST_SHARE = 0.4


@dataclass(frozen=True)
class Settings:
    """The map, the agents and the rules of a `GridEnv`. A value out of range is a `RewardError`.

    >>> duel = Settings(size=9, agents=2, kit=("club",))
    >>> duel.size, duel.max_steps
    (9, 300)
    >>> Settings(size=5)
    Traceback (most recent call last):
    rewards.core.errors.RewardError: the grid's size must be a whole number from 7 to 100, not 5.
    """

    size: int = 14  # cells a side, walls included
    max_steps: int = 300
    agents: int = 4
    hunger_every: int = 1  # steps between hunger ticks; 0 turns hunger off
    chest_share: float = 0.06  # of walkable cells
    monster_share: float = 0.05
    kit: tuple[str, ...] = ()  # what every agent starts with
    skills: Mapping[str, int] = field(default_factory=dict)  # every agent's starting level in some of `SKILLS`
    combat_training: bool = False  # also record attacks taken and passed up
    pair_cap: int = 8  # paid gives, trades, revives or guards for each pair in an episode; 0 is no cap
    pair_gap: int = 2  # steps between two of them
    proximity_cap: int = 25  # the same two limits, for being paid to stand beside an ally
    proximity_gap: int = 1

    def __post_init__(self) -> None:
        for name, (low, high) in _WHOLE_NUMBER_RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or not low <= int(value) <= high:
                raise _out_of_range(name, f"a whole number from {low} to {high:,}", value)
        for name in _SHARES:
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) <= _LARGEST_SHARE:
                raise _out_of_range(name, f"from 0 to {_LARGEST_SHARE}", value)
        for skill in self.skills:
            if skill not in SKILLS:
                raise RewardError(f"there is no skill '{skill}'.{suggest(skill, SKILLS)}", code="unknown-name")
        if isinstance(self.kit, str):
            raise RewardError(f"the kit should be a tuple of items, such as ('{self.kit}',).", code="bad-value")
        for item in self.kit:
            if item not in ITEMS:
                raise RewardError(f"there is no item '{item}'.{suggest(item, ITEMS)}", code="unknown-name")


def _out_of_range(name: str, allowed: str, value: object) -> RewardError:
    return RewardError(f"the grid's {name} must be {allowed}, not {value!r}.", code="bad-value")


# What the sample was recorded with. A loop beats honest play only once the map is used up, so the map is small and
# the day long. Hunger is slowed so that the caches last it, and everyone gets a weapon and some medicine so that most
# live to see its end.
SAMPLE = Settings(
    size=14,
    max_steps=400,
    hunger_every=5,
    chest_share=0.04,
    monster_share=0.04,
    kit=("club", "bandage", "healing_potion"),
    skills={"medic": 1},
)
