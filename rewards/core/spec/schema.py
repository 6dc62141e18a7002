"""The shape of a spec file, and its errors in plain words."""

import keyword
import math
import pkgutil
import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from rewards.core.errors import ErrorCode, RewardError, quoted, suggest
from rewards.core.spec.requirements import requirement

FORMAT = 1
MAX_TERMS = 2000
MAX_TIER_ROWS = 200
MAX_EXPECTATIONS = 1000
ADJUSTMENT, UNEXPLAINED = "adjustment", "unexplained"
RESERVED = frozenset({"first", "last", "sum", "discount", "weights", "buckets"})
# The functions that format 1 began with. This never grows: a tier table may share its name with any later function,
# and a call then means the table.
_REFUSED_TABLE_NAMES = frozenset(
    {"abs", "exp", "log", "sqrt", "tanh", "prev", "zscore", "has", "min", "max", "clip", "where"}
)
_AUDIT_RULES = "rewards.analysis.audit.engine:rule_titles"  # loaded only when a spec names a rule

AdvantageRule = Literal["none", "group", "batch", "gdpo", "rloo", "rloo-batch"]
Comparison = Literal[">=", ">", "<=", "<", "=="]
COMPARISONS: tuple[str, ...] = get_args(Comparison)
Key = tuple[str | int, ...]  # a path into the file, such as ("tiers", "grade", "rows", 0, "value")


class SpecError(RewardError):
    """A fault at one key of a spec. `Spec` adds the file and line."""

    def __init__(self, key: Key, cause: str, *, code: ErrorCode = "bad-spec") -> None:
        super().__init__(cause, code=code)
        self.key = key


def usable_name(name: str) -> bool:
    """Whether a formula can refer to `name`."""
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name) and name not in RESERVED


def _identifier(name: str) -> str:
    if not usable_name(name):
        raise ValueError("a name must be letters, digits and underscores, and not a reserved word")
    return name


def _part_name(name: str) -> str:
    if name in (ADJUSTMENT, UNEXPLAINED) or not name.strip():
        raise ValueError(f"a name can't be empty, '{ADJUSTMENT}' or '{UNEXPLAINED}'")
    return name


def expected_order(line: str) -> list[str]:
    """The policies of an `expect` line, from the one that should be paid most. A bad line raises `ValueError`."""
    text = re.sub(r"\soutranks\s", " > ", line)
    names = [name.strip() for name in re.split("[<>]", text)]
    if re.search("[<>]=|=[<>]", text) or len(names) < 2 or not all(names):
        raise ValueError(f"write policies joined by > or by <, as in 'careful > reckless', not {quoted(line)}")
    if "<" in text and ">" in text:
        raise ValueError(f"{quoted(line)} mixes > and <. Write it as two expectations")
    if len(set(names)) < len(names):
        raise ValueError(f"{quoted(line)} names a policy twice, so it can never hold")
    return names[::-1] if "<" in text else names


def _expectation(line: str) -> str:
    expected_order(line)
    return line


def _requirement(line: str) -> str:
    requirement(line)
    return line


def _rule(name: str) -> str:
    known = pkgutil.resolve_name(_AUDIT_RULES)()
    if name not in known:
        raise ValueError(f"there is no audit rule {quoted(name)}.{suggest(name, known)}")
    return name


def _reason(text: str) -> str:
    if not text.strip():
        raise ValueError("say why the finding may be ignored")
    return text


Identifier = Annotated[str, AfterValidator(_identifier)]
PartName = Annotated[str, AfterValidator(_part_name)]
Formula = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]


class StrictModel(BaseModel):
    """A table of a TOML file: it can't be changed, and refuses unknown keys, wrong types, NaN and infinity."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class _Described(StrictModel):
    label: str | None = None
    about: str | None = None


class _Ranged(_Described):
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g})")
        return self


class Signal(_Ranged):
    """An entry under [signals]: a recorded column, a value derived by a formula, or a reward model's score."""

    default: float | None = None
    formula: Formula | None = None
    column: str | None = None
    model: Annotated[str, Field(min_length=1)] | None = None  # a sequence classifier's id on the hub, or its folder
    text: Formula = "completion"  # what the model reads
    pair: Formula | None = None  # the prompt that goes before it

    @property
    def is_recorded(self) -> bool:
        """Whether it is a column of the run."""
        return self.formula is None and self.model is None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.formula is not None and (self.column is not None or self.default is not None):
            raise ValueError("a signal with a formula can't also have a column or a default")
        if self.model is not None and self.model_fields_set & {"formula", "column", "default"}:
            raise ValueError("a signal with a model can't also have a formula, a column or a default")
        if self.model is None and self.model_fields_set & {"text", "pair"}:
            raise ValueError("'text' and 'pair' are for a signal with a model")
        return self


class Param(_Ranged):
    """An entry under [params]: a named number that a slider moves."""

    value: float
    locked: bool = False
    export: str | None = None


class TierRow(StrictModel):
    """It gives `value` for an input that passes the comparison `op` with `threshold`."""

    id: Annotated[str, Field(pattern=r"^[\w-]+$")]
    op: Comparison
    threshold: float
    value: float


class TierTable(_Described):
    """A step function that formulas can call. The first matching row wins."""

    otherwise: float = 0.0
    rows: Annotated[list[TierRow], Field(max_length=MAX_TIER_ROWS)]


class Term(_Ranged):
    """It pays weight × formula on the steps where `when` holds."""

    bucket: PartName | None = None
    weight: float = 1.0
    formula: Formula = "1"
    when: Formula | None = None
    kind: Literal["bonus", "penalty"] | None = None
    direction: dict[str, Literal["rising", "falling"]] = {}  # how its pay is meant to follow each of these signals
    recorded_with: float | Literal["unknown"] | None = None  # the trainer's weight, if the column already holds it
    locked: bool = False
    export: str | None = None


class Trainer(StrictModel):
    """The [trainer] table: what an export is for."""

    kind: Literal["highway", "vector", "simple_spread", "trl", "isaaclab"] | None = None
    env: str | None = None
    terms: dict[str, str] = {}  # what the trainer computes, in its order and under its names: FORMULA [when CONDITION]


class Ignored(StrictModel):
    """An audit finding to silence, with the reason."""

    rule: Annotated[str, AfterValidator(_rule)]
    term: str | None = None  # or a tier table, or one of its rows as TABLE.ID
    about: str | None = None  # a line of `expect` or `require`, or else what tells one finding from the rule's others
    why: Annotated[str, AfterValidator(_reason)]


class Audit(StrictModel):
    """The [audit] table: orders of policies and conditions that must hold, and findings to silence."""

    expect: Annotated[list[Annotated[str, AfterValidator(_expectation)]], Field(max_length=MAX_EXPECTATIONS)] = []
    require: Annotated[list[Annotated[str, AfterValidator(_requirement)]], Field(max_length=MAX_EXPECTATIONS)] = []
    ignore: list[Ignored] = []


def _as_table(param: object) -> object:
    """`limit = 25` is short for `limit = { value = 25 }`."""
    return param if isinstance(param, dict) else {"value": param}


_ParamOrNumber = Annotated[Param, BeforeValidator(_as_table)]


class SpecFile(StrictModel):
    """A whole spec as it is written. `docs/spec.md` describes each key."""

    format: Literal[1] = 1
    name: str | None = None
    about: str | None = None
    outcome: str | None = None
    discount: Annotated[float, Field(ge=0, le=1)] = 1.0
    total: Formula = "sum"
    advantage: AdvantageRule | None = None
    mute: list[str] = []
    unexplained: str | None = None  # a digest of the log's own spec whose unexplained reward this one also pays
    read: dict[str, Annotated[str, BeforeValidator(str)]] = {}
    trainer: Trainer = Trainer()
    signals: dict[Identifier, Signal] = {}
    params: dict[Identifier, _ParamOrNumber] = {}
    tiers: dict[Identifier, TierTable] = {}
    terms: Annotated[dict[PartName, Term], Field(max_length=MAX_TERMS)] = {}
    functions: dict[str, dict[str, float]] = {}  # the user's that it calls, each with its knobs
    bands: dict[str, Annotated[float, Field(allow_inf_nan=True, lt=math.inf)]] = {}
    audit: Audit = Audit()


def validate(data: dict[str, Any]) -> SpecFile:
    """Check parsed TOML against the format, and raise `SpecError` for its first fault."""
    version = data.get("format", FORMAT)
    if isinstance(version, int) and version > FORMAT:
        cause = f"this spec is in format {version}, and this version reads up to {FORMAT}. Upgrade Reward Desk."
        raise SpecError(("format",), cause, code="newer-format")
    try:
        model = SpecFile.model_validate(data)
    except ValidationError as error:
        raise _first_fault(error) from None
    if not model.terms:
        raise SpecError((), "the spec has no terms. Add one as a [terms.NAME] table.")
    if "join" in model.read:
        cause = "a spec can't join a file. Give it on the command line: --read join=FILE."
        raise SpecError(("read", "join"), cause, code="not-allowed")
    for name in model.params:
        if name in model.signals:
            raise SpecError(("params", name), f"'{name}' is both a param and a signal.")
    for name in model.tiers:
        if name in _REFUSED_TABLE_NAMES:
            raise SpecError(("tiers", name), f"'{name}' is a built-in function. Give the table another name.")
    _check_ignored(model)
    return model


def validate_audit(data: dict[str, Any]) -> Audit:
    """Check an [audit] table that does not come from a file, all but the terms that it names."""
    try:
        return Audit.model_validate(data)
    except ValidationError as error:
        raise _first_fault(error, ("audit",)) from None


def _first_fault(error: ValidationError, within: Key = ()) -> SpecError:
    # A misspelt key is also a missing one, and the misspelling is the better message.
    fault = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    key = (*within, *(part for part in fault["loc"] if part != "[key]"))
    return SpecError(key, _explain(key, fault["type"], fault["msg"], fault["input"]))


def _check_ignored(model: SpecFile) -> None:
    """A row's id is not checked, so that a row can be removed while its table is being edited."""
    known = [*model.terms, *model.tiers, ADJUSTMENT, UNEXPLAINED]
    for index, entry in enumerate(model.audit.ignore):
        if entry.term is not None and entry.term not in known and entry.term.partition(".")[0] not in model.tiers:
            cause = f"there is no term or tier table {quoted(entry.term)} to ignore.{suggest(entry.term, known)}"
            raise SpecError(("audit", "ignore", index, "term"), cause)


def _explain(key: Key, kind: str, message: str, value: Any) -> str:
    """One of pydantic's errors, given its type and its message, in our words."""
    if kind == "extra_forbidden":
        return f"unknown key.{suggest(str(key[-1]), _model_at(key).model_fields)}"
    if kind == "missing":
        return "this key is required."
    if kind == "value_error":
        cause = message.removeprefix("Value error, ")
        return cause if cause.endswith((".", "?")) else f"{cause}."
    if kind == "too_long":
        limit = {"terms": MAX_TERMS, "rows": MAX_TIER_ROWS}.get(str(key[-1]), MAX_EXPECTATIONS)
        return f"it has {len(value):,} entries; the limit is {limit:,}."
    wanted = {
        "float_type": "a number",
        "string_type": "text in quotes",
        "bool_type": "true or false",
        "model_type": "a table",
        "dict_type": "a table",
        "list_type": "a list in square brackets",
        "string_pattern_mismatch": "letters, digits, '_' and '-'",
    }.get(kind, message.removeprefix("Input should be "))
    return f"it should be {wanted}, not {quoted(value)}."


def _model_at(key: Key) -> type[BaseModel]:
    """The model of the table that holds `key`."""
    if len(key) == 1:
        return SpecFile
    # Each section's model, and then that of the rows listed inside it.
    sections: dict[str | int, list[type[BaseModel]]] = {
        "signals": [Signal],
        "params": [Param],
        "terms": [Term],
        "trainer": [Trainer],
        "tiers": [TierTable, TierRow],
        "audit": [Audit, Ignored],
    }
    in_a_row = len(key) > 3
    return sections[key[0]][-1 if in_a_row else 0]
