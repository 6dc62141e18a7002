"""The parts of an RLRLGym replay file that are read. Fields that newer versions add are passed over."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from rewards.core.errors import RewardError
from rewards.io.tables.records import parse_json

SCHEMA = 1


class Placed(BaseModel):
    """Anything on the map. `position` is its row and column."""

    position: tuple[int, int]


class Body(Placed):
    """An agent in a frame."""

    profile_name: str = "human"
    hp: int
    max_hp: Annotated[int, Field(gt=0)]
    hunger: int
    max_hunger: Annotated[int, Field(gt=0)]
    inventory: list[str] = []
    equipped: list[str] = []
    faction_id: int = -1
    alive: bool
    skills: dict[str, int] = {}


class ReplayMonster(Placed):
    """A monster in a frame. `entity_id` names this one, and `monster_id` its kind."""

    entity_id: str
    monster_id: str
    hp: int
    max_hp: int
    alive: bool


class Chest(Placed):
    """A chest in a frame."""

    opened: bool


class Pile(Placed):
    """The items that lie on one cell."""

    items: list[str]


class Uses(Placed):
    """How often a tile has been used."""

    count: int


class Factions(BaseModel):
    """The id of each faction's leader."""

    leaders: dict[int, str] = {}


class Frame(BaseModel):
    """The world between two steps. `grid` has the tiles' names, row by row."""

    grid: Annotated[list[Annotated[list[str], Field(min_length=1)]], Field(min_length=1)]
    agents: Annotated[dict[str, Body], Field(min_length=1)]
    monsters: list[ReplayMonster] = []
    chests: list[Chest] = []
    ground_items: list[Pile] = []
    tile_interactions: list[Uses] = []
    factions: Factions = Factions()
    animals: list[dict[str, Any]] = []
    plant_plots: list[dict[str, Any]] = []
    resource_nodes: list[dict[str, Any]] = []


class Entry(BaseModel):
    """One agent's step, as it was logged."""

    action: int | None = -1
    reward: float
    events: list[str] = []
    terminated: bool = False
    truncated: bool = False


class StepLog(BaseModel):
    """One step: each agent's entry, by its id."""

    agents: dict[str, Entry]


class Replay(BaseModel):
    """One episode. Step `n` leads from frame `n` to frame `n + 1`."""

    episode: int | str | None = None
    frames: list[Frame]
    step_logs: list[StepLog] = []


def parse_replay(text: str) -> Replay:
    """The replay in a file's text, checked to be whole and of the known version."""
    documents = parse_json(text)
    data = documents[0] if documents else None
    version = data.get("schema_version", SCHEMA) if isinstance(data, dict) else SCHEMA
    if version != SCHEMA:
        raise RewardError(
            f"this replay has schema version {json.dumps(version)}, and only {SCHEMA} can be read.", code="newer-format"
        )
    try:
        replay = Replay.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
        raise RewardError(
            f"this is not a whole RLRLGym replay. {path or 'The file'}: {fault['msg']}.", code="unreadable"
        ) from None
    _check_steps(replay)
    return replay


def _check_steps(replay: Replay) -> None:
    if not replay.step_logs:
        raise RewardError(
            "this replay has no step_logs, so it holds no rewards or events to score.", code="missing-data"
        )
    if len(replay.frames) != len(replay.step_logs) + 1:
        raise RewardError(
            f"it has {len(replay.frames)} frames for {len(replay.step_logs)} steps; there should be one more frame.",
            code="unreadable",
        )
    names = replay.frames[0].agents.keys()
    for step, (frame, log) in enumerate(zip(replay.frames[1:], replay.step_logs, strict=True), 1):
        if frame.agents.keys() != names or log.agents.keys() != names:
            raise RewardError(f"step {step} does not have the same agents as the first frame.", code="unreadable")
