"""Which columns are a log's terms: those that its total proves, or else those that are plainly named as parts.

Anything looser is only suggested.

The terms are the first of these that holds:

- Columns named like rewards that add up to the total, at weight 1. They may fall short by a constant.
- Columns that give it with other weights, on every row.
- Columns that give it on 90% of the rows, or if they are named like rewards, on 60% of the rows that pay.
- Columns that are plainly named as parts, as logged. If they miss by more than the reward, they are only suggested.

Proof needs more distinct rows than weights: see `_spare_rows_needed`. A suggestion is an exact fit on too few rows, or
least-squares weights that miss under a tenth of the reward. Reward-named columns are preferred to their duplicates, and
parts to their subtotal.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rewards.analysis.names import percent
from rewards.core.errors import listed, quoted
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.questions import Choice, ask
from rewards.core.scoring.match.verdict import percentage
from rewards.io.infer.names import as_in_file, may_be_total
from rewards.io.infer.regression import LinearFit, Regression

SUGGESTED_FIT = "suggested-fit"  # the code of a note that offers weights which are not proved
_SPARE_ROWS = 3  # that prove a fit of columns which no name vouches for
_SPARE_VALUES = 8  # likewise, if it holds on only most rows
_NEARLY_ALL = 0.9  # the share of the rows that it must then hold on
_LOOSEST = 0.1  # the share of the reward that a suggestion may miss
_MOST_TIES = 3  # that get a note each
_PAID_ALWAYS = re.compile(r"alive|surviv|health|living|upright|cost|const|bias", re.IGNORECASE)
_AS_LOGGED = Note(
    "inexact-weights", "No weights reproduce the logged reward exactly, so each column is taken as logged."
)
_ACCEPTED = Note("inexact-weights", "These weights are the closest fit, as you asked. The log does not prove them.")


@dataclass(frozen=True)
class Candidates:
    """The columns that may be terms, the preferred ones first, and what their names say."""

    columns: dict[str, Floats]
    named: list[str]  # named like rewards
    parts: list[str]  # those that are terms even without proof
    are_chosen: bool = False  # by the user
    vouched_for: Sequence[str] = ()  # the parts, and others that the user or a library calls terms


def best_weights(
    candidates: Candidates, reward: Floats, *, accept_closest: bool = False, sole_copy: bool = True
) -> tuple[dict[str, float], list[Note]]:
    """A weight for each column that is a term, and notes. There are none if the reward's parts are unknown.

    With `accept_closest`, a fit that would be suggested is used. With `sole_copy`, a column that is a multiple of the
    reward may be its only term.
    """
    if not candidates.columns:
        return {}, []
    search = _Search(candidates, reward, sole_copy)
    fit = search.proved()
    if not (fit and fit.on_all_rows) and not accept_closest and (alternatives := search.alternatives()):
        text = (
            f"On every row the logged reward equals one of these, so they are other rewards and no parts of it: "
            f"{listed(alternatives)}. Score one of them instead?"
        )
        return {}, [ask(text, "reward", alternatives).note("other-rewards")]
    if fit:
        return fit.weights, search.notes_on(fit)
    as_logged = dict.fromkeys(search.parts, 1.0)
    closest = search.closest(as_logged)
    if closest and accept_closest:
        return closest.weights, [_ACCEPTED]
    if as_logged and not closest and not candidates.are_chosen and search.regression.missed(as_logged) > 1:
        text = f"As logged, these are further from the reward than 0 is: {listed(as_logged)}. Make them terms anyway?"
        return {}, [ask(text, "terms", [Choice(",".join(as_logged), "use them as terms")]).note("suggested-terms")]
    notes = [_AS_LOGGED] if as_logged else []
    if closest:
        notes.append(search.suggestion(closest))
    return as_logged, [*notes, *search.notes_on_left_out(as_logged)]


class _Search:
    """One log's candidates, sorted by what their values show, and the fits that were tried."""

    def __init__(self, candidates: Candidates, reward: Floats, sole_copy: bool) -> None:
        self.candidates = candidates
        self.reward = reward
        self.regression = regression = Regression(candidates.columns, reward)
        self.unproved: list[LinearFit] = []
        self.copies: list[str] = []
        if not candidates.are_chosen:
            shifted = filter(may_be_total, regression.copies(shifted=True))
            self.copies = list(dict.fromkeys([*regression.copies(), *shifted]))
        copies = set(self.copies)
        self.others = [name for name in candidates.columns if name not in copies]
        self.parts = [name for name in candidates.parts if name not in copies]
        parts = set(self.parts)
        # A column that pays nothing fits any sum, so only its name can make it a term.
        self.named = [name for name in candidates.named if name not in copies and (name in parts or self._pays(name))]
        self.trusted = {*candidates.named, *candidates.vouched_for}
        self.sole_copy = sole_copy
        # A constant fits any offset, whatever it is: a seed, a learning rate.
        self.fitted = [
            name
            for name in self.others
            if name in self.trusted or regression.constant(name) is None or _PAID_ALWAYS.search(name)
        ]

    def proved(self) -> LinearFit | None:
        """The first fit that the log bears out."""
        for fit in self._fits():
            if fit and fit.weights and not self._leans_on_a_total(fit):
                if self._is_proved(fit):
                    return self._with_constant_column(fit)
                self.unproved.append(fit)
        return None

    def alternatives(self) -> list[str]:
        """The parts among which the reward only chooses, as when a setting says which of several rewards is paid."""
        parts = list(filter(self._pays, self.parts))
        if self.candidates.are_chosen or len(parts) < 2 or self.regression.mostly_exact(dict.fromkeys(parts, 1.0)):
            return []
        reward = self.reward
        is_open = np.isfinite(reward) & (reward != 0)
        chosen = []
        for name in parts:
            is_equal = np.isclose(self.candidates.columns[name], reward, rtol=1e-6, atol=0) & (reward != 0)
            chosen += [name] if is_equal.any() else []
            is_open &= ~is_equal
        return chosen if len(chosen) > 1 and not is_open.any() else []

    def _fits(self) -> Iterator[LinearFit | None]:
        """Fits in order of preference: the plainest first, and any that holds on all rows before those that don't."""
        regression = self.regression
        plain_sums = [dict.fromkeys(names, 1.0) for names in (self.named, self.parts) if names]
        for as_logged in plain_sums or [dict.fromkeys(self.others, 1.0)]:
            if regression.exact(as_logged):
                yield LinearFit(as_logged)
        for as_logged in plain_sums:
            offset = regression.offset(as_logged)
            if offset and not any(regression.constant(name) == offset for name in self.fitted):
                yield LinearFit(as_logged, offset)
        sets = [*_vectors(self.named), self.named, self.fitted]
        sets = [list(names) for names in dict.fromkeys(map(tuple, sets)) if names]
        yield from map(regression.solve_on_all, sets)
        yield self._copy_as_term()
        # Where the columns as logged explain most steps, a rare term must not be bent to fit the rest.
        for as_logged in plain_sums or [dict.fromkeys(self.fitted, 1.0)]:
            if regression.mostly_exact(as_logged):
                yield LinearFit(as_logged, on_all_rows=False)
        yield from map(regression.solve_on_most, sets[-2:])

    def _copy_as_term(self) -> LinearFit | None:
        """A multiple of the reward is its only part if nothing else could be, and its name is not a total's."""
        copies = [name for name in self.copies if not may_be_total(name)]
        vouched_for = [name for name in copies if name in self.candidates.vouched_for]
        preferred = vouched_for or copies
        if not self.sole_copy or len(preferred) != 1 or any(map(self._pays, self.parts)):
            return None
        if self.regression.exact(as_logged := {preferred[0]: 1.0}):
            return LinearFit(as_logged)
        return self.regression.solve_on_all(preferred)

    def _leans_on_a_total(self, fit: LinearFit) -> bool:
        """A clipped or shifted total fits too. A column so named is a term only in an exact sum with others."""
        if self.candidates.are_chosen or (fit.on_all_rows and len(fit.weights) > 1):
            return False
        return any(may_be_total(name) and name not in self.candidates.vouched_for for name in fit.weights)

    def _is_proved(self, fit: LinearFit) -> bool:
        if self.trusted >= fit.weights.keys():
            return True
        if not fit.on_all_rows:
            return self.regression.spare_rows(fit) >= _SPARE_VALUES and self.regression.share_exact(fit) >= _NEARLY_ALL
        is_plain_sum = not fit.offset and set(fit.weights.values()) == {1.0}
        if is_plain_sum and len(fit.weights) in (1, len(self.others)):  # nothing was chosen to make it fit
            return len(self.regression.y) > 1 or len(fit.weights) > 1
        return self.regression.spare_rows(fit) >= self._spare_rows_needed(fit)

    def _spare_rows_needed(self, fit: LinearFit) -> int:
        """Fewer where chance is less likely: if the rewards vary, or if all the columns fit, with round weights."""
        if len(np.unique(self.regression.y)) < 3:
            return _SPARE_ROWS
        if fit.has_odd_weights:
            return len(fit.weights)
        are_round = all(weight == float(f"{weight:.2g}") for weight in fit.weights.values())
        is_unforced = are_round and not fit.offset and len(fit.weights) == len(self.fitted)
        return 1 if is_unforced or self.regression.digits >= 4 else 2

    def _with_constant_column(self, fit: LinearFit) -> LinearFit:
        """A column that holds just the offset pays it."""
        holders = [name for name in self.others if fit.offset and self.regression.constant(name) == fit.offset != 1]
        if len(holders) != 1 or holders[0] in fit.weights:
            return fit
        return LinearFit({**fit.weights, holders[0]: 1.0}, on_all_rows=fit.on_all_rows)

    def closest(self, as_logged: dict[str, float]) -> LinearFit | None:
        """What to suggest in place of `as_logged`, if anything comes near."""
        regression = self.regression
        if exact := [fit for fit in self.unproved if fit.on_all_rows and regression.spare_rows(fit) > 0]:
            return exact[0]
        if mostly := [fit for fit in self.unproved if regression.spare_rows(fit) >= _SPARE_VALUES]:
            return mostly[0]
        # Fitted weights always do a little better than the true ones; they must do far better to be worth a look.
        bar = min(_LOOSEST, regression.missed(as_logged) / 4)
        fitted = regression.approximate(self.parts or [name for name in self.fitted if not may_be_total(name)])
        for fit in filter(None, [*self.unproved, fitted]):
            if regression.missed(fit.weights) < bar:
                return fit
        plain_sum = dict.fromkeys(self.others, 1.0)
        is_near = not as_logged and len(plain_sum) > 1 and regression.missed(plain_sum) < 3 * _LOOSEST
        return LinearFit(plain_sum, on_all_rows=False) if is_near else None

    def suggestion(self, fit: LinearFit) -> Note:
        weights = listed(f"{name} {weight:g}" for name, weight in fit.weights.items())
        if fit.on_all_rows:
            text = f"These weights fit the logged reward, but on too few rows to rule out chance: {weights}."
        elif (share := self.regression.share_exact(fit)) > 0.5:
            text = f"These weights fit the logged reward on only about {percent(share)} of the rows: {weights}."
        else:
            missed = percentage(self.regression.missed(fit.weights))
            text = f"These weights come near the logged reward, and miss {missed} of it: {weights}. That is no proof."
        return ask(f"{text} Use them anyway?", "fit", [Choice("closest", "use these weights")]).note(SUGGESTED_FIT)

    def notes_on(self, fit: LinearFit) -> list[Note]:
        notes = []
        if not fit.on_all_rows and not fit.offset and set(fit.weights.values()) == {1.0}:
            notes.append(_AS_LOGGED)
        ties = self.regression.ties(fit.weights, self.others)
        for dropped, kept in list(ties.items())[:_MOST_TIES]:
            text = f"{quoted(dropped)} would fit as well as {listed(kept)}, which the run's own spec uses."
            notes.append(Note("tied-columns", text))
        if more := list(ties)[_MOST_TIES:]:
            notes.append(Note("tied-columns", f"These repeat some of the terms too: {listed(more)}."))
        if fit.offset:
            text = f"The log also pays a constant {fit.offset:g} a step, which no column holds."
            notes.append(Note("constant-reward", text))
        return notes + self.notes_on_left_out({**fit.weights, **dict.fromkeys(ties, 0.0)})

    def notes_on_left_out(self, weights: dict[str, float]) -> list[Note]:
        notes = []
        if copies := [name for name in self.copies if name not in weights]:
            text = f"Copies of the logged reward, rescaled or not, and so no terms: {listed(map(as_in_file, copies))}."
            notes.append(Note("not-terms", text))
        if unused := [name for name in self.named if name not in weights and self._pays(name)]:
            notes.append(Note("not-terms", f"Not part of the logged reward: {listed(map(as_in_file, unused))}."))
        return notes

    def _pays(self, name: str) -> bool:
        return bool(np.nan_to_num(self.candidates.columns[name]).any())


def _vectors(names: list[str]) -> list[list[str]]:
    """The sets of columns that are the elements of one vector, as reward_0 and reward_1 are."""
    by_stem = defaultdict(list)
    for name in names:
        stem, _, position = name.rpartition("_")
        if position.isdecimal():
            by_stem[stem].append(name)
    return [members for members in by_stem.values() if len(members) > 1][:3]
