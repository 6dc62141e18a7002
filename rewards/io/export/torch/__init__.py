"""The export to torch: a stand-alone module that pays one step of every environment at once.

Only its check imports torch.
"""

from functools import partial

from rewards.core.formula.nodes import walk
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.export.target import CALL_TOLERANCE, Written
from rewards.io.export.torch.checking import pay_in_batches
from rewards.io.export.torch.module import roots_of, source

_NOTES = {
    "zscore": "All environments share a zscore's mean and spread, which take in one step of each in turn.",
    "call": "Your functions are imported from their file, and get the environment as their first axis. Each paid "
    "every step that was tried from that step alone.",
}


def write(spec: Spec, run: Run | None) -> Written:
    """The module, and how to run it."""
    ops = {item.op for item in walk(roots_of(spec).values())}
    return Written(
        source(spec, run),
        partial(pay_in_batches, in_run_order="zscore" in ops),
        needs=("torch",),
        tolerance=CALL_TOLERANCE if "call" in ops else Written.tolerance,
        notes=[note for op, note in _NOTES.items() if op in ops],
    )
