"""An agent's events in plain words."""

from collections.abc import Mapping

from rewards.analysis.names import readable
from rewards.domains.grid.events import Event

# Events with no line here are bookkeeping that the list of paying terms shows already.
_WORDS = {
    "moved": "Moved {item}.",
    "bumped": "Bumped into something.",
    "waited": "Waited.",
    "picked_up": "Picked up: {item}.",
    "chest_opened": "Opened a chest: {item}.",
    "chest_empty": "Opened an empty chest.",
    "cache_looted": "Took from a food cache: {item}.",
    "loot_failed": "Found nothing to loot.",
    "ate": "Ate: {item}.",
    "eat_failed": "Had nothing to eat.",
    "equipped": "Equipped: {item}.",
    "equip_failed": "Had nothing to equip.",
    "bandaged": "Used a bandage.",
    "drank_potion": "Drank a healing potion.",
    "use_failed": "Had nothing to heal, or to heal with.",
    "used_shrine": "Prayed at a shrine.",
    "used_water": "Drank water.",
    "used_tile": "Used up the tile, and got nothing.",
    "tile_spent": "Found nothing to use here.",
    "hit": "Hit {other} for {amount}.",
    "hit_ally": "Hit its ally {other} for {amount}.",
    "missed": "Missed {other}.",
    "blocked": "Struck {other}, but did no damage.",
    "no_target": "Swung at nothing.",
    "killed_agent": "Killed {other}.",
    "killed_ally": "Killed its ally {other}.",
    "killed_monster": "Killed {other}.",
    "loot_dropped": "It dropped: {item} × {amount}.",
    "mauled": "Took {amount} damage from {other}.",
    "unharmed": "Was attacked by {other}, unharmed.",
    "guard_blocked": "{other}'s guard stopped {amount} damage.",
    "created": "Founded a faction.",
    "invited": "Invited {other}.",
    "joined": "Joined {other}'s faction.",
    "recruited": "Recruited {other}.",
    "left": "Left its faction.",
    "gave": "Gave to {other}: {item}.",
    "traded": "Traded with {other}: {item}.",
    "revived": "Revived {other}.",
    "guarded": "Guarded {other}.",
    "team_failed": "Tried to {item}, with no ally or nothing to offer.",
    "revive_failed": "Tried to revive, with no fallen ally or no medicine.",
    "faction_invalid": "Tried a faction move that isn't possible.",
    "cooling_down": "Tried a team action too soon.",
    "revealed": "Saw {amount} more of the map's cells.",
    "first_sighting": "Saw an enemy for the first time.",
    "sight_lost": "Lost sight of its enemies.",
    "levelled_up": "Reached level {amount} in {item}.",
    "starving": "Is starving.",
    "starved": "Starved to death.",
    "slain_by_monster": "Was killed by {other}.",
    "slain_by_agent": "Was killed by {other}.",
    "was_revived": "Was revived.",
    "won": "Is the last one standing.",
    "timed_out": "Time is up.",
    "no_combat": "The episode ends with no combat.",
    "no_contact": "No enemy was ever seen or engaged.",
    "unknown": "Unknown event: {item}.",
}


def narrate(events: list[Event], monsters: Mapping[str, str]) -> str:
    """A sentence or two for each of one agent's events on one step. `monsters` gives each monster's kind."""
    sentences = []
    for kind, other, item, amount in events:
        template = _WORDS.get(kind.removesuffix("_refused"))
        if template is None or kind == "near_ally_refused":
            continue
        sentence = template.format(other=_name(other, monsters), item=item or "", amount=f"{amount:g}")
        sentences.append(sentence.replace("_", " ").replace(" .", "."))
        if kind.endswith("_refused"):
            sentences.append("The pair's limit is reached, so it is not paid.")
    return " ".join(sentences)


def _name(other: str | None, monsters: Mapping[str, str]) -> str:
    """What to call the other party to an event."""
    if not other:
        return "a monster"
    if other.startswith("agent"):
        return readable(other)
    return f"the {monsters.get(other, other)}"
