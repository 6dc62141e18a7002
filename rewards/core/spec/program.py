"""Compile a spec's formulas into one expression graph. Knob values are not part of it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from rewards.core.errors import RewardError, suggest
from rewards.core.formula import parse as formula
from rewards.core.formula.nodes import ONE, ZERO, Column, Node, add, every, knob, mul, node, only, walk
from rewards.core.spec.schema import UNEXPLAINED, Key, SpecError, SpecFile

MAX_SIGNAL_CHAIN = 20  # derived signals built on one another
MAX_DEPTH = 100  # of a formula with its derived signals written out


@dataclass(frozen=True, eq=False)
class CompiledTerm:
    name: str
    bucket: str
    when: Node
    formula: Node
    muted: bool

    @cached_property
    def active(self) -> Node:
        return _holds(self.when)

    @cached_property
    def unweighted(self) -> Node:
        """The formula on active rows where it has a value, and 0 elsewhere."""
        return only(every(self.active, node("finite", self.formula)), self.formula)

    @cached_property
    def value(self) -> Node:
        return ZERO if self.muted else mul(knob(self.name), self.unweighted)


@dataclass(frozen=True, eq=False)
class Program:
    """What `Spec.set` shares between a spec and its re-weighted copies."""

    model: SpecFile
    terms: tuple[CompiledTerm, ...]
    ranges: Mapping[Node, tuple[float | None, float | None]]
    outcome: Node | None
    uses: Mapping[Column, Key]  # each column that the reward reads, and the first key that reads it
    optional: frozenset[Column]  # those tested with has(), which a run may lack
    cache: dict[object, object] = field(default_factory=dict)

    @cached_property
    def buckets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(term.bucket for term in self.terms))

    def total(self, values: Mapping[str, Node] | None = None) -> Node | None:
        """A step's reward given its terms' `values`, or None when it is their plain sum."""
        if self.model.total.strip() == "sum":
            return None
        return _total(self.model, self.terms, values or {term.name: term.value for term in self.terms})


def row_knob(table: str, row: str, part: str) -> str:
    return f"{table}.{row}.{part}"


def otherwise_knob(table: str) -> str:
    return f"{table}.otherwise"


def knob_keys(model: SpecFile) -> dict[str, tuple[Key, float]]:
    """Each knob's name, with its key in the file and its value there."""
    found: list[tuple[str, Key, float]] = []
    found += [(name, ("terms", name, "weight"), term.weight) for name, term in model.terms.items()]
    found += [(name, ("params", name, "value"), param.value) for name, param in model.params.items()]
    for name, table in model.tiers.items():
        for index, row in enumerate(table.rows):
            for part in ("threshold", "value"):
                key: Key = ("tiers", name, "rows", index, part)
                found.append((row_knob(name, row.id, part), key, getattr(row, part)))
        found.append((otherwise_knob(name), ("tiers", name, "otherwise"), table.otherwise))
    found.append(("discount", ("discount",), model.discount))
    knobs: dict[str, tuple[Key, float]] = {}
    for name, key, value in found:
        if name in knobs:
            clash = key if len(key) > 1 else knobs[name][0]
            raise SpecError(clash[:-1], f"two knobs are named '{name}'. Rename one.")
        knobs[name] = key, value
    return knobs


def compile_spec(model: SpecFile) -> Program:
    """Parse and link every formula of `model`, and raise `SpecError` for the first fault."""
    buckets = {name: term.bucket or name for name, term in model.terms.items()}
    for bucket in model.mute:
        if bucket != UNEXPLAINED and bucket not in buckets.values():
            raise SpecError(("mute",), f"there is no bucket '{bucket}'.{suggest(bucket, buckets.values())}")
    everywhere = _Scope(model, ONE)
    ranges = {everywhere.name(name): (signal.min, signal.max) for name, signal in model.signals.items()}
    terms, roots = [], dict[Key, Node]()
    for name, term in model.terms.items():
        when = ONE if term.when is None else everywhere.parse(("terms", name, "when"), term.when)
        body = _Scope(model, _holds(when)).parse(("terms", name, "formula"), term.formula)
        terms.append(CompiledTerm(name, buckets[name], when, body, buckets[name] in model.mute))
        roots["terms", name, "when"], roots["terms", name, "formula"] = when, body
    roots["total",] = _total(model, terms, dict.fromkeys(model.terms, ZERO))
    uses, optional = dict[Column, Key](), set[Column]()
    for key, root in roots.items():
        for item in walk([root]):
            if item.op in ("signal", "present"):
                uses.setdefault(item.data, key)
            if item.op == "present":
                optional.add(item.data)
    outcome = None
    if model.outcome is not None:
        declared = model.outcome in model.signals
        outcome = everywhere.name(model.outcome) if declared else node("signal", data=Column(model.outcome))
    return Program(model, tuple(terms), ranges, outcome, uses, frozenset(optional))


def _holds(when: Node) -> Node:
    return ONE if when is ONE else node("true", when)


def _total(model: SpecFile, terms: Collection[CompiledTerm], values: Mapping[str, Node]) -> Node:
    parts: dict[str, list[Node]] = {}
    for term in terms:
        parts.setdefault(term.bucket, []).append(values[term.name])
    sums = {bucket: add(*members) for bucket, members in parts.items()}
    return _Scope(model, ONE, sums).parse(("total",), model.total)


class _Scope:
    """The names of one spec. `counted` is the rows that `zscore` runs over."""

    def __init__(self, model: SpecFile, counted: Node, buckets: Mapping[str, Node] | None = None) -> None:
        self.model, self.counted, self.buckets = model, counted, buckets
        self.tables = model.tiers.keys()
        self.derived: dict[str, Node] = {}
        self.deriving: list[str] = []

    def parse(self, key: Key, text: str) -> Node:
        try:
            result = formula.parse(text, self)
        except SpecError:
            raise
        except RewardError as error:
            raise SpecError(key, str(error)) from None
        if self.buckets is None and result.depth > MAX_DEPTH:
            raise SpecError(key, f"with its derived signals it is nested more than {MAX_DEPTH} levels deep.")
        return result

    def name(self, name: str) -> Node:
        if name in ("first", "last"):
            return node(name)
        if name == "discount" or name in self.model.params:
            return knob(name)
        if name == "sum":
            return add(*self.step_buckets("sum").values())
        if name in ("weights", "buckets"):
            raise RewardError(f"'{name}' needs a name after it, as in {name}.NAME.")
        if name in self.tables and name not in self.model.signals:
            raise RewardError(f"'{name}' is a tier table. Call it on a signal, as in {name}(x).")
        signal = self.model.signals.get(name)
        if signal is None:
            return node("signal", data=Column(name))
        if signal.formula is None:
            return node("signal", data=Column(signal.column or name, signal.default))
        return self.derive(name, signal.formula)

    def derive(self, name: str, text: str) -> Node:
        if name in self.deriving:
            loop = " → ".join([*self.deriving[self.deriving.index(name) :], name])
            raise SpecError(("signals", name), f"it depends on itself: {loop}.")
        if name not in self.derived:
            self.deriving.append(name)
            try:
                if len(self.deriving) > MAX_SIGNAL_CHAIN:
                    raise RecursionError
                self.derived[name] = self.parse(("signals", name, "formula"), text)
            except RecursionError:
                raise SpecError(("signals", name), "derived signals are nested too deeply here.") from None
            self.deriving.pop()
        return self.derived[name]

    def member(self, family: str, name: str) -> Node:
        known: Collection[str] = self.model.terms if family == "weights" else self.step_buckets("buckets")
        if name not in known:
            kind = "term" if family == "weights" else "bucket"
            raise RewardError(f"there is no {kind} '{name}'.{suggest(name, known)}")
        return knob(name) if family == "weights" else self.step_buckets("buckets")[name]

    def step_buckets(self, word: str) -> Mapping[str, Node]:
        if self.buckets is None or self.deriving:
            raise RewardError(f"'{word}' can be used only in 'total'.")
        return self.buckets

    def call(self, name: str, args: list[Node]) -> Node:
        special: dict[str, Callable[[Node], Node]] = {
            "zscore": lambda x: node("zscore", x, self.counted),
            "has": lambda x: node("present", data=x.data) if x.op == "signal" else node("finite", x),
        }
        if name in special:
            return special[name](args[0])
        if name not in self.tables:
            return node(name, *args)
        rows = self.model.tiers[name].rows
        thresholds = [knob(row_knob(name, row.id, "threshold")) for row in rows]
        values = [knob(row_knob(name, row.id, "value")) for row in rows]
        matched = node("row", args[0], *thresholds, data=tuple(row.op for row in rows))
        return node("pick", matched, *values, knob(otherwise_knob(name)))
