"""Matrices that know which episodes their rows come from, so that the browser can keep them up with any knob.

A view builds each matrix of its bulk with one of the functions here. When a knob that is not live is touched, its host
asks `answer` for what the browser then needs. The browser's half is `web/drag/follower.js`.
"""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from rewards.analysis.label_sets import LabelSets
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.scoring.scoring import Scores
from rewards.views.drag import recipes

MOST_EPISODES = 50_000  # in a recipe. Each costs a frame some work, however short it is
_FEW = 64  # episodes that are shown by name, as in a line-up or a caption


@dataclass(frozen=True, eq=False)
class RowSource:
    """How a matrix's rows come from the episodes of `scores`.

    | kind | a row is |
    |---|---|
    | episodes | the episode at one of `positions` |
    | means | the mean of those `positions` that have its number in `rows` |
    | steps | a step of the one episode at `positions`, from `step` on |
    | earlier | the discounted sum of that episode's steps before `step` |
    """

    scores: Scores
    kind: Literal["episodes", "means", "steps", "earlier"]
    positions: Ints
    rows: Ints | None = None
    step: int = 0
    constant: tuple[int, ...] = ()  # columns that stay as they are
    refused: frozenset[str] = frozenset()  # knobs that only Python can follow here

    @cached_property
    def key(self) -> str:
        """Equal for sources that take the same rows from the same episodes."""
        digest = hashlib.sha1(np.ascontiguousarray(self.positions).data, usedforsecurity=False)
        if self.rows is not None:
            digest.update(np.ascontiguousarray(self.rows).data)
        return f"{self.kind} {digest.hexdigest()[:16]}"

    def declaration(self) -> dict[str, Any]:
        """What travels with the matrix. The members of a mean may be millions, so they come with a recipe."""
        if self.kind == "means":
            return {"kind": self.kind, "key": self.key, "constant": self.constant}
        return {"kind": self.kind, "positions": self.positions, "step": self.step}


class DeclaredMatrix(np.ndarray[Any, np.dtype[np.float64]]):
    """An array with a `source`. A slice of it, or a result of arithmetic on it, has none."""

    source: RowSource | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return plain if plain.ndim else plain[()]


def source_of(array: object) -> RowSource | None:
    """None for all but a matrix that one of the functions below gave."""
    return array.source if isinstance(array, DeclaredMatrix) else None


def _declared(values: Floats, source: RowSource) -> Floats:
    matrix = values.view(DeclaredMatrix)
    matrix.source = source
    return matrix


def episodes(scores: Scores, positions: ArrayLike) -> Floats:
    """The rows of `scores.matrix` at some positions."""
    chosen = np.asarray(positions, dtype=np.intp)
    return _declared(scores.matrix[chosen], RowSource(scores, "episodes", chosen))


def means(scores: Scores, sets: LabelSets) -> Floats:
    """`sets.feature_means(scores)`."""
    positions = np.flatnonzero(sets.codes < len(sets.names))
    return _declared(sets.feature_means(scores), RowSource(scores, "means", positions, sets.codes[positions]))


def means_over(
    scores: Scores,
    members: Sequence[ArrayLike],
    *,
    features: Floats | None = None,
    constant: Iterable[int] = (),
    refused: Iterable[str] = (),
) -> Floats:
    """A row for each list of positions in `members`: the mean of those episodes' rows of `scores.matrix`.

    `features` stands in for that matrix. Where the two differ, either the column must be `constant`, or the knobs
    that change it `refused`.
    """
    lists = [np.asarray(positions, dtype=np.intp) for positions in members]
    matrix = scores.matrix if features is None else features
    rows = np.repeat(np.arange(len(lists)), [len(positions) for positions in lists])
    source = RowSource(scores, "means", np.concatenate(lists), rows, 0, tuple(constant), frozenset(refused))
    return _declared(np.array([matrix[positions].mean(axis=0) for positions in lists]), source)


def steps(scores: Scores, position: int, window: slice = slice(0, None)) -> Floats:
    """A window of `scores.step_matrix(position)`."""
    return steps_and_earlier(scores, position, window)[0]


def steps_and_earlier(scores: Scores, position: int, window: slice) -> tuple[Floats, Floats]:
    """`steps`, and one row with the discounted sum of the steps before them."""
    matrix, start, positions = scores.step_matrix(position), window.start or 0, np.array([position], dtype=np.intp)
    before = matrix[:start]  # an episode beside a longer one may be over before the window starts
    earlier = scores.spec.knobs["discount"] ** np.arange(len(before)) @ before
    refused = frozenset(["discount"] if start else [])  # a recipe gives only the steps that a knob changes
    return (
        _declared(matrix[window], RowSource(scores, "steps", positions, step=start)),
        _declared(earlier, RowSource(scores, "earlier", positions, step=start, refused=refused)),
    )


def basis(sources: Sequence[RowSource]) -> Hashable:
    """All that an answer depends on besides the knobs' values, which it states itself."""
    scores = sources[0].scores
    return scores.run.store, scores.run.layout, scores.plan, scores.unexplained, *(source.key for source in sources)


def answer(bulks: object, knobs: Iterable[str], **budget: int) -> dict[str, Any] | None:
    """What the browser needs to keep some matrices up with `knobs`, for `assets.pack`. None if it can follow none.

    `bulks` is any nest of dicts and lists with those matrices, or their sources. They are all of one `Scores`.
    The recipe has every episode that they come from, or else a sample within the `budget` of `recipes.steps_within`.
    """
    sources = list(_sources_in(bulks))
    if not sources:
        return None
    scores = sources[0].scores
    if any(source.scores.matrix_key != scores.matrix_key for source in sources):
        raise ValueError("One recipe can't serve the matrices of several rewards.")
    layout = scores.run.layout
    asked = set(knobs).difference(*(source.refused for source in sources))
    wanted = _union(sources, layout.count)
    followed = [name for name in recipes.followed_knobs(scores, whole=True) if name in asked]
    on_some = [name for name in recipes.followed_knobs(scores, whole=False) if name in asked]
    if len(on_some) < len(followed) and layout.lengths.sum() <= _most_steps(scores, followed, budget):
        positions = np.arange(layout.count)
    elif followed := on_some:
        positions = _within(sources, wanted, _most_steps(scores, followed, budget))
    if not followed or not len(positions):
        return None
    return {
        "knobs": followed,
        "values": {name: scores.spec.knobs[name] for name in sorted(scores.plan.fixed_knobs)},
        "recipe": recipes.recipe(scores, followed, positions),
        "means": {source.key: _members(source, positions) for source in sources if source.kind == "means"},
        "wanted": len(wanted),
        "sampled": len(positions) < len(wanted),
    }


def _sources_in(item: object) -> Iterator[RowSource]:
    if isinstance(item, dict | list | tuple):
        for part in item.values() if isinstance(item, dict) else item:
            yield from _sources_in(part)
    elif source := item if isinstance(item, RowSource) else source_of(item):
        yield source


def _union(sources: Iterable[RowSource], count: int) -> Ints:
    is_used = np.zeros(count, dtype=bool)
    for source in sources:
        is_used[source.positions] = True
    return np.flatnonzero(is_used)


def _most_steps(scores: Scores, knobs: list[str], budget: dict[str, int]) -> int:
    mean_length = scores.run.layout.lengths.mean()
    return int(min(recipes.steps_within(scores, knobs, **budget), MOST_EPISODES * mean_length))


def _within(sources: list[RowSource], wanted: Ints, most_steps: int) -> Ints:
    """All the `wanted` episodes if their steps fit, or else a sample.

    That has the episodes that are played, then one for each mean and the few that are named if half of the room will
    do, and then some of those that are charted one by one.
    """
    run = sources[0].scores.run
    lengths, count = run.layout.lengths, run.layout.count
    if lengths[wanted].sum() <= most_steps:
        return wanted
    chosen = _union((source for source in sources if source.kind == "steps"), count)
    if lengths[chosen].sum() > most_steps:
        return chosen[:0]
    charted = _union((source for source in sources if source.kind == "episodes"), count)
    for source in sources:
        if source.rows is not None:
            more = np.union1d(chosen, _one_of_each(source.positions, source.rows, charted))
            chosen = more if lengths[more].sum() <= most_steps / 2 else chosen
        elif len(source.positions) <= _FEW:
            more = np.union1d(chosen, source.positions)
            chosen = more if lengths[more].sum() <= most_steps / 2 else chosen
    others = np.setdiff1d(charted if len(charted) else wanted, chosen)
    room = most_steps - int(lengths[chosen].sum())
    others = others[lengths[others] <= room]
    return np.union1d(chosen, recipes.sampled(run, room, others)) if len(others) else chosen


def _one_of_each(positions: Ints, rows: Ints, preferred: Ints) -> Ints:
    """A random member of each row, and a `preferred` one if it has any."""
    order = np.argsort(np.random.default_rng(0).random(len(positions)) - np.isin(positions, preferred))
    return positions[order][np.unique(rows[order], return_index=True)[1]]


def _members(source: RowSource, positions: Ints) -> dict[str, Any]:
    """Each member of a mean that is among the sorted `positions`: its index there, and its row."""
    assert source.rows is not None
    is_in = np.isin(source.positions, positions)
    return {
        "episodes": np.searchsorted(positions, source.positions[is_in]),
        "rows": source.rows[is_in],
        "complete": bool(is_in.all()),
    }
