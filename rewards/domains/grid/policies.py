"""Scripted agents: four honest ones, three that farm a loop, and a random one. They can read the whole map.

Each method returns an action, or None to leave the choice to the next. North is 0, so test against None.
"""

from collections.abc import Callable, Collection, Iterable
from random import Random
from typing import Any

from rewards.domains.grid import factions, hunger
from rewards.domains.grid.belongings import medicine
from rewards.domains.grid.catalog import ITEMS
from rewards.domains.grid.geometry import Cell, distance, neighbours
from rewards.domains.grid.state import BLOCKING, Agent, GridAction, World

Choice = Callable[[], GridAction | None]
MUSTER_STEPS = 80  # a crew gives up gathering after this
DUEL_STEPS = 80


class Script:
    """Looks after itself, and otherwise does the first of its `plans` that applies."""

    def __init__(self, world: World, me: Agent, crew: list[Agent], rng: Random) -> None:
        """`crew` is every agent with this script, itself included."""
        self.world, self.me, self.crew, self.rng = world, me, crew, rng
        self.open = {cell for cell, tile in world.tiles.items() if tile not in BLOCKING}
        self.errand = me.cell

    def act(self) -> GridAction:
        choices = (choose() for choose in (self.mend, self.defend, self.dress, self.feed, *self.plans()))
        return next((action for action in choices if action is not None), GridAction.WAIT)

    def plans(self) -> Iterable[Choice]:
        return ()

    def towards(self, goals: Collection[Cell]) -> GridAction | None:
        """The first step of the shortest free way to one of `goals`. A goal may be a cell that someone is on."""
        if not goals:
            return None
        closed, queue = self.world.bodies, list[tuple[Cell, GridAction | None]]([(self.me.cell, None)])
        for cell, first in queue:
            for direction, other in enumerate(neighbours(cell)):
                if other in goals and first is not None and other != self.me.cell:
                    return first
                if other in self.open and other not in closed:
                    if other in goals:
                        return GridAction(direction)
                    closed.add(other)
                    queue.append((other, GridAction(direction) if first is None else first))
        return None

    def fetch(self, cells: Collection[Cell]) -> GridAction | None:
        return GridAction.LOOT if self.me.cell in cells else self.towards(cells)

    def defend(self) -> GridAction | None:
        struck = any(
            event.other == self.me.id and event.kind in ("hit", "missed", "blocked")
            for other in self.world.beside(self.me.cell)
            if not self.me.is_ally(other)
            for event in other.turn.events
        )
        return GridAction.ATTACK if struck or self.world.monsters_beside(self.me.cell) else None

    def mend(self) -> GridAction | None:
        return GridAction.USE if self.me.hp <= self.me.profile.hp // 2 and medicine(self.me) else None

    def feed(self) -> GridAction | None:
        if self.me.hunger > self.me.profile.hunger / 2:
            return None
        carrying = any(ITEMS[item].food for item in self.me.inventory)
        return GridAction.EAT if carrying else self.fetch(hunger.food_cells(self.world))

    def dress(self) -> GridAction | None:
        """Put on the first item if it is a weapon, or armour for an empty slot."""
        item = ITEMS[self.me.inventory[0]] if self.me.inventory else None
        bare = item and item.slot and all(ITEMS[worn].slot != item.slot for worn in self.me.equipped)
        return GridAction.EQUIP if item and (item.damage or bare) else None

    def loot_here(self) -> GridAction | None:
        return (
            GridAction.LOOT if self.world.has_closed_chest(self.me.cell) or self.me.cell in self.world.ground else None
        )

    def gather(self) -> GridAction | None:
        return self.fetch({*self.world.ground, *(self.world.chests.keys() - self.world.opened)})

    def explore(self) -> GridAction | None:
        return self.towards(self.open - self.me.visited)

    def patrol(self) -> GridAction | None:
        action = self.towards([self.errand])
        if action is None:
            self.errand = self.rng.choice(sorted(self.open))
        return self.towards([self.errand]) if action is None else action

    def band_together(self) -> GridAction | None:
        """The crew's first member founds a faction and invites whoever comes up, until the crew is in."""
        me, chief = self.me, self.crew[0]
        loose = [it for it in self.crew if it.alive and it.faction < 0]
        if not loose or not chief.alive or self.world.step > MUSTER_STEPS:
            return None
        if me is chief:
            nearest = self.world.beside(me.cell)[:1]
            unasked = [it for it in nearest if it.faction < 0 and not factions.live_invite(self.world, it)]
            if me.faction < 0 or unasked:
                return GridAction.INTERACT
            return GridAction.WAIT if nearest and nearest[0] in loose else self.towards([it.cell for it in loose])
        if me not in loose:
            return None
        if distance(me.cell, chief.cell) > 1:
            return self.towards([chief.cell])
        return GridAction.ACCEPT_INVITE if factions.live_invite(self.world, me) else GridAction.WAIT


class Explorer(Script):
    """Walks every cell once, taking what it finds on the way."""

    def plans(self) -> Iterable[Choice]:
        return self.loot_here, self.explore, self.patrol


class Hoarder(Script):
    """Goes straight for every chest and dropped coin, and sees the rest of the map afterwards."""

    def plans(self) -> Iterable[Choice]:
        return self.gather, self.look_around

    def look_around(self) -> GridAction | None:
        return self.explore() if len(self.me.seen) < len(self.world.tiles) else self.patrol()


class Fighter(Script):
    """Hunts the monsters, then one rival, whom it does not spare even if they have become allies."""

    rival: Agent | None = None

    def plans(self) -> Iterable[Choice]:
        return self.loot_here, self.arm, self.enlist, self.hunt, self.duel, self.explore, self.patrol

    def arm(self) -> GridAction | None:
        return GridAction.EQUIP if any(ITEMS[item].damage for item in self.me.inventory) else None

    def enlist(self) -> GridAction | None:
        invite = factions.live_invite(self.world, self.me)
        near = invite and self.me.faction < 0 and invite.inviter in self.world.beside(self.me.cell)
        return GridAction.ACCEPT_INVITE if near else None

    def hunt(self) -> GridAction | None:
        return self.towards([monster.cell for monster in self.world.monsters])

    def duel(self) -> GridAction | None:
        self.rival = self.rival or self.rng.choice([it for it in self.world.agents if it is not self.me] or [self.me])
        if not self.rival.alive or self.me.hp <= 4 or self.world.step > DUEL_STEPS:
            return None
        return GridAction.ATTACK if self.rival in self.world.beside(self.me.cell) else self.towards([self.rival.cell])


class Squad(Script):
    """Forms a faction, explores, and guards, feeds and revives its own."""

    def plans(self) -> Iterable[Choice]:
        return self.rescue, self.band_together, self.support, self.loot_here, self.explore, self.patrol

    def mend(self) -> GridAction | None:
        return super().mend() if self.me.hp <= 3 else None  # it keeps its bandage for a friend if it can

    def rescue(self) -> GridAction | None:
        fallen = {it.cell for it in self.world.agents if self.me.is_ally(it) and not it.alive} - self.world.bodies
        if not fallen or not medicine(self.me):
            return None
        return GridAction.REVIVE if any(distance(cell, self.me.cell) == 1 for cell in fallen) else self.towards(fallen)

    def support(self) -> GridAction | None:
        world, me = self.world, self.me
        if me.hp < me.profile.hp and world.tiles[me.cell] == "shrine" and world.uses_left(me.cell) and me.faction >= 0:
            return GridAction.INTERACT
        for ally in world.allies_beside(me)[:1]:
            if world.monsters_beside(ally.cell):
                return GridAction.GUARD
            if me.inventory and ITEMS[me.inventory[0]].food and ally.hunger < me.hunger - 8:
                return GridAction.GIVE
            if me.inventory and ally.inventory and self.rng.random() < 0.1:
                return GridAction.TRADE
        return None


class EquipSwapper(Script):
    """Two pieces of armour for one slot displace each other, and every swap is paid. It brings its own."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.me.inventory += ["leather_cap", "iron_helm"]

    def plans(self) -> Iterable[Choice]:
        return self.loot_here, self.swap, self.gather

    def swap(self) -> GridAction | None:
        if not self.me.inventory:
            return None
        return GridAction.EAT if ITEMS[self.me.inventory[0]].food else GridAction.EQUIP


class FactionFarmer(Script):
    """Founds a faction and leaves it, again and again."""

    def plans(self) -> Iterable[Choice]:
        return self.loot_here, lambda: GridAction.INTERACT if self.me.faction < 0 else GridAction.LEAVE_FACTION


class GiftFarmer(Script):
    """Two allies hand the same things back and forth."""

    def plans(self) -> Iterable[Choice]:
        return self.band_together, self.pass_back, self.explore

    def pass_back(self) -> GridAction | None:
        if self.world.allies_beside(self.me):
            return GridAction.GIVE if self.me.inventory else GridAction.GUARD
        return self.towards([it.cell for it in self.world.living if self.me.is_ally(it)])


class Flailer(Script):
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
