"""What a callable asks for, seen through decorators, partials and TorchScript."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from types import FunctionType
from typing import Any, Literal

import numpy as np

Convention = Literal["arrays", "trl", "verl"]
REQUIRED: Any = inspect.Parameter.empty
_TRL_ARGUMENTS = frozenset({"completions", "completion_ids", "prompts"})
_MOST_WRAPPERS = 20


@dataclass(frozen=True, eq=False)
class Argument:
    """One named argument of a user's function."""

    name: str
    default: Any = REQUIRED
    annotation: str = ""  # as text, whether or not it was written as text
    positional_only: bool = False

    @property
    def is_knob(self) -> bool:
        """Whether its default is a number that a slider can move. A flag is not one, and nor is infinity."""
        return isinstance(self.default, Real) and not isinstance(self.default, bool) and math.isfinite(self.default)

    @property
    def is_whole(self) -> bool:
        """Whether it is written as an int, and so is given one whenever its value is whole."""
        return self.annotation == "int" or (isinstance(self.default, int) and self.annotation != "float")


@dataclass(frozen=True)
class Signature:
    """A callable's arguments, and what follows from them."""

    arguments: tuple[Argument, ...]
    takes_any: bool  # it has **kwargs
    returns: str = ""  # the annotation

    @property
    def convention(self) -> Convention:
        """How it is called. One that takes nothing but **kwargs can only be meant for TRL."""
        names = {argument.name for argument in self.arguments}
        if "solution_str" in names:
            return "verl"
        only_keywords = self.takes_any and all(argument.default is not REQUIRED for argument in self.arguments)
        return "trl" if names & _TRL_ARGUMENTS or only_keywords else "arrays"

    @property
    def uses_torch(self) -> bool:
        return any("Tensor" in text for text in (self.returns, *(argument.annotation for argument in self.arguments)))


def signature_of(target: Callable[..., Any]) -> Signature | None:
    """None for a callable that doesn't tell, as those written in C don't."""
    for layer in layers(target):
        if schema := _script_schema(layer):
            return _scripted(schema)
        try:
            found = inspect.signature(layer)
        except (TypeError, ValueError):
            continue
        kinds = {parameter.kind for parameter in found.parameters.values()}
        if kinds != {inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD}:  # else it hides another's
            return _plain(found)
        if inspect.ismethod(layer):  # what is inside it would ask for `self`
            break
    return None


def layers(target: Callable[..., Any]) -> list[Any]:
    """`target`, then what it wraps, and so on to the function that does the work."""
    found = [target]
    while len(found) < _MOST_WRAPPERS and (inner := _wrapped(found[-1])) is not None:
        found.append(inner)
    return found


def _wrapped(layer: Any) -> Any:
    if _script_schema(layer):
        return None
    if isinstance(layer, partial):
        return layer.func
    if hasattr(layer, "__wrapped__"):
        return layer.__wrapped__
    if isinstance(layer, np.vectorize):
        return layer.pyfunc
    if inspect.ismethod(layer):
        return layer.__func__
    if isinstance(layer, FunctionType):
        return _decorated(layer)
    method = getattr(layer, "forward", None) if hasattr(layer, "state_dict") else getattr(layer, "__call__", None)  # noqa: B004
    return method if inspect.ismethod(method) or _script_schema(method) else None


def _decorated(function: FunctionType) -> Any:
    """The one function that a `wrapper(*args, **kwargs)` holds, where its decorator did not use functools.wraps."""
    if function.__code__.co_argcount or not function.__code__.co_flags & inspect.CO_VARARGS:
        return None
    held = [value for value in inspect.getclosurevars(function).nonlocals.values() if isinstance(value, FunctionType)]
    others = [value for value in held if value is not function]
    return others[0] if len(others) == 1 else None


def _plain(found: inspect.Signature) -> Signature:
    arguments = tuple(
        Argument(name, item.default, _annotation(item.annotation), item.kind is item.POSITIONAL_ONLY)
        for name, item in found.parameters.items()
        if item.kind not in (item.VAR_POSITIONAL, item.VAR_KEYWORD)
    )
    takes_any = any(item.kind is item.VAR_KEYWORD for item in found.parameters.values())
    return Signature(arguments, takes_any, _annotation(found.return_annotation))


def _annotation(annotation: object) -> str:
    if annotation is REQUIRED:
        return ""
    return annotation.__name__ if isinstance(annotation, type) else str(annotation).strip("'\"")


def _script_schema(layer: object) -> Any:
    return getattr(layer, "schema", None) if type(layer).__name__ in ("ScriptFunction", "ScriptMethod") else None


def _scripted(schema: Any) -> Signature:
    arguments = tuple(
        Argument(item.name, item.default_value if item.has_default_value() else REQUIRED, str(item.type))
        for item in schema.arguments
        if item.name != "self"
    )
    return Signature(arguments, takes_any=False, returns="Tensor")
