"""RLRLGym's replay files as a log: signals rebuilt from their events and frames, and a film to play."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rewards.core.errors import RewardError, counted, listed, located
from rewards.core.notes import Note
from rewards.core.run.run import Run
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
from rewards.io.building import Log
from rewards.io.options import Options
from rewards.io.reader import Source
from rewards.io.tables.file_bytes import read_text

_NO_ITEM_WEIGHTS = Note(
    "not-recomputable",
    "Replays don't hold item weights, so encumbrance can't be rebuilt. Any that was charged is unexplained. "
    "Their closing-in distance is already clipped, so its clip can only be lowered.",
)
_OTHER_WEIGHTS = Note(
    "assumed-weights",
    "Replays don't record their weights either. A curriculum phase or a newer RLRLGym pays other ones than the "
    "preset grid-rlrlgym.",
)


def read_replays(source: Source, options: Options) -> Log:
    """The source's files as an episode each, under the preset `grid-rlrlgym`."""
    replays = _Replays()
    for path, shown in source.files.items():
        with located(shown):
            replays.add(path)
    origin = f"RLRLGym: {counted(len(replays.digests), 'replay')}"
    run = replays.recording.run(None, [], name=source.name, origin=origin)
    recorded = run.replace(steps=run.steps.drop_columns("load_ratio"), notes=[_NO_ITEM_WEIGHTS])
    return Log(recorded, Spec.load("grid-rlrlgym"), review=_why_unexplained, closing_notes=replays.notes())


def _why_unexplained(run: Run) -> list[Note]:
    return [] if run.unexplained is None else [_OTHER_WEIGHTS]


@dataclass
class _Replays:
    """The replays that have been read, and what was left out or not understood."""

    recording: Recording = field(default_factory=Recording)
    digests: set[bytes] = field(default_factory=set)
    copies: list[str] = field(default_factory=list)
    unreadable: list[Note] = field(default_factory=list)
    unknown_profiles: set[str] = field(default_factory=set)
    unknown_events: set[str] = field(default_factory=set)

    def add(self, path: Path) -> None:
        """Read one file. A copy of an episode, such as `latest_episode`, counts once."""
        try:
            text = read_text(path)
            digest = hashlib.sha256(text.encode()).digest()
            if digest in self.digests:
                self.copies.append(path.name)
                return
            replay = parse_replay(text)
        except RewardError as error:
            if not (self.digests and path.name.startswith("latest_episode")):
                raise
            note = Note("files-left-out", f"{path.name} is left out, as a trainer may be writing it: {error}")
            self.unreadable.append(note)
            return
        self.digests.add(digest)
        episode = str(len(self.digests) if replay.episode is None else replay.episode)
        if episode in self.recording.frames:
            episode = f"{episode} ({path.name})"
        film = _record(replay, episode, self.recording)
        self.unknown_profiles |= set(film.data["profiles"].values()) - PROFILES.keys()
        events = (event for step in film.data["events"] for of_agent in step.values() for event in of_agent)
        unknown = (event.item for event in events if event.kind == "unknown")
        self.unknown_events |= {words.split()[0] for words in unknown if words.strip()}

    def notes(self) -> list[Note]:
        notes = list(self.unreadable)
        if self.copies:
            notes.append(Note("files-left-out", f"Left out, as a copy of another file: {listed(self.copies)}."))
        if self.unknown_profiles:
            text = f"Unknown profiles get the human weights and view: {listed(sorted(self.unknown_profiles))}."
            notes.append(Note("unknown-profiles", text))
        if self.unknown_events:
            text = f"Events that the preset doesn't know are shown but not paid: {listed(sorted(self.unknown_events))}."
            notes.append(Note("unknown-events", text))
        return notes


def _record(replay: Replay, episode: str, recording: Recording) -> Film:
    """Add a replay to `recording`, measured as the simulator measures its own steps, and give its film."""
    opening = replay.frames[0]
    profiles = {name: body.profile_name for name, body in opening.agents.items()}
    height, width = shape = len(opening.grid), len(opening.grid[0])
    snapshot = _snapshot(opening, opening, dict.fromkeys(profiles, 0))
    film = Film(opening.grid, profiles, snapshot)
    measurer = Measurer(profiles)
    rebuilder = _TurnRebuilder(replay)
    seen = {name: _view(standing, shape) for name, standing in snapshot["agents"].items()}
    steps = []
    for index, step_log in enumerate(replay.step_logs):
        try:
            turns = rebuilder.turns(step_log.agents, replay.frames[index])
        except (ValueError, KeyError, IndexError) as error:
            raise RewardError(
                f"step_logs[{index}] has an event that can't be read ({error}).", code="unreadable"
            ) from None
        treasure = {name: _treasure(entry) for name, entry in step_log.agents.items()}
        snapshot = _snapshot(replay.frames[index + 1], opening, treasure)
        for name, standing in snapshot["agents"].items():
            if turns[name].acted:
                seen[name] |= _view(standing, shape)
        explored = {name: len(cells) / (height * width) for name, cells in seen.items()}
        rows = measurer.step(turns, snapshot["agents"], explored)
        steps.append({name: {"reward": step_log.agents[name].reward, **row} for name, row in rows.items()})
        film.add(turns, snapshot)
    finished = all(entry.terminated or entry.truncated for entry in replay.step_logs[-1].agents.values())
    recording.add(episode, steps, film, {}, finished=finished)
    return film


class _TurnRebuilder:
    """What the events leave out: who got to act, hunger, failed actions, and counts that run over the episode."""

    def __init__(self, replay: Replay) -> None:
        opening = replay.frames[0].agents
        self.hunger_falls = any(
            body.hunger < opening[name].hunger for frame in replay.frames for name, body in frame.agents.items()
        )
        self.steps_without_discovery: Counter[str] = Counter()
        self.have_joined: set[str] = set()

    def turns(self, entries: dict[str, Entry], before: Frame) -> dict[str, Turn]:
        """Each agent's turn in the next step, from its log entry and the frame before it."""
        turns = {name: _logged_turn(entries[name], body) for name, body in before.agents.items()}
        # Agents act in order, so one that is killed or revived earlier in the step acts, or doesn't, accordingly.
        hunger_of_living = {name: body.hunger for name, body in before.agents.items() if body.alive}
        for name, turn in turns.items():
            if name not in hunger_of_living:
                continue
            self._complete(name, turn, before.agents[name], hunger_of_living[name])
            for event in list(turn.events):
                if event.other is None:
                    continue
                if event.kind in ("killed_agent", "killed_ally"):
                    hunger_of_living.pop(event.other, None)
                    turns[event.other].add_event("slain_by_agent", name)
                elif event.kind.startswith("revived"):
                    hunger_of_living[event.other] = before.agents[event.other].max_hunger // 4
        return turns

    def _complete(self, name: str, turn: Turn, body: Body, hunger: int) -> None:
        turn.acted = True
        turn.hunger_before = hunger
        for index, event in enumerate(turn.events):
            if event.kind == "ate" and event.item in ITEMS:
                eaten = min(ITEMS[event.item].food, body.max_hunger - hunger)
                turn.events[index] = event._replace(amount=eaten)
                hunger += int(eaten)
        if self.hunger_falls:
            hunger -= 1
        turn.hunger_ratio = max(0, hunger) / body.max_hunger

        kinds = {event.kind for event in turn.events}
        self.steps_without_discovery[name] = 0 if "revealed" in kinds else self.steps_without_discovery[name] + 1
        turn.steps_without_discovery = self.steps_without_discovery[name]
        if turn.action == GridAction.EQUIP and "equipped" not in kinds:
            turn.add_event("equip_failed")
        if turn.action == GridAction.USE and not kinds & {"bandaged", "drank_potion", "unknown"}:
            turn.add_event("use_failed")
        if "joined" in kinds and name not in self.have_joined:
            self.have_joined.add(name)
            turn.add_event("first_join")


def _logged_turn(entry: Entry, body: Body) -> Turn:
    return Turn(
        action=-1 if entry.action is None else entry.action,
        athletics=body.skills.get("athletics", 0),
        medic=body.skills.get("medic", 0),
        flagged_dead=entry.terminated,
        events=translate(entry.events),
    )


def _treasure(entry: Entry) -> int:
    """How much treasure an agent holds, which only its events tell."""
    return next((int(held[1]) for text in entry.events if (held := re.fullmatch(r"treasure_hold:(\d+)", text))), 0)


def _view(standing: Standing, shape: tuple[int, int]) -> set[Cell]:
    return window((standing.row, standing.column), standing.view, shape)


def _snapshot(frame: Frame, opening: Frame, treasure: dict[str, int]) -> Snapshot:
    """A frame in the form that a film takes."""
    return {
        "agents": {name: _standing(name, frame, treasure[name]) for name in frame.agents},
        "bags": {name: (body.inventory, body.equipped) for name, body in frame.agents.items()},
        "monsters": {
            monster.entity_id: (*monster.position, monster.hp, monster.max_hp, monster.monster_id)
            for monster in frame.monsters
            if monster.alive
        },
        "chests": {cell_key(chest.position): chest.opened for chest in frame.chests},
        "items": {cell_key(pile.position): pile.items for pile in frame.ground_items if pile.items},
        "tiles": _changed_tiles(frame, opening),
        "things": {
            f"{kind}_{index}": (*thing["position"], _thing_name(thing, kind))
            for kind in ("animals", "plant_plots", "resource_nodes")
            for index, thing in enumerate(getattr(frame, kind))
            if isinstance(thing.get("position"), list) and thing.get("alive", True)
        },
    }


def _standing(name: str, frame: Frame, treasure: int) -> Standing:
    body = frame.agents[name]
    view = PROFILES.get(body.profile_name, PROFILES["human"]).view + body.skills.get("exploration", 0)
    is_leader = frame.factions.leaders.get(body.faction_id) == name
    vitals = body.hp, body.max_hp, body.hunger, body.max_hunger
    return Standing(*body.position, *vitals, body.faction_id, is_leader, body.alive, view, treasure)


def _changed_tiles(frame: Frame, opening: Frame) -> dict[str, tuple[str, bool]]:
    """The tiles that differ from the opening frame's or are used up: what each is, and whether it is used up."""
    uses = {interaction.position: interaction.count for interaction in frame.tile_interactions}
    used_rows = {row for row, _ in uses}
    changed = {}
    for row, (tiles, opening_tiles) in enumerate(zip(frame.grid, opening.grid, strict=False)):
        if tiles == opening_tiles and row not in used_rows:
            continue
        for column, (tile, opening_tile) in enumerate(zip(tiles, opening_tiles, strict=False)):
            is_spent = uses.get((row, column), 0) >= TILE_USES.get(tile, 1)
            if is_spent or tile != opening_tile:
                changed[cell_key((row, column))] = tile, is_spent
    return changed


def _thing_name(thing: dict[str, Any], kind: str) -> str:
    names = (thing[key] for key in ("name", "animal_id", "node_id", "crop_id") if key in thing)
    return str(next(names, kind.removesuffix("s")))
