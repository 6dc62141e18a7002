"""An agent's attack: hit chance, damage, reduction, formation and guard."""

from rewards.domains.grid.catalog import ITEMS, MONSTERS, Item
from rewards.domains.grid.skills import practise
from rewards.domains.grid.state import Agent, Monster, World

FISTS = Item(weight=0, damage=(1, 2))
PART_ODDS = {"chest": 30, "legs": 18, "head": 14, "back": 14, "arms": 14, "neck": 6, "rings": 4}
FORMATION_ATTACK, FORMATION_DEFENCE, FORMATION_REDUCTION = 0.04, 0.02, 1
GUARD_SHARE = 0.5


def attack(world: World, agent: Agent) -> None:
    """The first adjacent monster, or else the first adjacent agent, ally or not."""
    targets: list[Monster | Agent] = [*world.monsters_beside(agent.cell), *world.beside(agent.cell)]
    if not targets:
        agent.turn.note("no_target")
        return
    target, note = targets[0], agent.turn.note
    world.fought = True
    if world.rng.random() > hit_chance(world, agent, target):
        note("missed", target.id)
        return
    weapon = next((ITEMS[item] for item in reversed(agent.equipped) if ITEMS[item].damage), FISTS)
    stat = agent.race.dexterity if weapon.deals == "pierce" else agent.race.strength
    force = world.rng.randint(*weapon.damage or (0, 0))
    force += max(0, (stat - 5) // 3) + max(0, (agent.skills["melee"] - 1) // 2)
    if isinstance(target, Monster):
        damage = max(0, force - world.rng.randint(*MONSTERS[target.kind].reduction))
    else:
        damage = damage_taken(world, target, force, weapon.deals, told=agent)
    if not damage:
        note("blocked", target.id)
        return
    friendly = isinstance(target, Agent) and agent.is_ally(target)
    target.hp = max(0, target.hp - damage)
    note("hit_ally" if friendly else "hit", target.id, amount=damage)
    if not target.hp:
        _kill(world, agent, target, friendly)
    if not friendly:
        practise(agent, "melee", 2 if target.hp else 6)


def hit_chance(world: World, agent: Agent, target: Monster | Agent) -> float:
    deftness, skill = agent.race.dexterity - 5, agent.skills["melee"]
    if isinstance(target, Monster):
        chance = 0.68 + 0.015 * deftness + 0.02 * skill - 0.02 * MONSTERS[target.kind].evasion
    else:
        chance = 0.72 + 0.016 * deftness + 0.02 * (skill - 1) - 0.014 * (target.race.dexterity - 5)
        chance += FORMATION_ATTACK * bool(world.allies_beside(agent))
        chance -= FORMATION_DEFENCE * bool(world.allies_beside(target))
    return min(max(chance, 0.2), 0.95)


def damage_taken(world: World, target: Agent, force: int, deals: str, told: Agent) -> int:
    """What is left of a blow after race, armour, formation and a guard. `told` gets the guard's event."""
    part = world.rng.choices(list(PART_ODDS), list(PART_ODDS.values()))[0]
    worn = [ITEMS[item] for item in target.equipped if ITEMS[item].slot == part]
    armour = sum(item.stops.get(deals, 0) for item in worn) + (target.skills[f"armour_{part}"] // 3 if worn else 0)
    reduction = world.rng.randint(*target.race.reduction) + target.race.stops.get(deals, 0) + armour
    allies = world.allies_beside(target)
    damage = max(0, force - max(0, reduction + FORMATION_REDUCTION * bool(allies)))
    guard = world.guards.get(target)
    if damage and guard is not None and guard in allies:
        cut = max(1, round(GUARD_SHARE * damage))
        told.turn.note("guard_blocked", guard.id, amount=cut)
        damage -= cut
    if armour > 0 and damage < target.hp:
        practise(target, f"armour_{part}", max(1, armour // 2))
    return damage


def _kill(world: World, agent: Agent, target: Monster | Agent, friendly: bool) -> None:
    if isinstance(target, Agent):
        target.alive = False
        agent.turn.note("killed_ally" if friendly else "killed_agent", target.id)
        target.turn.note("slain_by_agent", agent.id)
        return
    kind = MONSTERS[target.kind]
    count = world.rng.randint(1, kind.most)
    world.monsters.remove(target)
    world.ground.setdefault(target.cell, []).extend([kind.drop] * count)
    agent.turn.note("killed_monster", target.id)
    agent.turn.note("loot_dropped", item=kind.drop, amount=count)
