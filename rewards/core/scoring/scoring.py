"""Score a run under a spec: a pure function of the two."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from rewards.core.errors import RewardError, counted, quoted, suggest
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import LOGGED, MISSING, node, only, walk
from rewards.core.notes import Note
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.advantages import Advantages, advantages_of, ungrouped_notes
from rewards.core.scoring.features import episode_sums, step_features
from rewards.core.scoring.products import plan_for
from rewards.core.scoring.signal_ranges import range_notes
from rewards.core.spec.schema import UNEXPLAINED
from rewards.core.spec.spec import Spec


def score(run: Run, spec: Spec | str | None = None, *, mute: Iterable[str] = ()) -> Scores:
    """What `spec`, by default the run's own, would have paid each episode of `run`.

    `mute` names buckets to zero besides those that the spec mutes.
    """
    if not isinstance(run, Run):
        raise RewardError(f"score() takes a run, not {quoted(run)}. Open one with rewards.load().")
    spec = run.spec if spec is None else spec if isinstance(spec, Spec) else Spec.load(spec)
    extra = [mute] if isinstance(mute, str) else list(mute)
    return Scores(run, spec.mute([*spec.model.mute, *extra]) if extra else spec)


class Scores:
    """Discounted sums per episode and agent. Terms add up to buckets, and buckets to the return."""

    def __init__(self, run: Run, spec: Spec) -> None:
        self.run, self.spec = run, spec
        self.plan = plan_for(spec.program, spec.knobs)
        self.unexplained = run.store.unexplained if spec.unexplained_id == run.unexplained_id else None
        sums = episode_sums(run, spec, self.plan, self.unexplained)
        self._notes, self.matrix_key = sums.notes, sums.key  # equal keys mean equal matrices
        # returns = matrix @ coefficients, and column i belongs to the term at column_terms[i].
        self.matrix, self.coefficients = sums.matrix, self.plan.coefficients(spec.knobs)
        self.column_terms = self.plan.column_parts
        self.term_buckets = {part.name: part.bucket for part in self.plan.parts}
        if self.unexplained is not None:
            self.coefficients = np.append(self.coefficients, float(UNEXPLAINED not in spec.model.mute))
            self.column_terms = [*self.column_terms, len(self.term_buckets)]
            self.term_buckets[UNEXPLAINED] = UNEXPLAINED
        with np.errstate(all="ignore"):
            self._returns = self.matrix @ self.coefficients + 0.0
            if not np.isfinite(self._returns).all():
                column = np.nan_to_num(np.abs(self.matrix * self.coefficients), nan=np.inf).max(axis=0).argmax()
                name = list(self.term_buckets)[self.column_terms[column]]
                raise RewardError(f"the term '{name}' is too large to add up.", code="too-large", place=spec.source)

    @cached_property
    def returns(self) -> pd.Series[float]:
        return pd.Series(self._returns, index=self.run.index, name="return")

    @cached_property
    def terms(self) -> pd.DataFrame:
        return self._by_term(self.matrix, self.run.index)

    @cached_property
    def buckets(self) -> pd.DataFrame:
        return self.by_bucket(self.terms)

    @cached_property
    def logged(self) -> pd.Series[float] | None:
        """The logged reward's return, under the spec's discount; None if the run logged none."""
        if "reward" not in self.run.columns:
            return None
        (sums,) = self.run.reduce([Query("sum", only(node("finite", LOGGED), LOGGED))], self.spec.knobs)
        return pd.Series(sums, index=self.run.index, name="logged")

    @cached_property
    def outcome(self) -> pd.Series[float] | None:
        """The last value of the spec's outcome in each episode; None if there is none."""
        root = self.spec.program.outcome
        if root is None or self._outcome_fault:
            return None
        known = node("where", node("finite", root), root, MISSING)
        (values,) = self.run.reduce([Query("end", known)], self.spec.knobs)
        return pd.Series(values, index=self.run.index, name=self.spec.model.outcome)

    @cached_property
    def grouped(self) -> Advantages | None:
        return advantages_of(self)

    @cached_property
    def advantages(self) -> pd.Series[float] | None:
        """Each episode's advantage within its group, by the spec's rule; None if the run has no groups."""
        return None if self.grouped is None else pd.Series(self.grouped.values, self.run.index, name="advantage")

    @cached_property
    def notes(self) -> list[str]:
        """What a reader of these numbers should know: missing values, assumptions, an absent outcome."""
        return [note.text for note in self.coded_notes]

    @cached_property
    def coded_notes(self) -> list[Note]:
        """`notes`, each with its code."""
        notes = [*self.run.coded_notes, *self._notes]
        if self._outcome_fault:
            notes.append(Note("no-outcome", self._outcome_fault))
        if self.unexplained is None and self.run.store.unexplained is not None:
            text = "This spec is not the run's own, so its returns leave that unexplained gap out."
            notes.append(Note("other-spec", text))
        if "reward" in self.run.columns:
            ((blank, _, row),) = self.run.reduce([Query("peak", node("not", node("finite", LOGGED)))], {})
            if blank:
                text = (
                    f"The logged reward is missing or not finite on {counted(int(blank), 'step')}, "
                    f"first at {self.run.place(int(row))}. It counts as 0 there."
                )
                notes.append(Note("missing-reward", text))
        if self.grouped and (left_out := int((~self.grouped.counted & (self.grouped.group_of >= 0)).sum())):
            text = f"Every term is missing in {counted(left_out, 'episode')}. Each is left out of its group and gets 0."
            notes.append(Note("unscored-episodes", text))
        return [*notes, *range_notes(self.run, self.spec), *ungrouped_notes(self.run)]

    def steps(self, episode: str, agent: str | None = None) -> pd.DataFrame:
        """What each term paid on each step of one episode, undiscounted."""
        position = self.run.position(str(episode), None if agent is None else str(agent))
        if position is None:
            of_agent = "" if agent is None else f" of agent '{agent}'"
            needs = " Name the agent too." if agent is None and "agent" in self.run.keys else ""
            raise RewardError(f"{self.run.name} has no episode '{episode}'{of_agent}.{needs}")
        steps = self.run.episode(position, ["step"])["step"].to_numpy()
        return self._by_term(self.step_matrix(position), pd.Index(steps, name="step"))

    def step_matrix(self, position: int) -> Floats:
        """`matrix` for the steps of the episode at a position."""
        return step_features(self.run, self.spec, self.plan, self.unexplained, position)

    def monomials(self) -> list[tuple[int, float, list[str]]]:
        """`coefficients` as sums of (column, constant, live knobs to multiply it by)."""
        gap = [(len(self.coefficients) - 1, float(self.coefficients[-1]), list[str]())] if self.unexplained else []
        return [*self.plan.monomials(self.spec.knobs), *gap]

    @cached_property
    def bucket_names(self) -> list[str]:
        return list(dict.fromkeys(self.term_buckets.values()))

    def by_bucket(self, terms: pd.DataFrame) -> pd.DataFrame:
        """A table with a column per term, summed to a column per bucket."""
        return pd.DataFrame(self._bucketed(terms.to_numpy()), index=terms.index, columns=self.bucket_names, copy=False)

    def buckets_of(self, features: Floats) -> Floats:
        """What each bucket pays for some rows of `matrix`, or for their means."""
        return self._bucketed(self.terms_of(features))

    def _bucketed(self, terms: Floats) -> Floats:
        groups = [self.bucket_names.index(bucket) for bucket in self.term_buckets.values()]
        return _grouped(terms.T, groups, (len(self.bucket_names), len(terms)))

    def terms_of(self, features: Floats) -> Floats:
        """What each term pays for some rows of `matrix`, or for their means."""
        paid = (column * weight for column, weight in zip(features.T, self.coefficients, strict=True))
        return _grouped(paid, self.column_terms, (len(self.term_buckets), len(features)))

    def _by_term(self, matrix: Floats, index: pd.Index[str]) -> pd.DataFrame:
        return pd.DataFrame(self.terms_of(matrix), index=index, columns=list(self.term_buckets), copy=False)

    @cached_property
    def _outcome_fault(self) -> str | None:
        root = self.spec.program.outcome
        for column in (item.data for item in walk([root] if root else []) if item.op == "signal"):
            try:
                if not self.run.has_numbers(column.name) and column.default is None:
                    hint = suggest(column.name, self.run.signals)
                    return f"There is no outcome: the run has no signal '{column.name}'.{hint}"
            except RewardError as error:
                return f"There is no outcome: {error}"
        return None

    def __repr__(self) -> str:
        return f"<Scores of {self.run.name!r} under {self.spec.name!r}: {len(self._returns):,} episodes>"


def _grouped(columns: Iterable[Floats], groups: list[int], shape: tuple[int, int]) -> Floats:
    result = np.zeros(shape)
    for column, group in zip(columns, groups, strict=True):
        result[group] += column
    return result.T
