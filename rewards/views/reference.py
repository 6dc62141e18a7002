"""What a formula can name, as tables: a run's signals with their shapes, and the functions with a line of help."""

import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from rewards.analysis.names import number
from rewards.core.code import Code, Function
from rewards.core.code.signature import REQUIRED
from rewards.core.errors import RewardError, quoted
from rewards.core.formula.ops import FUNCTIONS
from rewards.core.run.run import Run
from rewards.core.scoring.shapes import shape_of
from rewards.core.spec.spec import Spec
from rewards.io.infer.spec_writer import SpecWriter

_SHOWN_ELEMENTS = 3
_ELEMENT = re.compile(r"(.+)_(\d+)")
_BUILT_IN = {"first": "1 on an episode's first step.", "last": "1 on an episode's last step.", "pi": "3.14159…"}


def aliases(run: Run) -> dict[str, str]:
    """Each recorded column and array, by a name that formulas can use."""
    writer = SpecWriter("", {})
    others = [column for column in ("reward", "finished", "step") if column in run.columns]
    columns = dict.fromkeys([*run.arrays, *run.signals, *run.texts, *others])
    return {writer.signal(column): column for column in columns}


def signals(run: Run, spec: Spec) -> pd.DataFrame:
    """The Signal, Shape and About of each signal, derived signal and parameter. An array stands for its columns."""
    rows = {}
    columns = {name: column for name, column in aliases(run).items() if not _is_element(run, column)}
    examples = run.cached("first values", lambda: _examples(run, columns.values()), lambda found: 200 * len(found))
    for name, column in columns.items():
        rows[name] = _shape(run, column), examples[column] if name == column else f"The column {column}"
    for name, signal in spec.model.signals.items():
        if signal.model:
            rows[name] = "number", signal.about or f"The reward model {signal.model}"
        elif name not in rows or signal.formula:
            rows[name] = _derived_shape(run, spec, name), signal.about or signal.formula or signal.column or ""
        elif signal.about:
            rows[name] = rows[name][0], signal.about
    for name, param in spec.model.params.items():
        rows[name] = "parameter", param.about or f"{spec.knobs[name]:g}"
    for name, about in _BUILT_IN.items():
        rows.setdefault(name, ("number", about))
    return pd.DataFrame([(name, *row) for name, row in rows.items()], columns=["Signal", "Shape", "About"])


def functions(spec: Spec, code: Code | None) -> pd.DataFrame:
    """The Function and About of the user's own, the tier tables and the built-in ones. The first of a name counts."""
    rows = {name: (f"{name}(x)", table.about or "A tier table.") for name, table in spec.model.tiers.items()}
    for name, function in (code.functions if code else {}).items():
        rows.setdefault(name, (_call(function), _about(function)))
    for name, op in FUNCTIONS.items():
        rows.setdefault(name, (name, op.doc))
    return pd.DataFrame(rows.values(), columns=["Function", "About"])


def found(table: pd.DataFrame, words: str) -> pd.DataFrame:
    """The rows that have every one of the words somewhere, in any letter case."""
    wanted = words.lower().split()
    return table[[all(word in " ".join(row).lower() for word in wanted) for row in table.itertuples(index=False)]]


def _call(function: Function) -> str:
    """A call that a formula may copy: the signals that a function for arrays takes, and any function's knobs."""
    signals = _required(function) if function.convention == "arrays" else []
    knobs = [f"{name}={value:g}" for name, value in function.defaults.items()]
    return f"{function.name}({', '.join([*signals, *knobs])})"


def _about(function: Function) -> str:
    """What a trainer gives a function has no name in a formula, so it is told here."""
    given = [] if function.convention == "arrays" else _required(function)
    reads = f"Reads {', '.join(given)}." if given else ""
    return " ".join(filter(None, [function.about, reads, f"({function.place})"]))


def _required(function: Function) -> list[str]:
    return [name for name, argument in function.arguments.items() if argument.default is REQUIRED]


def _examples(run: Run, columns: Iterable[str]) -> dict[str, str]:
    """Each column's or array's value on the run's first step, or the start of it."""
    held = {column: run.columns_of(column)[:_SHOWN_ELEMENTS] or (column,) for column in columns}
    (row,) = run.store.slice(0, 1, sorted({name for names in held.values() for name in names})).to_pylist()
    examples = {}
    for column, names in held.items():
        cells = np.ravel(np.array([row[name] for name in names], dtype=object))[:_SHOWN_ELEMENTS]
        shown = [_cell(cell) for cell in cells]
        is_cut = math.prod(run.arrays.get(column, ())) > len(shown)
        examples[column] = f"First step: {', '.join([*shown, *['…'] * is_cut])}"
    return examples


def _cell(value: object) -> str:
    if isinstance(value, int | float) and not math.isnan(value):
        return number(value, 3 if abs(value) < 1000 else 6)
    return "missing" if value is None or isinstance(value, float) else quoted(value)


def _is_element(run: Run, column: str) -> bool:
    """Whether it is one of the columns x_0, x_1, … that make up an array."""
    parts = _ELEMENT.fullmatch(column)
    if parts is None or column in run.arrays or parts[1] in run.columns:
        return False
    return parts[1] in run.arrays and int(parts[2]) < math.prod(run.arrays[parts[1]])


def _shape(run: Run, column: str) -> str:
    return "text" if column in run.texts else _in_words(run.arrays.get(column, ()))


def _derived_shape(run: Run, spec: Spec, name: str) -> str:
    try:
        shape = shape_of(spec.program.signals[name], run)
    except RewardError:
        return "not in this run"
    return _in_words(shape) if isinstance(shape, tuple) else "text"


def _in_words(shape: tuple[int, ...]) -> str:
    return f"array of {' × '.join(map(str, shape))}" if shape else "number"
