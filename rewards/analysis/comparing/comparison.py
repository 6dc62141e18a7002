"""Score one run under several rewards, and set the results against each other.

Each reward keeps its own discount and outcome. Episodes that were cut off are left out, unless all were, and so are
those that a reward can't score. In a run with groups, agreement is also given over the pairs of episodes within a
group, in the order of their advantages.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rewards.analysis.comparing import words
from rewards.analysis.comparing.agreement import Rescaling, rank_gaps, rescaling, tau_within, tie_gaps
from rewards.analysis.comparing.contender import Contender
from rewards.analysis.comparing.differences import Difference, alike_in_all, differences
from rewards.analysis.comparing.unscored import on_common_ground
from rewards.analysis.label_sets import LabelSets, label_sets
from rewards.analysis.ranking import alignment, ranked_episodes
from rewards.analysis.sampling import some_of
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.notebook import as_html
from rewards.core.notes import Note
from rewards.core.run.narrowing import NarrowedRun
from rewards.core.run.pooling import pooled, units
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Reward, Spec, as_spec

MAX_REWARDS = 8
MOST_DISPUTED = 10
MOST_AGREED_ON = 100_000  # episodes. Agreement is worked out for up to 28 pairs, so past this it is of a sample


@dataclass(frozen=True)
class RewardPair:
    """Two of the rewards. A tau is None where it has no meaning, as when a reward pays every episode the same."""

    first: str
    second: str
    tau: float | None  # Kendall's tau-b of their returns
    tau_within_groups: float | None  # the same over the pairs of episodes that share a group, filtered out or not
    rescaling: Rescaling | None  # from the first's returns to the second's, if that is all that differs


@dataclass(frozen=True)
class Dispute:
    """An episode that the rewards rank differently. `returns` and `ranks` are by the reward's name."""

    episode: str
    agent: str | None
    gap: int  # the places between its best rank and its worst
    returns: dict[str, float]
    ranks: dict[str, int]
    position: int


def compare(
    run: Run,
    specs: Iterable[Reward] | Mapping[str, Reward],
    *,
    outcome: str | None = None,
    by: str | None = None,
    per: str | None = None,
) -> Comparison:
    """Two to eight rewards on one run: what each pays, how they rank it, and where they disagree.

    `specs` is a list of whatever `score` takes, or a dict that names them. `outcome` replaces each spec's own. `by` is
    the label whose values are ranked, by default the policy, and `per` adds up an episode's agents, as in "team".

    >>> import pandas as pd
    >>> steps = {"episode": [1, 2, 3], "policy": ["slow", "fast", "fast"], "speed": [1, 4, 6], "crashes": [0, 0, 1]}
    >>> run = Run(pd.DataFrame(steps), labels=["policy"])
    >>> bold = Spec.parse('terms = { pace.formula = "speed", crash = { formula = "crashes", weight = -1 } }')
    >>> found = compare(run, {"bold": bold, "careful": bold.set({"crash": -10})})
    >>> [reward.policies for reward in found.rewards]
    [{'slow': 1.0, 'fast': 4.5}, {'slow': 1.0, 'fast': 0.0}]
    >>> round(found.pairs[0].tau, 2)  # they agree on one pair of episodes, and disagree on two
    -0.33
    >>> found.disputes[0].episode, found.disputes[0].ranks
    ('3', {'bold': 1, 'careful': 3})
    """
    if not isinstance(run, Run):
        raise RewardError(f"compare() takes a run, not {quoted(run)}. Open one with rewards.load().", code="bad-value")
    if isinstance(specs, str | os.PathLike) or not isinstance(specs, Iterable):
        raise RewardError(f"compare() takes a list or a dict of rewards, not {quoted(specs)}.", code="bad-value")
    given = list(specs.values() if isinstance(specs, Mapping) else specs)
    check_count(len(given))
    if per is not None and per not in units(run):
        raise RewardError(f"this run has no results per {quoted(per)}.{suggest(per, units(run))}", code="unknown-name")
    opened = [as_spec(reward) for reward in given]
    names = numbered([str(name) for name in specs]) if isinstance(specs, Mapping) else names_of(opened, run)
    scored = {}
    for name, spec in zip(names, opened, strict=True):
        try:
            scored[name] = score(
                pooled(run, per or "agent"), spec.with_choice("outcome", outcome or spec.model.outcome)
            )
        except RewardError as error:
            error.put_in(f"the reward {quoted(name)} can't score this run")
            raise
    if outcome and all(scores.outcome is None for scores in scored.values()):
        hint = suggest(outcome, [*run.outcomes, *run.signals])
        raise RewardError(f"there is no signal {quoted(outcome)} to be the outcome.{hint}", code="unknown-name")
    return Comparison(scored, by)


def check_count(count: int) -> None:
    """Raise unless that many rewards can be compared."""
    if count > MAX_REWARDS:
        raise RewardError(f"up to {MAX_REWARDS} rewards can be compared, and {count} were given.", code="too-large")
    if count < 2:
        raise RewardError("a comparison needs two rewards or more.", code="missing-data")


def names_of(specs: Sequence[Spec], run: Run) -> list[str]:
    """A different name for each spec: its own, with as much of its source as tells it from others of that name."""
    names = []
    for spec in specs:
        rivals = {other.source for other in specs if other.name == spec.name} - {spec.source}
        file = Path(spec.source).name
        telling = spec.source if file in (Path(rival).name for rival in rivals) else file
        if run.own_spec and spec.source == run.own_spec.source:
            telling = "the run's own"
        names.append(f"{spec.name} ({telling})" if rivals else spec.name)
    return numbered(names)


def numbered(names: Sequence[str]) -> list[str]:
    """The names, with a number after each that an earlier one has too.

    >>> numbered(["a", "b", "a"])
    ['a', 'b', 'a (2)']
    """
    result: list[str] = []
    uses = Counter[str]()
    for name in names:
        unique = name
        while unique in result or (unique != name and unique in names):
            uses[name] += 1
            unique = f"{name} ({uses[name] + 1})"
        result.append(unique)
    return result


class Comparison:
    """What `compare` gives, from the scores of one run by the reward's name. Each part is worked out on first use."""

    def __init__(self, scored: Mapping[str, Scores], by: str | None = None) -> None:
        comparable, self.unscored = on_common_ground({f"“{name}”": scores for name, scores in scored.items()})
        self._scored = scored
        self.run = run = next(iter(comparable.values())).run
        self.by = _label(run, by)
        self.sets: LabelSets | None = None if self.by is None else label_sets(run, self.by)
        self.ranked = ranked_episodes(run)
        self.rewards = [
            Contender(name, scores, self.ranked, self.sets, audited=whole.run)
            for (name, whole), scores in zip(scored.items(), comparable.values(), strict=True)
        ]

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.rewards)} rewards on {self.run.name!r}>"

    def _repr_html_(self) -> str:
        return as_html("of_comparison", self)

    @property
    def is_filtered(self) -> bool:
        """Whether a search has narrowed the run."""
        return next(iter(self._scored.values())).run.where is not None

    @cached_property
    def differences(self) -> list[Difference]:
        """What is not the same in all the specs."""
        return differences([reward.scores for reward in self.rewards], self.alike)

    @cached_property
    def alike(self) -> list[str]:
        """The terms that some rewards have as code, and that pay the same values in all."""
        return alike_in_all([reward.scores for reward in self.rewards])

    @cached_property
    def pairs(self) -> list[RewardPair]:
        """Each two of the rewards, in the order given."""
        return [self._pair(first, second) for first, second in combinations(self.rewards, 2)]

    @cached_property
    def disputes(self) -> list[Dispute]:
        """The few episodes whose rank differs most among the rewards, the widest gap first.

        Those put in opposite orders come before those that only leave a tie. Of many with the same ranks, one comes
        before the others, so that no kind of dispute crowds out another.
        """
        reversed_by, gaps = self._gaps
        is_repeat = pd.DataFrame(np.transpose([it.episode_ranks for it in self.rewards])).duplicated().to_numpy()
        order = np.lexsort((-gaps, reversed_by == 0, is_repeat))
        found = []
        for at in order[gaps[order] > 0][:MOST_DISPUTED]:
            position = int(self.ranked[at])
            ids = self.run.index[position]
            episode, agent = ids if isinstance(ids, tuple) else (ids, None)
            returns = {reward.name: float(reward.returns[position]) for reward in self.rewards}
            ranks = {reward.name: int(reward.episode_ranks[at]) for reward in self.rewards}
            found.append(Dispute(episode, agent, int(gaps[at]), returns, ranks, position))
        return found

    @property
    def dispute_count(self) -> int:
        """How many episodes the rewards rank differently, of which `disputes` are the first few."""
        return int(np.count_nonzero(self._gaps[1]))

    @cached_property
    def _gaps(self) -> tuple[Ints, Ints]:
        """For each ranked episode, the places by which its order is reversed, and by which it is disputed at all."""
        rankings = [reward.episode_ranks for reward in self.rewards]
        reversed_by = rank_gaps(rankings)
        is_paid_alike = np.ptp([reward.returns[self.ranked] for reward in self.rewards], axis=0) == 0
        return reversed_by, np.where((reversed_by > 0) | is_paid_alike, reversed_by, tie_gaps(rankings))

    @cached_property
    def outcomes(self) -> Floats | None:
        """Each row's outcome, if some of the rewards have one and they all mean the same by it."""
        known = [reward.outcomes for reward in self.rewards if reward.outcomes is not None]
        return known[0] if known and all(np.array_equal(known[0], it, equal_nan=True) for it in known) else None

    @property
    def rescalings(self) -> list[str]:
        """A sentence for each reward that differs from an earlier one only in scale, or not at all."""
        return words.scale_sentences(self)

    @cached_property
    def coded_notes(self) -> list[Note]:
        return words.notes(self)

    @property
    def notes(self) -> list[str]:
        """What the numbers leave out, and why any is missing."""
        return [note.text for note in self.coded_notes]

    def as_json(self) -> dict[str, Any]:
        """Plain dicts and lists, as `rewards compare --format json` prints them."""
        return {
            "rewards": [_reward_as_json(reward) for reward in self.rewards],
            "by": self.by,
            "ranked": len(self.ranked),
            "differences": [asdict(difference) for difference in self.differences],
            "pairs": [_pair_as_json(pair) for pair in self.pairs],
            "disputes": [{k: v for k, v in asdict(dispute).items() if k != "position"} for dispute in self.disputes],
            "notes": [*self.rescalings, *self.notes],
        }

    @cached_property
    def agreed_on(self) -> Ints:
        """Those of `ranked`, by their places in it, on which the rewards' agreement is worked out."""
        return some_of(np.arange(len(self.ranked)), MOST_AGREED_ON)

    @cached_property
    def _agreed_on_in_groups(self) -> Ints:
        """As many as `agreed_on`, but in whole groups."""
        assert self.run.groups is not None
        group_of, names = self.run.groups
        shuffled = np.random.default_rng(0).permutation(len(names))[group_of[self.ranked]]
        return np.argsort(shuffled, kind="stable")[:MOST_AGREED_ON]

    @cached_property
    def _of_whole_groups(self) -> Comparison:
        """Training sets a match against the rest of its group, so a filter must not leave those out."""
        run = next(iter(self._scored.values())).run
        if not isinstance(run, NarrowedRun) or run.groups is None:
            return self
        group_of, _ = run.groups
        widened = NarrowedRun(run.whole, np.isin(group_of, group_of[run.picked]), run.where)
        return Comparison({name: score(widened, scores.spec) for name, scores in self._scored.items()})

    def _tau_within_groups(self, *names: str) -> float | None:
        if self.run.groups is None:
            return None
        first, second = (reward for reward in self.rewards if reward.name in names)
        at = self._agreed_on_in_groups
        at = at[first.is_in_a_group[at] & second.is_in_a_group[at]]
        groups = self.run.groups[0][self.ranked[at]]
        return tau_within(groups, first.ranks_for_training[at], second.ranks_for_training[at])

    def _pair(self, first: Contender, second: Contender) -> RewardPair:
        within = self._of_whole_groups._tau_within_groups(first.name, second.name)
        tau = alignment(first.episode_ranks[self.agreed_on], second.episode_ranks[self.agreed_on])
        rescaled = rescaling(first.scores, second.scores, (first.rounding, second.rounding))
        return RewardPair(first.name, second.name, tau, within, rescaled)


def _label(run: Run, by: str | None) -> str | None:
    """The label whose values are ranked: the one asked for, or the policy, or else the file or the training run."""
    if by is not None:
        if by not in run.groupings:
            hint = suggest(by, run.groupings)
            raise RewardError(f"this run has no label {quoted(by)} to compare by.{hint}", code="unknown-name")
        return by
    usual = [label for label in (("run", "file") if run.lines else ("policy", "file")) if label in run.labels]
    telling = [label for label in usual if len(label_sets(run, label).names) > 1]
    return next(iter(telling + usual), None)


def _reward_as_json(reward: Contender) -> dict[str, Any]:
    return {
        "name": reward.name,
        "alignment": reward.alignment,
        "policies": reward.policies,
        "errors": reward.errors,
        "warnings": reward.warnings,
        "alignment_ceiling": reward.alignment_ceiling,
        "margins": reward.margins,
        "ranks": reward.ranks,
        "mean": reward.mean,
        "outcome": None if reward.outcomes is None else reward.spec.model.outcome,
        "findings": [{"rule": it.rule, "severity": it.severity, "message": it.message} for it in reward.findings],
    }


def _pair_as_json(pair: RewardPair) -> dict[str, Any]:
    return asdict(pair) | {"rescaling": pair.rescaling and {"kind": pair.rescaling.kind, **asdict(pair.rescaling)}}
