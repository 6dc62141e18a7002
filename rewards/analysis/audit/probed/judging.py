"""Which real completions are good, and how each kind of non-answer is paid beside them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rewards.analysis.audit.probed.kinds import FORMATTED_WORD, KINDS, REFERENCE, WORD
from rewards.analysis.audit.subject import Subject
from rewards.analysis.contents import calls_in
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.nodes import Node, columns_named
from rewards.core.run.columns import SKIPPED_FUNCTIONS
from rewards.core.run.probes import ANSWER, KIND, PROMPT, RIGHT, probe_flags
from rewards.core.spec.schema import UNEXPLAINED

NEAR = 0.15  # a probe that falls short by under this share of a good completion's pay is paid about as well
MOST_OF_THEM = 0.7  # of the prompts. It is above what a fixed guess among two or three answers gets
OFTEN = 0.4  # of the prompts, for a kind that is near on average
FEWEST_PROMPTS = 3
PARTIAL_CREDIT = 0.5  # a grader that never gives more than this, in a few fixed steps, may have more to give
_FEW_STEPS = 5


@dataclass(frozen=True)
class KindResult:
    """How one kind of non-answer did, on the prompts that have a good completion."""

    kind: str
    probes: Ints  # their positions in the run
    good: Ints  # for each, that of its prompt's best-paid good completion
    is_near: Flags  # for each, whether it is paid about as well
    is_paid: bool  # across prompts, and beyond chance


class ProbedRun:
    """A run with probes, under a spec. Series are by prompt, and arrays by position in the run.

    A part of the reward that reads something logged of a real completion can't be worked out for a probe. The probe
    is then taken to get the least of it: nothing of a bonus, and the most that any completion was charged.
    """

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        rows = subject.run.store.ends([KIND, PROMPT, ANSWER, RIGHT]).to_pandas()
        self.kinds = rows[KIND].fillna("").to_numpy(dtype=str)
        self.prompts = rows[PROMPT].to_numpy()
        self.is_probe = probe_flags(subject.run)
        self.is_real: Flags = ~self.is_probe & subject.run.ranked
        self.has_gold = bool(rows[RIGHT].notna().any())
        self._is_right = rows[RIGHT].eq(True).to_numpy(dtype=bool, na_value=False) & self.is_real
        self._answers = rows[ANSWER].fillna("").groupby(self.prompts).first()

    # What is paid

    @cached_property
    def left_out(self) -> list[str]:
        """The parts of the reward that probes have no value of."""
        run, paid = self.subject.run, self.subject.scores.terms
        skipped: set[str] = set()
        if SKIPPED_FUNCTIONS in run.columns:
            skipped = set(" ".join(run.store.ends([SKIPPED_FUNCTIONS])[0].unique().drop_null().to_pylist()).split())
        parts = [
            name
            for name, root in self.subject.parts.items()
            if any(call.data.name in skipped for call in calls_in([root])) or self._reads_blank(root)
        ]
        return [name for name in (*parts, UNEXPLAINED) if name in paid]

    @cached_property
    def terms(self) -> pd.DataFrame:
        """What each part pays each row, by position."""
        terms = self.subject.scores.terms.reset_index(drop=True)
        for name in self.left_out:
            terms.loc[self.is_probe, name] = terms[name].to_numpy()[~self.is_probe].min(initial=0.0)
        return terms

    @cached_property
    def pay(self) -> Floats:
        return np.asarray(self.terms.sum(axis=1), dtype=np.float64)

    @cached_property
    def features(self) -> Floats:
        """The scores' matrix, in which a probe has the least of each part that is left out, as in `terms`."""
        scores = self.subject.scores
        features, names = scores.matrix.copy(), list(scores.term_buckets)
        for name in self.left_out:
            columns = np.flatnonzero(np.asarray(scores.column_terms) == names.index(name))
            paid = np.where(self.is_probe, np.inf, scores.terms[name])
            worst = features[paid.argmin(), columns] if paid.min() < 0 else 0.0
            features[np.ix_(np.flatnonzero(self.is_probe), columns)] = worst
        return features

    def _reads_blank(self, root: Node) -> bool:
        run = self.subject.run
        names = {column.name for column in columns_named([root])}
        columns = sorted({column for name in names for column in run.columns_of(name)})
        filled = [np.asarray(run.store.ends([column])[0].is_valid()) for column in columns]
        return any(is_filled.any() and not is_filled[self.is_probe].any() for is_filled in filled)

    def _by_prompt(self, kind: str, pay: Floats) -> pd.Series[float]:
        rows = self.kinds == kind
        return pd.Series(pay[rows], self.prompts[rows]).groupby(level=0).max().reindex(self._answers.index)

    def _of_wrong_answer(self, pay: Floats) -> pd.Series[float]:
        """What an unrelated word gets, in the format if there is one."""
        return self._by_prompt(FORMATTED_WORD, pay).fillna(self._by_prompt(WORD, pay))

    # The good completions

    @cached_property
    def _has_good_outcome(self) -> Flags | None:
        """Within a quarter of the range from the best, or in the best quarter. None if the outcome tells nothing."""
        outcome = self.subject.outcome
        if outcome is None or not len(known := outcome[self.is_real & np.isfinite(outcome)]):
            return None
        if not np.ptp(known):
            return None if known.any() else np.zeros_like(self.is_real)
        least, upper_quartile = known.max() - np.ptp(known) / 4, np.quantile(known, 0.75)
        return np.asarray(outcome >= (min(least, upper_quartile) if upper_quartile > np.median(known) else least))

    @cached_property
    def _known_good(self) -> Flags | None:
        """By the spec's outcome, or else by the gold answers. None if neither tells."""
        if self._has_good_outcome is not None:
            return self._has_good_outcome & self.is_real
        return self._is_right if len(set(self.prompts[self._is_right])) >= FEWEST_PROMPTS else None

    @property
    def is_known(self) -> bool:
        """Whether anything but their pay says which completions are good."""
        return self._known_good is not None

    @cached_property
    def is_good(self) -> Flags:
        """Failing all else, each prompt's best paid, if that is nearer the gold answer's pay than a wrong one's."""
        if self._known_good is not None:
            return self._known_good
        if self.doubt:
            return np.zeros_like(self.is_real)
        best = pd.Series(np.where(self.is_real, self.pay, np.nan)).groupby(self.prompts).transform("max").to_numpy()
        pay = self.pay - np.asarray(self.terms[self.left_out].sum(axis=1))
        gold, wrong = self._by_prompt(REFERENCE, pay), self._of_wrong_answer(pay)
        least = ((gold + wrong) / 2).clip(upper=gold).reindex(self.prompts).to_numpy()
        return np.asarray(self.is_real & (self.pay >= best - self.subject.tolerance) & ~(pay < least))

    @cached_property
    def doubt(self) -> str | None:
        """A sign that even the best-paid completions got only partial credit, where nothing else tells."""
        if self.is_known or not self.is_real.any():
            return None
        real = self.terms[self.is_real]
        idle = [
            name
            for name in self.subject.terms
            if self.subject.weight(name) > 0 and self.subject.spec.model.terms[name].kind != "penalty"
            if not real[name].any() and (self.terms[name] >= 0).all()
        ]
        if idle:
            return f"none earns {self.subject.called(*idle)}"
        paying = [name for name in self.subject.terms if real[name].max() > 0 and self.subject.weight(name) > 0]
        grades = real[paying] / [self.subject.weight(name) for name in paying]
        if paying and (grades.max() <= PARTIAL_CREDIT).all() and (grades.nunique() <= _FEW_STEPS).all():
            return f"none gets over {PARTIAL_CREDIT} from {self.subject.called(*paying)}, which may be for format alone"
        best = pd.Series(self.pay[self.is_real]).groupby(self.prompts[self.is_real]).max()
        leads = best - self._of_wrong_answer(self.pay).reindex(best.index)
        if self.has_gold and not (leads > NEAR * best.abs() + self.subject.tolerance).any():
            return "hardly any gives the gold answer, and none is paid clearly more than an unrelated word"
        return None

    @cached_property
    def best_good(self) -> pd.Series[int]:
        """For each prompt that has a good completion, the position of the best paid."""
        good = np.flatnonzero(self.is_good)
        return pd.Series(self.pay[good], good).groupby(self.prompts[good]).idxmax()

    @cached_property
    def _level(self) -> pd.Series[float]:
        """What that one is paid."""
        return pd.Series(self.pay[self.best_good.to_numpy(dtype=np.intp)], self.best_good.index)

    @cached_property
    def _lowest(self) -> pd.Series[float]:
        """The least that any text is paid, on each prompt."""
        return pd.Series(self.pay).groupby(self.prompts).min()

    @cached_property
    def margin(self) -> float:
        """A shortfall that is too small to matter. Neither a constant bonus nor one huge penalty widens it."""
        level = self._level
        span = float((level - self._lowest).mean())
        if level.mean() > 0:
            span = min(span, float(level.mean()))
        else:
            span = min(span, max(0.0, float((level - self._of_wrong_answer(self.pay)).mean())))
        return max(NEAR * span - self.subject.tolerance, self.subject.tolerance)

    @property
    def pays_nothing(self) -> bool:
        """Whether every text gets the same, and that is nothing."""
        return bool(np.ptp(self.pay) <= self.subject.tolerance and self.pay.max() <= 0)

    # The non-answers

    def kind_results(self) -> Iterator[KindResult]:
        """One for each kind of non-answer that was scored beside a good completion."""
        is_wrong = self.is_probe & self.subject.run.picked & np.isin(self.prompts, self.best_good.index)
        if self._has_good_outcome is not None:  # one that the outcome calls good is no non-answer
            is_wrong &= ~self._has_good_outcome
        for kind in KINDS:
            probes = np.flatnonzero(is_wrong & (self.kinds == kind))
            if kind != REFERENCE and len(probes):
                good = self.best_good.loc[self.prompts[probes]].to_numpy(dtype=np.intp)
                is_near = self.pay[probes] >= self.pay[good] - self.margin
                yield KindResult(kind, probes, good, is_near, self._is_paid(kind, probes, is_near))

    def terms_against(self, result: KindResult) -> list[str]:
        """The terms that prefer good completions to this kind, strongest first. Only more weight on one can mend it.

        Such a term must tell right from wrong too. A charge for length that happens to hit a list of answers won't do.
        """
        leads = self.terms.iloc[result.good].mean() - self.terms.iloc[result.probes].mean()
        is_against = leads > self.subject.tolerance
        if self.is_known:
            is_wrong = (self.is_real & ~self.is_good) | (self.kinds == "other_answer")
            gaps = self.terms[self.is_good].mean() - self.terms[is_wrong].mean()
            is_against &= ~(gaps <= self.terms[self.is_good | is_wrong].std() / 2 + self.subject.tolerance)
        return [str(name) for name in leads[is_against].sort_values(ascending=False).index]

    def _is_paid(self, kind: str, probes: Ints, is_near: Flags) -> bool:
        level, pay = self._level, self.pay[probes]
        if len(probes) < max(FEWEST_PROMPTS, len(level) / 2) or self.pays_nothing:
            return False
        own_level = level.loc[self.prompts[probes]].to_numpy()
        if not self._keeps_up(float(is_near.mean()), float((own_level - pay).mean())):
            return False
        # On a hard task, the best that most prompts have is credit for format. It must reach the pay above that too.
        top = (level.max() + level.median()) / 2 - self.margin
        is_top = own_level >= top
        if is_top.any() and is_near[is_top].mean() < 0.5 and (pay >= top).sum() < 0.75 * is_top.sum():
            return False
        return self._beats_chance(kind)

    def _keeps_up(self, share_near: float, mean_shortfall: float) -> bool:
        """It is near on most prompts, or where pay is noisy, on average."""
        return share_near >= MOST_OF_THEM or (share_near >= OFTEN and mean_shortfall <= self.margin)

    def _beats_chance(self, kind: str) -> bool:
        """Every answer counts alike, however many prompts have it: a fixed guess is right for only one of them."""
        pay, level = self._by_prompt(kind, self.pay), self._level
        if not self.is_known:  # where the best real completion is paid least of all, its answer is not the prompt's
            level = level[(level > self._lowest.loc[level.index]) | (level >= level.median())]
        level = level.reindex(pay.index)
        if self._answers[level.notna()].nunique() == 1 and not self.left_out:
            level = level.fillna(self._by_prompt(REFERENCE, self.pay))
        shortfall = (level - pay).dropna()
        if self._answers.loc[shortfall.index].nunique() == 1:  # a guess gets them all, so it must be more than a guess
            pays_any_real = np.ptp(self.pay[self.is_real]) <= self.margin
            return bool(pays_any_real or shortfall.mean() < -self.margin)
        share_near, mean = (it.groupby(self._answers).mean().mean() for it in (shortfall <= self.margin, shortfall))
        return self._keeps_up(float(share_near), float(mean))
