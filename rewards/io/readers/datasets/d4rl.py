"""D4RL's layout: flat arrays over all the steps, with flags where an episode ends.

Steps after the last flag are an episode that was cut off. Without `timeouts` the step limit is asked for: in a note if
terminals come at least every 1,000 steps, and otherwise before it opens. AntMaze sets `terminals` on every step at the
goal, which makes one-step episodes.
"""

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, counted, quoted
from rewards.core.formula.arrays import Flags
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.io.options import Options
from rewards.io.reader import ReaderSetting
from rewards.io.readers.datasets.steps import Arrays, LeftOut, columns_under, one_a_step, reward_columns
from rewards.io.tables.arrays_file import list_column
from rewards.io.tables.sheet import Sheet

SETTINGS = {"step_limit": ReaderSetting("the most steps in an episode, or none, for a D4RL file without `timeouts`")}

# What a recording calls them. They keep their stored names too.
_USUAL_NAMES = {"observations": "observation", "actions": "action", "next_observations": "next_observation"}
_KEYS = ("rewards", "terminals", "timeouts")
_USUAL_LIMIT = 1000  # no D4RL environment's episodes are longer


def is_layout_of(arrays: Arrays) -> bool:
    return "terminals" in arrays and ("rewards" in arrays or "observations" in arrays)


def sheet_of(arrays: Arrays, options: Options) -> Sheet:
    """The steps. An episode ends at either flag, or at the setting `step_limit`."""
    rewards = reward_columns(arrays["rewards"]) if "rewards" in arrays else {}
    terminals = _flags("terminals", arrays, len(arrays["rewards"]) if rewards else None)
    if not len(terminals):
        raise RewardError("the dataset has no steps.", code="missing-data")
    notes: list[Note] = []
    timeouts = _timeouts(arrays, terminals, options, notes)
    ended = terminals | timeouts
    columns = {"episode": np.cumsum(ended) - ended, **rewards, "finished": ended}
    columns |= {"terminals": terminals, "timeouts": timeouts, "terminated": terminals, "truncated": timeouts}

    left_out = LeftOut()
    for name, array in arrays.items():
        field, slash, key = name.partition("/")
        if field == "metadata":  # the policy's weights, some of which may happen to be as long
            left_out.other_lengths.append(field)
        elif name not in _KEYS and (values := left_out.values(name, array, len(ended))) is not None:
            is_number = field not in _USUAL_NAMES and values.size == len(values)
            column = list_column(values.reshape(-1) if is_number else values)
            columns[f"{name}_column" if name in columns else name] = column
            if field in _USUAL_NAMES:
                columns[f"{_USUAL_NAMES[field]}{slash}{key}"] = column
    table = pa.table(columns)
    never_terms = columns_under(table, (*_USUAL_NAMES, *_KEYS))
    return Sheet(table, never_terms=never_terms, notes=(*notes, *_repeated_endings(terminals), *left_out.notes()))


def _flags(name: str, arrays: Arrays, steps: int | None) -> Flags:
    values = one_a_step(name, arrays, steps)
    if not (is_flag := np.isin(values, (0, 1))).all():
        row = int(is_flag.argmin())
        raise RewardError(f"{quoted(name)} should hold flags, but entry {row:,} is {values[row]}.", code="bad-value")
    return np.asarray(values != 0)


def _timeouts(arrays: Arrays, terminals: Flags, options: Options, notes: list[Note]) -> Flags:
    """The stored flags, and those of the user's limit. The file doesn't name its environment, so none is assumed."""
    steps = len(terminals)
    stored = _flags("timeouts", arrays, steps) if "timeouts" in arrays else np.zeros(steps, dtype=bool)
    rows = np.arange(steps)
    is_first = np.concatenate([[True], (terminals | stored)[:-1]])
    so_far = rows - np.maximum.accumulate(rows * is_first) + 1  # since the last flag, this step included
    limit = options.get("step_limit")
    if limit is None and "timeouts" not in arrays:
        question = ask(
            "The file has no `timeouts`, so it doesn't show where an episode reached the environment's step limit. "
            f"The longest stretch without a terminal is {counted(int(so_far.max()), 'step')}. What was the limit "
            "(1000 in D4RL's MuJoCo tasks), or was there none?",
            "step_limit",
        )
        if not terminals.any() or so_far.max() > _USUAL_LIMIT:
            raise question.error()
        notes.append(question.note("step-limit-unknown"))
    if limit in (None, "none"):
        return stored
    if not (limit.isascii() and limit.isdecimal() and len(limit) < 16 and int(limit)):
        raise RewardError(f"step_limit should be a number of steps, or none, not {quoted(limit)}.", code="bad-value")
    return np.asarray(stored | ((so_far % int(limit) == 0) & ~terminals))


def _repeated_endings(terminals: Flags) -> list[Note]:
    repeats = int((terminals[1:] & terminals[:-1]).sum())
    if not repeats or terminals.all():
        return []
    text = (
        f"`terminals` is set again right after an ending, which makes {counted(repeats, 'episode')} of one step. "
        "AntMaze sets it on every step at the goal."
    )
    return [Note("one-step-episodes", text)]
