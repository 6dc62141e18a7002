"""The benchmarks' reward: a walking robot's 40 terms, with 100 knobs.

It is written out twice, as a spec and as column arithmetic for the baselines, which never call Reward Desk.
"""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import tomlkit

_BUCKETS = {
    "task": "progress speed heading reach goal_distance",
    "balance": "upright height roll pitch sway",
    "effort": "torque power heat current jerk",
    "gait": "stride air_time cadence symmetry slip",
    "joints": "hip knee ankle spine neck",
    "contact": "impact scuff grip pressure stumble",
    "safety": "clearance tilt proximity load vibration",
    "comfort": "noise wobble drift lag bounce",
}
_BONUSES = ("task", "balance", "gait")
_SHAPES = ("linear", "excess", "square", "absolute", "linear")  # of a bucket's five terms
_TIERED = ("reach", "stride", "impact", "clearance")
_TIER_ROWS = ((2.0, 1.5), (1.2, 0.9), (0.5, 0.4), (0.0, 0.1), (-0.6, -0.2), (-1.5, -0.6))  # threshold and value
OUTCOME = "progress"
WEIGHT, THRESHOLD = "progress", "speed_limit"  # the knobs that the benchmarks move
THRESHOLD_RANGE = (0.0, 2.0)


@dataclass(frozen=True)
class Term:
    bucket: str
    signal: str  # and the term's name
    shape: str


TERMS = [
    Term(bucket, signal, "tiered" if signal in _TIERED else shape)
    for bucket, signals in _BUCKETS.items()
    for signal, shape in zip(signals.split(), _SHAPES, strict=True)
]
SIGNALS = [term.signal for term in TERMS]


class Dialect(NamedTuple):
    """How one library spells what its operators don't cover."""

    column: Callable[[str], Any]
    absolute: Callable[[Any], Any]
    first_match: Callable[[list[tuple[Any, Any]], float], Any]  # conditions with their values, and what is left


def _knobs() -> dict[str, float]:
    sizes = np.random.default_rng(0).uniform(0.1, 0.9, len(TERMS)).round(2).tolist()
    knobs = {term.signal: size if term.bucket in _BONUSES else -size for term, size in zip(TERMS, sizes, strict=True)}
    knobs |= {f"{term.signal}_limit": 0.8 for term in TERMS if term.shape == "excess"}
    for signal in _TIERED:
        for at, (threshold, value) in enumerate(_TIER_ROWS):
            knobs |= {f"{signal}_tier.row_{at}.threshold": threshold, f"{signal}_tier.row_{at}.value": value}
        knobs[f"{signal}_tier.otherwise"] = -1.0
    return knobs


KNOBS = _knobs()


def spec_text() -> str:
    low, high = THRESHOLD_RANGE
    rows = [{"id": f"row_{at}", "op": ">=", "threshold": row[0], "value": row[1]} for at, row in enumerate(_TIER_ROWS)]
    formulas = {"linear": "{0}", "square": "{0} * {0}", "absolute": "abs({0})", "tiered": "{0}_tier({0})"}
    terms = {
        term.signal: {"bucket": term.bucket, "weight": KNOBS[term.signal]}
        | (
            {"formula": f"{term.signal} - {term.signal}_limit", "when": f"{term.signal} > {term.signal}_limit"}
            if term.shape == "excess"
            else {"formula": formulas[term.shape].format(term.signal)}
        )
        for term in TERMS
    }
    params = {
        name: {"value": value, "min": low, "max": high} for name, value in KNOBS.items() if name.endswith("_limit")
    }
    tiers = {f"{signal}_tier": {"otherwise": KNOBS[f"{signal}_tier.otherwise"], "rows": rows} for signal in _TIERED}
    return tomlkit.dumps({"name": "Walker", "outcome": OUTCOME, "params": params, "tiers": tiers, "terms": terms})


def pay(terms: Iterable[Term], knobs: Mapping[str, float], dialect: Dialect) -> Any:
    """What `terms` pay together on each step, as a column or an expression of the dialect's library."""
    return reduce(operator.add, (_unweighted(term, knobs, dialect) * knobs[term.signal] for term in terms))


def _unweighted(term: Term, knobs: Mapping[str, float], dialect: Dialect) -> Any:
    x = dialect.column(term.signal)
    match term.shape:
        case "square":
            return x * x
        case "absolute":
            return dialect.absolute(x)
        case "excess":
            limit = knobs[f"{term.signal}_limit"]
            return dialect.first_match([(x > limit, x - limit)], 0.0)
        case "tiered":
            rows = [f"{term.signal}_tier.row_{at}" for at in range(len(_TIER_ROWS))]
            cases = [(x >= knobs[f"{row}.threshold"], knobs[f"{row}.value"]) for row in rows]
            return dialect.first_match(cases, knobs[f"{term.signal}_tier.otherwise"])
    return x


def pandas_dialect(frame: Any) -> Dialect:
    def first_match(cases: list[tuple[Any, Any]], otherwise: float) -> Any:
        if len(cases) == 1:
            return np.where(*cases[0], otherwise)
        return np.select([when for when, _ in cases], [value for _, value in cases], otherwise)

    return Dialect(frame.__getitem__, abs, first_match)
