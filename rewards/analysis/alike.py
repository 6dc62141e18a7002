"""Which terms two specs write differently, and yet pay alike on a run: a grader as code, and as it was logged."""

from rewards.core.formula.nodes import walk
from rewards.core.run.probes import without_probes
from rewards.core.run.run import Run
from rewards.core.scoring.match.payments import PaymentSums, payments_of, scaled
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec


def alike_terms(run: Run, old: Spec, new: Spec) -> list[str]:
    """The terms that only one of the specs computes with the user's code, to the same values on every recorded step.

    Their weights may differ. An edit of a formula or of a function is never among them, whatever it pays.
    """
    by_code = _computed_by_code(old) ^ _computed_by_code(new)
    names = [name for name in new.model.terms if name in by_code and name in old.model.terms]
    if not names:
        return []
    before, after = payments_of(old, new.knobs), payments_of(new, new.knobs)
    pairs = {
        name: (scaled(after[name], 1 / new.knobs[name]), scaled(before[name], 1 / old.knobs[name]))
        for name in names
        if before.get(name) and after.get(name)  # one that is muted, or weighs 0, shows nothing of its values
    }
    same = PaymentSums(score(without_probes(run) or run, new)).same_on_steps(list(pairs.values()))
    return [name for name, is_same in zip(pairs, same, strict=True) if is_same]


def _computed_by_code(spec: Spec) -> set[str]:
    if not spec.program.calls:
        return set()
    return {term.name for term in spec.program.terms if any(item.op == "call" for item in walk([term.formula]))}
