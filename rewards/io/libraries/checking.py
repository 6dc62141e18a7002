"""A library's formula is offered for a log only if the log bears it out."""

import numpy as np

from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import reconciled
from rewards.core.spec.spec import Spec

_MOST = 0.9  # of the steps. A wrapper may pay a rare extra, which is then kept as unexplained


def reproduces(run: Run, spec: Spec, *, every_step: bool = False) -> bool:
    """Whether `spec` gives the logged reward on nearly all of the steps that pay something, or on every step."""
    gaps = reconciled(run, spec, []).unexplained
    if gaps is None:
        return True
    pays = np.nan_to_num(np.asarray(run.numbers("reward"))) != 0
    is_missed = np.asarray(gaps) != 0
    return not every_step and bool(np.mean(~is_missed[pays | is_missed]) >= _MOST)
