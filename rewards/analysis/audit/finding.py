"""What the audit reports, and what a rule hands to it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from rewards.core.spec.spec import Spec

Severity = Literal["error", "warning"]


def agent_name(agent: str) -> str:
    return agent if agent.lower().startswith("agent") else f"agent {agent}"


@dataclass(frozen=True)
class Evidence:
    """A step that shows the fault."""

    episode: str
    agent: str | None
    step: int | float

    @property
    def place(self) -> str:
        return f"episode {self.episode}{f', {agent_name(self.agent)}' if self.agent else ''}, step {self.step}"


@dataclass(frozen=True)
class Fix:
    """New values for some knobs, and a new order of row ids for some tier tables."""

    knobs: dict[str, float] = field(default_factory=dict)
    order: dict[str, list[str]] = field(default_factory=dict)

    def apply(self, spec: Spec) -> Spec:
        for table, ids in self.order.items():
            rows = {row.id: row for row in spec.rows(table)}
            spec = spec.with_rows(table, [rows[it] for it in ids])
        return spec.set(self.knobs)


@dataclass(frozen=True)
class Finding:
    """One fault of a reward. A `fix` has been tried: it removes the finding and brings no new error."""

    rule: str
    severity: Severity
    terms: list[str]
    message: str
    evidence: list[Evidence]
    fix: Fix | None

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Flaw:
    """A rule's verdict. Evidence and remedies are worked out only if someone asks for them."""

    message: str
    terms: Sequence[str] = ()
    evidence: Callable[[], Iterable[Evidence]] = tuple
    remedies: Callable[[], Iterable[Fix]] = tuple  # to try in order, so the mildest first
    about: str | None = None  # the term or tier row that tells it from the rule's other flaws, if there can be others
