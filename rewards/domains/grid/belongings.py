"""Looting, equipping, healing, and using the tile underfoot."""

from rewards.domains.grid.catalog import ITEMS
from rewards.domains.grid.skills import heal, practise
from rewards.domains.grid.state import Agent, World

CACHE_FOOD = ("ration", "ration", "fruit")
RING_FINGERS = 4
_TILE_EVENTS = {"shrine": "used_shrine", "water": "used_water"}


def loot(world: World, agent: Agent) -> None:
    """One item from the ground, or else the whole chest, or else one from the cache."""
    cell = agent.cell
    add_event = agent.turn.add_event
    if cell in world.ground:
        agent.inventory.append(world.ground[cell].pop(0))
        add_event("picked_up", item=agent.inventory[-1])
        if not world.ground[cell]:
            del world.ground[cell]
    elif world.has_closed_chest(cell):
        items = world.chests[cell]
        world.opened.add(cell)
        agent.inventory += items
        add_event("chest_opened" if items else "chest_empty", item=", ".join(items), amount=len(items))
    elif world.tiles[cell] == "food_cache" and world.uses_left(cell):
        world.uses[cell] += 1
        agent.inventory.append(world.rng.choice(CACHE_FOOD))
        add_event("cache_looted", item=agent.inventory[-1])
    else:
        add_event("loot_failed")


def equip(_: World, agent: Agent) -> None:
    """The first item, whatever it is. Armour that it displaces goes to the back of the inventory."""
    if not agent.inventory:
        agent.turn.add_event("equip_failed")
        return
    item = agent.inventory.pop(0)
    slot = ITEMS[item].slot
    worn = [name for name in agent.equipped if slot and ITEMS[name].slot == slot]
    room = RING_FINGERS if slot == "rings" else 1
    if len(worn) >= room:
        agent.equipped.remove(worn[0])
        agent.inventory.append(worn[0])
    agent.equipped.append(item)
    agent.turn.add_event("equipped", item=item)


def medicine(agent: Agent) -> str | None:
    """The healing item that the agent would use next; None if it carries none."""
    if "bandage" in agent.inventory:
        return "bandage"
    return "healing_potion" if "healing_potion" in agent.inventory else None


def use(_: World, agent: Agent) -> None:
    """A wounded agent heals itself with its medicine, the more the better a medic it is."""
    item = medicine(agent)
    if item is None or agent.hp >= agent.profile.hp:
        agent.turn.add_event("use_failed")
        return
    agent.inventory.remove(item)
    medic = agent.skills["medic"]
    if item == "bandage":
        agent.turn.add_event("bandaged", amount=heal(agent, 3 + medic // 2))
        practise(agent, "medic", 2)
    else:
        agent.turn.add_event("drank_potion", amount=heal(agent, 5 + medic))
        practise(agent, "medic", 3)


def use_tile(world: World, agent: Agent) -> None:
    """Open the chest underfoot, or else spend one use of the tile. A shrine heals; a cache used so gives no food."""
    cell = agent.cell
    add_event = agent.turn.add_event
    if world.has_closed_chest(cell):
        add_event("chest_handled")
        loot(world, agent)
    elif not world.uses_left(cell):
        add_event("tile_spent")
    else:
        world.uses[cell] += 1
        tile = world.tiles[cell]
        add_event(_TILE_EVENTS.get(tile, "used_tile"))
        if tile == "shrine":
            heal(agent, 1)
