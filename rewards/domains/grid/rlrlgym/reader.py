"""RLRLGym's replay files as a run: signals rebuilt from their events and frames, and a film to play."""

import hashlib
import re
from collections import Counter
from pathlib import Path
from typing import Any

from rewards.core.errors import RewardError, counted, listed, located
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import reconciled
from rewards.core.spec.spec import Spec
from rewards.domains.grid.catalog import ITEMS, PROFILES
from rewards.domains.grid.events import Standing, Turn
from rewards.domains.grid.film import Film, Snapshot, cell_key
from rewards.domains.grid.geometry import Cell, window
from rewards.domains.grid.recording import Recording
from rewards.domains.grid.rlrlgym.events import translate
from rewards.domains.grid.rlrlgym.schema import Body, Entry, Frame, Replay, parse_replay
from rewards.domains.grid.signals import Measurer
from rewards.domains.grid.state import TILE_USES, GridAction
from rewards.io.tables.sheet import read_text

_NO_WEIGHTS = (
    "Replays don't hold item weights, so encumbrance can't be rebuilt. Any that was charged is unexplained. "
    "Their closing-in distance is already clipped, so its clip can only be lowered."
)
_MISMATCH = (
    "Replays don't record their weights either. A curriculum phase or a newer RLRLGym pays other ones than the "
    "preset grid-rlrlgym."
)


def read_replays(files: dict[Path, str], name: str) -> Run:
    """`files` maps each path to what messages call it. A copy of an episode, such as `latest_episode`, counts once."""
    recording, digests, copies, skipped = Recording(), set[bytes](), [], []
    strangers, unknown = set[str](), set[str]()
    for path, shown in files.items():
        with located(shown):
            try:
                text = read_text(path)
                digest = hashlib.sha256(text.encode()).digest()
                replay = None if digest in digests else parse_replay(text)
            except RewardError as error:
                if not (digests and path.name.startswith("latest_episode")):
                    raise
                skipped.append(f"{path.name} is left out, as a trainer may be writing it: {error}")
                continue
            if replay is None:
                copies.append(path.name)
                continue
            digests.add(digest)
            episode = str(len(digests) if replay.episode is None else replay.episode)
            episode = f"{episode} ({path.name})" if episode in recording.frames else episode
            film = _record(replay, episode, recording)
        strangers |= set(film.data["profiles"].values()) - PROFILES.keys()
        events = (event for step in film.data["events"] for own in step.values() for event in own)
        unknown |= {event.item.split()[0] for event in events if event.kind == "unknown" and event.item.strip()}
    notes = [_NO_WEIGHTS, *skipped]
    notes += [f"Left out, as a copy of another file: {listed(copies)}."] * bool(copies)
    notes += [f"Unknown profiles get the human weights and view: {listed(sorted(strangers))}."] * bool(strangers)
    notes += [f"Events that the preset doesn't know are shown but not paid: {listed(sorted(unknown))}."] * bool(unknown)
    run = recording.run(None, [], name=name, origin=f"RLRLGym: {counted(len(digests), 'replay')}")
    run = reconciled(run.with_steps(run.steps.drop_columns("load_ratio"), None), Spec.load("grid-rlrlgym"), notes)
    if run.unexplained is not None:
        run = run.with_notes([*run.coded_notes[:2], _MISMATCH, *run.coded_notes[2:]])
    return run


def _record(replay: Replay, episode: str, recording: Recording) -> Film:
    opening = replay.frames[0]
    profiles = {name: body.profile_name for name, body in opening.agents.items()}
    shape = len(opening.grid), len(opening.grid[0])
    snapshot = _snapshot(opening, opening, dict.fromkeys(profiles, 0))
    film, measurer, rebuilder = Film(opening.grid, profiles, snapshot), Measurer(profiles), _Rebuilder(replay)
    seen: dict[str, set[Cell]] = {name: _view(it, shape) for name, it in snapshot["agents"].items()}
    steps = []
    for index, log in enumerate(replay.step_logs):
        try:
            turns = rebuilder.turns(log.agents, replay.frames[index])
        except (ValueError, KeyError, IndexError) as error:
            raise RewardError(f"step_logs[{index}] has an event that can't be read ({error}).") from None
        treasure = {name: _treasure(entry) for name, entry in log.agents.items()}
        snapshot = _snapshot(replay.frames[index + 1], opening, treasure)
        for name, standing in snapshot["agents"].items():
            seen[name] |= _view(standing, shape) if turns[name].acted else set()
        shares = {name: len(cells) / (shape[0] * shape[1]) for name, cells in seen.items()}
        rows = measurer.step(turns, snapshot["agents"], shares)
        steps.append({name: {"reward": log.agents[name].reward, **row} for name, row in rows.items()})
        film.add(turns, snapshot)
    finished = all(entry.terminated or entry.truncated for entry in replay.step_logs[-1].agents.values())
    recording.add(episode, steps, film, {}, finished=finished)
    return film


class _Rebuilder:
    """What the events leave out: who got to act, hunger, failed actions, and counts that run over the episode."""

    def __init__(self, replay: Replay) -> None:
        opening = replay.frames[0].agents
        self.hunger_falls = any(
            it.hunger < opening[name].hunger for frame in replay.frames for name, it in frame.agents.items()
        )
        self.dry_steps: Counter[str] = Counter()
        self.joiners: set[str] = set()

    def turns(self, entries: dict[str, Entry], before: Frame) -> dict[str, Turn]:
        turns = {
            name: Turn(
                action=-1 if entries[name].action is None else entries[name].action or 0,
                athletics=body.skills.get("athletics", 0),
                medic=body.skills.get("medic", 0),
                flagged_dead=entries[name].terminated,
                events=translate(entries[name].events),
            )
            for name, body in before.agents.items()
        }
        # Agents act in order, so one that is killed or revived earlier in the step acts, or doesn't, accordingly.
        hunger = {name: body.hunger for name, body in before.agents.items() if body.alive}
        for name, turn in turns.items():
            if name not in hunger:
                continue
            self._complete(name, turn, before.agents[name], hunger[name])
            for event in list(turn.events):
                if event.kind in ("killed_agent", "killed_ally") and event.other is not None:
                    hunger.pop(event.other, None)
                    turns[event.other].note("slain_by_agent", name)
                elif event.kind.startswith("revived") and event.other is not None:
                    hunger[event.other] = before.agents[event.other].max_hunger // 4
        return turns

    def _complete(self, name: str, turn: Turn, body: Body, hunger: int) -> None:
        turn.acted, turn.hunger_before = True, hunger
        for index, event in enumerate(turn.events):
            if event.kind == "ate" and event.item in ITEMS:
                turn.events[index] = event._replace(amount=min(ITEMS[event.item].food, body.max_hunger - hunger))
                hunger += int(turn.events[index].amount)
        turn.hunger_ratio = max(0, hunger - self.hunger_falls) / body.max_hunger
        kinds = {event.kind for event in turn.events}
        turn.steps_without_discovery = self.dry_steps[name] = 0 if "revealed" in kinds else self.dry_steps[name] + 1
        if turn.action == GridAction.EQUIP and "equipped" not in kinds:
            turn.note("equip_failed")
        if turn.action == GridAction.USE and not kinds & {"bandaged", "drank_potion", "unknown"}:
            turn.note("use_failed")
        if "joined" in kinds and name not in self.joiners:
            self.joiners.add(name)
            turn.note("first_join")


def _treasure(entry: Entry) -> int:
    return next((int(held[1]) for text in entry.events if (held := re.fullmatch(r"treasure_hold:(\d+)", text))), 0)


def _view(standing: Standing, shape: tuple[int, int]) -> set[Cell]:
    return window((standing.row, standing.column), standing.view, shape)


def _snapshot(frame: Frame, opening: Frame, treasure: dict[str, int]) -> Snapshot:
    def standing(name: str, it: Body) -> Standing:
        view = PROFILES.get(it.profile_name, PROFILES["human"]).view + it.skills.get("exploration", 0)
        leader = frame.factions.leaders.get(it.faction_id) == name
        body = *it.position, it.hp, it.max_hp, it.hunger, it.max_hunger
        return Standing(*body, it.faction_id, leader, it.alive, view, treasure[name])

    uses = {it.position: it.count for it in frame.tile_interactions}
    tiles = {
        cell_key((row, column)): (tile, spent)
        for row, (now, then) in enumerate(zip(frame.grid, opening.grid, strict=False))
        if now != then or any(cell[0] == row for cell in uses)
        for column, (tile, was) in enumerate(zip(now, then, strict=False))
        if (spent := uses.get((row, column), 0) >= TILE_USES.get(tile, 1)) or tile != was
    }
    return {
        "agents": {name: standing(name, body) for name, body in frame.agents.items()},
        "bags": {name: (body.inventory, body.equipped) for name, body in frame.agents.items()},
        "monsters": {
            it.entity_id: (*it.position, it.hp, it.max_hp, it.monster_id) for it in frame.monsters if it.alive
        },
        "chests": {cell_key(it.position): it.opened for it in frame.chests},
        "items": {cell_key(it.position): it.items for it in frame.ground_items if it.items},
        "tiles": tiles,
        "things": {
            f"{kind}_{index}": (*thing["position"], _thing_name(thing, kind))
            for kind in ("animals", "plant_plots", "resource_nodes")
            for index, thing in enumerate(getattr(frame, kind))
            if isinstance(thing.get("position"), list) and thing.get("alive", True)
        },
    }


def _thing_name(thing: dict[str, Any], kind: str) -> str:
    return str(next((thing[key] for key in ("name", "animal_id", "node_id", "crop_id") if key in thing), kind[:-1]))
