"""What an expression is on one step: a number, an array or a text. These are the rules for `Op.shape`.

A spec compiles without a run, so shapes are worked out once the signals' are known. Each rule takes the shapes of an
operation's arguments and gives that of its result, or raises `ShapeFault`.
"""

import math
from collections.abc import Sequence
from typing import Final, Literal, NamedTuple

import numpy as np

MAX_ELEMENTS = 1024  # in one step's array
MAX_DIMENSIONS = 2
ARRAY_LIMITS = f"an array may have up to {MAX_DIMENSIONS} dimensions and {MAX_ELEMENTS:,} elements"
TEXT: Final = "text"

# () is a number. None is that of a signal which is absent, and so is missing or its default in any shape.
Shape = tuple[int, ...] | Literal["text"] | None


class Span(NamedTuple):
    """A slice that can be hashed."""

    start: int | None
    stop: int | None
    step: int | None

    def __eq__(self, other: object) -> bool:
        """x[1:2:3] is not x[[1, 2, 3]]."""
        return isinstance(other, Span) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(("span", *self))


Index = tuple[int | Span | tuple[int, ...], ...]  # an entry for each axis


class ShapeFault(Exception):
    """An operation can't take its arguments. The message goes on from the operation's name."""


class TextFault(ShapeFault):
    """The argument at `position` is a text, where numbers are needed."""

    def __init__(self, position: int) -> None:
        super().__init__("needs numbers, not a text. Use len(), matches() or number() on it")
        self.position = position


def as_key(index: Index) -> tuple[int | slice | list[int], ...]:
    """`index` as NumPy takes it."""

    def entry(axis: int | Span | tuple[int, ...]) -> int | slice | list[int]:
        if isinstance(axis, Span):
            return slice(*axis)
        return axis if isinstance(axis, int) else list(axis)

    return tuple(map(entry, index))


def described(shape: Shape) -> str:
    """'a number', 'a text' or 'an array of shape (4, 3)'."""
    if shape == TEXT:
        return "a text"
    return f"an array of shape {shape}" if shape else "a number"


def is_number(shape: Shape) -> bool:
    """Whether it comes to one number a step, as an array of one element does too."""
    return shape is None or (shape != TEXT and math.prod(shape) == 1)


def is_too_large(shape: Sequence[int]) -> bool:
    """Whether an array is beyond `ARRAY_LIMITS`."""
    return len(shape) > MAX_DIMENSIONS or math.prod(shape) > MAX_ELEMENTS


def broadcast(*shapes: Shape) -> Shape:
    """The rule for an operation that works element by element."""
    arrays = []
    for position, shape in enumerate(shapes):
        if shape == TEXT:
            raise TextFault(position)
        if shape:
            arrays.append(shape)
    if not arrays:
        return None if None in shapes else ()
    try:
        return _within_limits(np.broadcast_shapes(*arrays))
    except ValueError:
        raise ShapeFault(f"can't combine the shapes {' and '.join(map(str, dict.fromkeys(arrays)))}") from None


def same(shape: Shape) -> Shape:
    """`prev(x)`, of anything."""
    return shape


def flags(*shapes: Shape) -> Shape:
    """`has`, `==` and `!=`, which give one flag for a text."""
    return broadcast(*(() if shape == TEXT else shape for shape in shapes))


def where(test: Shape, a: Shape, b: Shape) -> Shape:
    """`a if test else b`, of two texts too."""
    if TEXT in (a, b) and {a, b} <= {TEXT, None} and broadcast(test) in ((), None):
        return TEXT
    return broadcast(test, a, b)


def one_number(*shapes: Shape) -> Shape:
    """The rule for an operation that takes no arrays."""
    if shape := broadcast(*shapes):
        raise ShapeFault(f"needs one number a step, not {described(shape)}")
    return ()


def reduced(shape: Shape) -> Shape:
    """The rule for a reduction of the last axis."""
    known = broadcast(shape)
    return known[:-1] if isinstance(known, tuple) else None


def stacked(*shapes: Shape) -> Shape:
    """`[a, b, …]`."""
    inner = broadcast(*shapes)
    return _within_limits((len(shapes), *(inner if isinstance(inner, tuple) else ())))


def indexed(index: Index, shape: Shape) -> Shape:
    """`x[…]`."""
    if shape is None:
        return None
    if shape == TEXT or not shape:
        raise ShapeFault(f"needs an array, not {described(shape)}")
    if len(index) > len(shape):
        raise ShapeFault(f"has too many indices for the shape {shape}. They count within one step's value")
    try:
        result: tuple[int, ...] = np.empty(shape, dtype=bool)[as_key(index)].shape
    except IndexError:
        raise ShapeFault(f"doesn't fit the shape {shape}") from None
    if 0 in result:
        raise ShapeFault(f"picks nothing from the shape {shape}")
    return _within_limits(result)


def of_texts(*shapes: Shape) -> Shape:
    """The rule for a number that is worked out from texts."""
    for shape in shapes:
        if shape not in (TEXT, None):
            raise ShapeFault(f"needs a text, not {described(shape)}")
    return ()


def extracted(pattern: str, shape: Shape) -> Shape:
    """`extract(t, pattern)`."""
    of_texts(shape)
    return TEXT


def length(shape: Shape) -> Shape:
    """`len(x)`."""
    if shape == ():
        raise ShapeFault("needs a text or an array, not a number")
    return ()


def _within_limits(shape: tuple[int, ...]) -> tuple[int, ...]:
    if is_too_large(shape):
        raise ShapeFault(f"gives the shape {shape}, and {ARRAY_LIMITS}")
    return shape
