"""Whether a spec's formulas fit the numbers, arrays and texts of a run."""

from collections.abc import Iterator

from rewards.core.errors import RewardError
from rewards.core.formula.inference import Inference, TextForNumber
from rewards.core.formula.nodes import Node
from rewards.core.formula.shapes import Shape
from rewards.core.run.run import Run
from rewards.core.spec.program import Program
from rewards.core.spec.schema import Key
from rewards.core.spec.spec import Spec


def shape_of(root: Node, run: Run) -> Shape:
    """What an expression is on one step of `run`: `TEXT`, or an array's shape, which is () for a number."""
    return inference_on(run).shape(root) or ()


def check_shapes(run: Run, spec: Spec) -> None:
    """Raise unless each term, its condition and the total come to one number a step on `run`."""
    inference = inference_on(run)
    for key, root in paid_formulas(spec.program):
        try:
            check_number(root, run, inference)
        except RewardError as error:
            cause = str(error) if error.code == "bad-formula" else f"in {run.name}, {error}"
            raise RewardError(cause, code=error.code, place=spec.place(key)) from None


def check_number(root: Node, run: Run, inference: Inference | None = None) -> None:
    """Raise unless `root` comes to one number a step on `run`."""
    try:
        (inference or inference_on(run)).check_number(root)
    except TextForNumber as fault:
        run.has_numbers(fault.column)  # its error shows the cell
        raise


def paid_formulas(program: Program) -> Iterator[tuple[Key, Node]]:
    """Each formula that must come to one number a step, with its key in the file."""
    for term in program.terms:
        yield ("terms", term.name, "when"), term.when
        yield ("terms", term.name, "formula"), term.formula
    if program.total_formula is not None:
        yield ("total",), program.total_formula


def inference_on(run: Run) -> Inference:
    """What works out the shapes of expressions on `run`."""
    return Inference(lambda column: run.store.shape_of(column.name))
