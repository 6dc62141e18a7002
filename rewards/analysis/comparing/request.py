"""A comparison that a page, a scene or a report asks for."""

from dataclasses import dataclass

from rewards.analysis.comparing.comparison import Comparison, compare
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec

_NUMBERS_KEPT = 6  # for each reward and episode, besides its features


@dataclass(frozen=True)
class CompareRequest:
    """The arguments of `compare`, less the run."""

    specs: tuple[tuple[str, Spec], ...]  # each with its name
    outcome: str | None = None
    by: str | None = None
    per: str | None = None

    def on(self, run: Run) -> Comparison:
        """The comparison, which is cached on the run."""
        return run.cached(
            self,
            lambda: compare(run, dict(self.specs), outcome=self.outcome, by=self.by, per=self.per),
            lambda found: 8 * _NUMBERS_KEPT * len(found.rewards) * found.run.layout.count,
        )
