"""Which signals a replay can draw, what it calls them, and which it draws if the viewer has chosen none.

A name here is a column of numbers, an array, or one element of an array: `speed`, `torques`, `forces[1, 2]`.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rewards.analysis.names import column_label, readable
from rewards.core.formula.arrays import Floats
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.run.values import ELEMENT_NAME
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.views.data import Params, last_value
from rewards.views.lanes import ArrayStyle

MOST_SIGNALS = 6
USUAL_WIDTH = 40  # values a step. A replay of more than this is cut into shorter parts

_STYLES: dict[str | None, ArrayStyle] = {"lines": "lines", "heat": "heat"}
_ELEMENT = re.compile(r"(?P<array>.+)\[(?P<index>[0-9]{1,4}(, ?[0-9]{1,4})?)\]")
_X_IN_A_NAME = re.compile(r"(?<![A-Za-z])[xX](?![A-Za-z])")
_NAMES_A_PLACE = re.compile(r"((root|base|body|torso|agent|robot)_)?(pos(ition)?|xy|xyz|location)(_w)?")
_RATES = re.compile(r"vel|speed|acc|force", re.IGNORECASE)
_COUNTERS = ("global_step", "env_id", "env", "env_index", "seed")
_NEVER_BY_DEFAULT = re.compile(r"next_observation|terminated|truncated|(is_)?(dones?|terminals?)$", re.IGNORECASE)
_STEPS_TO_JUDGE_BY, _EPISODES_TO_JUDGE_BY, _DEFAULT_SIGNALS = 5000, 20, 3


class SignalChoices(NamedTuple):
    """What a viewer has chosen to draw, as a story's scene keeps it."""

    signals: list[str]  # empty for the default ones
    arrays: ArrayStyle | None
    path: list[str] | None  # two signals, or none for no path. None for the default
    unknown: list[str]  # names that were asked for, and that the run can't draw there


def chosen_in(run: Run, view: Params) -> SignalChoices:
    """The choices in a page's URL parameters: `signal`, `arrays`, `path` (on or off), `path_x` and `path_y`."""
    named = list(dict.fromkeys(view.get("signal", [])))
    drawn = [name for name in named if shape(run, name) is not None]
    axes = [last_value(view, "path_x"), last_value(view, "path_y")]
    unknown = [name for name in named if name not in drawn]
    unknown += [name for name in axes if name is not None and shape(run, name) != ()]
    path: list[str] | None = None
    if last_value(view, "path") == "off":
        path = []
    elif last_value(view, "path") == "on" or any(axes):
        usual = default_path(run) or (numbers(run) * 2)[:2]
        path = [name if name and shape(run, name) == () else other for name, other in zip(axes, usual, strict=False)]
    return SignalChoices(drawn[:MOST_SIGNALS], _STYLES.get(last_value(view, "arrays")), path, unknown)


def offered(run: Run) -> list[str]:
    """The run's numbers and arrays. The columns `x_0`, `x_1`, … are offered once, as `x`."""
    in_arrays = {column for name in run.arrays for column in run.columns_of(name)}
    return [*(name for name in run.signals if name not in in_arrays), *run.arrays]


def numbers(run: Run) -> list[str]:
    """All that is one number a step, and so can be an axis of a path: plain signals, and each array's elements."""
    names = [name for name in offered(run) if name not in run.arrays]
    for array, shape in run.arrays.items():
        names += [f"{array}{list(index)}" for index in np.ndindex(shape)]
    return names


def shape(run: Run, name: str) -> tuple[int, ...] | None:
    """The shape of one step's value: () for a number. None if the run has nothing to draw by that name."""
    if name in run.arrays:
        return run.arrays[name]
    return () if name in run.signals or _element(run, name) else None


def read(run: Run, episode: int, name: str) -> Floats:
    """The values in the episode at a position, with the step first. The name must have a `shape`."""
    source, index = _element(run, name) or (name, ())
    every_step: tuple[slice | int, ...] = (slice(None), *index)
    return np.asarray(run.rows(episode).values(source), np.float64)[every_step]


def steps_that_fit(run: Run, names: Sequence[str], usual_steps: int) -> int:
    """How many steps of these signals to send at once: `usual_steps`, or fewer in proportion if they are wide."""
    return max(1, usual_steps * USUAL_WIDTH // max(USUAL_WIDTH, _width(run, names)))


def title(run: Run, name: str, spec: Spec | None = None) -> str:
    """What to write over a signal's chart: the label that `spec` gives it, or its name made readable."""
    source, index = _element(run, name) or (name, ())
    declared = spec.model.signals.get(source) if spec else None
    if declared and declared.label:
        words = declared.label
    else:  # an environment's own info/reward must not pass for the reward that is being tuned
        words = column_label(source) if leaf(source) == "reward" else readable(leaf(source))
    return f"{words} {list(index)}" if index else words


def default_signals(scores: Scores) -> list[str]:
    """Up to three signals, with at most `USUAL_WIDTH` values a step between them unless there is nothing narrower.

    Of those that change during an episode: the outcome, the observation and the action, other arrays, and then state
    that the bucket strip does not show already.
    """
    run = scores.run
    candidates = [name for name in offered(run) if not _NEVER_BY_DEFAULT.match(name)] or offered(run)
    used_by_terms = {run.find(column.name) for column in scores.spec.program.uses}
    varying, flags = _survey(run)

    def dullness(name: str) -> tuple[bool, ...]:
        is_array = name in run.arrays
        return (
            name not in varying,
            name != scores.spec.model.outcome,
            name != "observation",
            name != "action",
            not is_array,
            name in flags or name in _COUNTERS,
            name in used_by_terms and not is_array,
        )

    ranked = sorted(candidates, key=dullness)
    chosen: list[str] = []
    for name in ranked:
        if len(chosen) < _DEFAULT_SIGNALS and _width(run, [*chosen, name]) <= USUAL_WIDTH:
            chosen.append(name)
    return chosen or ranked[:1]


def default_path(run: Run) -> tuple[str, str] | None:
    """Two signals whose names say that they are a place, or else the observation's first two. None without either."""
    if run.one_step:
        return None
    plain = [name for name in offered(run) if name not in run.arrays]
    for name in plain:
        partner = _X_IN_A_NAME.sub(lambda letter: "y" if letter[0] == "x" else "Y", name)
        if partner != name and partner in plain and not _RATES.search(name):
            return name, partner
    vectors = [name for name, sizes in run.arrays.items() if len(sizes) == 1 and sizes[0] >= 2]
    places = [name for name in vectors if _NAMES_A_PLACE.fullmatch(leaf(name).lower()) and run.arrays[name][0] <= 3]
    array = next(iter(places), "observation")
    return (f"{array}[0]", f"{array}[1]") if array in vectors else None


def _width(run: Run, names: Iterable[str]) -> int:
    return sum(math.prod(run.arrays.get(name, ())) for name in names)


def _element(run: Run, name: str) -> tuple[str, tuple[int, ...]] | None:
    """The array and the index that `name` means, as `x[1, 2]` or as `x_5`. None if it is a column, or no element."""
    if name in run.columns:
        return None
    if (match := _ELEMENT.fullmatch(name)) and (sizes := run.arrays.get(match["array"])):
        index = tuple(int(number) for number in match["index"].split(","))
        if len(index) == len(sizes) and all(at < size for at, size in zip(index, sizes, strict=True)):
            return match["array"], index
    if (match := ELEMENT_NAME.fullmatch(name)) and (sizes := run.arrays.get(match["array"])):
        place = int(match["position"])
        if place < math.prod(sizes):
            return match["array"], tuple(int(at) for at in np.unravel_index(place, sizes))
    return None


def _survey(run: Run) -> tuple[set[str], set[str]]:
    """Going by the run's start, the signals that change during an episode, and those that take at most two values."""

    def look() -> tuple[set[str], set[str]]:
        plain = [name for name in offered(run) if name not in run.arrays]
        head = run.store.slice(0, _STEPS_TO_JUDGE_BY, [*run.keys, *plain]).to_pandas()
        varies = head.groupby(list(run.keys)).nunique().max() > 1
        varying = {name for name in plain if varies[name]}
        longest = int(run.layout.lengths[:_EPISODES_TO_JUDGE_BY].argmax())
        for name in run.arrays:
            values = np.nan_to_num(read(run, longest, name)[:_STEPS_TO_JUDGE_BY])
            if (values != values[0]).any():
                varying.add(name)
        return varying, {name for name in plain if head[name].nunique() <= 2}

    return run.cached("signals worth drawing", look, lambda found: 100 * sum(map(len, found)))
