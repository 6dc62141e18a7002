"""What a user's function returns, as numbers. Anything else is refused in words."""

import math
from typing import Any

import numpy as np

from rewards.core.code.function import Function
from rewards.core.errors import RewardError, counted, quoted
from rewards.core.formula.arrays import Floats


def episode_result(function: Function, result: Any, steps: int, where: str) -> Floats:
    """A number for each step, or one without an axis for the whole episode."""
    if result is None:
        raise _refusal(function, "returned nothing", where, "Is a `return` missing? For a missing value, return NaN.")
    values = _numbers(function, result, where)
    if values.shape in ((), (steps,), (steps, 1)):
        return values.reshape(steps) if values.ndim else values
    advice = "It should return one number for each step, or one for the episode."
    if len(values) == steps:
        advice += " Add up the other axes, as with .sum(axis=1)."
    raise _refusal(
        function, f"returned the shape {values.shape}", f"{where}, which has {counted(steps, 'step')}", advice
    )


def batch_result(function: Function, result: Any, count: int, where: str) -> Floats:
    """A number for each of `count` completions, with NaN for None."""
    values = None if result is None else _numbers(function, result, where)
    if values is not None and values.shape in ((count,), (count, 1)):
        return values.reshape(count)
    if values is None or not values.ndim:
        gave = "nothing" if values is None else "one number"
    else:
        gave = counted(len(values), "number") if values.ndim == 1 else f"the shape {values.shape}"
    advice = f"It should return a list with a number or None for each of the {counted(count, 'completion')}."
    raise _refusal(function, f"returned {gave}", where, advice)


def completion_result(function: Function, result: Any, where: str) -> float:
    """One number, which may be a dict's `score`. None is NaN."""
    if isinstance(result, dict):
        if "score" not in result:
            raise _refusal(function, "returned a dict without 'score'", where, f"Its keys are {quoted(list(result))}.")
        result = result["score"]
    values = _numbers(function, result, where)
    if values.size != 1:
        advice = "It should return one number, or a dict with 'score'."
        raise _refusal(function, f"returned {counted(values.size, 'number')}", where, advice)
    return float(values.item())


def _numbers(function: Function, result: Any, where: str) -> Floats:
    try:
        values = np.asarray(_plain(result))
        if values.dtype.kind in "biuf" or (values.dtype == object and not any(isinstance(x, str) for x in values.flat)):
            return values.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        pass
    advice = "It should return numbers."
    if isinstance(result, dict | tuple):
        advice += " For several terms, write a function for each."
    raise _refusal(function, f"returned the {type(result).__name__} {quoted(result)}", where, advice)


def _plain(result: Any) -> Any:
    """Without tensors, which may be on any device and need gradients, and with NaN for what is None or masked."""
    if isinstance(result, list | tuple) or hasattr(result, "__next__"):
        return [item if type(item) is float else _plain(item) for item in result]
    if hasattr(result, "detach"):
        return result.detach().cpu().double().numpy()
    if isinstance(result, np.ma.MaskedArray):
        return np.ma.filled(result.astype(np.float64), math.nan)
    return math.nan if result is None else result


def _refusal(function: Function, fault: str, where: str, advice: str) -> RewardError:
    return RewardError(f"{function.name}() {fault} on {where}. {advice}", code="bad-code", place=function.place)
