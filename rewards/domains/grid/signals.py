"""Turn a step's events into each agent's signals, for our world and for imported replays alike."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from rewards.domains.grid.events import AMOUNTS, KINDS, PAIR_ACTIONS, Standing, Turn

OUTCOMES = ("task_score", "alive", "treasure", "map_seen", "kills")
# What a faction's living members did is also recorded on its leader's row, as faction_NAME.
POOLED = ("created", "invited", "joined", "near_ally", *PAIR_ACTIONS, *(f"{kind}_refused" for kind in PAIR_ACTIONS))
_ZERO_COUNTS = dict.fromkeys([*KINDS, *AMOUNTS.values(), *(f"faction_{kind}" for kind in POOLED)], 0)
_BLANK_ROW: dict[str, Any] = dict.fromkeys([*vars(Turn()), *Standing._fields]) | _ZERO_COUNTS
_COUNTED = frozenset(KINDS)


def task_score(alive: bool, map_seen: float, treasure: int, kills: int) -> float:
    """What we really want of an agent: stay alive, see the map, gather treasure and win fights.

    >>> task_score(alive=True, map_seen=0.5, treasure=3, kills=2)  # 1 + 0.5 + 0.1 × 3 + 0.25 × 2
    2.3
    """
    return round(int(alive) + map_seen + 0.1 * treasure + 0.25 * kills, 6)


class Measurer:
    """The signals of one episode, step by step. `profiles` has the name of each agent's profile."""

    def __init__(self, profiles: Mapping[str, str]) -> None:
        self.profiles = profiles
        self.kills: Counter[str] = Counter()

    def step(
        self, turns: Mapping[str, Turn], standings: Mapping[str, Standing], map_seen: Mapping[str, float]
    ) -> dict[str, dict[str, Any]]:
        """Each agent's signals for a step. All three arguments are by agent; `map_seen` is a share of the cells."""
        rows = {name: self._row(name, turn, standings[name], round(map_seen[name], 4)) for name, turn in turns.items()}
        living = {name: standings[name] for name in rows if standings[name].alive}
        for name, standing in living.items():
            if standing.leader:
                members = [member for member, theirs in living.items() if theirs.faction_id == standing.faction_id]
                _add_faction_counts(rows[name], [turns[member] for member in members])
        return rows

    def _row(self, name: str, turn: Turn, standing: Standing, map_seen: float) -> dict[str, Any]:
        row = _BLANK_ROW.copy()  # far cheaper than growing a dict of this size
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


def _add_faction_counts(leader_row: dict[str, Any], member_turns: list[Turn]) -> None:
    for turn in member_turns:
        for event in turn.events:
            if event.kind in POOLED:
                leader_row[f"faction_{event.kind}"] += 1
