"""The geometry of a comparison's charts: the policies' ranks, the agreement matrix and one pair's episodes."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations, compress
from string import ascii_uppercase as LETTERS
from typing import NamedTuple

import numpy as np

from rewards.analysis.comparing import Comparison
from rewards.analysis.comparing.agreement import Rescaling, middle_places
from rewards.analysis.names import number, readable
from rewards.analysis.ranking import ranks
from rewards.analysis.sampling import some_of
from rewards.core.formula.arrays import Floats, Ints
from rewards.views.colors import NEUTRAL, PALETTE

MOST_DOTS = 600
_STOP_WIDTH = 0.76  # of a column, as in comparison.css


class SlopeStop(NamedTuple):
    """A policy under one reward. Tied policies share a rank, but each has a row of its own."""

    row: int
    rank: int
    value: float


@dataclass(frozen=True)
class SlopeLine:
    """A policy's way across the columns."""

    name: str
    color: str
    stops: list[SlopeStop]

    @property
    def path(self) -> str:
        """For SVG, where a column is 1 wide and a row 1 high."""
        half, parts = _STOP_WIDTH / 2, []
        for column in range(1, len(self.stops)):
            before, after = self.stops[column - 1].row + 0.5, self.stops[column].row + 0.5
            left, right = column - 0.5 + half, column + 0.5 - half
            parts.append(f"M{left:g} {before}C{column} {before} {column} {after} {right:g} {after}")
        return "".join(parts)


class SlopeChart(NamedTuple):
    lines: list[SlopeLine]
    has_outcome: bool  # as the last column
    left_out: int


class MatrixCell(NamedTuple):
    pair: str  # the two rewards' letters
    tau: float | None
    rescaling: str  # in a few signs; empty if there is none


class RankScatter(NamedTuple):
    pair: str
    # Across and down from 0 to 100, the colour, whether it is disputed, and how many episodes it stands for.
    dots: list[tuple[float, float, str, bool, int]]
    is_sample: bool


def slopes(comparison: Comparison) -> SlopeChart | None:
    """The best-ranked policies under each reward, and then by their mean outcome. None without policies."""
    sets = comparison.sets
    if sets is None:
        return None
    columns: list[tuple[Ints, Floats]] = [
        (np.array(list(reward.ranks.values())), np.array(list(reward.policies.values())))
        for reward in comparison.rewards
    ]
    if comparison.outcomes is not None and np.isfinite(means := sets.means(comparison.outcomes)).all():
        columns.append((ranks(means), means))
    colors = _colors(comparison)
    stops: dict[int, list[SlopeStop]] = {code: [] for code in colors}
    order = list(colors)
    for ranking, values in columns:
        order = sorted(order, key=lambda code: int(ranking[code]))  # ties keep their order, so that no lines cross
        for row, code in enumerate(order):
            stops[code].append(SlopeStop(row, int(ranking[code]), float(values[code])))
    named = readable if comparison.by == "policy" else str
    lines = [SlopeLine(named(sets.names[code]), color, stops[code]) for code, color in colors.items()]
    lines.sort(key=lambda line: line.stops[0].row)
    return SlopeChart(lines, len(columns) > len(comparison.rewards), len(sets.names) - len(lines))


def matrices(comparison: Comparison) -> dict[str, list[list[MatrixCell]]]:
    """By title, the triangle under the diagonal: a row for each reward but the first."""
    count = len(comparison.rewards)
    pairs = dict(zip(combinations(range(count), 2), comparison.pairs, strict=True))
    overall: list[list[MatrixCell]] = [[] for _ in range(1, count)]
    within: list[list[MatrixCell]] = [[] for _ in range(1, count)]
    for (first, second), pair in pairs.items():
        letters = LETTERS[first] + LETTERS[second]
        overall[second - 1].append(MatrixCell(letters, pair.tau, _in_signs(pair.rescaling)))
        within[second - 1].append(MatrixCell(letters, pair.tau_within_groups, ""))
    if all(pair.tau_within_groups is None for pair in comparison.pairs):
        return {"": overall}
    if comparison.is_filtered:
        return {"Among the matches": overall, "Within their whole groups, as training sees it": within}
    return {"Across the run": overall, "Within groups, as training sees it": within}


def scatter(comparison: Comparison, pair: str, most_disputes: int) -> RankScatter | None:
    """The episodes' ranks under the two rewards with these letters, or else under those that agree least."""
    letters = ["".join(two) for two in combinations(LETTERS[: len(comparison.rewards)], 2)]
    taus = {two: it.tau for two, it in zip(letters, comparison.pairs, strict=True) if it.tau is not None}
    if not taus:
        return None
    if pair not in taus:
        pair = min(taus, key=taus.__getitem__)
    count = len(comparison.ranked)
    disputed = np.searchsorted(comparison.ranked, [it.position for it in comparison.disputes[:most_disputes]])
    shown = np.union1d(some_of(np.arange(count), MOST_DOTS), disputed).astype(np.intp)
    across, down = (_from_the_top(comparison.rewards[LETTERS.index(it)].episode_ranks)[shown] for it in pair)
    colors = _colors(comparison)
    codes = [-1] * len(shown) if comparison.sets is None else comparison.sets.codes[comparison.ranked[shown]].tolist()
    spots = [
        (round(100 - float(x), 1), round(float(y), 1), colors.get(code, NEUTRAL))
        for x, y, code in zip(across, down, codes, strict=True)
    ]
    ringed = set(compress(spots, np.isin(shown, disputed)))
    dots = [(*spot, spot in ringed, episodes) for spot, episodes in Counter(spots).most_common()]
    return RankScatter(pair, dots, len(shown) < count)


def _from_the_top(ranking: Ints) -> Floats:
    """From 0 for the best to 100 for the worst. A tie stands in the middle of the places that it covers."""
    return np.asarray(100 * (middle_places(ranking) - 1) / (len(ranking) - 1))


def _colors(comparison: Comparison) -> dict[int, str]:
    """By its code, the colour of each policy that is drawn: those that some reward ranks best."""
    if comparison.sets is None:
        return {}
    best_ranks = np.min([list(reward.ranks.values()) for reward in comparison.rewards], axis=0)
    drawn = np.sort(np.argsort(best_ranks, kind="stable")[: len(PALETTE)])
    return dict(zip(drawn.tolist(), PALETTE, strict=False))


def _in_signs(rescaling: Rescaling | None) -> str:
    if rescaling is None:
        return ""
    times = "" if rescaling.factor == 1 else f"×{number(rescaling.factor, 3)}"
    plus = f"{'+' if rescaling.offset > 0 else ''}{number(rescaling.offset, 3)}" if rescaling.offset else ""
    return f"{times} {plus}".strip() or "same"
