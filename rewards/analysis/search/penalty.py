"""A search as a term that charges for what it finds."""

import json
import re
from itertools import count
from typing import Any

from rewards.analysis.search.finding import Matches
from rewards.analysis.search.reading import found_in
from rewards.core.errors import RewardError
from rewards.core.formula.nodes import Column, node
from rewards.core.run.reduction import Query
from rewards.core.spec.schema import usable_name
from rewards.core.spec.spec import Spec

_FLAGS = frozenset({"lt", "le", "gt", "ge", "eq", "ne", "and", "or", "not", "matches", "contains", "any", "all"})


def penalty_fault(matches: Matches) -> str | None:
    """Why the search can't be a term; None if it can."""
    if matches.whole.row_kind == "iteration":
        return "A row here is a mean over many episodes, so a penalty on it would say nothing of any one."
    if matches.search.of_episodes:
        return "A term can't read the return or the advantage, since it is a part of them."
    return None


def with_penalty(spec: Spec, matches: Matches) -> tuple[Spec, str]:
    """`spec` with a term that costs 1 on each step where the search holds, and that term's name."""
    if fault := penalty_fault(matches):
        raise RewardError(fault, code="unsupported")
    search = matches.search
    taken = {*spec.knobs, *spec.program.buckets, *spec.model.signals, *spec.model.tiers, *matches.whole.columns}
    name = _free_name("penalty_" + _slug(search.words) if search.words else "penalty", taken)
    entries: dict[tuple[str, str], dict[str, Any]] = {}
    if search.words is None:
        formula = search.text if search.root.op in _FLAGS else f"({search.text}) != 0"
    else:
        tests = []
        for column in _columns_with_hits(matches):
            alias = column
            if not usable_name(column) or _means_another_thing(column, spec):
                alias = _free_name("text_" + _slug(column), taken | {name, *(it for _, it in entries)})
                entries["signals", alias] = {"column": column}
            test = f"matches({alias}, {json.dumps(search.patterns[column], ensure_ascii=False)})"
            tests.append(f"(has({alias}) and {test})" if _has_blanks(matches, column) else test)
        formula = " or ".join(tests)
    entries["terms", name] = {"kind": "penalty", "weight": -1.0, "formula": formula}
    extended = spec.with_entries(entries)
    if not re.search(r"\bsum\b(?!\s*\()", spec.model.total):  # such a total pays only the buckets that it names
        extended = extended.with_choice("total", f"({spec.model.total}) + buckets.{name}")
    return extended, name


def _columns_with_hits(matches: Matches) -> list[str]:
    """So that the term asks a trainer for no text that it can do without."""
    search = matches.search
    queries = [Query("count", found_in(column, pattern)) for column, pattern in search.patterns.items()]
    answers = matches.whole.reduce(queries, {})
    return [column for column, hits in zip(search.patterns, answers, strict=True) if hits.any()] or [*search.patterns]


def _has_blanks(matches: Matches, column: str) -> bool:
    (present,) = matches.whole.reduce([Query("count", node("present", data=Column(column)))], {})
    return bool((present < matches.whole.layout.lengths).any())


def _means_another_thing(column: str, spec: Spec) -> bool:
    declared = spec.model.signals.get(column)
    if declared is not None:
        return not declared.is_recorded or declared.column not in (None, column)
    return column in spec.model.params or column in spec.model.tiers


def _slug(text: str) -> str:
    return "_".join(re.findall("[a-z0-9]+", text.lower())[:3])[:24]


def _free_name(stem: str, taken: set[str]) -> str:
    stem = stem.rstrip("_")
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(name for name in names if name not in taken)
