"""The monsters' turn: attack a neighbour, chase the nearest agent, or wander."""

from rewards.domains.grid.catalog import MONSTERS
from rewards.domains.grid.combat import damage_taken
from rewards.domains.grid.geometry import distance, neighbours
from rewards.domains.grid.state import Agent, Monster, World

SIGHT = 7  # the distance from which a monster gives chase


def act(world: World, monster: Monster) -> None:
    """One monster's turn. Of agents that are equally near, it goes for the lowest-numbered."""
    living = world.living
    if not living:
        return
    distances = [distance(agent.cell, monster.cell) for agent in living]
    nearest = min(distances)
    prey = living[distances.index(nearest)]
    if nearest == 1:
        _attack(world, monster, prey)
        return
    free = world.free(neighbours(monster.cell))
    closer = [cell for cell in free if nearest <= SIGHT and distance(cell, prey.cell) < nearest]
    monster.cell = world.rng.choice(closer or free or [monster.cell])


def _attack(world: World, monster: Monster, agent: Agent) -> None:
    kind = MONSTERS[monster.kind]
    chance = 0.62 + 0.03 * kind.accuracy - 0.02 * (agent.race.dexterity - 5) - 0.01 * agent.skills["athletics"]
    damage = 0
    if world.rng.random() <= min(max(chance, 0.1), 0.95):
        force = world.rng.randint(*kind.damage)
        damage = damage_taken(world, agent, force, "blunt", noted_by=agent)
    agent.hp = max(0, agent.hp - damage)
    agent.turn.add_event("mauled" if damage else "unharmed", monster.id, amount=damage)
    if not agent.hp:
        agent.alive = False
        agent.turn.add_event("slain_by_monster", monster.id)
