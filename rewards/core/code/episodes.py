"""Call a function on one episode's arrays, each in the type that its writer would expect.

The arrays are copies: NumPy's, or torch's if the function has a `Tensor` annotation or is scripted. Floats are in
double precision. A text is an array too, unless it is annotated `str` and the episode has one step.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from typing import Any, Literal, NamedTuple

import numpy as np

from rewards.core.code.function import Function
from rewards.core.code.results import episode_result
from rewards.core.code.running import FAULTS, Invoker, failure
from rewards.core.errors import listed
from rewards.core.formula.arrays import Floats, Ints

Kind = Literal["bool", "int", "float"]
FLAG_NAMES = frozenset({"first", "last", "done", "finished", "terminated", "truncated"})
_DTYPES = {"bool": np.bool_, "int": np.int64, "float": np.float64}
_TYPE_FAULTS = (TypeError, IndexError, RuntimeError)  # as NumPy and torch refuse a float for a flag or an index
_MOST_NARROWINGS = 16


@dataclass(frozen=True, eq=False)
class StepValues:
    """An argument's floats or texts on many steps, with the step as the first axis. `kind` is what was recorded."""

    values: Any
    kind: Kind = "float"

    @property
    def is_text(self) -> bool:
        return bool(self.values.dtype == object)

    @cached_property
    def narrowest(self) -> Kind:
        """The narrowest kind that holds every value that is not missing."""
        if self.is_text:
            return "float"
        known = self.values[~np.isnan(self.values)]
        if ((known == 0) | (known == 1)).all():
            return "bool"
        return "int" if (known == np.round(known)).all() and np.isfinite(known).all() else "float"


class _Types(NamedTuple):
    """How to give the arguments, where that is not as they were recorded."""

    kinds: Mapping[str, Kind] = {}
    single: bool = False  # floats in single precision


class EpisodeCaller:
    """Calls a function for arrays. `fixed` holds the arguments that are the same on every step, such as knobs.

    Logs often hold flags and ids as floats. If the function refuses those, it is called again with them as bools or
    ints, where that changes no value. So is a torch function with floats in single precision.
    """

    def __init__(self, function: Function, fixed: Mapping[str, Any]) -> None:
        self.function = function
        self.fixed = fixed
        self.invoke = Invoker(function)
        self._types = _Types()  # those that last worked
        self._annotations = {name: argument.annotation for name, argument in function.arguments.items()}
        self._inverted = set(re.findall(r"~\s*(\w+)", function.source))
        self._uses_torch = function.uses_torch

    def __call__(self, signals: Mapping[str, StepValues], rows: Ints | slice, steps: int, where: str) -> Floats:
        """The result on one episode's `rows`: a number for each step, or one without an axis for the episode."""
        errors = []
        for types in self._attempts(signals):
            try:
                given = {name: self._argument(name, signal, rows, types) for name, signal in signals.items()}
                fixed = {name: self._fixed(name, value, types) for name, value in self.fixed.items()}
                result = self.invoke(fixed | given)
            except _TYPE_FAULTS as error:
                errors.append(error)
            except FAULTS as error:
                raise failure(self.function, error, where, self._hint(signals, error, steps)) from error
            else:
                self._types = types
                return episode_result(self.function, result, steps, where)
        raise failure(self.function, errors[0], where, self._hint(signals, errors[0], steps)) from errors[0]

    def _attempts(self, signals: Mapping[str, StepValues]) -> Iterator[_Types]:
        yield self._types
        if self._uses_torch and not self._types.single:
            yield self._types._replace(single=True)
        narrow: dict[str, Kind] = {
            name: it.narrowest for name, it in signals.items() if it.narrowest not in ("float", it.kind)
        }
        few = islice((names for size in (1, 2) for names in combinations(narrow, size)), _MOST_NARROWINGS)
        choices: list[dict[str, Kind]] = [{name: narrow[name] for name in names} for names in few]
        choices += [narrow, dict.fromkeys(narrow, "int"), {}]
        for place, kinds in enumerate(choices):
            if kinds not in (self._types.kinds, *choices[:place]):
                yield _Types(kinds, self._types.single)
                if self._uses_torch and not self._types.single:
                    yield _Types(kinds, single=True)

    def _argument(self, name: str, signal: StepValues, rows: Ints | slice, types: _Types) -> Any:
        """A copy, so that a function that writes to it spoils nothing."""
        values = signal.values[rows]
        if signal.is_text:
            return values[0] if self._annotations.get(name) == "str" and len(values) == 1 else values.copy()
        kind = self._kind(name, signal, types)
        if kind != "float" and np.isnan(values).any():
            kind = "float"
        return self._as_asked(name, np.array(values, dtype=_DTYPES[kind], order="C"), types)

    def _kind(self, name: str, signal: StepValues, types: _Types) -> Kind:
        annotation = self._annotations.get(name, "").lower()
        is_flag = name in FLAG_NAMES or name in self._inverted or "bool" in annotation
        if is_flag and signal.narrowest == "bool":
            return "bool"
        if "float" in annotation:
            return "float"
        kind = types.kinds.get(name, signal.kind)
        order = list(_DTYPES)
        return kind if kind == signal.kind or order.index(signal.narrowest) <= order.index(kind) else signal.kind

    def _fixed(self, name: str, value: Any, types: _Types) -> Any:
        return self._as_asked(name, value.copy(), types) if isinstance(value, np.ndarray) else value

    def _as_asked(self, name: str, values: Any, types: _Types) -> Any:
        if not self._uses_torch or "ndarray" in self._annotations.get(name, "").lower():
            return values
        import torch

        tensor = torch.from_numpy(values)
        return tensor.float() if types.single and tensor.is_floating_point() else tensor

    def _hint(self, signals: Mapping[str, StepValues], error: BaseException, steps: int) -> str:
        """What the function was given, where its writer may have expected something else."""
        texts = [name for name, signal in signals.items() if signal.is_text and self._annotations.get(name) != "str"]
        if texts:
            return f" '{texts[0]}' is an array with a text for each step. For one text, annotate it as str."
        if not self._uses_torch and "numpy.ndarray" in str(error) and "torch" in self.function.source:
            return " It was given NumPy arrays. For tensors, annotate an argument as torch.Tensor."
        if signals and isinstance(error, IndexError | TypeError | ValueError):
            shapes = listed(f"{name} {(steps, *signal.values.shape[1:])}" for name, signal in signals.items())
            return f" It was given a whole episode, with the step as the first axis: {shapes}."
        return ""
