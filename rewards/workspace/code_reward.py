"""The reward that a file of functions stands for on a run."""

from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec


def with_choices_of(run: Run, spec: Spec) -> Spec:
    """`spec` with the advantage rule and the outcome of the run's own, of which a file of functions says nothing."""
    if run.own_spec is None:
        return spec
    own = run.own_spec.model
    outcome = own.outcome if own.outcome in run.columns else None  # and not one that the own spec derives
    return spec.with_choice("advantage", own.advantage).with_choice("outcome", outcome)
