"""The reward models that a spec reads, and what a reader of their scores should know."""

from rewards.core.errors import counted
from rewards.core.formula.nodes import Node, node, walk
from rewards.core.notes import Note
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.shapes import paid_formulas
from rewards.core.spec.spec import Spec


def model_signals(spec: Spec) -> dict[str, Node]:
    """The `model` node of each signal that is one, and that the reward or its outcome reads."""
    program = spec.program
    models = {name: program.signals[name] for name, signal in spec.model.signals.items() if signal.model}
    if not models:
        return {}
    read = set(walk(filter(None, [program.outcome, *(root for _, root in paid_formulas(program))])))
    return {name: item for name, item in models.items() if item in read}


def model_notes(run: Run, spec: Spec) -> list[Note]:
    """A note for each model that could read only a part of some texts. The models run here, if they have not yet."""
    notes = []
    for name, item in model_signals(spec).items():
        cut = node("model_cut", *item.args, data=item.data)
        ((count, _, first_row),) = run.reduce([Query("peak", cut)], spec.knobs)
        if count:
            text = (
                f"The model of '{name}' saw only the start of {counted(int(count), 'long text')}, "
                f"first at {run.place(int(first_row))}."
            )
            notes.append(Note("cut-short", text))
    return notes
