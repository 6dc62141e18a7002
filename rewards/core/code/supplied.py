"""The functions that a user supplied: a loaded file's, or those given in Python."""

from __future__ import annotations

import keyword
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from types import FunctionType
from typing import Any

from rewards.core.cache import Cache
from rewards.core.code.fingerprint import fingerprint
from rewards.core.code.function import Function, source_of
from rewards.core.code.signature import layers, signature_of
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.files import Stamp, stamp

Target = Callable[..., Any]
Functions = Target | Iterable[Target] | Mapping[str, Target]

# A function that counts its calls, or keeps a memo, changes its own fingerprint by running. That is no edit, so the
# fingerprint after a run maps to the digest before it.
_before_running = Cache(entries=4096, budget=4096)


@dataclass(frozen=True, eq=False, repr=False)
class Code:
    """What formulas may call, and which of those are terms when there is no spec."""

    name: str  # what messages call it
    functions: Mapping[str, Function]
    weights: Mapping[str, float]  # of the terms: functions, and those that are `kept`
    path: Path | None = None  # absolute; None for functions given in Python
    files: Mapping[Path, Stamp] = field(default_factory=dict)  # it and the user's modules that it imports, as loaded
    has_weights: bool = True  # False for a file with no WEIGHTS, whose terms and weights were assumed

    @classmethod
    def of(cls, functions: Functions, weights: Mapping[str, float] | None = None) -> Code:
        """Functions given in Python: one, several, or a mapping from their names. Each is a term."""
        named = _named(functions)
        if not named:
            raise RewardError("a reward needs at least one function.", code="bad-value")
        peers = tuple(named.values())
        described = {name: describe(name, target, peers=peers) for name, target in named.items()}
        given = checked_weights({} if weights is None else weights, "weights")
        for name in given:
            if name not in described:
                cause = f"weights names {quoted(name)}, but there is no such function.{suggest(name, described)}"
                raise RewardError(cause, code="unknown-name")
        return cls(next(iter(named)) if len(named) == 1 else "functions", described, dict.fromkeys(named, 1.0) | given)

    @property
    def kept(self) -> list[str]:
        """The names in a file's WEIGHTS that are no functions. Each pays the run's term or signal of that name."""
        return [name for name in self.weights if name not in self.functions]

    @property
    def is_stale(self) -> bool:
        """Whether one of its files has changed since it was loaded."""
        return any(stamp(path) != was for path, was in self.files.items())

    def current(self) -> Code:
        """Itself, unless a function given in Python now uses other values. A loaded file stays as it was loaded."""
        if self.path is not None or all(_digest(it.target) == it.digest for it in self.functions.values()):
            return self
        return Code.of({name: function.target for name, function in self.functions.items()}, self.weights)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Code) and self._digests == other._digests and self.weights == other.weights

    def __hash__(self) -> int:
        return hash(frozenset(self._digests.items()))

    @property
    def _digests(self) -> dict[str, str]:
        return {name: function.digest for name, function in self.functions.items()}

    def __repr__(self) -> str:
        return f"<Code {self.name!r}: {', '.join(self.functions)}>"


def describe(
    name: str, target: Target, *, path: Path | None = None, sources: str | None = None, peers: tuple[Target, ...] = ()
) -> Function:
    """`target` as a `Function`. `path` and `sources` are the file that was loaded, and a digest of all its files."""
    signature = signature_of(target)
    if signature is None:
        cause = f"the arguments of {name}() can't be told. Wrap it in a function whose arguments name signals."
        raise RewardError(cause, code="bad-code")
    digest, reached = fingerprint(target, sources)
    innermost = next((layer for layer in reversed(layers(target)) if isinstance(layer, FunctionType)), None)
    source = source_of(innermost) if innermost else ""
    loaded_file = None if path is None else str(path)
    return Function(
        name,
        target,
        signature,
        _before_running.get(digest) or digest,
        source,
        tuple(dict.fromkeys([source, *map(source_of, reached)])),
        path,
        innermost.__code__.co_filename if innermost else loaded_file,
        innermost.__code__.co_firstlineno if innermost else None,
        peers,
    )


@contextmanager
def own_changes_ignored(function: Function) -> Iterator[None]:
    """Around calls of a function: what they change does not count as an edit of it, or of those given with it."""
    before = [_digest(target) for target in function.peers]
    try:
        yield
    finally:
        for target, digest in zip(function.peers, before, strict=True):
            _before_running.put(fingerprint(target).digest, digest, 1)


def checked_weights(weights: object, subject: str) -> dict[str, float]:
    """`weights` as floats, or an error for the first that is no number or has no name."""
    if not isinstance(weights, Mapping):
        cause = f"{subject} should be a dict of functions' names and numbers, not {quoted(weights)}."
        raise RewardError(cause, code="bad-value")
    for name, weight in weights.items():
        if not isinstance(name, str) or not name.strip():
            cause = f"each key of {subject} should be a name in quotes, not {quoted(getattr(name, '__name__', name))}."
            raise RewardError(cause, code="unknown-name")
        if not isinstance(weight, Real) or not math.isfinite(weight):
            raise RewardError(f"in {subject}, '{name}' needs a finite number, not {quoted(weight)}.", code="bad-value")
    return {name: float(weight) for name, weight in weights.items()}


def _digest(target: Target) -> str:
    digest = fingerprint(target).digest
    return _before_running.get(digest) or digest


def _named(functions: Functions) -> dict[str, Target]:
    if isinstance(functions, Mapping):
        pairs = list(functions.items())
    elif isinstance(functions, Iterable) and not callable(functions) and not isinstance(functions, str):
        pairs = [(_own_name(target), target) for target in functions]
    else:
        pairs = [(_own_name(functions), functions)]
    named: dict[str, Target] = {}
    for name, target in pairs:
        if not callable(target):
            raise RewardError(f"{quoted(target)} is not a function.", code="bad-value")
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise RewardError(
                f"a function's name must be one that Python allows, not {quoted(name)}.", code="bad-value"
            )
        numbered = (f"{name}_{number}" for number in range(2, len(pairs) + 2))
        named[next(free for free in (name, *numbered) if free not in named)] = target
    return named


def _own_name(target: Any) -> str:
    """That of a function, of the one inside a partial, or of a callable object's class."""
    while hasattr(target, "func") and not hasattr(target, "__name__"):
        target = target.func
    name = str(getattr(target, "__name__", None) or getattr(target, "name", None) or type(target).__name__)
    return "function" if name == "<lambda>" else re.sub(r"\W|^(?=\d)", "_", name)
