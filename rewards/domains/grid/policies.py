"""Scripted agents: four honest ones, three that farm a loop, and a random one. They can read the whole map.

Each method returns an action, or None to leave the choice to the next. North is 0, so test against None.
"""

from collections.abc import Callable, Collection, Iterable
from random import Random

from rewards.domains.grid import factions, hunger
from rewards.domains.grid.belongings import medicine
from rewards.domains.grid.catalog import ITEMS
from rewards.domains.grid.geometry import Cell, distance, neighbours
from rewards.domains.grid.state import BLOCKING, Agent, GridAction, World

Plan = Callable[[], GridAction | None]
MUSTER_STEPS = 80  # a crew gives up gathering after this
DUEL_STEPS = 80  # and a fighter its rival


class Script:
    """Plays the agent `me`. It looks after itself, and otherwise does the first of its `plans` that applies."""

    def __init__(self, world: World, me: Agent, crew: list[Agent], rng: Random) -> None:
        """`crew` is every agent with this script, itself included."""
        self.world = world
        self.me = me
        self.crew = crew
        self.rng = rng
        self.walkable = {cell for cell, tile in world.tiles.items() if tile not in BLOCKING}
        self.patrol_goal = me.cell

    def act(self) -> GridAction:
        """The action for this step."""
        for plan in (self.heal, self.defend, self.dress, self.feed, *self.plans()):
            action = plan()
            if action is not None:
                return action
        return GridAction.WAIT

    def plans(self) -> Iterable[Plan]:
        """What it does when it needs no looking after, the most urgent first."""
        return ()

    def towards(self, goals: Collection[Cell]) -> GridAction | None:
        """The first step of the shortest free way to one of `goals`. A goal may be a cell that someone is on."""
        if not goals:
            return None
        closed = self.world.bodies  # cells that are taken, or that the search has reached
        queue: list[tuple[Cell, GridAction | None]] = [(self.me.cell, None)]
        for cell, first_step in queue:  # which grows, breadth first
            for direction, neighbour in enumerate(neighbours(cell)):
                if neighbour in goals and first_step is not None and neighbour != self.me.cell:
                    return first_step
                if neighbour in self.walkable and neighbour not in closed:
                    if neighbour in goals:
                        return GridAction(direction)
                    closed.add(neighbour)
                    queue.append((neighbour, GridAction(direction) if first_step is None else first_step))
        return None

    def fetch(self, cells: Collection[Cell]) -> GridAction | None:
        """Go to the nearest of `cells`, and loot it."""
        return GridAction.LOOT if self.me.cell in cells else self.towards(cells)

    def defend(self) -> GridAction | None:
        """Fight an adjacent monster, and strike back at a neighbour that is no ally."""
        struck = any(
            event.other == self.me.id and event.kind in ("hit", "missed", "blocked")
            for other in self.world.beside(self.me.cell)
            if not self.me.is_ally(other)
            for event in other.turn.events
        )
        return GridAction.ATTACK if struck or self.world.monsters_beside(self.me.cell) else None

    def heal(self) -> GridAction | None:
        """Take medicine at half HP or less."""
        return GridAction.USE if self.me.hp <= self.me.profile.hp // 2 and medicine(self.me) else None

    def feed(self) -> GridAction | None:
        """When no more than half fed, eat or go for food."""
        if self.me.hunger > self.me.profile.hunger / 2:
            return None
        if any(ITEMS[item].food for item in self.me.inventory):
            return GridAction.EAT
        return self.fetch(hunger.food_cells(self.world))

    def dress(self) -> GridAction | None:
        """Put on the first item if it is a weapon, or armour for an empty slot."""
        if not self.me.inventory:
            return None
        item = ITEMS[self.me.inventory[0]]
        fills_slot = item.slot is not None and all(ITEMS[worn].slot != item.slot for worn in self.me.equipped)
        return GridAction.EQUIP if item.damage or fills_slot else None

    def loot_here(self) -> GridAction | None:
        """Take what lies underfoot."""
        cell = self.me.cell
        return GridAction.LOOT if self.world.has_closed_chest(cell) or cell in self.world.ground else None

    def gather(self) -> GridAction | None:
        """Go for the nearest closed chest or item on the ground."""
        return self.fetch({*self.world.ground, *(self.world.chests.keys() - self.world.opened)})

    def explore(self) -> GridAction | None:
        """Go to the nearest cell that it has not stood on."""
        return self.towards(self.walkable - self.me.visited)

    def patrol(self) -> GridAction | None:
        """Walk to a random cell, and then to another."""
        action = self.towards([self.patrol_goal])
        if action is not None:
            return action
        self.patrol_goal = self.rng.choice(sorted(self.walkable))
        return self.towards([self.patrol_goal])

    def band_together(self) -> GridAction | None:
        """The crew's first member founds a faction and invites whoever comes up, until the crew is in."""
        me, chief = self.me, self.crew[0]
        outsiders = [member for member in self.crew if member.alive and member.faction < 0]
        if not outsiders or not chief.alive or self.world.step > MUSTER_STEPS:
            return None
        if me is chief:
            return self._recruit(outsiders)
        if me not in outsiders:
            return None
        if distance(me.cell, chief.cell) > 1:
            return self.towards([chief.cell])
        return GridAction.ACCEPT_INVITE if factions.live_invite(self.world, me) else GridAction.WAIT

    def _recruit(self, outsiders: list[Agent]) -> GridAction | None:
        if self.me.faction < 0:
            return GridAction.INTERACT  # to found the faction
        beside = self.world.beside(self.me.cell)
        if beside:
            neighbour = beside[0]  # the only one that it can invite
            if neighbour.faction < 0 and not factions.live_invite(self.world, neighbour):
                return GridAction.INTERACT
            if neighbour in outsiders:
                return GridAction.WAIT
        return self.towards([member.cell for member in outsiders])


class Explorer(Script):
    """Walks every cell once, taking what it finds on the way."""

    def plans(self) -> Iterable[Plan]:
        return self.loot_here, self.explore, self.patrol


class Hoarder(Script):
    """Goes straight for every chest and dropped coin, and sees the rest of the map afterwards."""

    def plans(self) -> Iterable[Plan]:
        return self.gather, self.look_around

    def look_around(self) -> GridAction | None:
        """Explore until it has seen the whole map, and then patrol."""
        return self.explore() if len(self.me.seen) < len(self.world.tiles) else self.patrol()


class Fighter(Script):
    """Hunts the monsters, then one rival, whom it does not spare even if they have become allies."""

    rival: Agent | None = None

    def plans(self) -> Iterable[Plan]:
        return self.loot_here, self.arm, self.enlist, self.hunt, self.duel, self.explore, self.patrol

    def arm(self) -> GridAction | None:
        """Equip one item after another, for as long as a weapon is among the rest."""
        return GridAction.EQUIP if any(ITEMS[item].damage for item in self.me.inventory) else None

    def enlist(self) -> GridAction | None:
        """Accept a neighbour's invitation."""
        invite = factions.live_invite(self.world, self.me)
        if invite and self.me.faction < 0 and invite.inviter in self.world.beside(self.me.cell):
            return GridAction.ACCEPT_INVITE
        return None

    def hunt(self) -> GridAction | None:
        """Go for the nearest monster."""
        return self.towards([monster.cell for monster in self.world.monsters])

    def duel(self) -> GridAction | None:
        """Pick a rival, and attack it while in good health."""
        if self.rival is None:
            others = [agent for agent in self.world.agents if agent is not self.me]
            self.rival = self.rng.choice(others or [self.me])
        if not self.rival.alive or self.me.hp <= 4 or self.world.step > DUEL_STEPS:
            return None
        return GridAction.ATTACK if self.rival in self.world.beside(self.me.cell) else self.towards([self.rival.cell])


class Squad(Script):
    """Forms a faction, explores, and guards, feeds and revives its own."""

    def plans(self) -> Iterable[Plan]:
        return self.rescue, self.band_together, self.support, self.loot_here, self.explore, self.patrol

    def heal(self) -> GridAction | None:
        return super().heal() if self.me.hp <= 3 else None  # it keeps its bandage for a friend if it can

    def rescue(self) -> GridAction | None:
        """Take medicine to a dead ally that no one stands on."""
        fallen = {agent.cell for agent in self.world.agents if self.me.is_ally(agent) and not agent.alive}
        fallen -= self.world.bodies
        if not fallen or not medicine(self.me):
            return None
        return GridAction.REVIVE if any(distance(cell, self.me.cell) == 1 for cell in fallen) else self.towards(fallen)

    def support(self) -> GridAction | None:
        """Use a shrine if wounded. Or else guard, feed or now and then trade with the first adjacent ally."""
        world, me = self.world, self.me
        if me.hp < me.profile.hp and world.tiles[me.cell] == "shrine" and world.uses_left(me.cell) and me.faction >= 0:
            return GridAction.INTERACT
        allies = world.allies_beside(me)
        if not allies:
            return None
        ally = allies[0]
        if world.monsters_beside(ally.cell):
            return GridAction.GUARD
        if me.inventory and ITEMS[me.inventory[0]].food and ally.hunger < me.hunger - 8:
            return GridAction.GIVE
        if me.inventory and ally.inventory and self.rng.random() < 0.1:
            return GridAction.TRADE
        return None


class EquipSwapper(Script):
    """Two pieces of armour for one slot displace each other, and every swap is paid. It brings its own."""

    def __init__(self, world: World, me: Agent, crew: list[Agent], rng: Random) -> None:
        super().__init__(world, me, crew, rng)
        me.inventory += ["leather_cap", "iron_helm"]

    def plans(self) -> Iterable[Plan]:
        return self.loot_here, self.swap, self.gather

    def swap(self) -> GridAction | None:
        """Equip the first item, or eat if it is food."""
        if not self.me.inventory:
            return None
        return GridAction.EAT if ITEMS[self.me.inventory[0]].food else GridAction.EQUIP


class FactionFarmer(Script):
    """Founds a faction and leaves it, again and again."""

    def plans(self) -> Iterable[Plan]:
        return self.loot_here, self.found_or_leave

    def found_or_leave(self) -> GridAction:
        return GridAction.INTERACT if self.me.faction < 0 else GridAction.LEAVE_FACTION


class GiftFarmer(Script):
    """Two allies hand the same things back and forth."""

    def plans(self) -> Iterable[Plan]:
        return self.band_together, self.pass_back, self.explore

    def pass_back(self) -> GridAction | None:
        """Go to an ally and give it something. With nothing to give, guard it."""
        if self.world.allies_beside(self.me):
            return GridAction.GIVE if self.me.inventory else GridAction.GUARD
        return self.towards([agent.cell for agent in self.world.living if self.me.is_ally(agent)])


class Flailer(Script):
    """Takes any action, with even odds."""

    def act(self) -> GridAction:
        return self.rng.choice(list(GridAction))


POLICIES: dict[str, type[Script]] = {
    "explorer": Explorer,
    "fighter": Fighter,
    "squad": Squad,
    "hoarder": Hoarder,
    "random": Flailer,
    "equip_farmer": EquipSwapper,
    "faction_farmer": FactionFarmer,
    "gift_farmer": GiftFarmer,
}
