"""What a spec's calls of users' functions need of a run, and what a reader should know of them."""

import re

import numpy as np

from rewards.core.code.function import Function, how_to_supply
from rewards.core.errors import RewardError
from rewards.core.formula.nodes import Column, Node, walk
from rewards.core.notes import Note
from rewards.core.run.columns import is_numeric
from rewards.core.run.run import Run
from rewards.core.spec.calls import function_knob
from rewards.core.spec.spec import Spec

_ANSWER = re.compile("answer|solution|truth|gold|target|reference|label")
_CONVERSION = re.compile(r"\b(str|int|float)\((?![^()]*==)")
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


def argument_hint(run: Run, spec: Spec, column: Column) -> str:
    """Sentences for an error about an absent column, if a function takes it."""
    for item in spec.program.calls:
        if any(arg.op == "signal" and arg.data == column for arg in item.args):
            name = item.data.name
            hint = f" It is an argument of {name}()."
            if column.name in _WHOLE_OBJECTS:
                hint += " Each argument names one recorded signal, and gets its values on all steps of an episode."
                return hint
            if "completion" in run.columns:
                hint += " For the completion, name it solution_str as verl does, or completions as TRL does."
            else:
                hint += " If it is a setting, give it a number as its default."
            if spec.code and spec.stands_for_code and spec.code.path and len(spec.code.weights) > 1:
                hint += f" If that is only a helper, name it _{name}, or list the terms in WEIGHTS."
            return hint
    return ""


def call_notes(run: Run, spec: Spec) -> list[Note]:
    """What was assumed in calling the functions, and which of their knobs share a name with a column."""
    calls = paid_calls(spec)
    notes = _notes_on_nesting([item.data.function for item in calls])
    for item in calls:
        function = item.data.function
        for name in function.defaults:
            if (knob := function_knob(function.name, name)) in item.knobs and run.store.has_signal(name):
                text = (
                    f"{function.name}() gets the slider {knob}, and not the signal '{name}', as that argument has a "
                    "number as its default. To read the signal, take the default away."
                )
                notes.append(Note("knob-or-signal", text))
        called = run.store.called(item, spec.knobs)
        notes += called.notes
        converts = _CONVERSION.search("".join(function.helper_sources))
        if function.convention != "arrays" and not (converts and np.nan_to_num(called.values).any()):
            notes += _notes_on_numeric_answers(run, function)
    return list(dict.fromkeys(notes))


def _notes_on_nesting(functions: list[Function]) -> list[Note]:
    """On each function that is paid itself, and inside another."""
    return [
        Note("paid-twice", f"{outer.name}() calls {inner.name}(), which is also paid by itself.")
        for outer in functions
        for inner in functions
        if inner.source and inner.source != outer.source and inner.source in outer.helper_sources
    ]


def _notes_on_numeric_answers(run: Run, function: Function) -> list[Note]:
    """For a function that converts nothing, or pays nothing. A CSV file doesn't tell the text "7" from the number."""
    columns = {name: run.find("gts") or name if name == "ground_truth" else name for name in function.arguments}
    return [
        Note(
            "numeric-answers",
            f"{function.name}() gets '{name}' as numbers, which never equal a text. "
            "If it expects texts, compare with str(), or save the table as JSON Lines or Parquet.",
        )
        for name, column in columns.items()
        if _ANSWER.search(name) and column in run.columns and is_numeric(run.store.schema.field(column).type)
    ]
