"""Make a seeded world in which every walkable cell can be reached."""

from collections import Counter
from random import Random

from rewards.domains.grid import senses
from rewards.domains.grid.catalog import ITEMS, MONSTERS, PROFILES, RACES
from rewards.domains.grid.geometry import Cell, neighbours
from rewards.domains.grid.settings import Settings
from rewards.domains.grid.state import BLOCKING, Agent, Monster, World

TILE_ODDS = {"floor": 0.62, "wall": 0.16, "water": 0.08, "food_cache": 0.07, "shrine": 0.02}


def new_world(settings: Settings, rng: Random) -> World:
    tiles, cells = _terrain(settings.size, rng)
    chests = {
        cell: rng.choices(list(ITEMS), k=rng.randint(1, 3))
        for cell in rng.sample(cells, round(settings.chest_share * len(cells)))
    }
    spots = rng.sample(cells, settings.agents + round(settings.monster_share * (len(cells) - settings.agents)))
    agents = [new_agent(number, spots.pop(), settings) for number in range(settings.agents)]
    kinds = rng.choices(list(MONSTERS), [kind.odds for kind in MONSTERS.values()], k=len(spots))
    monsters = [Monster(f"monster_{at}", kind, spots[at], MONSTERS[kind].hp) for at, kind in enumerate(kinds)]
    world = World(settings, rng, tiles, agents, monsters, chests)
    senses.open_eyes(world)
    return world


def new_agent(number: int, cell: Cell, settings: Settings) -> Agent:
    """Agent 1 has the orc profile. Races alternate."""
    name = "orc" if number == 1 else "human"
    profile, race = PROFILES[name], RACES["orc" if number % 2 else "human"]
    body = f"agent_{number}", name, profile, race, cell, profile.hp, profile.hunger
    return Agent(*body, list(settings.kit), skills=Counter(settings.skills), visited={cell})


def _terrain(size: int, rng: Random) -> tuple[dict[Cell, str], list[Cell]]:
    """Draw cells independently, then wall up whatever the largest open region does not reach."""
    while True:
        inner = range(1, size - 1)
        tiles = {
            (row, column): rng.choices(list(TILE_ODDS), list(TILE_ODDS.values()))[0]
            if row in inner and column in inner
            else "wall"
            for row in range(size)
            for column in range(size)
        }
        walkable = {cell for cell, tile in tiles.items() if tile not in BLOCKING}
        region = _largest_region(walkable)
        if len(region) >= 0.6 * len(inner) ** 2:
            return tiles | dict.fromkeys(walkable - set(region), "wall"), sorted(region)


def _largest_region(cells: set[Cell]) -> list[Cell]:
    left, largest = set(cells), list[Cell]()
    while len(left) > len(largest):
        region = [min(left)]
        left.remove(region[0])
        for cell in region:
            found = [other for other in neighbours(cell) if other in left]
            left.difference_update(found)
            region += found
        largest = max(largest, region, key=len)
    return largest
