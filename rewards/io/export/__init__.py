"""A tuned reward in the form that a trainer takes, checked against the scores before it is offered."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import NamedTuple

from rewards.core.run.run import Run
from rewards.core.spec.schema import UNEXPLAINED
from rewards.core.spec.spec import Spec
from rewards.io.export.checking import Check, check
from rewards.io.export.target import Written


class Target(NamedTuple):
    """`write` is "module:name" of a function that takes a spec and its run, or None, and gives a `Written`."""

    title: str
    write: str


# In the order of the dialog.
TARGETS = {
    "python": Target("Python function", "rewards.io.export.python:write"),
    "torch": Target("PyTorch", "rewards.io.export.torch:write"),
    "trl": Target("TRL", "rewards.io.export.trl:write"),
    "gymnasium": Target("Gymnasium", "rewards.io.export.settings:gymnasium"),
    "isaaclab": Target("Isaac Lab", "rewards.io.export.settings:isaaclab"),
}
_LEAVES_OUT = "This export leaves out 'unexplained', the part of the logged reward that no term accounts for."


@dataclass(frozen=True)
class Export:
    """Code that may be offered, how it was checked, and what else its user should know."""

    code: str
    check: Check
    notes: tuple[str, ...]


def export(spec: Spec, target: str, run: Run | None = None) -> Export:
    """Python code that gives the spec's reward to one of `TARGETS`, tried on some episodes of `run` if it can be.

    A target that can't take the reward, and code that disagrees with the scores, raise `RewardError`.
    """
    written = written_for(spec, target, run)
    code, notes = written.code, tuple(written.notes)
    if spec.unexplained_id and UNEXPLAINED not in spec.model.mute and not written.weights_only:
        code = f"# {_LEAVES_OUT}\n{code}"
        notes += (_LEAVES_OUT,)
    discount = spec.knobs["discount"]
    if discount != 1:
        code += f"\n# The discount is not part of a step's reward. Set the trainer's gamma to {discount:g}.\n"
    return Export(code, check(written, spec, run), notes)


def written_for(spec: Spec, target: str, run: Run | None) -> Written:
    """A target's code before any check."""
    write: Callable[[Spec, Run | None], Written] = resolve_name(TARGETS[target].write)
    return write(spec, run)
