"""What a fit gives back."""

from __future__ import annotations

from dataclasses import dataclass

from rewards.core.spec.spec import Spec


@dataclass(frozen=True)
class Alignment:
    """Kendall's tau-b with the outcome, or else with the preferences. None where it is not defined."""

    before: float | None
    after: float | None
    held_out: float | None
    interval: tuple[float, float] | None  # 95%, of `held_out`


@dataclass(frozen=True)
class Fit:
    spec: Spec  # the fitted reward
    changes: dict[str, tuple[float, float]]  # each knob that moved, from and to, by how much it changes returns
    alignment: Alignment
    conflicts: list[list[tuple[str, str]]]  # sets of (better, worse) that no weights can grant together
    notes: list[str]

    @property
    def knobs(self) -> dict[str, float]:
        """Every knob of the fitted reward."""
        return dict(self.spec.knobs)
