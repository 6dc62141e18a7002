"""The targets that only set a trainer's weights. Their code computes no reward, so there is nothing to run."""

from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.export import trainers
from rewards.io.export.target import Written


def gymnasium(spec: Spec, run: Run | None) -> Written:
    """Arguments for an environment's constructor. A spec that doesn't name the environment takes that of its run."""
    recorded_in = run.own_spec.model.trainer.env if run is not None and run.own_spec is not None else None
    reason = "it makes an environment, which can't be run on recorded steps"
    return Written(trainers.gymnasium(spec, recorded_in), reason, weights_only=True)


def isaaclab(spec: Spec, run: Run | None) -> Written:
    """Lines for an environment's configuration."""
    return Written(trainers.isaaclab(spec), "it sets the weights of terms that only Isaac Lab has", weights_only=True)
