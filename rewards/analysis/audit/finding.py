"""What the audit reports, and what a rule hands to it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from rewards.core.notebook import as_html
from rewards.core.spec.spec import Spec

if TYPE_CHECKING:
    from rewards.analysis.audit.subject import Subject

Severity = Literal["error", "warning"]


def agent_name(agent: str) -> str:
    """An agent's id for a sentence: '3' becomes 'agent 3', and 'agent_3' stays as it is."""
    return agent if agent.lower().startswith("agent") else f"agent {agent}"


def step_number(logged: float) -> int | float:
    """A step as evidence gives it: 12, and not 12.0."""
    step = float(logged)
    return int(step) if step.is_integer() else step


@dataclass(frozen=True)
class Evidence:
    """A step that shows the fault."""

    episode: str
    agent: str | None
    step: int | float

    @property
    def place(self) -> str:
        """Where it is, in words.

        >>> Evidence("7", "red", 12).place
        'episode 7, agent red, step 12'
        """
        if self.agent:
            return f"episode {self.episode}, {agent_name(self.agent)}, step {self.step}"
        return f"episode {self.episode}, step {self.step}"


@dataclass(frozen=True)
class Fix:
    """New values for some knobs, and a new order of row ids for some tier tables."""

    knobs: dict[str, float] = field(default_factory=dict)
    order: dict[str, list[str]] = field(default_factory=dict)

    def apply(self, spec: Spec) -> Spec:
        """A copy of `spec` with the fix made.

        >>> spec = Spec.parse('terms.crash = { formula = "crashes", weight = 2 }')
        >>> Fix({"crash": -2.0}).apply(spec).knobs["crash"]
        -2.0
        """
        for table, row_ids in self.order.items():
            rows = {row.id: row for row in spec.rows(table)}
            spec = spec.with_rows(table, [rows[row_id] for row_id in row_ids])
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
        """The fields as plain dicts and lists, as `rewards audit --format json` prints them.

        >>> finding = Finding("stuck-term", "warning", ["fee"], "It froze.", [Evidence("7", None, 12)], None)
        >>> finding.as_json()["evidence"]
        [{'episode': '7', 'agent': None, 'step': 12}]
        """
        return asdict(self)

    def _repr_html_(self) -> str:
        return as_html("of_findings", [self])


class Findings(list[Finding]):
    """A list that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return as_html("of_findings", self)


@dataclass(frozen=True)
class Flaw:
    """A fault as a rule reports it. Evidence and remedies are functions, called only if someone asks for them."""

    message: str
    terms: Sequence[str] = ()
    evidence: Callable[[], Iterable[Evidence]] = tuple
    remedies: Callable[[], Iterable[Fix]] = tuple  # to try in order, so the mildest first
    about: str | None = None  # the term or tier row that tells it from the rule's other flaws, if there can be others
    # Whether it is still there under a changed reward, though too faint for the rule to be sure. That is no fix.
    lingers: Callable[[Subject], bool] = lambda _: False
