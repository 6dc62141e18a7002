"""Small worlds built by hand, with loaded dice."""

from dataclasses import replace
from random import Random

from rewards import Spec
from rewards.core.scoring.online import OnlineReward
from rewards.domains.grid import Settings, senses
from rewards.domains.grid.mapgen import new_agent
from rewards.domains.grid.referee import Referee
from rewards.domains.grid.state import Monster, World

TILES = {"#": "wall", "~": "water", "f": "food_cache", "s": "shrine"}
PRESETS = {name: Spec.load(name) for name in ("grid", "grid-rlrlgym")}


class Dice(Random):
    """Chance rolls give `roll`, ranges their top, and choices their first: a blow lands on the chest."""

    roll = 0.0

    def random(self):
        return self.roll

    def randint(self, _, high):
        return high

    def choice(self, options):
        return options[0]

    def choices(self, options, *_, **__):
        return options[:1]


class Scene:
    """Digits are agents (1 is the orc), `m` is a rat with 3 HP, `c` a chest of two coins and `i` a fruit."""

    def __init__(self, picture, spec="grid", *, allies=(), roll=0.0, settings=None, **first):
        cells = {(row, column): mark for row, line in enumerate(picture.split()) for column, mark in enumerate(line)}
        rules = replace(Settings(hunger_every=0), **(settings or {}))
        starts = sorted((int(mark), cell) for cell, mark in cells.items() if mark.isdigit())
        agents = [new_agent(number, cell, rules) for number, cell in starts]
        tiles = {cell: TILES.get(mark, "floor") for cell, mark in cells.items()}
        self.world = world = World(rules, Dice(), tiles, agents)
        world.rng.roll = roll
        world.monsters = [Monster("monster_0", "rat", cell, 3) for cell, mark in cells.items() if mark == "m"]
        world.chests = {cell: ["coin", "coin"] for cell, mark in cells.items() if mark == "c"}
        world.ground = {cell: ["fruit"] for cell, mark in cells.items() if mark == "i"}
        self.agents = {int(agent.id[-1]): agent for agent in agents}
        for number in allies:
            self.agents[number].faction = world.factions_founded = 1
            world.leaders.setdefault(1, self.agents[number])
        agents[0].skills.update(first.pop("skills", {}))
        for name, value in first.items():
            setattr(agents[0], name, list(value) if isinstance(value, list) else value)
        senses.open_eyes(world)
        self.referee = Referee(world, OnlineReward(PRESETS[spec] if isinstance(spec, str) else spec))

    def play(self, *steps):
        """Each step is the first agent's action, or actions by agent number. Gives the last step's payments."""
        for step in steps:
            actions = step if isinstance(step, dict) else {min(self.agents): step}
            results = self.referee.step({f"agent_{number}": action for number, action in actions.items()})
        self.signals = {int(name[-1]): signals for name, (signals, _) in results.items()}
        return {int(name[-1]): payment for name, (_, payment) in results.items()}
