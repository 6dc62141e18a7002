"""An agent's attack: hit chance, damage, reduction, formation and guard."""

from rewards.domains.grid.catalog import ITEMS, MONSTERS, Item
from rewards.domains.grid.skills import practise
from rewards.domains.grid.state import Agent, Monster, World

FISTS = Item(weight=0, damage=(1, 2))
PART_ODDS = {"chest": 30, "legs": 18, "head": 14, "back": 14, "arms": 14, "neck": 6, "rings": 4}  # where a blow lands
# An agent beside an ally is in formation.
FORMATION_ATTACK = 0.04  # on its chance of hitting an agent
FORMATION_DEFENCE = 0.02  # off an agent's chance of hitting it
FORMATION_REDUCTION = 1  # off the damage that it takes
GUARD_SHARE = 0.5  # of a blow, stopped by a guard


def attack(world: World, agent: Agent) -> None:
    """Strike the first adjacent monster, or else the first adjacent agent, ally or not."""
    add_event = agent.turn.add_event
    targets: list[Monster | Agent] = [*world.monsters_beside(agent.cell), *world.beside(agent.cell)]
    if not targets:
        add_event("no_target")
        return
    target = targets[0]
    world.fought = True
    if world.rng.random() > hit_chance(world, agent, target):
        add_event("missed", target.id)
        return
    damage = _damage_dealt(world, agent, target)
    if not damage:
        add_event("blocked", target.id)
        return
    friendly = isinstance(target, Agent) and agent.is_ally(target)
    target.hp = max(0, target.hp - damage)
    add_event("hit_ally" if friendly else "hit", target.id, amount=damage)
    if not target.hp:
        _kill(world, agent, target, friendly)
    if not friendly:
        practise(agent, "melee", 2 if target.hp else 6)


def hit_chance(world: World, agent: Agent, target: Monster | Agent) -> float:
    """The chance that `agent` hits `target`, from 0.2 to 0.95."""
    dexterity_bonus = agent.race.dexterity - 5
    melee = agent.skills["melee"]
    if isinstance(target, Monster):
        chance = 0.68 + 0.015 * dexterity_bonus + 0.02 * melee - 0.02 * MONSTERS[target.kind].evasion
    else:
        chance = 0.72 + 0.016 * dexterity_bonus + 0.02 * (melee - 1) - 0.014 * (target.race.dexterity - 5)
        if world.allies_beside(agent):
            chance += FORMATION_ATTACK
        if world.allies_beside(target):
            chance -= FORMATION_DEFENCE
    return min(max(chance, 0.2), 0.95)


def damage_taken(world: World, target: Agent, force: int, damage_type: str, noted_by: Agent) -> int:
    """What is left of a blow of `force` after race, armour, formation and a guard. The caller takes it off the HP.

    If a guard stops some, that event goes on the turn of `noted_by`.
    """
    part = world.rng.choices(list(PART_ODDS), list(PART_ODDS.values()))[0]
    armour = _armour(target, part, damage_type)
    reduction = world.rng.randint(*target.race.reduction) + target.race.stops.get(damage_type, 0) + armour
    allies = world.allies_beside(target)
    if allies:
        reduction += FORMATION_REDUCTION
    damage = max(0, force - max(0, reduction))
    guard = world.guards.get(target)
    if damage and guard is not None and guard in allies:
        stopped = max(1, round(GUARD_SHARE * damage))
        noted_by.turn.add_event("guard_blocked", guard.id, amount=stopped)
        damage -= stopped
    if armour > 0 and damage < target.hp:
        practise(target, f"armour_{part}", max(1, armour // 2))
    return damage


def _damage_dealt(world: World, agent: Agent, target: Monster | Agent) -> int:
    """Roll a blow with the weapon that was equipped last."""
    weapon = next((ITEMS[item] for item in reversed(agent.equipped) if ITEMS[item].damage), FISTS)
    assert weapon.damage
    stat = agent.race.dexterity if weapon.deals == "pierce" else agent.race.strength
    stat_bonus = max(0, (stat - 5) // 3)
    skill_bonus = max(0, (agent.skills["melee"] - 1) // 2)
    force = world.rng.randint(*weapon.damage) + stat_bonus + skill_bonus
    if isinstance(target, Monster):
        return max(0, force - world.rng.randint(*MONSTERS[target.kind].reduction))
    return damage_taken(world, target, force, weapon.deals, noted_by=agent)


def _armour(agent: Agent, part: str, damage_type: str) -> int:
    """What the items worn on `part` stop, with the agent's skill in wearing them."""
    worn = [ITEMS[item] for item in agent.equipped if ITEMS[item].slot == part]
    if not worn:
        return 0
    return sum(item.stops.get(damage_type, 0) for item in worn) + agent.skills[f"armour_{part}"] // 3


def _kill(world: World, agent: Agent, target: Monster | Agent, friendly: bool) -> None:
    if isinstance(target, Agent):
        target.alive = False
        agent.turn.add_event("killed_ally" if friendly else "killed_agent", target.id)
        target.turn.add_event("slain_by_agent", agent.id)
        return
    kind = MONSTERS[target.kind]
    count = world.rng.randint(1, kind.most)
    world.monsters.remove(target)
    world.ground.setdefault(target.cell, []).extend([kind.drop] * count)
    agent.turn.add_event("killed_monster", target.id)
    agent.turn.add_event("loot_dropped", item=kind.drop, amount=count)
