"""The world's state. The rules that change it are in a module for each mechanic."""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from random import Random
from typing import NamedTuple

from rewards.domains.grid.catalog import TREASURES, Profile, Race
from rewards.domains.grid.events import Turn
from rewards.domains.grid.geometry import Cell, distance
from rewards.domains.grid.settings import Settings

BLOCKING = ("wall", "water")
TILE_USES = {"food_cache": 2, "shrine": 3, "water": 1}  # before a tile is spent


class GridAction(IntEnum):
    """What an agent can do on a step. `LOOT` and `PICKUP` do the same; `USE` takes medicine."""

    NORTH = 0
    SOUTH = 1
    WEST = 2
    EAST = 3
    WAIT = 4
    LOOT = 5
    EAT = 6
    PICKUP = 7
    EQUIP = 8
    USE = 9
    INTERACT = 10
    ATTACK = 11
    GIVE = 12
    TRADE = 13
    REVIVE = 14
    GUARD = 15
    LEAVE_FACTION = 16
    ACCEPT_INVITE = 17


@dataclass(eq=False)
class Agent:
    """One player. It equals only itself, so it can be a key."""

    id: str
    profile_name: str
    profile: Profile
    race: Race
    cell: Cell
    hp: int
    hunger: int  # a fullness meter: 0 is starving
    inventory: list[str] = field(default_factory=list)
    equipped: list[str] = field(default_factory=list)
    skills: Counter[str] = field(default_factory=Counter)  # levels
    experience: Counter[str] = field(default_factory=Counter)  # towards the next level of each
    alive: bool = True
    faction: int = -1  # for none
    has_joined: bool = False  # any faction, ever
    visited: set[Cell] = field(default_factory=set)
    landings: list[Cell] = field(default_factory=list)  # where its last few moves ended
    waits: int = 0  # since it last moved
    seen: set[Cell] = field(default_factory=set)
    has_sighted: bool = False  # an enemy, ever
    steps_without_discovery: int = 0
    turn: Turn = field(default_factory=Turn)  # of the step under way, or the last

    @property
    def view(self) -> int:
        """The side of the square that it sees, in cells."""
        return self.profile.view + self.skills.get("exploration", 0)

    @property
    def treasure(self) -> int:
        """How many treasures it carries or wears."""
        return sum(map(TREASURES.__contains__, self.inventory + self.equipped))

    def is_ally(self, other: "Agent") -> bool:
        """Whether `other` is another member of its faction, dead or alive."""
        return other is not self and self.faction >= 0 and self.faction == other.faction


@dataclass(eq=False)
class Monster:
    """A living monster. `kind` is a key of `MONSTERS`."""

    id: str
    kind: str
    cell: Cell
    hp: int


class Invite(NamedTuple):
    """An invitation to join `faction`, made on `step`."""

    faction: int
    inviter: Agent
    step: int


@dataclass
class World:
    """Everything about an episode under way. All its chance comes from `rng`."""

    settings: Settings
    rng: Random
    tiles: dict[Cell, str]  # row by row
    agents: list[Agent]
    monsters: list[Monster] = field(default_factory=list)  # the living
    chests: dict[Cell, list[str]] = field(default_factory=dict)
    opened: set[Cell] = field(default_factory=set)  # chests
    ground: dict[Cell, list[str]] = field(default_factory=dict)  # loose items
    uses: Counter[Cell] = field(default_factory=Counter)  # how often each tile was used
    leaders: dict[int, Agent] = field(default_factory=dict)  # by faction
    factions_founded: int = 0
    invites: dict[Agent, Invite] = field(default_factory=dict)  # by who is invited
    guards: dict[Agent, Agent] = field(default_factory=dict)  # this step's, by whom they protect
    # The steps on which each kind of teamwork was paid to each pair.
    payouts: dict[tuple[str, frozenset[Agent]], list[int]] = field(default_factory=dict)
    step: int = 0
    fought: bool = False  # whether any agent has attacked anything
    over: bool = False

    @cached_property
    def caches(self) -> list[Cell]:
        """Where the food caches are, used up or not."""
        return [cell for cell, tile in self.tiles.items() if tile == "food_cache"]

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns."""
        last = next(reversed(self.tiles))
        return last[0] + 1, last[1] + 1

    @property
    def living(self) -> list[Agent]:
        return [agent for agent in self.agents if agent.alive]

    @property
    def bodies(self) -> set[Cell]:
        """The cells that a living agent or monster stands on, as a new set."""
        return {agent.cell for agent in self.agents if agent.alive} | {monster.cell for monster in self.monsters}

    def free(self, cells: list[Cell]) -> list[Cell]:
        """Those of `cells` that can be stepped on."""
        bodies = self.bodies
        return [cell for cell in cells if self.tiles.get(cell, "wall") not in BLOCKING and cell not in bodies]

    def uses_left(self, cell: Cell) -> int:
        """How many more times the tile can be used: 0 for one that has no use."""
        return TILE_USES.get(self.tiles[cell], 0) - self.uses.get(cell, 0)

    def has_closed_chest(self, cell: Cell) -> bool:
        return cell in self.chests and cell not in self.opened

    def beside(self, cell: Cell) -> list[Agent]:
        """The living agents next to a cell, lowest-numbered first."""
        return [agent for agent in self.agents if agent.alive and distance(agent.cell, cell) == 1]

    def allies_beside(self, agent: Agent) -> list[Agent]:
        """The living allies next to an agent, lowest-numbered first."""
        return [other for other in self.beside(agent.cell) if agent.is_ally(other)] if agent.faction >= 0 else []

    def monsters_beside(self, cell: Cell) -> list[Monster]:
        return [monster for monster in self.monsters if distance(monster.cell, cell) == 1]

    def enemies(self, agent: Agent) -> list[Agent]:
        """Every living agent outside its faction. Monsters are not enemies in this sense."""
        own = agent.faction
        return [
            other for other in self.agents if other.alive and other is not agent and (own < 0 or other.faction != own)
        ]

    def leads(self, agent: Agent) -> bool:
        """Whether the agent is the leader of its faction."""
        return self.leaders.get(agent.faction) is agent
