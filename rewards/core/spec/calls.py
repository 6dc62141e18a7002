"""How a spec calls a user's functions: the arguments of a call.

An argument whose default is a number is the knob FUNCTION.ARGUMENT, even if the run has a signal of its name. A user's
function outranks a built-in one of the same name, and a tier table outranks both. A function runs once for each setting
of its knobs, but one that `total` calls on the buckets' sum runs again for each weight.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

from rewards.core.code import Call, Function
from rewards.core.code.signature import REQUIRED, Argument
from rewards.core.errors import RewardError, counted, suggest
from rewards.core.formula.nodes import Node, knob, node

_TEXTS = {"completions": "completion", "solution_str": "completion"}  # by argument, the signal that fills it


def function_knob(function: str, argument: str) -> str:
    """The name of the knob for an argument with a numeric default."""
    return f"{function}.{argument}"


def call_node(
    function: Function,
    args: Sequence[Node],
    keywords: Mapping[str, Node],
    signal: Callable[[str], Node],
    defined: Collection[str],
) -> Node:
    """A call as a formula writes it, with the arguments that it leaves out filled in.

    `signal` gives the node for a bare name, and `defined` holds the names of the spec's own signals and params.
    """
    given = _given(function, args, keywords)
    for name, argument in function.arguments.items():
        if name in given:
            continue
        if argument.is_knob:
            given[name] = knob(function_knob(function.name, name))
        elif function.convention != "arrays" and name in _TEXTS and name not in defined:
            given[name] = signal(_TEXTS[name])
        elif _reads_signal(function, argument, defined):
            given[name] = signal(name)
    names = tuple(dict.fromkeys(name for name in (*function.arguments, *given) if name in given))
    return node("call", *(given[name] for name in names), data=Call.of(function.name, names, function))


def absent_call_node(name: str, args: Sequence[Node], keywords: Mapping[str, Node], knobs: Collection[str]) -> Node:
    """A call of a function whose code was not supplied. It keeps its knobs, so that the spec loses nothing."""
    given = {str(number): arg for number, arg in enumerate(args)} | dict(keywords)
    given |= {argument: knob(function_knob(name, argument)) for argument in knobs if argument not in given}
    return node("call", *given.values(), data=Call.of(name, tuple(given), None))


def _reads_signal(function: Function, argument: Argument, defined: Collection[str]) -> bool:
    """Whether an argument is filled through the formula language. Others get a column as it is, if the run has it."""
    if argument.name in defined:
        return argument.default is REQUIRED or argument.default is None
    return function.convention == "arrays" and argument.default is REQUIRED


def _given(function: Function, args: Sequence[Node], keywords: Mapping[str, Node]) -> dict[str, Node]:
    names = list(function.arguments)
    if len(args) > len(names):
        cause = f"{function.name}() takes up to {counted(len(names), 'argument')}, not {len(args)}."
        raise RewardError(cause, code="bad-formula")
    given = dict(zip(names, args, strict=False))
    for name in keywords:
        if name in given:
            raise RewardError(f"{function.name}() is given '{name}' twice.", code="bad-formula")
        if name not in names and not function.signature.takes_any:
            raise RewardError(f"{function.name}() has no argument '{name}'.{suggest(name, names)}", code="bad-formula")
    return given | dict(keywords)
