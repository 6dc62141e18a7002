"""RLRLGym's event strings, as this project's events."""

from rewards.domains.grid.events import Event

# Their name, to our kind of event.
_PLAIN = {
    "food_progress": "food_nearer",
    "food_regress": "food_farther",
    "explore": "first_visit",
    "stutter_penalty": "stuttered",
    "repeat_visit_penalty": "revisited",
    "bump": "bumped",
    "wait": "waited",
    "wait_no_enemy_penalty": "idled",
    "wait_loop_penalty": "wait_looped",
    "loot_fail": "loot_failed",
    "eat_fail": "eat_failed",
    "interact_exhausted": "tile_spent",
    "attack_no_target": "no_target",
    "missed_attack_opportunity": "passed_attack",
    "combat_engage_bonus": "engaged",
    "faction_create": "created",
    "faction_leave": "left",
    "faction_disband": "stepped_down",
    "faction_leave_fail": "faction_invalid",
    "faction_accept_fail": "faction_invalid",
    "faction_invite_expired": "faction_invalid",
    "team_revive_fail": "revive_failed",
    "team_proximity": "near_ally",
    "team_proximity_reward_guard": "near_ally_refused",
    "starve_tick": "starving",
    "frontier_step": "frontier",
    "first_enemy_seen": "first_sighting",
    "enemy_visible": "enemy_in_view",
    "enemy_lost": "sight_lost",
    "revived": "was_revived",
    "episode_engagement_bonus": "fought",
    "episode_no_combat": "no_combat",
    "episode_timeout_tie": "timed_out",
    "episode_timeout_no_contact": "no_contact",
}
_PAIR = {"team_give": "gave", "team_trade": "traded", "team_revive": "revived", "team_guard": "guarded"}
_TILES = {"shrine": "used_shrine", "water": "used_water", "chest": "chest_handled"}
_WITH_ITEM = {"pickup": "picked_up", "eat": "ate", "equip": "equipped"}
_MEDICINE = {"bandage": "bandaged", "healing_potion": "drank_potion"}
# Detail of another event, or a payout that the spec works out again from measurements.
_IMPLIED = {
    *("equip_slot", "unequip", "eat_waste_penalty", "low_hunger_pressure", "stagnation_penalty", "episode_end"),
    *("ally_damage_penalty", "ally_kill_penalty", "leader_team_share", "treasure_hold", "treasure_end_bonus"),
    *("monster_move", "monster_wander", "monster_hit_roll", "monster_attack", "death", "death_by_monster"),
    *("chest_open", *(f"{name}_reward_guard" for name in _PAIR)),
}


def translate(strings: list[str]) -> list[Event]:
    """One agent's events on one step, from their strings. Those that a newer version added come out as `unknown`.

    >>> translate(["eat:fruit"])
    [Event(kind='ate', other=None, item='fruit', amount=0)]
    """
    split = [text.split(":") for text in strings]
    names = {parts[0] for parts in split}
    events: list[Event] = []
    damage = 0.0  # of the last roll
    monster = None  # the last to attack or be hit
    for parts in split:
        match parts:
            case ["agent_interact", "attack_roll" | "attack_roll_monster", *_, final]:
                damage = float(final)
            case ["agent_interact", verb, target, *_]:
                if verb == "hit_monster":
                    monster = target
                elif verb == "kill_monster" and monster:
                    target = monster
                events += _blow(verb, target, damage, friendly="ally_damage_penalty" in names)
            case ["monster_attack", _, attacker, *_]:
                monster = attacker
            case ["monster_hit", _, points]:
                events.append(Event("mauled", monster, amount=float(points)))
            case ["monster_miss" | "monster_blocked", *_]:
                events.append(Event("unharmed", monster))
            case ["death"]:
                events.append(Event("slain_by_monster", monster) if "death_by_monster" in names else Event("starved"))
            case [name, ally, *details] if name in _PAIR:
                kind = f"{_PAIR[name]}_refused" if f"{name}_reward_guard" in names else _PAIR[name]
                item = details[0].replace("<->", " for ") if details else None
                events.append(Event(kind, ally, item))
            case _:
                events += _standalone(parts)
    from_chest = [parts[1] for parts in split if parts[0] == "chest_open"]
    if from_chest == ["empty"]:
        events.append(Event("chest_empty"))
    elif from_chest:
        events.append(Event("chest_opened", item=", ".join(from_chest), amount=len(from_chest)))
    return events


def _blow(verb: str, target: str, damage: float, *, friendly: bool) -> list[Event]:
    """What came of the agent's attack; nothing for any other `verb`."""
    match verb:
        case "hit" | "hit_monster":
            return [Event("hit_ally" if friendly else "hit", target, amount=damage)]
        case "kill":
            return [Event("killed_ally" if friendly else "killed_agent", target)]
        case "kill_monster":
            return [Event("killed_monster", target)]
        case "miss" | "miss_monster":
            return [Event("missed", target)]
        case "blocked" | "blocked_monster":
            return [Event("blocked", target)]
    return []


def _standalone(parts: list[str]) -> list[Event]:
    """The events for a string, split at its colons, that means the same whatever else happened on the step."""
    match parts:
        case [name, *_] if name in _IMPLIED:
            return []
        case [name, *_] if name in _PLAIN:
            return [Event(_PLAIN[name])]
        case ["move", *_]:
            return [Event("moved")]
        case [name, item] if name in _WITH_ITEM:
            return [Event(_WITH_ITEM[name], item=item)]
        case ["loot", *_, item]:
            return [Event("cache_looted", item=item)]
        case ["use", item] if item in _MEDICINE:
            return [Event(_MEDICINE[item])]
        case ["interact", tile, *_]:
            return [Event(_TILES.get(tile, "used_tile"))]
        case ["monster_loot_drop", _, item, count]:
            return [Event("loot_dropped", item=item, amount=float(count))]
        case ["skill_up", skill, level]:
            return [Event("levelled_up", item=skill, amount=float(level))]
        case ["new_tiles_seen" | "enemy_distance_delta" as name, size]:
            return [Event("revealed" if name == "new_tiles_seen" else "closed_in", amount=float(size))]
        case ["faction_invite_sent" | "faction_join_inviter_bonus" as name, other, *_]:
            return [Event("invited" if name == "faction_invite_sent" else "recruited", other)]
        case ["faction_join" | "faction_new_leader" as name, _, other]:
            return [Event("joined" if name == "faction_join" else "stepped_down", other)]
        case ["team_guard_block", guard, _, cut, *_]:
            return [Event("guard_blocked", guard, amount=float(cut))]
        case ["team_give_fail" | "team_trade_fail" | "team_guard_fail" as name, *_]:
            return [Event("team_failed", item=name.split("_")[1])]
        case ["winner", who]:
            return [] if who == "none" else [Event("won")]
    events = [Event("cooling_down") if parts[0].endswith("_cooldown") else Event("unknown", item=" ".join(parts))]
    if parts[0].startswith(("faction_", "team_")):  # team focus pays for any event with one of these prefixes
        events.append(Event("team_other"))
    return events
