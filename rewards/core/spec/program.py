"""Compile a spec's formulas into one expression graph. Knob values are not part of it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from rewards.core.code import Call, Code
from rewards.core.errors import RewardError, did_you_mean, suggest
from rewards.core.formula.bounds import Limits, limits
from rewards.core.formula.inference import Inference
from rewards.core.formula.nodes import ONE, ZERO, Column, Node, add, every, knob, mul, node, only, substitute, walk
from rewards.core.formula.ops import FUNCTIONS, Reach
from rewards.core.formula.parse import parse
from rewards.core.models.reward_models import RewardModel
from rewards.core.spec.calls import absent_call_node, call_node, function_knob
from rewards.core.spec.normaliser import split_normaliser
from rewards.core.spec.schema import UNEXPLAINED, Key, Signal, SpecError, SpecFile

MAX_SIGNAL_CHAIN = 20  # derived signals built on one another
MAX_DEPTH = 100  # of a formula with its derived signals written out
MAX_OPERANDS = 100_000  # in all of a spec's formulas, each with its derived signals and tier tables written out
_ALL_BUCKETS = node("bucket")  # `sum`


@dataclass(frozen=True, eq=False)
class CompiledTerm:
    """A term's formulas as graphs. Without a condition, `when` is the constant 1."""

    name: str
    bucket: str
    when: Node
    formula: Node
    muted: bool

    @cached_property
    def active(self) -> Node:
        """1 on the rows where `when` has a value other than 0, and 0 elsewhere."""
        return _holds(self.when)

    @cached_property
    def unweighted(self) -> Node:
        """The formula on active rows where it has a value, and 0 elsewhere."""
        return only(every(self.active, node("finite", self.formula)), self.formula)

    @cached_property
    def value(self) -> Node:
        """What the term pays."""
        return ZERO if self.muted else mul(knob(self.name), self.unweighted)


@dataclass(frozen=True, eq=False)
class Program:
    """A compiled spec: what `Spec.set` shares between a spec and its re-weighted copies."""

    model: SpecFile
    terms: tuple[CompiledTerm, ...]
    total_formula: Node | None  # with a `bucket` node for each bucket that it names; None if it is just `sum`
    signals: Mapping[str, Node]  # those under [signals]
    mentions: Mapping[Key, Collection[str]]  # for each formula's key, which of `signals` its own text names
    outcome: Node | None
    uses: Mapping[Column, Key]  # each column that the reward reads, and the first key that reads it
    optional: frozenset[Column]  # those tested with has(), which a run may lack
    code: Code | None  # what was supplied
    calls: Mapping[Node, Key]  # each call of a user's function, and the first key that has it
    cache: dict[object, object] = field(default_factory=dict)

    @cached_property
    def buckets(self) -> tuple[str, ...]:
        """Their names, in the order of their first terms."""
        return tuple(dict.fromkeys(term.bucket for term in self.terms))

    @cached_property
    def ranges(self) -> Mapping[Node, Limits]:
        """The `min` and `max` of each signal under [signals]."""
        return {self.signals[name]: (signal.min, signal.max) for name, signal in self.model.signals.items()}

    def total(self, values: Mapping[str, Node] | None = None) -> Node | None:
        """A step's reward, or None when it is the terms' plain sum. `values` stand in for what the terms pay."""
        if self.total_formula is None:
            return None
        members: dict[str, list[Node]] = {bucket: [] for bucket in self.buckets}
        for term in self.terms:
            members[term.bucket].append(values[term.name] if values else term.value)
        sums = {node("bucket", data=bucket): add(*paid) for bucket, paid in members.items()}
        return substitute(self.total_formula, {**sums, _ALL_BUCKETS: add(*sums.values())})

    def plain_sum(self) -> Node:
        """What the terms pay on a step, added up."""
        return add(*(term.value for term in self.terms))

    def step_reward(self) -> Node:
        """What one step is paid: 0 where the total has no value."""
        total = self.total() or self.plain_sum()
        return only(node("finite", total), total)

    def step_bounds(self, knobs: Mapping[str, float]) -> Limits:
        """Safe limits on one step's reward, while signals are present and inside their ranges."""
        return limits([self.step_reward()], knobs, self.ranges, self.optional)[0]

    def term_bounds(self, knobs: Mapping[str, float]) -> dict[str, Limits]:
        """Safe limits on each unmuted term before its weight, by the term's name."""
        terms = {term.name: term.unweighted for term in self.terms if not term.muted}
        return dict(zip(terms, limits(list(terms.values()), knobs, self.ranges, self.optional), strict=True))


def row_knob(table: str, row: str, part: str) -> str:
    """The name of the knob for a tier row's "threshold" or "value"."""
    return f"{table}.{row}.{part}"


def otherwise_knob(table: str) -> str:
    """The name of the knob for what a tier table gives when no row matches."""
    return f"{table}.otherwise"


def tier_table(item: Node) -> str | None:
    """The name of the tier table that a node looks up, if it does. The input is then `item.args[0].args[0]`."""
    if item.op != "pick" or item.args[-1].op != "knob":
        return None
    return str(item.args[-1].data).removesuffix(".otherwise")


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
    for name, arguments in model.functions.items():
        found += [(function_knob(name, it), ("functions", name, it), value) for it, value in arguments.items()]
    found.append(("discount", ("discount",), model.discount))
    knobs: dict[str, tuple[Key, float]] = {}
    for name, key, value in found:
        if name in knobs:
            to_rename = knobs[name][0] if key == ("discount",) else key
            raise SpecError(to_rename[:-1], f"two knobs are named '{name}'. Rename one.")
        knobs[name] = key, value
    return knobs


def compile_spec(model: SpecFile, code: Code | None = None) -> Program:
    """Parse and link every formula of `model`, and raise `SpecError` for the first fault.

    In the program's own model, `functions` holds just the functions that are called, with all of their knobs.
    """
    bucket_of = {name: term.bucket or name for name, term in model.terms.items()}
    buckets = list(dict.fromkeys(bucket_of.values()))
    for bucket in model.mute:
        if bucket != UNEXPLAINED and bucket not in buckets:
            raise SpecError(("mute",), f"there is no bucket '{bucket}'.{suggest(bucket, buckets)}")

    mentions: dict[Key, list[str]] = {}
    every_step = _SpecScope(model, code, mentions)
    signals = {name: every_step.name(name) for name in model.signals}
    # A running statistic counts only the steps of its term. Any other signal means the same in every term.
    shared = {name: root for name, root in every_step.derived.items() if root.reach is not Reach.RUN}
    operands = _operands(signals.values())
    terms = []
    roots: dict[Key, Node] = {}
    for name, term in model.terms.items():
        when = ONE if term.when is None else every_step.parse(("terms", name, "when"), term.when)
        scope = _SpecScope(model, code, mentions, counted=_holds(when), shared=shared)
        formula = scope.parse(("terms", name, "formula"), term.formula)
        terms.append(CompiledTerm(name, bucket_of[name], when, formula, muted=bucket_of[name] in model.mute))
        roots["terms", name, "when"] = when
        roots["terms", name, "formula"] = formula
        operands += _operands([when, formula])
        if operands > MAX_OPERANDS:
            cause = (
                f"with their signals and tables written out, the formulas so far have over {MAX_OPERANDS:,} operands."
            )
            raise SpecError(("terms", name), cause, code="too-large")
    total = roots["total",] = _SpecScope(model, code, mentions, buckets=buckets).parse(("total",), model.total)

    outcome = None
    if model.outcome is not None:
        outcome = signals.get(model.outcome) or node("signal", data=Column(model.outcome))
    _check_constants(roots)
    uses, optional = _columns(roots)
    total_formula = None if model.total.strip() == "sum" else total
    if normalised := split_normaliser(total, _ALL_BUCKETS, model.terms):
        divisor, total_formula = normalised
        terms = [replace(term, formula=mul(term.formula, node("div", ONE, divisor))) for term in terms]
    calls = _calls({**roots, **{("signals", name): root for name, root in signals.items()}})
    if calls or model.functions:
        model = model.model_copy(update={"functions": _function_knobs(model, calls)})
    return Program(model, tuple(terms), total_formula, signals, mentions, outcome, uses, optional, code, calls)


def _operands(roots: Iterable[Node]) -> int:
    return sum(len(item.args) for item in walk(roots))


def _calls(roots: Mapping[Key, Node]) -> dict[Node, Key]:
    calls: dict[Node, Key] = {}
    if any(item.op == "call" for item in walk(roots.values())):
        for key, root in roots.items():
            calls |= {item: key for item in walk([root]) if item.op == "call" and item not in calls}
    return calls


def _function_knobs(model: SpecFile, calls: Collection[Node]) -> dict[str, dict[str, float]]:
    """By function, the arguments that are knobs in some call: their values in the file, or else their defaults."""
    knobs: dict[str, dict[str, float]] = {}
    for item in calls:
        call: Call = item.data
        written = model.functions.get(call.name, {})
        defaults = call.supplied.defaults if call.supplied else written
        for name in written.keys() - defaults.keys():
            cause = f"{call.name}() has no argument '{name}' with a number as its default.{suggest(name, defaults)}"
            raise SpecError(("functions", call.name, name), cause, code="unknown-name")
        used = (name for name in defaults if function_knob(call.name, name) in item.knobs)
        knobs.setdefault(call.name, {}).update({name: written.get(name, defaults[name]) for name in used})
    return knobs


def _columns(roots: Mapping[Key, Node]) -> tuple[dict[Column, Key], frozenset[Column]]:
    """`Program.uses` and `Program.optional`, from each formula by its key."""
    uses: dict[Column, Key] = {}
    optional = set()
    for key, root in roots.items():
        for item in walk([root]):
            if item.op in ("signal", "present"):
                uses.setdefault(item.data, key)
            if item.op == "present":
                optional.add(item.data)
    return uses, frozenset(optional)


def _check_constants(roots: Mapping[Key, Node]) -> None:
    """A formula that reads no signal needs no run to show that it is not a number."""
    for key, root in roots.items():
        if not root.varies:
            try:
                Inference(lambda _: None).check_number(root)
            except RewardError as error:
                raise SpecError(key, str(error), code=error.code) from None


def _holds(when: Node) -> Node:
    return ONE if when is ONE else node("true", when)


class _SpecScope:
    """The names of one spec, as `parse` asks for them. It fills in `mentions`. Only `total` is given `buckets`."""

    def __init__(
        self,
        model: SpecFile,
        code: Code | None,
        mentions: dict[Key, list[str]],
        *,
        counted: Node = ONE,
        buckets: Collection[str] | None = None,
        shared: Mapping[str, Node] | None = None,
    ) -> None:
        self.model = model
        self.functions = code.functions if code else {}
        self.mentions = mentions
        self.counted = counted
        self.buckets = buckets
        self.tables = model.tiers.keys()
        self.shared = shared or {}  # derived signals that need not be parsed again
        self.derived: dict[str, Node] = {}
        self.deriving: list[str] = []  # the derived signals being parsed, outermost first
        self.mentioned: list[str] = []  # by the formula being parsed

    def parse(self, key: Key, text: str) -> Node:
        outer = self.mentioned
        self.mentioned = self.mentions[key] = []
        try:
            result = parse(text, self)
        except SpecError:
            raise
        except RewardError as error:
            raise SpecError(key, str(error), code=error.code) from None
        self.mentioned = outer
        if self.buckets is None and result.depth > MAX_DEPTH:
            cause = f"with its derived signals it is nested more than {MAX_DEPTH} levels deep."
            raise SpecError(key, cause, code="bad-formula")
        return result

    def name(self, name: str) -> Node:
        if name in ("first", "last"):
            return node(name)
        if name == "discount" or name in self.model.params:
            return knob(name)
        if name == "sum":
            self.bucket_names("sum")
            return _ALL_BUCKETS
        if name in ("weights", "buckets"):
            raise RewardError(f"'{name}' needs a name after it, as in {name}.NAME.", code="bad-formula")
        signal = self.model.signals.get(name)
        if signal is None:
            if name in self.tables:
                cause = f"'{name}' is a tier table. Call it on a signal, as in {name}(x)."
                raise RewardError(cause, code="bad-formula")
            return node("signal", data=Column(name))
        self.mentioned.append(name)
        if signal.is_recorded:
            return node("signal", data=Column(signal.column or name, signal.default))
        return self.shared.get(name) or self.derive(name, signal)

    def derive(self, name: str, signal: Signal) -> Node:
        if name in self.deriving:
            loop = " → ".join([*self.deriving[self.deriving.index(name) :], name])
            raise SpecError(("signals", name), f"it depends on itself: {loop}.", code="bad-formula")
        if name not in self.derived:
            self.deriving.append(name)
            try:
                if len(self.deriving) > MAX_SIGNAL_CHAIN:
                    raise RecursionError
                self.derived[name] = self.parse_signal(name, signal)
            except RecursionError:  # a shorter chain of deep formulas can exhaust Python's stack too
                cause = "derived signals are nested too deeply here."
                raise SpecError(("signals", name), cause, code="bad-formula") from None
            self.deriving.pop()
        return self.derived[name]

    def parse_signal(self, name: str, signal: Signal) -> Node:
        if signal.model is None:
            return self.parse(("signals", name, "formula"), str(signal.formula))
        inputs = {"text": signal.text, "pair": signal.pair}
        texts = [self.parse(("signals", name, key), text) for key, text in inputs.items() if text is not None]
        return node("model", *texts, data=RewardModel(signal.model, signal.label))

    def member(self, family: str, name: str) -> Node:
        if family == "weights":
            _check_known("term", name, self.model.terms)
            return knob(name)
        _check_known("bucket", name, self.bucket_names("buckets"))
        return node("bucket", data=name)

    def bucket_names(self, word: str) -> Collection[str]:
        """The buckets, for a formula that says `word`. Only `total` itself may."""
        if self.buckets is None or self.deriving:
            raise RewardError(f"'{word}' can be used only in 'total'.", code="bad-formula")
        return self.buckets

    def call(self, name: str, args: Sequence[Node], keywords: Mapping[str, Node]) -> Node | None:
        """A call of one of the user's functions; None if the name is that of a built-in one."""
        if name in self.functions:
            defined = {*self.model.signals, *self.model.params}.difference(self.deriving)
            return call_node(self.functions[name], args, keywords, self.argument, defined)
        if name in self.model.functions:
            return absent_call_node(name, args, keywords, self.model.functions[name])
        if name in FUNCTIONS or name in self.tables:
            return None
        known = [*self.functions, *self.tables, *FUNCTIONS]
        supply = " If it is a Python function of yours, name its file with --code FILE.py."
        hint = suggest(name, known) if self.functions else did_you_mean(name, known) + supply
        raise RewardError(f"there is no function or tier table '{name}'.{hint}", code="bad-formula")

    def argument(self, name: str) -> Node:
        """What a function's argument reads by its name alone. Words that only formulas reserve are columns here."""
        if name in ("sum", "weights", "buckets") or name in self.deriving:
            return node("signal", data=Column(name))
        return self.name(name)

    def look_up(self, table: str, x: Node) -> Node:
        rows = self.model.tiers[table].rows
        thresholds = [knob(row_knob(table, row.id, "threshold")) for row in rows]
        values = [knob(row_knob(table, row.id, "value")) for row in rows]
        matched = node("row", x, *thresholds, data=tuple(row.op for row in rows))
        return node("pick", matched, *values, knob(otherwise_knob(table)))


def _check_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise RewardError(f"there is no {kind} '{name}'.{suggest(name, known)}", code="bad-formula")
