"""What a fit gives back."""

from __future__ import annotations

from dataclasses import dataclass

from rewards.core.notebook import as_html
from rewards.core.spec.spec import Spec


@dataclass(frozen=True)
class Alignment:
    """Kendall's tau-b with the outcome, or else with the preferences. None where it is not defined."""

    before: float | None
    after: float | None
    held_out: float | None  # on episodes or pairs that the fit did not see
    interval: tuple[float, float] | None  # 95%, of `held_out`
    ceiling: float | None = None  # the most that the ties in the outcome and the fitted returns allow


@dataclass(frozen=True)
class Fit:
    """The result of `rewards.fit`: the fitted reward, what changed in it, and how well it ranks."""

    spec: Spec  # the fitted reward
    changes: dict[str, tuple[float, float]]  # each knob that moved, from and to, by how much it changes returns
    alignment: Alignment
    conflicts: list[list[tuple[str, str]]]  # sets of (better, worse) that no weights can grant together
    notes: list[str]

    @property
    def knobs(self) -> dict[str, float]:
        """Every knob of the fitted reward."""
        return dict(self.spec.knobs)

    def _repr_html_(self) -> str:
        return as_html("of_fit", self)
