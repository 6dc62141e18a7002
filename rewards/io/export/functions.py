"""What an exported module must know of the user's own functions, to call them as the scores do."""

import re

from rewards.core.code import Function
from rewards.core.code.chats import reads_chats
from rewards.core.code.episodes import FLAG_NAMES
from rewards.core.errors import RewardError
from rewards.core.formula.nodes import Node
from rewards.core.run.call_inputs import FLAG_OPS, kind_of
from rewards.core.run.run import Run
from rewards.core.scoring.call_checks import paid_calls
from rewards.core.spec.spec import Spec


def code_file(spec: Spec) -> str:
    """The path of the file that the reward's functions come from. Raises if there is none to import."""
    for item in paid_calls(spec):
        function = item.data.function
        if function.path is None:
            cause = f"an export imports {function.name}() from a file. Save it in one, and name that with --code."
            raise RewardError(cause, code="unsupported", place=spec.place(spec.program.calls[item]))
    return str(function.path)


def optional_arguments(item: Node, run: Run | None) -> list[str]:
    """Those of a call that default to None, and get the signal of their name where there is one."""
    return [name for name in item.data.optional if run is None or run.store.has_signal(name)]


def wishes(spec: Spec, run: Run | None) -> dict[str, str]:
    """By function, the code of a dict that says how `runtime/calls.py.txt` is to give it its arguments."""
    calls: dict[str, list[Node]] = {}
    for item in paid_calls(spec):
        calls.setdefault(item.data.name, []).append(item)
    return {name: _wishes(items, run) for name, items in calls.items()}


def _wishes(calls: list[Node], run: Run | None) -> str:
    function: Function = calls[0].data.function
    arguments = function.arguments
    given = {name: arg for item in calls for name, arg in zip(item.data.keywords, item.args, strict=True)}
    facts = {
        "takes": [*arguments, *["**"] * function.signature.takes_any],
        "positional": [name for name, argument in arguments.items() if argument.positional_only],
        "optional": optional_arguments(calls[0], run) if run is None else [],
    }
    if function.uses_torch:
        facts["tensors"] = [name for name in arguments if "ndarray" not in arguments[name].annotation.lower()]
    entries = [f"{key!r}: {names!r}" for key, names in facts.items() if names or key == "takes"]
    types = {name: _type(function, name, given.get(name), run) for name in arguments}
    if typed := [f"{name!r}: {kind}" for name, kind in types.items() if kind != "float"]:
        entries.append(f"'types': {{{', '.join(typed)}}}")
    if function.convention == "trl" and reads_chats(function, recorded_as_chats=False):
        entries.append("'chats': True")
    return f"{{{', '.join(entries)}}}"


def _type(function: Function, name: str, arg: Node | None, run: Run | None) -> str:
    """The name of the Python type that an argument is given as, where its values fit that."""
    argument = function.arguments[name]
    if arg is not None and not arg.varies:
        return "bool" if isinstance(argument.default, bool) else "int" if argument.is_whole else "float"
    if function.convention == "arrays":
        is_inverted = re.search(rf"~\s*{re.escape(name)}\b", function.source)
        if name in FLAG_NAMES or is_inverted or "bool" in argument.annotation.lower():
            return "bool"
        if argument.annotation == "str":
            return "str"
    if arg is None or "float" in argument.annotation.lower():
        return "float"
    if run is None:
        return "bool" if arg.op in FLAG_OPS else "float"
    return kind_of(arg, run.store.catalog)
