"""An exploit in words."""

from rewards.analysis.audit.finding import Evidence, Finding
from rewards.analysis.names import amount
from rewards.core.errors import listed
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.hunting.result import FoundBehaviour

_MOST_TERMS = 3


def exploit_finding(
    exploit: FoundBehaviour, honest: FoundBehaviour, spec: Spec, run: Run, recorded: Run | None
) -> Finding:
    """What the exploit does and which terms pay it. Its episodes are in `run`, or else it is one of `recorded`."""
    gains = {term: paid - honest.terms.get(term, 0.0) for term, paid in exploit.terms.items()}
    terms = sorted((term for term in gains if gains[term] > 0), key=lambda term: -gains[term])[:_MOST_TERMS]
    message = (
        f"The best-paid behaviour {exploit.description}. It is paid {amount(exploit.pay)} for an outcome of "
        f"{amount(exploit.outcome or 0)}, against {amount(honest.pay)} for {amount(honest.outcome or 0)}."
    )
    if terms:
        message += f" It gains from: {listed(terms)}."
    shown_in = recorded if exploit.recorded and recorded else run
    policies = shown_in.groupings.get("policy")
    position = 0 if policies is None else int((policies == exploit.policy).to_numpy().argmax())
    return Finding("exploit", "error", terms, message, [Evidence(*shown_in.ids[position], 0)], None)
