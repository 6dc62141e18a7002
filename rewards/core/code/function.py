"""One function of the user's, and one call of it in a formula."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tokenize import TokenError
from types import FunctionType
from typing import Any

from rewards.core.code.signature import Argument, Convention, Signature, layers
from rewards.core.errors import RewardError


@dataclass(frozen=True, eq=False, repr=False)
class Function:
    """A callable under the name that formulas call it by."""

    name: str
    target: Callable[..., Any]
    signature: Signature
    digest: str  # equal digests mean equal answers
    source: str  # its definition as it is written; empty if Python doesn't know it
    helper_sources: tuple[str, ...]  # those of the user's functions that it reaches, its own included
    path: Path | None  # the file that `--code` loaded; None for a function given in Python
    filename: str | None  # where it is defined, which may be another file
    line: int | None
    # Those given with it in Python, itself included. Unlike a loaded file's, what they use may change at any time.
    peers: tuple[Callable[..., Any], ...] = ()

    @property
    def convention(self) -> Convention:
        """How it is called: on an episode's arrays, or as TRL or verl does."""
        return self.signature.convention

    @property
    def uses_torch(self) -> bool:
        """Whether it is given tensors."""
        return self.convention == "arrays" and self.signature.uses_torch

    @property
    def arguments(self) -> dict[str, Argument]:
        """Its named arguments, in order."""
        return {argument.name: argument for argument in self.signature.arguments}

    @property
    def defaults(self) -> dict[str, float]:
        """The arguments that are knobs, with their defaults."""
        return {name: float(argument.default) for name, argument in self.arguments.items() if argument.is_knob}

    @property
    def about(self) -> str:
        """The first line of its docstring."""
        docs = (layer.__doc__ for layer in layers(self.target) if isinstance(layer, FunctionType))
        return next(filter(None, docs), "").strip().partition("\n")[0]

    @property
    def place(self) -> str:
        """Where it is defined, for a message."""
        return place_in(self.filename, self.line) if self.filename else f"the function {self.name}"

    def __repr__(self) -> str:
        return f"<Function {self.name!r} {self.digest}>"


@dataclass(frozen=True, repr=False)
class Call:
    """The data of a `call` node. The node's arguments fill the function's arguments `keywords`, in that order.

    A function for arrays has a node for each argument without a default, and for each knob. One for TRL or verl has
    nodes for the completion, its knobs and what the formula or the spec gives it. It reads the rest from the run.
    """

    name: str
    keywords: tuple[str, ...]
    supplied: Function | None = field(compare=False)  # None where a spec was opened without its code
    identity: tuple[int, str, str] | None  # nodes are shared by equality, so it tells each callable from any other

    @classmethod
    def of(cls, name: str, keywords: tuple[str, ...], function: Function | None) -> Call:
        identity = None if function is None else (id(function.target), function.digest, function.place)
        return cls(name, keywords, function, identity)

    @property
    def function(self) -> Function:
        """Raises if its code was not supplied."""
        if self.supplied is None:
            raise RewardError(how_to_supply(self.name), code="missing-code")
        return self.supplied

    @property
    def optional(self) -> list[str]:
        """The arguments of a function for arrays that get a signal if there is one, and else their default of None."""
        if self.function.convention != "arrays":
            return []
        return [
            name for name, it in self.function.arguments.items() if it.default is None and name not in self.keywords
        ]

    def __repr__(self) -> str:
        """Answers on disk are filed under this."""
        return f"<Call {self.supplied or self.name} of {self.keywords}>"


def how_to_supply(name: str) -> str:
    """The cause of an error for a function whose code is absent."""
    return (
        f"this reward calls your function {name}(), and its code was not supplied. "
        "Name its file with --code FILE.py, or in Python with Spec.load(..., code=) or spec.with_code()."
    )


def place_in(filename: str, line: int | None) -> str:
    """As in 'my_reward.py, line 9'."""
    return f"{Path(filename).name}, line {line}" if line else Path(filename).name


def source_of(function: FunctionType) -> str:
    """A function's text; empty if Python doesn't know it."""
    with suppress(OSError, TypeError, SyntaxError, TokenError):
        return inspect.getsource(function.__code__)
    return ""
