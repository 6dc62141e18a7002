"""The per-step numbers that a report holds so that sliders such as thresholds work without Python."""

import zlib
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from rewards.core.errors import counted, listed
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import Node, columns_read, walk
from rewards.core.scoring.scoring import Scores
from rewards.views import assets
from rewards.views.drag import following, recipes

# The most that the file may grow by: for the mixer, for all of the story's scenes, and for each replay.
MIXER_BYTES, STORY_BYTES, REPLAY_BYTES = 3_000_000, 1_500_000, 200_000
_WORK = 4 * recipes.FRAME_WORK  # no Python will make a sample exact, so exact numbers are worth slower frames
_GIVE_FLAGS = {"lt", "le", "gt", "ge", "eq", "ne", "and", "or", "not", "finite", "true"}

# Why a slider is fixed, in words that follow "Fixed here: ".
LOCKED = "it is locked in the spec"
LEFT_OUT = "it needs the recorded steps, which the author left out"
SPELLS_TEXTS = "it needs numbers copied from the texts, which the author left out"
NEEDS_PYTHON = "only Reward Desk itself can work out what it goes into, such as code or a text"
IN_OUTCOME = "it also changes the outcome, which only Reward Desk itself can work out again"
SCENE_NEEDS_PYTHON = "only Reward Desk itself can work out this scene"
TOO_LARGE = "it needs more recorded steps than a report can hold"


class StepData:
    """Gives one report's views their recipes, and keeps count of what goes into the file.

    If it is not `wanted`, recipes hold nothing of the steps. Without `texts`, they hold no number from a text.
    """

    def __init__(self, *, wanted: bool, texts: bool) -> None:
        self._wanted, self._texts = wanted, texts
        self._sizes: dict[bytes, int] = {}  # of the arrays so far. Equal ones are stored once
        self._knobs: set[str] = set()
        self._signals: set[str] = set()
        self._steps = 0  # in the largest recipe
        self._is_sampled = False

    def add(self, view: dict[str, Any], knobs: Collection[str], most_bytes: int) -> dict[str, str]:
        """Give a view its "recipe" for `knobs`, and return why each that it can't follow is fixed."""
        sources: list[following.RowSource] = []
        assets.pack(view["bulk"], sources)
        view["recipe"] = None
        if not sources:
            return {}
        scores = sources[0].scores
        reasons = self._refusals(scores)
        asked = [name for name in knobs if name in scores.plan.fixed_knobs and name not in reasons]
        recipe = view["recipe"] = self._fitted(sources, asked, most_bytes) if asked else None
        if recipe:
            self._count(scores, recipe)
        refused = {name for source in sources for name in source.refused}
        missed = set(asked).difference(recipe["knobs"] if recipe else ())
        reasons |= {name: NEEDS_PYTHON if name in refused else TOO_LARGE for name in missed}
        return {name: reasons[name] for name in knobs if name in reasons}

    @property
    def sentence(self) -> str | None:
        """What the author must know before passing the file on; None if it holds nothing of the steps."""
        if not self._knobs:
            return None
        signals = listed(sorted(self._signals)) or "the terms"
        size = sum(self._sizes.values())
        amount = f"{size / 1e6:.1f} MB" if size >= 100_000 else f"{max(1, round(size / 1e3))} kB"
        text = (
            f"So that {counted(len(self._knobs), 'more slider')} can move, the report holds {amount} of per-step data: "
            f"the values of {signals}, or numbers made from them, on {counted(self._steps, 'step')}."
        )
        if self._is_sampled:
            text += " That is a sample, as the report says while such a slider is moved."
        return text

    def _refusals(self, scores: Scores) -> dict[str, str]:
        plan = scores.plan
        reasons = dict.fromkeys(() if self._wanted else plan.feature_knobs, LEFT_OUT)
        if not self._texts:
            reasons = dict.fromkeys(_knobs_over_spelt_numbers(recipes.features_of(scores)), SPELLS_TEXTS) | reasons
        if outcome := scores.spec.program.outcome:
            reasons |= dict.fromkeys(outcome.knobs & plan.fixed_knobs, IN_OUTCOME)
        return reasons | dict.fromkeys(plan.fixed_knobs.difference(recipes.followed_knobs(scores)), NEEDS_PYTHON)

    def _fitted(self, sources: list[following.RowSource], knobs: list[str], most_bytes: int) -> dict[str, Any] | None:
        """The fullest recipe that adds no more than `most_bytes`. How well it compresses shows only by trying."""
        cells = recipes.MOST_CELLS
        while recipe := following.answer(sources, knobs, cells=cells, work=_WORK):
            arrays = {array.tobytes() for array in _arrays(recipe)}
            sizes = {array: _size_in_file(array) for array in arrays - self._sizes.keys()}
            if sum(sizes.values()) <= most_bytes:
                self._sizes |= sizes
                return recipe
            cells = min(cells, sum(map(len, arrays)) // 8)
            cells = int(0.9 * cells * most_bytes / sum(sizes.values()))
            if not cells:
                break
        return None

    def _count(self, scores: Scores, recipe: dict[str, Any]) -> None:
        knobs = set(recipe["knobs"]).intersection(scores.plan.feature_knobs)
        if not knobs:
            return
        changed = [root for root in recipes.features_of(scores) if "discount" in knobs or root.knobs & knobs]
        self._knobs |= knobs
        self._signals |= {column.name for root in changed for column in columns_read(root)}
        self._steps = max(self._steps, int(recipe["recipe"]["starts"][-1]))
        self._is_sampled |= recipe["sampled"]


def _knobs_over_spelt_numbers(features: list[Node]) -> set[str]:
    """The knobs whose recipe could hold what `number` reads in a text, such as a completion's answer."""
    spelt: set[Node] = set()
    knobs: set[str] = set()
    for item in walk(features):
        takes_spelt = not spelt.isdisjoint(item.args)
        if takes_spelt:
            knobs |= item.knobs
        if item.op == "number" or (takes_spelt and item.op not in _GIVE_FLAGS):
            spelt.add(item)
    return knobs


def _arrays(item: object) -> Iterator[Floats]:
    if isinstance(item, np.ndarray):
        yield np.ascontiguousarray(item, np.float64)
    elif isinstance(item, dict | list | tuple):
        for part in item.values() if isinstance(item, dict) else item:
            yield from _arrays(part)


def _size_in_file(array: bytes) -> int:
    """Compressed, and then as base64."""
    return len(zlib.compress(array, 6)) * 4 // 3
