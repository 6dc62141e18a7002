"""What a spec's calls of users' functions need of a run, and what a reader should know of them."""

from rewards.core.code.function import how_to_supply
from rewards.core.errors import RewardError
from rewards.core.formula.nodes import Column, Node, walk
from rewards.core.notes import Note
from rewards.core.run.run import Run
from rewards.core.spec.calls import function_knob
from rewards.core.spec.spec import Spec

_WHOLE_OBJECTS = ("env", "info", "self")  # what a reward takes inside a simulator


def paid_calls(spec: Spec) -> list[Node]:
    """The calls that the reward needs, which those of muted terms are not. Raises if one's code is absent."""
    program = spec.program
    if not program.calls:
        return []
    total = program.total()
    roots = [term.value for term in program.terms] + ([] if total is None else [total])
    calls = [item for item in walk(roots) if item.op == "call"]
    for item in calls:
        if item.data.supplied is None:
            raise RewardError(
                how_to_supply(item.data.name),
                code="missing-code",
                place=spec.place(program.calls.get(item, ("total",))),
            )
    return calls


def argument_hint(spec: Spec, column: Column) -> str:
    """Sentences for an error about an absent column, if a function takes it."""
    for item in spec.program.calls:
        if any(arg.op == "signal" and arg.data == column for arg in item.args):
            name = item.data.name
            hint = f" It is an argument of {name}()."
            if column.name in _WHOLE_OBJECTS:
                hint += " Each argument names one recorded signal, and gets its values on all steps of an episode."
            elif spec.code and spec.source == spec.code.name and spec.code.path and len(spec.code.weights) > 1:
                hint += f" If that is only a helper, name it _{name}, or list the terms in WEIGHTS."
            return hint
    return ""


def call_notes(run: Run, spec: Spec) -> list[Note]:
    """What was assumed in calling the functions, and which of their knobs share a name with a column."""
    notes: list[Note] = []
    for item in paid_calls(spec):
        function = item.data.function
        for name in function.defaults:
            if (knob := function_knob(function.name, name)) in item.knobs and run.store.has_signal(name):
                text = (
                    f"{function.name}() gets the knob {knob}, and not the signal '{name}', as that argument has a "
                    "number as its default. To read the signal, take the default away."
                )
                notes.append(Note("knob-or-signal", text))
        if item.varies:
            notes += run.store.called(item, spec.knobs).notes
    return list(dict.fromkeys(notes))
