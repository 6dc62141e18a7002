"""The shape of a spec file, and its errors in plain words."""

import keyword
import math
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

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula import FUNCTIONS

FORMAT = 1
MAX_TERMS = 2000
MAX_TIER_ROWS = 200
ADJUSTMENT, UNEXPLAINED = "adjustment", "unexplained"
RESERVED = frozenset({"first", "last", "sum", "discount", "weights", "buckets"})

Comparison = Literal[">=", ">", "<=", "<", "=="]
Key = tuple[str | int, ...]


class SpecError(RewardError):
    """A fault at one key of a spec. `Spec` adds the file and line."""

    def __init__(self, key: Key, cause: str) -> None:
        super().__init__(cause)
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


Identifier = Annotated[str, AfterValidator(_identifier)]
PartName = Annotated[str, AfterValidator(_part_name)]
Formula = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class _Described(_Model):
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
    default: float | None = None
    formula: Formula | None = None
    column: str | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.formula is not None and (self.column is not None or self.default is not None):
            raise ValueError("a signal with a formula can't also have a column or a default")
        return self


class Param(_Ranged):
    value: float
    locked: bool = False
    export: str | None = None


class TierRow(_Model):
    id: Annotated[str, Field(pattern=r"^[\w-]+$")]
    op: Comparison
    threshold: float
    value: float


class TierTable(_Described):
    otherwise: float = 0.0
    rows: Annotated[list[TierRow], Field(max_length=MAX_TIER_ROWS)]


class Term(_Ranged):
    bucket: PartName | None = None
    weight: float = 1.0
    formula: Formula = "1"
    when: Formula | None = None
    kind: Literal["bonus", "penalty"] | None = None
    recorded_with: float | Literal["unknown"] | None = None  # the trainer's weight, if the column already holds it
    locked: bool = False
    export: str | None = None


class Trainer(_Model):
    kind: Literal["highway", "vector", "simple_spread", "trl", "isaaclab"] | None = None
    env: str | None = None
    terms: dict[str, str] = {}  # what the trainer computes, in its order and under its names: FORMULA [when CONDITION]


class Ignored(_Model):
    rule: str
    term: str | None = None
    why: str


class Audit(_Model):
    expect: list[str] = []
    ignore: list[Ignored] = []


_ParamOrNumber = Annotated[Param, BeforeValidator(lambda it: it if isinstance(it, dict) else {"value": it})]


class SpecFile(_Model):
    format: Literal[1] = 1
    name: str | None = None
    about: str | None = None
    outcome: str | None = None
    discount: Annotated[float, Field(ge=0, le=1)] = 1.0
    total: Formula = "sum"
    advantage: Literal["none", "group", "batch", "gdpo"] | None = None
    mute: list[str] = []
    read: dict[str, Annotated[str, BeforeValidator(str)]] = {}
    trainer: Trainer = Trainer()
    signals: dict[Identifier, Signal] = {}
    params: dict[Identifier, _ParamOrNumber] = {}
    tiers: dict[Identifier, TierTable] = {}
    terms: Annotated[dict[PartName, Term], Field(max_length=MAX_TERMS)] = {}
    bands: dict[str, Annotated[float, Field(allow_inf_nan=True, lt=math.inf)]] = {}
    audit: Audit = Audit()


def validate(data: dict[str, Any]) -> SpecFile:
    """Check parsed TOML against the format, and raise `SpecError` for its first fault."""
    version = data.get("format", FORMAT)
    if isinstance(version, int) and version > FORMAT:
        cause = f"this spec is in format {version}, and this version reads up to {FORMAT}. Upgrade Reward Desk."
        raise SpecError(("format",), cause)
    try:
        model = SpecFile.model_validate(data)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the better message.
        fault = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        key = tuple(part for part in fault["loc"] if part != "[key]")
        raise SpecError(key, _explain(key, fault["type"], fault["msg"], fault["input"])) from None
    if not model.terms:
        raise SpecError((), "the spec has no terms. Add one as a [terms.NAME] table.")
    for name in model.params.keys() & model.signals.keys():
        raise SpecError(("params", name), f"'{name}' is both a param and a signal.")
    for name in model.tiers.keys() & FUNCTIONS.keys():
        raise SpecError(("tiers", name), f"'{name}' is a built-in function. Give the table another name.")
    return model


def _explain(key: Key, kind: str, message: str, value: Any) -> str:
    if kind == "extra_forbidden":
        return f"unknown key.{suggest(str(key[-1]), _model_at(key).model_fields)}"
    if kind == "missing":
        return "this key is required."
    if kind == "value_error":
        return message.removeprefix("Value error, ") + "."
    if kind == "too_long":
        return f"it has {len(value):,} entries; the limit is {MAX_TERMS if key == ('terms',) else MAX_TIER_ROWS:,}."
    wanted = {
        "float_type": "a number",
        "string_type": "text in quotes",
        "bool_type": "true or false",
        "model_type": "a table",
        "dict_type": "a table",
        "string_pattern_mismatch": "letters, digits, '_' and '-'",
    }.get(kind, message.removeprefix("Input should be "))
    return f"it should be {wanted}, not {quoted(value)}."


def _model_at(key: Key) -> type[BaseModel]:
    sections: dict[str | int, list[type[BaseModel]]] = {
        "signals": [Signal],
        "params": [Param],
        "terms": [Term],
        "trainer": [Trainer],
        "tiers": [TierTable, TierRow],
        "audit": [Audit, Ignored],
    }
    return sections[key[0]][-1 if len(key) > 3 else 0] if len(key) > 1 else SpecFile


COMPARISONS: tuple[str, ...] = get_args(Comparison)
