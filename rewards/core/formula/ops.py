"""Every function and operator of the formula language, each defined once.

Parsing, arrays, online pay, bounds, the Python export and the editor's help all follow from an `Op`. To add a
function, add an `Op` to `_FUNCTIONS`. A plain one needs only a name, its array form and a line of help.

Missing is NaN. It spreads through everything except a decided `and` or `or`, the branch that `where` does not take,
and `has`. Arithmetic is IEEE, so `min(1 / x, 5)` is 5 at zero.
"""

import ast
import builtins
import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from rewards.core.formula import axes, intervals, shapes, shortcuts, texts
from rewards.core.formula.intervals import Interval
from rewards.core.formula.running import Running, Since
from rewards.core.formula.shapes import Shape
from rewards.core.formula.stateful import EpisodeState, Previous, RunningZScore, RunState
from rewards.core.formula.tiers import MATCHES, first_match


class Reach(IntEnum):
    """How much of a run a value on one step depends on."""

    NOTHING = 0  # numbers and knobs: it is the same on every step
    STEP = 1  # that step's signals
    EPISODE = 2  # other steps of the same episode and agent, or the step's place among them
    RUN = 3  # other episodes, so it can't be computed on one episode alone


class Ordering(NamedTuple):
    """Which of <, <=, > and >= a comparison is."""

    less: bool
    strict: bool


@dataclass(frozen=True, eq=False)
class Op:
    """One operation. Every field after `doc` has a default that is right for a plain function of one argument.

    A plain function works on one step's numbers, element by element, and is missing where one of them is.
    """

    name: str  # `Node.op`. Answers cached on disk are filed under it, so it keeps its meaning for good
    array: Callable[..., Any] | None = None  # on NumPy floats, arrays or scalars. None for a leaf and with `state`
    doc: str = ""  # a line for the editor's help

    # How it is written.
    arity: tuple[int, int | None] = (1, 1)  # the fewest arguments, and the most or None
    syntax: type[ast.AST] | None = None  # the Python operator that spells it
    called: str | None = None  # its name in a formula, if that is not `name`
    on_column: str | None = None  # the leaf that it becomes when its argument is a recorded column
    alone: str | None = None  # the operation that it is with one argument
    takes_pattern: bool = False  # a pattern in quotes follows its argument, and becomes `Node.data`

    # What it takes and gives: a rule from `shapes.py`. By default it broadcasts numbers and arrays.
    shape: Callable[..., Shape] | None = None

    # How it is computed.
    on_texts: Callable[..., Any] | None = None  # in place of `array`, when an argument is a text
    folds: bool = False  # `array` takes two arguments, and more are joined from left to right
    takes_data: bool = False  # each form gets `Node.data` before the arguments
    shortcut: Callable[..., Any] | None = None  # quicker than `array` for some arguments, and None for the rest
    # On Python floats, for online pay, where `array` takes microseconds. Where it raises, as for 1 / 0 or log(0),
    # `array` gives the IEEE answer. By default `array` does it all.
    scalar: Callable[..., float] | None = None
    scalar_pair: Callable[[float, float], float] | None = None  # quicker still, for just two arguments
    # An interval from those of the arguments. By default the result may be anything, or missing.
    bounds: Callable[..., Interval] = intervals.unknown
    hides_missing: bool = False  # `bounds` alone says whether the result may be missing, whatever the arguments may
    # The name of its function in `io/export/runtime`. A plain function needs none: a NumPy function is written by
    # its name, and a `def` is copied. An operator is written as itself.
    export: str | None = None

    # What it reads besides its arguments.
    reach: Reach = Reach.NOTHING
    state: EpisodeState | RunState | None = None  # what it remembers of earlier steps

    # What analyses ask of it.
    caps: bool = False  # its constant arguments are limits on the result
    saturates: bool = False  # the result may stay the same while an argument moves far
    ordering: Ordering | None = None

    def __post_init__(self) -> None:
        is_lambda = getattr(self.array, "__name__", None) == "<lambda>"
        if self.doc and self.export is None and (is_lambda or self.folds or self.shape or self.state):
            raise TypeError(f"{self.name}() can't be exported: give it `export`, or make it a plain `def`.")

    @property
    def title(self) -> str:
        """What a message calls it."""
        if self.doc:
            return f"{self.called or self.name}()"
        return _TITLES.get(self.name, "an operator")

    def apply(self, args: Iterable[Any], data: Any = None) -> Any:
        """The array form on `args`, laid out as `axes.py` says. If it folds, each is drawn only when its turn comes."""
        assert self.array is not None
        if self.folds:
            return reduce(self.array, args)
        given = list(args)
        form = self.on_texts if self.on_texts and any(map(texts.is_text, given)) else self.array
        return self.with_data(form, data)(*given)

    def with_data(self, form: Callable[..., Any], data: Any) -> Callable[..., Any]:
        """One of this operation's forms as a function of the arguments alone, given a node's `data`."""
        return partial(form, data) if self.takes_data else form


def _array_or_missing(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """For a function that would answer even for NaN, as comparisons and `nan ** 0` do."""
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, function(a, b))


def _scalar_or_missing(function: Callable[..., float]) -> Callable[..., float]:
    return lambda *args: math.nan if any(map(math.isnan, args)) else float(function(*args))


def _comparison(
    name: str, syntax: type[ast.cmpop], test: np.ufunc, bounds: Callable[..., Interval], ordering: Ordering | None
) -> Op:
    """`name` is also its name in the `operator` module."""
    on_texts = {"eq": texts.equal, "ne": lambda a, b: 1 - texts.equal(a, b)}.get(name)
    return Op(
        name,
        _array_or_missing(test),
        arity=(2, 2),
        syntax=syntax,
        shape=shapes.flags if on_texts else None,
        on_texts=on_texts,
        shortcut=shortcuts.equal if test is np.equal else partial(shortcuts.compare, test),
        scalar=_scalar_or_missing(getattr(operator, name)),
        bounds=bounds,
        ordering=ordering,
    )


def _logic(name: str, syntax: type[ast.boolop], *, decisive: bool, export: str) -> Op:
    """`and` or `or`. One argument whose truth is `decisive` settles it, whatever else is missing."""

    def array(a: Any, b: Any) -> Any:
        a, b = np.abs(np.sign(a)), np.abs(np.sign(b))
        return np.where((a == decisive) | (b == decisive), float(decisive), a * b)

    def scalar(*args: float) -> float:
        result = float(not decisive)
        for arg in args:
            if arg != arg:  # NaN, without the cost of a call
                result = math.nan
            elif bool(arg) is decisive:
                return float(decisive)
        return result

    return Op(
        name,
        array,
        arity=(2, None),
        syntax=syntax,
        folds=True,
        shortcut=partial(shortcuts.logic, decisive),
        scalar=scalar,
        bounds=intervals.either if decisive else intervals.both,
        export=export,
    )


def _reduction(name: str, array: Callable[[Any], Any], doc: str, bounds: Callable[..., Interval]) -> Op:
    export = f"{name}_" if hasattr(builtins, name) else name
    return Op(name, array, doc, shape=shapes.reduced, bounds=bounds, export=export)


def _running(name: str, state: Running, what: str, bounds: Callable[..., Interval]) -> Op:
    doc = f"The {what} so far in this episode and agent. It starts afresh where a second argument holds."
    return Op(name, doc=doc, arity=(1, 2), bounds=bounds, export=name, reach=Reach.EPISODE, state=state)


def _searching(name: str, doc: str, shape: Callable[..., Shape], result: Interval) -> Op:
    def array(pattern: str, given: Any) -> Any:
        from rewards.core.formula import patterns

        return getattr(patterns, name)(pattern, given)

    bounds = intervals.fixed(result)
    return Op(name, array, doc, takes_pattern=True, takes_data=True, shape=shape, bounds=bounds, export=name)


def _of_text(_data: Any, *args: Shape) -> Shape:
    return shapes.of_texts(*args)


def _clip(x: Any, low: Any, high: Any) -> Any:
    return np.minimum(np.maximum(x, low), high)


def _scalar_where(test: float, a: float, b: float) -> float:
    if test != test:  # NaN
        return math.nan
    return a if test else b


def _scalar_finite(x: float) -> float:
    return float(math.isfinite(x))


def _row(comparisons: tuple[str, ...], x: Any, *thresholds: Any) -> Any:
    index = np.where(np.isnan(x), np.nan, len(thresholds))
    for row in reversed(range(len(thresholds))):
        np.putmask(index, MATCHES[comparisons[row]](x, thresholds[row]), row)
    return index


def _scalar_row(comparisons: tuple[str, ...], x: float, *thresholds: float) -> float:
    return math.nan if x != x else first_match(x, comparisons, thresholds)


def _pick(index: Any, *choices: float) -> Any:
    return np.array([*choices, np.nan])[np.where(np.isnan(index), len(choices), index).astype(np.intp)]


# What a formula can call, in the order that help and hints list them.
_FUNCTIONS = (
    Op("abs", np.abs, "The size of a number.", scalar=abs, bounds=intervals.absolute, export="abs"),
    Op("exp", np.exp, "e to the power of a number.", scalar=math.exp, bounds=intervals.rising(np.exp)),
    Op("log", np.log, "The natural logarithm.", scalar=math.log, bounds=intervals.logarithm),
    Op("sqrt", np.sqrt, "The square root.", scalar=math.sqrt, bounds=intervals.square_root),
    Op(
        "tanh",
        np.tanh,
        "The hyperbolic tangent, which squeezes a number to between −1 and 1.",
        scalar=math.tanh,
        bounds=intervals.rising(np.tanh),
        saturates=True,
    ),
    Op(
        "prev",
        doc="The value on the step before, in this episode and agent. On the first step, the value itself.",
        shape=shapes.same,
        bounds=intervals.itself,
        export="prev",
        reach=Reach.EPISODE,
        state=Previous(),
    ),
    Op(
        "zscore",
        doc="Standard deviations from the mean of the term's active steps so far, across episodes.",
        shape=shapes.one_number,
        bounds=intervals.zscore,
        export="zscore",
        reach=Reach.RUN,
        state=RunningZScore(),
    ),
    Op(
        "finite",
        lambda x: np.isfinite(x).astype(np.float64),
        "Whether there is a value on this step.",
        called="has",
        on_column="present",
        shape=shapes.flags,
        on_texts=lambda text: texts.present(text).astype(np.float64),
        shortcut=shortcuts.finite,
        scalar=_scalar_finite,
        bounds=intervals.finite,
        hides_missing=True,
        export="has",
    ),
    Op(
        "min",
        np.minimum,
        "The least of two or more numbers, or along an array's last axis.",
        arity=(2, None),
        alone="amin",
        folds=True,
        scalar=_scalar_or_missing(min),
        bounds=intervals.least,
        export="minimum",
        caps=True,
        saturates=True,
    ),
    Op(
        "max",
        np.maximum,
        "The greatest of two or more numbers, or along an array's last axis.",
        arity=(2, None),
        alone="amax",
        folds=True,
        scalar=_scalar_or_missing(max),
        bounds=intervals.greatest,
        export="maximum",
        caps=True,
        saturates=True,
    ),
    Op(
        "clip",
        _clip,
        "The first number, kept between the second and the third.",
        arity=(3, 3),
        scalar=_scalar_or_missing(lambda x, low, high: min(max(x, low), high)),
        bounds=intervals.rising(_clip),
        export="clip",
        caps=True,
        saturates=True,
    ),
    Op(
        "where",
        lambda test, a, b: np.where(np.isnan(test), np.nan, np.where(test != 0, a, b)),
        "The second argument where the first holds, and the third elsewhere.",
        arity=(3, 3),
        syntax=ast.IfExp,
        shape=shapes.where,
        on_texts=texts.where,
        shortcut=shortcuts.where,
        scalar=_scalar_where,
        bounds=intervals.where,
        hides_missing=True,
        export="where",
    ),
    Op("sin", np.sin, "The sine of an angle in radians.", scalar=math.sin, bounds=intervals.within(-1, 1)),
    Op("cos", np.cos, "The cosine of an angle in radians.", scalar=math.cos, bounds=intervals.within(-1, 1)),
    Op(
        "atan2",
        np.arctan2,
        "The angle in radians of the point (x, y), written atan2(y, x).",
        arity=(2, 2),
        scalar=math.atan2,
        bounds=intervals.fixed(Interval(-math.pi, math.pi)),
    ),
    Op("sign", np.sign, "−1, 0 or 1, by a number's sign.", bounds=intervals.rising(np.sign), saturates=True),
    Op("floor", np.floor, "A number rounded down to a whole one.", bounds=intervals.rising(np.floor)),
    _reduction("sum", axes.total, "The sum along an array's last axis.", intervals.total),
    _reduction("mean", axes.mean, "The mean along an array's last axis.", intervals.itself),
    _reduction("norm", axes.norm, "The Euclidean length along an array's last axis.", intervals.norm),
    _reduction("any", axes.any_of, "Whether any element along an array's last axis holds.", intervals.truth),
    _reduction("all", axes.all_of, "Whether every element along an array's last axis holds.", intervals.truth),
    _running("cumsum", Running(np.add, 0.0), "sum", intervals.running_total),
    _running("cummin", Running(np.fmin, math.nan), "least value", intervals.itself),
    _running("cummax", Running(np.fmax, math.nan), "greatest value", intervals.itself),
    Op(
        "since",
        doc="The steps since a flag last held: 0 on that step. Before the first, the steps so far.",
        bounds=intervals.fixed(intervals.COUNT),
        hides_missing=True,
        export="since",
        reach=Reach.EPISODE,
        state=Since(np.add, 0.0),
    ),
    Op(
        "len",
        texts.length,
        "The number of characters in a text, or of entries in an array.",
        shape=shapes.length,
        bounds=intervals.fixed(intervals.COUNT),
        export="length",
    ),
    Op(
        "words",
        texts.words,
        "The number of words in a text, split at white space.",
        shape=shapes.of_texts,
        bounds=intervals.fixed(intervals.COUNT),
        export="words",
    ),
    _searching("matches", "Whether a pattern is found anywhere in a text.", _of_text, intervals.FLAG),
    _searching("count", "How often a pattern is found in a text.", _of_text, intervals.COUNT),
    _searching(
        "extract",
        "The first group of a pattern's first match in a text, or missing.",
        shapes.extracted,
        intervals.ANY_OR_MISSING,
    ),
    Op("number", texts.number, "The number that a text spells, or missing.", shape=shapes.flags, export="number"),
)

# `a - b` is the sum of `a` and `-b`.
_OPERATORS = (
    Op(
        "add",
        np.add,
        arity=(2, None),
        syntax=ast.Add,
        folds=True,
        scalar=lambda *args: sum(args),
        scalar_pair=operator.add,
        bounds=intervals.rising(lambda *ends: reduce(np.add, ends)),
    ),
    Op(
        "mul",
        np.multiply,
        arity=(2, None),
        syntax=ast.Mult,
        folds=True,
        scalar=lambda *args: math.prod(args),
        scalar_pair=operator.mul,
        bounds=intervals.product,
    ),
    Op("neg", np.negative, syntax=ast.USub, scalar=operator.neg, bounds=intervals.negative),
    Op("div", np.divide, arity=(2, 2), syntax=ast.Div, scalar=operator.truediv, bounds=intervals.quotient),
    Op(
        "floordiv",
        np.floor_divide,
        arity=(2, 2),
        syntax=ast.FloorDiv,
        scalar=operator.floordiv,
        bounds=intervals.floored_quotient,
    ),
    Op("mod", np.mod, arity=(2, 2), syntax=ast.Mod, scalar=operator.mod, bounds=intervals.remainder),
    Op(
        "pow",
        _array_or_missing(np.power),
        arity=(2, 2),
        syntax=ast.Pow,
        shortcut=shortcuts.power,
        scalar=_scalar_or_missing(math.pow),
        bounds=intervals.power,
    ),
    _comparison("lt", ast.Lt, np.less, intervals.less, Ordering(less=True, strict=True)),
    _comparison("le", ast.LtE, np.less_equal, intervals.at_most, Ordering(less=True, strict=False)),
    _comparison("gt", ast.Gt, np.greater, intervals.greater, Ordering(less=False, strict=True)),
    _comparison("ge", ast.GtE, np.greater_equal, intervals.at_least, Ordering(less=False, strict=False)),
    _comparison("eq", ast.Eq, np.equal, intervals.equal, None),
    _comparison("ne", ast.NotEq, np.not_equal, intervals.unequal, None),
    _logic("and", ast.And, decisive=False, export="all_of"),
    _logic("or", ast.Or, decisive=True, export="any_of"),
    Op(
        "not",
        lambda x: 1.0 - np.abs(np.sign(x)),
        syntax=ast.Not,
        shortcut=shortcuts.opposite,
        scalar=lambda x: math.nan if x != x else float(not x),
        bounds=intervals.opposite,
        export="not_",
    ),
)

# What the compiler builds with. `nodes.py` lists their arguments and data.
_INTERNAL = (
    Op("const"),
    Op("text", takes_data=True, shape=lambda _: shapes.TEXT),
    Op("knob"),
    Op("signal", bounds=lambda: intervals.ANY, reach=Reach.STEP),
    Op("present", scalar=_scalar_finite, bounds=lambda: intervals.FLAG, reach=Reach.STEP),
    Op("first", bounds=lambda: intervals.FLAG, reach=Reach.EPISODE),
    Op("last", bounds=lambda: intervals.FLAG, reach=Reach.EPISODE),
    Op("bucket", reach=Reach.STEP),
    Op("call", shape=lambda *_: (), reach=Reach.EPISODE),  # of a user's function. The run's steps work it out
    Op(
        "true",
        lambda x: (np.isfinite(x) & (x != 0)).astype(np.float64),
        shortcut=shortcuts.true,
        scalar=lambda x: float(math.isfinite(x) and x != 0),
        bounds=intervals.true,
        hides_missing=True,
    ),
    Op("row", _row, takes_data=True, shortcut=shortcuts.row, scalar=_scalar_row, bounds=intervals.row),
    Op(
        "pick",
        _pick,
        scalar=lambda index, *choices: math.nan if index != index else choices[int(index)],
        bounds=intervals.pick,
        saturates=True,
    ),
    Op(
        "index",
        axes.index,
        takes_data=True,
        shape=shapes.indexed,
        shortcut=axes.index,  # so that only what is picked is turned into double precision
        bounds=lambda _, x: x,
    ),
    Op("stack", axes.stack, arity=(1, None), shape=shapes.stacked, bounds=intervals.among, export="stack"),
    Op(
        "contains",
        texts.contains,
        arity=(2, 2),
        shape=shapes.of_texts,
        bounds=intervals.fixed(intervals.FLAG),
        export="contains",
    ),
    Op(
        "model",
        lambda model, *texts: model.scores(*texts),
        takes_data=True,
        shape=_of_text,
        bounds=lambda model, *_: intervals.FLAG if model.label else intervals.ANY,
        export="model_score",
        reach=Reach.STEP,  # even on a constant text, it doesn't run before there is a run to score
    ),
    Op("model_cut", lambda model, *texts: model.cuts(*texts), takes_data=True, shape=_of_text, reach=Reach.STEP),
    _reduction("amin", axes.least, "", intervals.itself),
    _reduction("amax", axes.greatest, "", intervals.itself),
)
_TITLES = {
    **{"add": "'+' or '-'", "mul": "'*'", "div": "'/'", "pow": "'**'", "contains": "'in'"},
    **{"index": "an index", "stack": "a list", "row": "a tier table", "amin": "min()", "amax": "max()"},
    "model": "a reward model",
}

OPS = {op.name: op for op in (*_FUNCTIONS, *_OPERATORS, *_INTERNAL)}
FUNCTIONS = {op.called or op.name: op for op in _FUNCTIONS}  # by the name that a formula calls
OPERATORS = {op.syntax: op for op in OPS.values() if op.syntax}
