"""One of the rewards in a comparison."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rewards.analysis.audit.engine import verdicts
from rewards.analysis.audit.finding import Severity
from rewards.analysis.audit.subject import Subject
from rewards.analysis.comparing.agreement import rounding_of, tied_ranks
from rewards.analysis.label_sets import LabelSets
from rewards.analysis.ranking import alignment, alignment_ceiling, ranked_episodes, ranks
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.run.pooling import unpooled
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec


@dataclass(frozen=True)
class BriefFinding:
    """A finding of the audit, without the evidence and the fix that take most of an audit's time."""

    rule: str
    severity: Severity
    title: str
    message: str


class Contender:
    """A reward's results on the run. `ranked` are the positions of the episodes that can be compared.

    The findings are of the `audited` run, which may also hold episodes that another reward can't score.
    """

    def __init__(
        self, name: str, scores: Scores, ranked: Ints, sets: LabelSets | None, audited: Run | None = None
    ) -> None:
        self._audited = audited or scores.run
        self.name = name
        self.scores = scores
        self._ranked = ranked
        self._sets = sets

    def __repr__(self) -> str:
        return f"<Contender {self.name!r}>"

    @property
    def spec(self) -> Spec:
        return self.scores.spec

    @cached_property
    def returns(self) -> Floats:
        """One for each row of the run, ranked or not."""
        return self.scores.returns.to_numpy()

    @cached_property
    def rounding(self) -> Floats:
        return rounding_of(self.scores)

    @cached_property
    def mean(self) -> float:
        """The mean return of the ranked episodes, or of each training run's last iteration."""
        return float(self.returns[self.scores.run.ranked].mean())

    @cached_property
    def episode_ranks(self) -> Ints:
        """The rank of each ranked episode among them."""
        return tied_ranks(self.returns[self._ranked], self.rounding[self._ranked])

    @cached_property
    def ranks_for_training(self) -> Ints:
        """Ranks whose order within a group is that of the advantages. Only GDPO's can differ from the returns'."""
        advantages = self.scores.grouped
        if advantages is None or advantages.rule != "gdpo":
            return self.episode_ranks
        return ranks(np.nan_to_num(advantages.values[self._ranked]))

    @cached_property
    def is_in_a_group(self) -> Flags:
        """For each ranked episode, whether training would set it against others."""
        advantages = self.scores.grouped
        return np.zeros(len(self._ranked), dtype=bool) if advantages is None else advantages.counted[self._ranked]

    @property
    def is_constant(self) -> bool:
        """Whether there are episodes to rank, and it pays them all the same."""
        return len(self._ranked) > 1 and bool(self.episode_ranks.max() == 1)

    @cached_property
    def policies(self) -> dict[str, float]:
        """Each policy's mean return."""
        if self._sets is None:
            return {}
        return dict(zip(self._sets.names, self._sets.means(self.returns).tolist(), strict=True))

    @cached_property
    def ranks(self) -> dict[str, int]:
        """Each policy's rank, 1 for the best paid. Tied policies share the better rank."""
        if self._sets is None:
            return {}
        found = tied_ranks(self._sets.means(self.returns), self._sets.means(self.rounding))
        return dict(zip(self._sets.names, found.tolist(), strict=True))

    @cached_property
    def outcomes(self) -> Floats | None:
        """Each row's outcome by this reward's spec, NaN where it is missing; None if no ranked episode has one."""
        if self.scores.outcome is None:
            return None
        values = self.scores.outcome.to_numpy()
        return values if np.isfinite(values[self._ranked]).any() else None

    @cached_property
    def alignment(self) -> float | None:
        """Kendall's tau-b of returns and outcomes. None without an outcome, or if either is the same throughout."""
        return None if self.outcomes is None else alignment(-self.episode_ranks, self.outcomes[self._ranked])

    @cached_property
    def alignment_ceiling(self) -> float | None:
        """The most that `alignment` can be with the ties that there are."""
        return None if self.outcomes is None else alignment_ceiling(-self.episode_ranks, self.outcomes[self._ranked])

    @cached_property
    def margins(self) -> dict[str, float | None]:
        """How far the 95% interval of each policy's mean return reaches to either side. None for one episode."""
        if self._sets is None or self.scores.run.lines:
            return {}
        margins = [margin if np.isfinite(margin) else None for margin in self._sets.margins(self.returns).tolist()]
        return dict(zip(self._sets.names, margins, strict=True))

    @property
    def lead_is_in_doubt(self) -> bool:
        """Whether the episodes can't tell its best-paid policy from every other."""
        return bool(self._sets and self.margins and not self._sets.has_clear_leader(self.returns))

    @cached_property
    def findings(self) -> list[BriefFinding]:
        """What `rewards.audit` finds, errors first. It always looks at each agent by itself."""
        run = unpooled(self._audited)

        def audited() -> list[BriefFinding]:
            return [
                BriefFinding(verdict.rule.id, verdict.rule.severity, verdict.rule.title, verdict.flaw.message)
                for verdict in verdicts(Subject(run, self.spec))
                if not verdict.silenced
            ]

        return run.cached(("brief findings", self.spec), audited, lambda found: 1000 * len(found))

    @property
    def errors(self) -> int:
        return sum(finding.severity == "error" for finding in self.findings)

    @property
    def warnings(self) -> int:
        return len(self.findings) - self.errors


def alignment_of(scores: Scores) -> float | None:
    """The alignment that a comparison would give these scores. Training iterations have none."""
    ranked = ranked_episodes(scores.run)
    return Contender(scores.spec.name, scores, ranked, None).alignment
