"""The arguments of a call that are the same on every step: its knobs, and what the formula fixes."""

from collections.abc import Mapping
from typing import Any

from rewards.core.code.function import Call
from rewards.core.formula.arrays import fixed_value
from rewards.core.formula.nodes import Node


def fixed_arguments(item: Node, knobs: Mapping[str, float]) -> dict[str, Any]:
    """Those of a `call` node, as Python's numbers and texts or as arrays. An int or a bool keeps its default's type."""
    call: Call = item.data
    arguments = call.function.arguments
    fixed = {}
    for name, arg in zip(call.keywords, item.args, strict=True):
        if arg.varies:
            continue
        values = fixed_value(arg, knobs)
        value = values[..., 0] if values.ndim > 1 else values.item()
        if isinstance(value, float) and name in arguments:
            if isinstance(arguments[name].default, bool):
                value = bool(value)
            elif arguments[name].is_whole and value.is_integer():
                value = int(value)
        fixed[name] = value
    return fixed
