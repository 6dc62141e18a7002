"""Histories that are a record of named values for each time that something was logged, as RLlib's and W&B's are."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rewards.core.errors import RewardError
from rewards.core.notes import Note
from rewards.io.options import Options
from rewards.io.readers.curves.names import axis_in, axis_title, is_reward_curve
from rewards.io.readers.curves.roles import series_named
from rewards.io.readers.curves.series import History, series_of
from rewards.io.tables.file_bytes import read_text
from rewards.io.tables.json_shapes import flat
from rewards.io.tables.records import parse_json

Numbers = dict[str, float]


def numbers_in(record: Mapping[str, Any]) -> Numbers:
    """A record's numbers, with nested names as 'outer/inner'."""
    numbers = {}
    for name, value in flat(dict(record)).items():
        if isinstance(value, int | float) and not isinstance(value, bool):
            numbers[name] = float(value) if not isinstance(value, int) or abs(value) < 1e308 else math.inf
    return numbers


def history_of(records: list[Numbers], options: Options, notes: list[Note]) -> History:
    """The axis is the best one that every record of a reward has. A record without it goes with the one before."""
    names = list(dict.fromkeys(name for record in records for name in record))
    rewards = {name for name in names if is_reward_curve(name)}
    of_rewards = [record for record in records if not rewards.isdisjoint(record)]
    axis = next((name for name in axis_in(names) if all(name in record for record in of_rewards)), None)
    if "step" in options:
        axis = series_named(options["step"], names)
        if axis is None:
            raise RewardError(f"there is no curve '{options['step']}' to take as the step.", code="unknown-name")
    points, place = [], None
    for number, record in enumerate(records):
        logged = number if axis is None else record.get(axis, math.nan)
        place = logged if math.isfinite(logged) else place
        if place is not None:
            points += [(name, place, value) for name, value in record.items() if name != axis]
    return History(series_of(points), axis=axis_title(axis), notes=notes)


def is_rllib_result(path: Path, start: bytes) -> bool:
    """Whether a file is the result.json of Ray Tune, which has each iteration's whole configuration in its line."""
    if not start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return False
    with path.open("rb") as file:
        head = file.read(2**18)
    return b'"training_iteration"' in head and b'"time_this_iter_s"' in head


def read_rllib_result(path: Path, options: Options) -> History:
    """The numbers of each line. The last is cut short while training goes on."""
    text, notes = read_text(path).rstrip(), []
    whole, _, last = text.rpartition("\n")
    if whole and last.startswith("{"):
        try:
            json.loads(last)
        except (ValueError, RecursionError):
            text = whole
            notes.append(Note("file-damaged", f"The last line of {path.name} is cut short, and is left out."))
    records = [record for record in parse_json(text) if isinstance(record, dict)]
    return history_of([numbers_in(record | {"config": None}) for record in records], options, notes)
