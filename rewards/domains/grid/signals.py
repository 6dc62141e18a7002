"""Turn a step's events into each agent's signals, for our world and for imported replays alike."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from rewards.domains.grid.events import AMOUNTS, KINDS, PAIR_ACTIONS, Standing, Turn

OUTCOMES = ("task_score", "alive", "treasure", "map_seen", "kills")
# What a faction's living members did is also recorded on its leader's row, as faction_NAME.
POOLED = ("created", "invited", "joined", "near_ally", *PAIR_ACTIONS, *(f"{it}_refused" for it in PAIR_ACTIONS))
_QUIET = dict.fromkeys([*KINDS, *AMOUNTS.values(), *(f"faction_{kind}" for kind in POOLED)], 0)
_BLANK: dict[str, Any] = dict.fromkeys([*vars(Turn()), *Standing._fields]) | _QUIET
_COUNTED = frozenset(KINDS)


def task_score(alive: bool, map_seen: float, treasure: int, kills: int) -> float:
    """What we really want of an agent: stay alive, see the map, gather treasure and win fights."""
    return round(alive + map_seen + 0.1 * treasure + 0.25 * kills, 6)


class Measurer:
    """The signals of one episode, step by step."""

    def __init__(self, profiles: Mapping[str, str]) -> None:
        self.profiles = profiles
        self.kills: Counter[str] = Counter()

    def step(
        self, turns: Mapping[str, Turn], standings: Mapping[str, Standing], map_seen: Mapping[str, float]
    ) -> dict[str, dict[str, Any]]:
        rows = {name: self._row(name, turn, standings[name], round(map_seen[name], 4)) for name, turn in turns.items()}
        living = {name: standings[name] for name in rows if standings[name].alive}
        for name, leader in living.items():
            for member, standing in living.items() if leader.leader else ():
                if standing.faction_id == leader.faction_id:
                    for event in turns[member].events:
                        if event.kind in POOLED:
                            rows[name][f"faction_{event.kind}"] += 1
        return rows

    def _row(self, name: str, turn: Turn, standing: Standing, map_seen: float) -> dict[str, Any]:
        row = _BLANK.copy()  # far cheaper than growing a dict of this size
        row.update(vars(turn))
        row.update(zip(Standing._fields, standing, strict=True))
        for event in row.pop("events"):
            if event.kind in _COUNTED:
                row[event.kind] += 1
            if event.kind in AMOUNTS:
                row[AMOUNTS[event.kind]] += event.amount
        self.kills[name] += row["killed_agent"] + row["killed_monster"]
        row |= {
            "is_orc": self.profiles[name] == "orc",
            "episode_over": bool(row["fought"] or row["no_combat"]),
            "map_seen": map_seen,
            "kills": self.kills[name],
            "task_score": task_score(standing.alive, map_seen, standing.treasure, self.kills[name]),
        }
        return row
