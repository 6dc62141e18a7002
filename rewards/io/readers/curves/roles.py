"""Which of a training run's series are its total reward and which may be parts of it, in training and in evaluation."""

from collections.abc import Iterable
from typing import NamedTuple, get_args

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.notes import Note
from rewards.core.questions import PREVIEW_ROWS, ask
from rewards.core.run.columns import leaf
from rewards.io.options import Options, term_columns
from rewards.io.readers.curves.names import (
    Family,
    PartCurve,
    as_part,
    is_evaluation,
    is_trainers_total,
    only_reward,
    total_rank,
)
from rewards.io.readers.curves.series import History, Series
from rewards.io.tables.sheet import plain


class RewardCurves(NamedTuple):
    """The reward's series in one split of a history. Either field may be empty."""

    total: str | None
    parts: list[PartCurve]  # of one family

    @property
    def named_parts(self) -> list[PartCurve]:
        """The parts whose names alone make them terms. The others must reproduce the total."""
        family = self.parts[0].family if self.parts else None
        return [] if family == "loose" or (family == "grouped" and len(self.parts) < 2) else self.parts

    @property
    def is_empty(self) -> bool:
        return self.total is None and not self.named_parts


class Roles(NamedTuple):
    """`main` gives the run's rows, and `other` is the split that is drawn beside them."""

    main: RewardCurves
    other: RewardCurves
    main_is_evaluation: bool
    notes: list[Note]


def roles_in(history: History, options: Options) -> Roles:
    """The rows are those of training, unless the user says otherwise, or only evaluation has parts or any reward."""
    notes: list[Note] = []
    total = series_named(options["reward"], history.series) if "reward" in options else None
    if not options.keys() & {"reward", "terms"} and (total := only_reward(history.series)):
        notes.append(
            Note("column-assumed", f"{quoted(total)} is the only curve of a reward, and is taken as the total.")
        )
    chosen = [_chosen_part(found) for name in term_columns(options) if (found := series_named(name, history.series))]
    named = [part for name in history.series if (part := as_part(name))]
    parts = {split: _surest_family([part for part in named if part.is_evaluation == split]) for split in (False, True)}
    totals = {split: _totals(history, split) for split in (False, True)}

    if total:
        in_evaluation = is_evaluation(total)
    elif "curve" in options:
        in_evaluation = options["curve"] == "evaluation"
    elif chosen:
        in_evaluation = chosen[0].is_evaluation
    else:
        training, evaluation = (RewardCurves(next(iter(totals[split]), None), parts[split]) for split in (False, True))
        in_evaluation = training.is_empty or bool(evaluation.named_parts and not training.parts)
        in_evaluation = in_evaluation and not evaluation.is_empty

    if "reward" not in options and not total:
        total = _settled(history, totals[in_evaluation], notes)
    main_parts = chosen if "terms" in options else [part for part in parts[in_evaluation] if part.series != total]
    other = RewardCurves(next(iter(totals[not in_evaluation]), None), parts[not in_evaluation])
    return Roles(RewardCurves(total, main_parts), other, in_evaluation, notes)


def series_named(name: str, known: Iterable[str]) -> str | None:
    """The series that a user's word means: by its name, however spelled, or by its term's."""
    names = list(known)
    if name in names:
        return name
    for candidate in names:
        if plain(candidate) == plain(name):
            return candidate
    parts = sorted(filter(None, map(as_part, names)), key=lambda part: part.is_evaluation)
    return next((part.series for part in parts if name in (part.term, part.column)), None)


def check_names(names: Iterable[str], histories: list[History]) -> None:
    """Raise for a name in the user's settings that no history has."""
    known = list(dict.fromkeys(name for history in histories for name in history.series))
    for name in names:
        if series_named(name, known) is None:
            raise RewardError(f"there is no curve {quoted(name)}.{suggest(name, known)}", code="unknown-name")


def no_reward(history: History) -> RewardError:
    """The error for a history in which no series is surely the reward."""
    if not history.series:
        return RewardError("it holds no curves of numbers.", code="missing-data")
    names = list(dict.fromkeys([*history.reward_names, *history.series]))
    text = "none of its curves is named as the total reward. Which one is it?"
    if len(history.reward_names) > 1:
        text += " If it has only parts, list them in the setting `terms` instead."
    return ask(text, "reward", names, _preview(history, names)).error("missing-data")


def _chosen_part(name: str) -> PartCurve:
    """The user's word makes it a term, whatever its name."""
    part = as_part(name) or PartCurve(name, leaf(name), "chosen", is_evaluation(name))
    return part._replace(family="chosen") if part.family in ("grouped", "loose") else part


def _surest_family(parts: list[PartCurve]) -> list[PartCurve]:
    """Those of the first family that has any, each term once."""
    for family in get_args(Family):
        by_term: dict[str, PartCurve] = {}
        for part in parts:
            if part.family == family:
                by_term.setdefault(part.term, part)
        if by_term:
            return list(by_term.values())
    return []


def _totals(history: History, in_evaluation: bool) -> list[str]:
    """The series that are named like the total, the surest first."""
    names = [name for name in history.series if is_evaluation(name) == in_evaluation and total_rank(name) is not None]
    return sorted(names, key=_doubt)


def _doubt(total: str) -> tuple[int, int]:
    """Of two that are named alike, the one further down is that of one agent or task."""
    return total_rank(total) or 0, total.count("/")


def _settled(history: History, totals: list[str], notes: list[Note]) -> str | None:
    """The surest total. If another that differs from it is as sure, the user has to say."""
    if not totals or is_trainers_total(totals[0]):
        return next(iter(totals), None)
    first = totals[0]
    others = [name for name in totals[1:] if not _same(history.series[name], history.series[first])]
    if not others:
        return first
    if _doubt(others[0]) == _doubt(first):
        names = [first, *others]
        raise ask("which of these curves is the reward?", "reward", names, _preview(history, names)).error()
    notes.append(
        ask(f"{quoted(first)} is taken as the reward. Is it another?", "reward", others).note("column-assumed")
    )
    return first


def _same(one: Series, other: Series) -> bool:
    return np.array_equal(one.values, other.values, equal_nan=True)


def _preview(history: History, names: list[str]) -> pa.Table:
    """The first values of each series."""
    firsts = {name: history.series[name].values[:PREVIEW_ROWS].tolist() for name in names[:50]}
    rows = max(map(len, firsts.values()))
    return pa.table({name: values + [None] * (rows - len(values)) for name, values in firsts.items()})
