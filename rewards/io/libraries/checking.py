"""A library's formula is offered for a log only if the log bears it out."""

import numpy as np

from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import reconciled, rounding_unit
from rewards.core.spec.spec import Spec

_MOST = 0.9  # of the steps. A wrapper may pay a rare extra, which is then kept as unexplained


def reproduces(run: Run, spec: Spec, *, every_step: bool = False) -> bool:
    """Whether `spec` gives the logged reward on nearly all of the steps that pay something, or on every step.

    It may miss by as much as the log's numbers were rounded.
    """
    gaps = reconciled(run, spec, []).unexplained
    if gaps is None:
        return True
    reward = np.nan_to_num(np.asarray(run.numbers("reward")), posinf=0, neginf=0)
    is_missed = np.abs(gaps) > 1e-5 * (1 + np.abs(reward)) + len(spec.model.terms) * rounding_unit(reward)
    if every_step or not is_missed.any():
        return not is_missed.any()
    return bool(np.mean(~is_missed[(reward != 0) | is_missed]) >= _MOST)
