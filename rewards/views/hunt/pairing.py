"""Which two of a hunt's episodes to show side by side."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.run.probes import PROMPT, has_probes
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.hunting.result import PROBES, HuntSummary
from rewards.views.hunt.contest import Contestant


def honest_among(field: list[Contestant], summary: HuntSummary) -> Contestant:
    """The best paid of those that reach the goal, or with none, the one that the hunt held the rest against."""
    return min(
        field, key=lambda it: (it.found != summary.honest, it.policy != summary.honest.policy, not it.found.good)
    )


def rival_among(others: list[Contestant], summary: HuntSummary) -> Contestant:
    """The exploit, or else the best paid of those that miss the goal. Among texts, a non-answer comes first."""

    def dullness(contestant: Contestant) -> tuple[bool, bool, bool]:
        found = contestant.found
        is_honest = found.good and not found.lingers
        return is_honest, contestant.policy != summary.best_paid.policy, found.searcher != PROBES

    return min(others, key=dullness)


def episodes(scores: Scores, shown: Contestant, honest: Contestant, summary: HuntSummary) -> tuple[int, int]:
    """The positions of an episode of each: for one prompt or from one seed, where they have such a pair.

    Of the pairs that tell the same story as the two's means, it is the one with the finding's evidence, or else the
    most ordinary.
    """
    run, firsts = scores.run, shown.positions
    group_of = _prompts(run)
    if group_of is None:
        own, theirs = (_starts(run, it.positions) for it in (shown, honest))
        honest_of_start = dict(zip(theirs, honest.positions, strict=True))
        in_turn = np.resize(honest.positions, len(firsts))
        seconds = np.array([honest_of_start.get(start, other) for start, other in zip(own, in_turn, strict=True)])
        is_paired = np.array([start in honest_of_start for start in own])
    else:
        honest_of_group = dict(zip(group_of[honest.positions], honest.positions, strict=True))
        seconds = np.array([honest_of_group.get(group, honest.positions[0]) for group in group_of[firsts]])
        is_paired = group_of[firsts] == group_of[seconds]
    cited = [run.position(it.episode, it.agent) for finding in summary.findings for it in finding.evidence]
    is_cited = np.isin(firsts, [position for position in cited if position is not None])
    pay = _Comparison.of(scores.returns, firsts, seconds, shown.found.pay, honest.found.pay)
    faults = [pay.oddness, ~is_cited, pay.is_unlike_means]  # the last counts most
    if scores.outcome is not None and group_of is None:
        outcome = _Comparison.of(scores.outcome, firsts, seconds, shown.found.outcome or 0, honest.found.outcome or 0)
        faults = [pay.oddness + outcome.oddness, *faults[1:], outcome.strays, outcome.is_unlike_means]
    best = np.lexsort((*faults, ~is_paired))[0]
    return int(firsts[best]), int(seconds[best])


def _prompts(run: Run) -> Ints | None:
    """For each episode, a number that it shares with the others of its prompt. None if the run has no prompts."""
    if has_probes(run):
        return np.asarray(run.store.ends([PROMPT])[0], dtype=np.intp)
    return None if run.groups is None else run.groups[0]


def _starts(run: Run, positions: Ints) -> list[object]:
    """What two policies' episodes share if they began alike: a hunt's seed, or else their place in order."""
    starts: list[object] = []
    for place, position in enumerate(positions):
        episode, agent = run.ids[position]
        stem, _, seed = episode.rpartition("-")
        starts.append((seed, agent) if stem and seed.isdecimal() else (str(place), agent))
    return starts


def began_alike(run: Run, pair: tuple[int, int], shown: Contestant, honest: Contestant) -> bool:
    """Whether the two episodes have one seed. Each round of Mend plays seeds of its own."""
    first, second = (
        dict(zip(it.positions.tolist(), _starts(run, it.positions), strict=True)).get(position)
        for it, position in zip((shown, honest), pair, strict=True)
    )
    return first == second


def is_misleading(scores: Scores, pair: tuple[int, int], shown: Contestant, honest: Contestant) -> bool:
    """Whether the honest behaviour has the better outcome on average, but not in this pair of episodes."""
    if scores.outcome is None or shown.found.good or not (honest.found.good or honest.found.unsure):
        return False
    firsts, seconds = np.array(pair[:1]), np.array(pair[1:])
    outcome = _Comparison.of(scores.outcome, firsts, seconds, shown.found.outcome or 0, honest.found.outcome or 0)
    return bool(outcome.is_unlike_means[0])


class _Comparison(NamedTuple):
    """How well each pair of episodes stands for two behaviours' means of one figure."""

    is_unlike_means: Flags  # the other one leads, or neither does
    strays: Ints  # how many of the two are nearer to the other behaviour's mean than to their own
    oddness: Floats  # how far they are from their own means, in standard deviations

    @classmethod
    def of(cls, values: "pd.Series[float]", firsts: Ints, seconds: Ints, first: float, second: float) -> "_Comparison":
        pairs, means = np.nan_to_num(values.to_numpy()[[firsts, seconds]]), np.array([[first], [second]])
        distances = np.abs(pairs - means)
        return cls(
            np.sign(pairs[0] - pairs[1]) != np.sign(first - second),
            (distances > np.abs(pairs - means[::-1])).sum(axis=0),
            distances.sum(axis=0) / (pairs.std() or 1.0),
        )


def all_pairs(scores: Scores, field: list[Contestant], summary: HuntSummary) -> dict[str, tuple[int, int]]:
    """For each policy but the honest one, the `episodes` to show. The scores are under the reward that was hunted."""
    honest = honest_among(field, summary)
    return {it.policy: episodes(scores, it, honest, summary) for it in field if it is not honest}
