"""What can happen to an agent on a step. Our world and RLRLGym's replays are both told in these terms.

Each kind of event is a signal that counts it.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

PAIR_ACTIONS = ("gave", "traded", "revived", "guarded")  # each is paid, or else refused by the pair limit
KINDS = (
    *("moved", "food_nearer", "food_farther", "first_visit", "stuttered", "revisited", "bumped"),
    *("waited", "idled", "wait_looped"),
    *("picked_up", "chest_opened", "chest_empty", "chest_handled", "cache_looted", "loot_failed"),
    *("ate", "eat_failed", "equipped", "equip_failed", "bandaged", "drank_potion", "use_failed"),
    *("used_shrine", "used_water", "used_tile", "tile_spent"),
    *("hit", "missed", "blocked", "no_target", "killed_agent", "killed_monster", "loot_dropped"),
    *("hit_ally", "killed_ally", "passed_attack", "engaged", "mauled", "guard_blocked"),
    *("created", "invited", "joined", "first_join", "recruited", "left", "stepped_down"),
    *PAIR_ACTIONS,
    *(f"{action}_refused" for action in PAIR_ACTIONS),
    *("team_failed", "revive_failed", "faction_invalid", "cooling_down", "team_other"),
    *("near_ally", "near_ally_refused"),
    *("revealed", "frontier", "first_sighting", "enemy_in_view", "closed_in", "sight_lost", "levelled_up"),
    *("starving", "starved", "slain_by_monster", "slain_by_agent", "was_revived"),
    *("fought", "no_combat", "timed_out", "no_contact", "won"),
)
# The events whose amounts are summed too, and the signal that holds the sum.
AMOUNTS = {
    "chest_opened": "chest_items",
    "ate": "hunger_gained",
    "hit": "damage_dealt",
    "hit_ally": "ally_damage",
    "mauled": "monster_damage",
    "revealed": "cells_revealed",
    "closed_in": "distance_closed",
}


class Event(NamedTuple):
    """Something that an agent did or met with. A `kind` outside `KINDS` is shown in a replay and counted nowhere."""

    kind: str
    other: str | None = None  # the agent or monster on the other end
    item: str | None = None
    amount: float = 0


@dataclass
class Turn:
    """One agent's step: its events, and what was measured as it acted. Each field but `events` is a signal."""

    action: int = -1  # a `GridAction`, or -1 for none
    acted: bool = False
    athletics: int = 0  # this and `medic` are skill levels at the start of the step
    medic: int = 0
    load_ratio: float = 0.0  # the weight carried, over what the agent can carry
    hunger_before: int = 0
    hunger_ratio: float = 1.0  # after this step's hunger tick; 1 is full
    steps_without_discovery: int = 0
    flagged_dead: bool = False  # dead at the end of the step; in a replay, its `terminated`
    events: list[Event] = field(default_factory=list)

    def add_event(self, kind: str, other: str | None = None, item: str | None = None, amount: float = 0) -> None:
        """Add an `Event`."""
        self.events.append(Event(kind, other, item, amount))


class Standing(NamedTuple):
    """An agent as it stands after a step. Each field is a signal."""

    row: int
    column: int
    hp: int
    max_hp: int
    hunger: int
    max_hunger: int
    faction_id: int  # -1 for none
    leader: bool
    alive: bool
    view: int  # the side of its window
    treasure: int  # 0 while it is dead
