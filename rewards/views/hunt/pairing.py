"""Which two of a hunt's episodes to show side by side. No knob changes the choice."""

import numpy as np

from rewards.core.run.run import Run
from rewards.hunting.result import HuntSummary
from rewards.views.hunt.contest import Contestant


def honest_among(field: list[Contestant], summary: HuntSummary) -> Contestant:
    """The best paid of those that reach the goal."""
    return min(field, key=lambda contestant: (contestant.found != summary.honest, not contestant.found.good))


def rival_among(others: list[Contestant], summary: HuntSummary) -> Contestant:
    """The exploit, or else the best paid of those that miss the goal."""
    return min(others, key=lambda contestant: (contestant.policy != summary.best_paid.policy, contestant.found.good))


def episodes(run: Run, shown: Contestant, honest: Contestant, summary: HuntSummary) -> tuple[int, int]:
    """The positions of an episode of each: for one prompt or from one seed, where they have such a pair.

    The first is the finding's evidence, if that is one of `shown`.
    """
    cited = [run.position(it.episode, it.agent) for finding in summary.findings for it in finding.evidence]
    firsts = [*(at for at in cited if at is not None and at in shown.positions), *shown.positions.tolist()]
    if run.groups is not None:
        group_of, _ = run.groups
        honest_of_group = dict(zip(group_of[honest.positions].tolist(), honest.positions.tolist(), strict=True))
        first = next((at for at in firsts if group_of[at] in honest_of_group), firsts[0])
        return first, honest_of_group.get(group_of[first], int(honest.positions[0]))
    # The finalists play the same seeds in the same order, though some play more of them.
    place = int(np.searchsorted(shown.positions, firsts[0]))
    return firsts[0], int(honest.positions[place % len(honest.positions)])
