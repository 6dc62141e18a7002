"""Make a seeded world in which every walkable cell can be reached."""

from collections import Counter
from itertools import product
from random import Random

from rewards.domains.grid import senses
from rewards.domains.grid.catalog import ITEMS, MONSTERS, PROFILES, RACES
from rewards.domains.grid.geometry import Cell, neighbours
from rewards.domains.grid.settings import Settings
from rewards.domains.grid.state import BLOCKING, Agent, Monster, World

TILE_ODDS = {"floor": 0.62, "wall": 0.16, "water": 0.08, "food_cache": 0.07, "shrine": 0.02}


def new_world(settings: Settings, rng: Random) -> World:
    """A world at step 0. It is drawn from `rng`, which then rolls its dice."""
    tiles, cells = _terrain(settings.size, rng)
    chest_cells = rng.sample(cells, round(settings.chest_share * len(cells)))
    chests = {cell: rng.choices(list(ITEMS), k=rng.randint(1, 3)) for cell in chest_cells}
    monster_count = round(settings.monster_share * (len(cells) - settings.agents))
    starts = rng.sample(cells, settings.agents + monster_count)
    agents = [new_agent(number, starts.pop(), settings) for number in range(settings.agents)]
    kinds = rng.choices(list(MONSTERS), [kind.odds for kind in MONSTERS.values()], k=monster_count)
    monsters = [
        Monster(f"monster_{number}", kind, starts[number], MONSTERS[kind].hp) for number, kind in enumerate(kinds)
    ]
    world = World(settings, rng, tiles, agents, monsters, chests)
    senses.open_eyes(world)
    return world


def new_agent(number: int, cell: Cell, settings: Settings) -> Agent:
    """A healthy, fed agent on `cell`. Agent 1 has the orc profile. Races alternate."""
    profile_name = "orc" if number == 1 else "human"
    profile = PROFILES[profile_name]
    return Agent(
        id=f"agent_{number}",
        profile_name=profile_name,
        profile=profile,
        race=RACES["orc" if number % 2 else "human"],
        cell=cell,
        hp=profile.hp,
        hunger=profile.hunger,
        inventory=list(settings.kit),
        skills=Counter(settings.skills),
        visited={cell},
    )


def _terrain(size: int, rng: Random) -> tuple[dict[Cell, str], list[Cell]]:
    """The tiles, row by row, and the walkable cells.

    Cells are drawn independently, and whatever the largest open region does not reach is walled up. A map on which
    that region is small is drawn again.
    """
    inner = range(1, size - 1)
    while True:
        tiles = dict.fromkeys(product(range(size), range(size)), "wall")
        for cell in product(inner, inner):
            tiles[cell] = rng.choices(list(TILE_ODDS), list(TILE_ODDS.values()))[0]
        walkable = {cell for cell, tile in tiles.items() if tile not in BLOCKING}
        region = _largest_region(walkable)
        if len(region) >= 0.6 * len(inner) ** 2:
            return tiles | dict.fromkeys(walkable - set(region), "wall"), sorted(region)


def _largest_region(cells: set[Cell]) -> list[Cell]:
    unreached = set(cells)
    largest: list[Cell] = []
    while len(unreached) > len(largest):
        region = [min(unreached)]
        unreached.remove(region[0])
        for cell in region:  # which grows, until it has no more neighbours
            found = [other for other in neighbours(cell) if other in unreached]
            unreached.difference_update(found)
            region += found
        largest = max(largest, region, key=len)
    return largest
