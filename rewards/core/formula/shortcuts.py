"""Faster ways to the same values, where no value is missing.

A flag that is known on every row is kept as booleans, and a tier's row as a small integer. A flag that holds
everywhere shrinks to one value, so that the checks for missing values cost a complete column one pass.
"""

from functools import reduce
from typing import Any

import numpy as np

from rewards.core.formula.nodes import Node
from rewards.core.formula.tiers import MATCHES

COMPARISONS = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}


def shortcut(item: Node, args: list[Any]) -> Any:
    """The value of `item` given those of its arguments, or None if the general way is needed."""
    match item.op:
        case "finite":
            flags = np.True_ if _is_whole(args[0]) else np.isfinite(args[0])
            return np.True_ if flags.all() else flags
        case "true":
            return args[0] if _is_flag(args[0]) else np.isfinite(args[0]) & (args[0] != 0)
        case "not" if _is_flag(args[0]):
            return ~args[0]
        case "and" | "or" if all(map(_is_complete, args)):
            return _logic(item.op == "or", [it if _is_flag(it) else it != 0 for it in args])
        case "where" if _is_flag(args[0]):
            return _where(*args)
        case "eq" if _is_whole(args[0]) and not args[1].ndim and args[1] in range(128):
            return args[0] == int(args[1])
        case op if op in COMPARISONS and all(map(_is_complete, args)):
            return COMPARISONS[op](*args)
        case "row" if len(args) < 128 and _is_complete(args[0]):
            unmatched, index = np.True_, np.int8(0)
            for op, threshold in zip(item.data, args[1:], strict=True):
                unmatched = unmatched & ~MATCHES[op](args[0], threshold)
                index = index + unmatched
            return index
    return None


def _is_flag(values: Any) -> bool:
    return bool(values.dtype.kind == "b")


def _is_whole(values: Any) -> bool:
    return bool(values.dtype.kind != "f")


def _is_complete(values: Any) -> bool:
    return _is_whole(values) or not np.isnan(values.min())


def _logic(decisive: bool, flags: list[Any]) -> Any:
    if any(not it.ndim and it == decisive for it in flags):
        return np.bool_(decisive)
    varying = [it for it in flags if it.ndim]
    return reduce(np.logical_or if decisive else np.logical_and, varying) if varying else np.bool_(not decisive)


def _where(test: Any, a: Any, b: Any) -> Any:
    if not test.ndim:
        return a if test else b
    if b.ndim or b != 0:
        return np.where(test, a, b)
    if _is_flag(a) or (not a.ndim and a == 1):
        return test & (a != 0)
    # Multiplying the bits has no branch to mispredict, and turns NaN and infinity to 0 as well.
    return (np.asarray(a, dtype=np.float64).view(np.int64) * test).view(np.float64)
