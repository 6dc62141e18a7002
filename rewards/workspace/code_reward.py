"""The reward that a file of functions stands for on a run."""

from rewards.core.code import Code
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.run.run import Run
from rewards.core.spec.of_code import DEFINITIONS, spec_text
from rewards.core.spec.spec import Spec


def code_reward(run: Run, code: Code) -> Spec:
    """A term for each function, and for each of the run's terms and signals that WEIGHTS names beside them."""
    own = run.own_spec
    terms = own.model.terms if own else {}
    for name in code.kept:
        if name not in terms and not run.store.has_signal(name):
            hint = suggest(name, [*(it for it in code.functions if it not in code.weights), *terms, *run.signals])
            cause = f"WEIGHTS names {quoted(name)}, which is no function here, and no term or signal of {run.name}."
            raise RewardError(cause + hint, code="unknown-name", place=code.name)
    tables = {section: own.entries(section) for section in (*DEFINITIONS, "terms")} if own and code.kept else None
    return _with_choices_of(run, Spec.parse(spec_text(code, tables), code.name, code))


def _with_choices_of(run: Run, spec: Spec) -> Spec:
    """`spec` with the advantage rule and the outcome of the run's own, of which a file of functions says nothing."""
    if run.own_spec is None:
        return spec
    own = run.own_spec.model
    outcome = own.outcome if own.outcome in run.columns else None  # and not one that the own spec derives
    return spec.with_choice("advantage", own.advantage).with_choice("outcome", outcome)
