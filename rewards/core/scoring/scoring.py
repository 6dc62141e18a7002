"""Score a run under a spec: a pure function of the two.

Terms add up to buckets, and buckets to the return, in this order:

- Muting zeroes a bucket. It leaves `weights.*` alone.
- What `total` changes is the bucket `adjustment`, but for a division by the weights: see `spec.normaliser`.
- A log's own spec adds the bucket `unexplained`, if there is a gap.
- The discount applies to the return, its parts and the logged return alike.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from rewards.core.code.function import how_to_supply
from rewards.core.errors import RewardError, counted, quoted, suggest
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import LOGGED, MISSING, columns_read, node, only, walk
from rewards.core.notebook import as_html
from rewards.core.notes import MISSING_VALUES, Note
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.advantages import Advantages, advantages_of, ungrouped_notes, unscored_notes
from rewards.core.scoring.features import episode_sums, step_features
from rewards.core.scoring.match.in_use import run_notes_under
from rewards.core.scoring.match.of_code import code_notes
from rewards.core.scoring.products import plan_for
from rewards.core.scoring.shapes import check_number
from rewards.core.scoring.signal_ranges import range_notes
from rewards.core.scoring.unexplained import unpaid_notes, with_unexplained
from rewards.core.spec.schema import UNEXPLAINED
from rewards.core.spec.spec import Reward, Spec, as_spec


def score(run: Run, spec: Reward | None = None, *, mute: Iterable[str] = ()) -> Scores:
    """What `spec`, by default the run's own, would have paid each episode of `run`.

    `spec` may be a preset's name, a TOML file, or one or more Python functions. `mute` names buckets to zero besides
    those that the spec mutes.

    >>> run = Run(pd.DataFrame({"episode": ["a", "a", "b"], "speed": [1.0, 2.0, 5.0]}))
    >>> spec = Spec.parse('terms.pace = { formula = "speed", weight = 2 }')
    >>> score(run, spec).returns.to_dict()  # 2 × (1 + 2), and 2 × 5
    {'a': 6.0, 'b': 10.0}
    """
    if not isinstance(run, Run):
        raise RewardError(f"score() takes a run, not {quoted(run)}. Open one with rewards.load().", code="bad-value")
    spec = with_unexplained(run, as_spec(run.spec if spec is None else spec))
    also_muted = [mute] if isinstance(mute, str) else list(mute)
    if also_muted:
        spec = spec.mute([*spec.model.mute, *also_muted])
    return Scores(run, spec)


class Scores:
    """Discounted sums per episode and agent, from `score`. Terms add up to buckets, and buckets to the return.

    >>> run = Run(pd.DataFrame({"speed": [4.0, 4.0, 4.0]}))
    >>> scores = score(run, Spec.parse('terms.pace.formula = "speed"').set({"discount": 0.5}))
    >>> scores.returns.tolist()  # 4 + 2 + 1
    [7.0]
    """

    def __init__(self, run: Run, spec: Spec) -> None:
        self.run = run
        self.spec = spec
        self.plan = plan_for(spec.program, spec.knobs)
        # Only the run's own spec, and edits of it, carry what it leaves of the logged reward.
        self.unexplained = run.store.unexplained if spec.unexplained_id == run.unexplained_id else None
        sums = episode_sums(run, spec, self.plan, self.unexplained)
        self._feature_notes = sums.notes
        self.matrix_key = sums.key  # equal keys mean equal matrices
        # returns = matrix @ coefficients, and column i belongs to the term at column_terms[i].
        self.matrix = sums.matrix
        self.coefficients = self.plan.coefficients(spec.knobs)
        self.column_terms = self.plan.column_parts
        self.term_buckets = {part.name: part.bucket for part in self.plan.parts}
        if self.unexplained is not None:
            self.coefficients = np.append(self.coefficients, 0.0 if UNEXPLAINED in spec.model.mute else 1.0)
            self.column_terms = [*self.column_terms, len(self.term_buckets)]
            self.term_buckets[UNEXPLAINED] = UNEXPLAINED
        with np.errstate(all="ignore"):
            self._returns = self.matrix @ self.coefficients + 0.0  # adding 0 turns -0 into 0
            if not np.isfinite(self._returns).all():
                cause = f"the term '{self._largest_term()}' is too large to add up."
                raise RewardError(cause, code="too-large", place=spec.source)

    def _largest_term(self) -> str:
        sizes = np.nan_to_num(np.abs(self.matrix * self.coefficients), nan=np.inf)
        column = int(sizes.max(axis=0).argmax())
        return list(self.term_buckets)[self.column_terms[column]]

    @cached_property
    def returns(self) -> pd.Series:
        """Each episode's return.

        >>> run = Run(pd.DataFrame({"episode": ["a", "a", "b"], "speed": [1.0, 2.0, 5.0]}))
        >>> score(run, Spec.parse('terms.pace.formula = "speed"')).returns.to_dict()
        {'a': 3.0, 'b': 5.0}
        """
        return pd.Series(self._returns, index=self.run.index, name="return")

    @cached_property
    def terms(self) -> pd.DataFrame:
        """What each term paid each episode, with a column for each term.

        >>> run = Run(pd.DataFrame({"speed": [1.0, 2.0]}))
        >>> spec = Spec.parse('terms = { pace.formula = "speed", drag.formula = "-speed**2" }')
        >>> score(run, spec).terms.to_dict("list")
        {'pace': [3.0], 'drag': [-5.0]}
        """
        return self._by_term(self.matrix, self.run.index)

    @cached_property
    def buckets(self) -> pd.DataFrame:
        """What each bucket paid each episode, with a column for each bucket.

        >>> run = Run(pd.DataFrame({"speed": [1.0, 2.0]}))
        >>> spec = Spec.parse('''
        ... terms.pace = { formula = "speed", bucket = "motion" }
        ... terms.drag = { formula = "-speed**2", bucket = "motion" }
        ... ''')
        >>> score(run, spec).buckets.to_dict("list")  # (1 + 2) - (1 + 4)
        {'motion': [-2.0]}
        """
        return self.by_bucket(self.terms)

    @cached_property
    def logged(self) -> pd.Series[float] | None:
        """The logged reward's return, under the spec's discount; None if the run logged none.

        It is NaN for an episode in which no row has one.

        >>> run = Run(pd.DataFrame({"speed": [1.0, 2.0], "reward": [10.0, 20.0]}))
        >>> score(run, Spec.parse('terms.pace.formula = "speed"')).logged.tolist()
        [30.0]
        """
        if "reward" not in self.run.columns:
            return None
        is_logged = node("finite", LOGGED)
        queries = [Query("sum", only(is_logged, LOGGED)), Query("count", is_logged)]
        sums, counts = self.run.reduce(queries, self.spec.knobs)
        return pd.Series(np.where(counts > 0, sums, np.nan), index=self.run.index, name="logged")

    @cached_property
    def outcome(self) -> pd.Series | None:
        """The last value of the spec's outcome in each episode; None if there is none.

        >>> run = Run(pd.DataFrame({"speed": [1.0, 2.0], "distance": [1.0, 3.0]}))
        >>> spec = Spec.parse('''
        ... outcome = "distance"
        ... terms.pace.formula = "speed"
        ... ''')
        >>> score(run, spec).outcome.tolist()
        [3.0]
        """
        root = self.spec.program.outcome
        if root is None or self._outcome_fault:
            return None
        known = node("where", node("finite", root), root, MISSING)
        (values,) = self.run.reduce([Query("end", known)], self.spec.knobs)
        return pd.Series(values, index=self.run.index, name=self.spec.model.outcome)

    @cached_property
    def alignment(self) -> float | None:
        """Kendall's tau-b of returns and outcomes, from −1 to 1. None without an outcome, or if either never varies.

        >>> run = Run(pd.DataFrame({"episode": [1, 2, 3], "speed": [1, 2, 3], "distance": [10, 30, 20]}))
        >>> spec = Spec.parse('''
        ... outcome = "distance"
        ... terms.pace.formula = "speed"
        ... ''')
        >>> round(score(run, spec).alignment, 3)  # two pairs in order and one not: (2 - 1) / 3
        0.333
        """
        tau: float | None = resolve_name("rewards.analysis.comparing.contender:alignment_of")(self)
        return tau

    @cached_property
    def grouped(self) -> Advantages | None:
        """`advantages` with the groups, and each term's share; None if the run has no groups."""
        return advantages_of(self)

    @cached_property
    def advantages(self) -> pd.Series[float] | None:
        """Each episode's advantage within its group, by the spec's rule; None if the run has no groups.

        >>> run = Run(pd.DataFrame({"episode": ["a", "b"], "group": ["g", "g"], "speed": [1.0, 5.0]}))
        >>> spec = Spec.parse('''
        ... advantage = "none"
        ... terms.pace.formula = "speed"
        ... ''')
        >>> score(run, spec).advantages.to_dict()  # the group's mean is 3
        {'a': -2.0, 'b': 2.0}
        """
        return None if self.grouped is None else pd.Series(self.grouped.values, self.run.index, name="advantage")

    @cached_property
    def notes(self) -> list[str]:
        """What a reader of these numbers should know: missing values, assumptions, an absent outcome.

        >>> run = Run(pd.DataFrame({"speed": [1.0, None]}))
        >>> score(run, Spec.parse('terms.pace.formula = "speed"')).notes
        ["The term 'pace' is missing or not finite on 1 step, first at episode 0, step 1. It counts as 0 there."]
        """
        return [note.text for note in self.coded_notes]

    @cached_property
    def coded_notes(self) -> list[Note]:
        """`notes`, each with its code."""
        notes = [*run_notes_under(self), *code_notes(self), *self._feature_notes, *unpaid_notes(self.run, self.spec)]
        if self._outcome_fault:
            notes.append(Note("no-outcome", self._outcome_fault))
        notes += _missing_reward_notes(self.run)
        if self.grouped is not None:
            notes += unscored_notes(self.grouped)
        return [*notes, *range_notes(self.run, self.spec), *ungrouped_notes(self.run)]

    @property
    def lacks_values(self) -> bool:
        """Whether some term has no value on some step."""
        return any(note.code == MISSING_VALUES for note in self._feature_notes)

    def steps(self, episode: str, agent: str | None = None) -> pd.DataFrame:
        """What each term paid on each step of one episode, undiscounted.

        >>> run = Run(pd.DataFrame({"episode": ["a", "a", "b"], "speed": [1.0, 2.0, 5.0]}))
        >>> score(run, Spec.parse('terms.pace = { formula = "speed", weight = 2 }')).steps("a").to_dict()
        {'pace': {0: 2.0, 1: 4.0}}
        """
        position = self.run.position_of(episode, agent)
        steps = self.run.episode(position, ["step"])["step"].to_numpy()
        return self._by_term(self.step_matrix(position), pd.Index(steps, name="step"))

    def plot(self, kind: str = "waterfall", episode: str | None = None, agent: str | None = None) -> Any:
        """A Plotly figure: the "waterfall" of the mean or of one episode, all "returns", or one episode's "steps".

        >>> run = Run(pd.DataFrame({"episode": ["a", "a", "b"], "speed": [1.0, 2.0, 5.0]}))
        >>> score(run, Spec.parse('terms.pace.formula = "speed"')).plot("returns").data[0].y.tolist()
        [3.0, 5.0]
        """
        return resolve_name("rewards.notebook.figures:plot")(self, kind, episode, agent)

    def step_matrix(self, position: int) -> Floats:
        """`matrix` for the steps of the episode at a position."""
        return step_features(self.run, self.spec, self.plan, self.unexplained, position)

    def monomials(self) -> list[tuple[int, float, list[str]]]:
        """`coefficients` as sums of (column, constant, live knobs to multiply it by)."""
        monomials = list(self.plan.monomials(self.spec.knobs))
        if self.unexplained is not None:
            monomials.append((len(self.coefficients) - 1, float(self.coefficients[-1]), []))
        return monomials

    @cached_property
    def bucket_names(self) -> list[str]:
        """The columns of `buckets`, in order."""
        return list(dict.fromkeys(self.term_buckets.values()))

    def by_bucket(self, terms: pd.DataFrame) -> pd.DataFrame:
        """A table with a column per term, summed to a column per bucket."""
        return pd.DataFrame(self._bucketed(terms.to_numpy()), index=terms.index, columns=self.bucket_names, copy=False)

    def buckets_of(self, features: Floats) -> Floats:
        """What each bucket pays for some rows of `matrix`, or for their means."""
        return self._bucketed(self.terms_of(features))

    def _bucketed(self, terms: Floats) -> Floats:
        bucket_of = [self.bucket_names.index(bucket) for bucket in self.term_buckets.values()]
        return _added_into(terms.T, bucket_of, width=len(self.bucket_names), rows=len(terms))

    def terms_of(self, features: Floats) -> Floats:
        """What each term pays for some rows of `matrix`, or for their means."""
        paid = (column * weight for column, weight in zip(features.T, self.coefficients, strict=True))
        return _added_into(paid, self.column_terms, width=len(self.term_buckets), rows=len(features))

    def _by_term(self, matrix: Floats, index: pd.Index[str]) -> pd.DataFrame:
        return pd.DataFrame(self.terms_of(matrix), index=index, columns=list(self.term_buckets), copy=False)

    @cached_property
    def _outcome_fault(self) -> str | None:
        """Why the run can't give the outcome that the spec names; None if it can."""
        root = self.spec.program.outcome
        if root is None:
            return None
        try:
            for column in columns_read(root):
                if not self.run.store.has_signal(column.name) and column.default is None:
                    hint = suggest(column.name, self.run.signals)
                    return f"There is no outcome: the run has no signal '{column.name}'.{hint}"
            check_number(root, self.run)
        except RewardError as error:
            return f"There is no outcome: {error}"
        for item in walk([root]):
            if item.op == "call" and item.data.supplied is None:
                return f"There is no outcome: {how_to_supply(item.data.name)}"
        return None

    def __repr__(self) -> str:
        return f"<Scores of {self.run.name!r} under {self.spec.name!r}: {len(self._returns):,} episodes>"

    def _repr_html_(self) -> str:
        return as_html("of_scores", self)


def _missing_reward_notes(run: Run) -> list[Note]:
    if "reward" not in run.columns:
        return []
    ((missing_steps, _, first_row),) = run.reduce([Query("peak", node("not", node("finite", LOGGED)))], {})
    if not missing_steps:
        return []
    text = (
        f"The logged reward is missing or not finite on {counted(int(missing_steps), run.row_kind)}, "
        f"first at {run.place(int(first_row))}. Nothing is checked there."
    )
    return [Note("missing-reward", text)]


def _added_into(columns: Iterable[Floats], targets: list[int], *, width: int, rows: int) -> Floats:
    """A matrix of `rows` × `width`, in which each of `columns` is added to the column that `targets` gives for it."""
    result = np.zeros((width, rows))
    for column, target in zip(columns, targets, strict=True):
        result[target] += column
    return result.T
