"""A tuned reward in the form that a trainer takes."""

from collections.abc import Callable

from rewards.core.spec.spec import Spec
from rewards.io.export import python, trainers

TARGETS: dict[str, Callable[[Spec], str]] = {
    "python": python.source,
    "gymnasium": trainers.gymnasium,
    "trl": trainers.trl,
    "isaaclab": trainers.isaaclab,
}


def exported(spec: Spec, target: str) -> str:
    """Python code that gives the spec's reward to one of `TARGETS`. One that can't take it raises `RewardError`."""
    code = TARGETS[target](spec)
    discount = spec.knobs["discount"]
    if discount != 1:
        code += f"\n# The discount is not part of a step's reward. Set the trainer's gamma to {discount:g}.\n"
    return code
