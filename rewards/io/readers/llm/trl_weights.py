"""TRL logs no total, weight or rule. What the advantages and the trainer's state prove is taken, and the rest asked.

The advantages give the weights' ratios and the rule. The scale comes from a weight that the user gives, from the state,
or from advantages that have all their digits. The files can't tell:

- RLOO from GRPO without `scale_rewards`, if there is no state. Their advantages differ by n / (n - 1), and the rule
  with the rounder weights is shown.
- The scale, if there is no state and the advantages were rounded.
- The ratios, if groups are of two and the state has no more entries than there are functions.
- The weight of a function that never varies within a group, if the state doesn't show it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, listed
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.notes import UNPROVED, Note
from rewards.core.questions import ask
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.scoring.advantages import DEFAULT_RULE
from rewards.core.scoring.match.stored_advantages import LOGGED_ADVANTAGE
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.io.building import Inferred
from rewards.io.infer.advantage_fit import AdvantageFit, Recovered, Weights
from rewards.io.infer.inferred_spec import chosen_terms
from rewards.io.infer.names import REWARD_NAME
from rewards.io.infer.spec_writer import SpecWriter, stated_weights
from rewards.io.options import Options
from rewards.io.readers.llm.trl_groups import NO_GROUP, TrlGroups
from rewards.io.readers.llm.trl_state import STATE, TrainerHistory

_RULES = {  # the commonest first, and what each is to a user of TRL
    "group": "GRPO's default",
    "none": "GRPO without scale_rewards",
    "batch": "GRPO scaled by batch",
    "rloo": "RLOO",
    "rloo-batch": "RLOO, normalised",
    "gdpo": "GDPO",
}
_GIVEN = "the weight that you gave"
_FIT_ROWS = 4000


@dataclass(frozen=True)
class TrlLog:
    """Completions, with all that bears on how they were paid."""

    run: Run
    groups: TrlGroups
    history: TrainerHistory
    options: Options

    @property
    def steps(self) -> Floats:
        return np.asarray(self.run.numbers("batch"))

    @property
    def stored(self) -> Floats:
        return np.nan_to_num(np.asarray(self.run.numbers(LOGGED_ADVANTAGE), dtype=np.float64), posinf=0, neginf=0)

    @property
    def in_training_batches(self) -> Flags:
        """The rows of steps that no evaluation has written over."""
        return ~np.isin(self.steps, self.steps[self.groups.evaluated])

    def values(self, columns: list[str]) -> pd.DataFrame:
        table = pd.DataFrame({name: self.run.numbers(name) for name in columns}, index=range(len(self.steps)))
        return table.where(np.isfinite(table))

    def batches(self, evaluation_size: int) -> Ints:
        """Each row's batch within its step: 0 in training, and from 1 if `evaluation_size` groups make a batch."""
        return np.where(self.groups.evaluated, self.groups.in_evaluation // evaluation_size + 1, 0)

    def evaluation_sizes(self) -> list[int]:
        """The numbers of groups that an evaluation's batch may have, the largest first. The log doesn't say."""
        most = int(self.groups.in_evaluation.max()) + 1
        return [max(most, 1), *range(min(most - 1, 16), 0, -1)]

    def fit(self, columns: list[str], rows: Flags, evaluation_size: int) -> AdvantageFit:
        """Whole steps from among `rows`, spread over the run, to try weights on."""
        rows = rows & (self.groups.of_row != NO_GROUP)
        every = -(-int(rows.sum()) // _FIT_ROWS)
        rows &= np.isin(self.steps, np.unique(self.steps[rows])[::every])
        table = self.values(columns)[rows].reset_index(drop=True)
        groups = self.groups.of_row[rows]
        batches = pd.MultiIndex.from_arrays([self.steps, self.batches(evaluation_size)]).factorize()[0][rows]
        keys = {"episode": np.arange(len(table)), "group": groups, "batch": batches}
        part = Run(pa.table({**{name: table[name].to_numpy() for name in columns}, **keys}))

        @cache
        def spec_of(terms: tuple[str, ...], rule: str) -> Spec:
            return _spec("", {}, dict.fromkeys(terms, 1.0), rule)

        def advantages_under(weights: Weights, rule: str) -> Floats:
            spec = spec_of(tuple(weights), rule)
            knobs = dict(zip(spec.model.terms, weights.values(), strict=True))
            return np.asarray(score(part, spec.set(knobs)).advantages)

        return AdvantageFit(table, groups, self.stored[rows], advantages_under)


@np.errstate(all="ignore")
def infer_trl(log: TrlLog) -> Inferred:
    """The terms are those that the user or the trainer's state names, or else the columns that the advantages show."""
    run, options = log.run, log.options
    columns = [name for name in run.signals if name != LOGGED_ADVANTAGE]
    named = chosen_terms(run, options) or log.history.functions(columns)
    given = stated_weights(options)
    stated = {name: given[key] for name in named or columns for key in (leaf(name), name) if key in given}
    redundant = [] if named else _redundant(log.values(columns)[:_FIT_ROWS])
    columns = named or [name for name in columns if name not in redundant]
    if not columns:
        raise RewardError("it has no column of numbers for any reward function.", code="missing-data")

    fits = _fits(log, columns, stated)
    known = {**(fits[0].weights if fits else {}), **stated}
    terms = named or [name for name in columns if known.get(name) or REWARD_NAME.search(name)] or columns
    notes = _provenance(fits) if fits else _why_no_fit(log, terms)
    if assumed := [name for name in terms if name not in known]:
        text = f"The weight is not proved for {listed(assumed)}, and TRL's default weight of 1 is assumed. What was it?"
        pays = log.values(assumed).fillna(0).any(axis=None)
        notes.append(ask(text, f"weight.{leaf(assumed[0])}").note(UNPROVED if pays else "assumed-weights"))
    if not named and (others := [name for name in columns if name not in terms]):
        text = f"Not taken as rewards: {listed(others)}. If one is, list them all: --read terms=A,B."
        notes.append(Note("not-terms", text))
    if redundant:
        text = f"Left out, as earlier columns fit as well: {listed(redundant)}. Choose with --read terms=A,B."
        notes.append(Note("tied-columns", text))
    rule = fits[0].rule if fits else options.get("advantage", DEFAULT_RULE)
    return Inferred(_spec(run.name, options, {name: known.get(name, 1.0) for name in terms}, rule), notes)


@np.errstate(all="ignore")
def evaluation_batches(log: TrlLog, spec: Spec) -> Ints:
    """`log.batches` for the size of evaluation batch that gives the most stored advantages under `spec`."""
    columns = [column.name for column in spec.program.uses]
    by_column = {column: spec.knobs[name] for name, column in zip(spec.model.terms, columns, strict=True)}

    def hits(size: int) -> int:
        fit = log.fit(columns, log.groups.evaluated, size)
        return int(np.isclose(fit.model(by_column, str(spec.model.advantage)), fit.stored, atol=1e-3).sum())

    has_groups = (log.groups.of_row[log.groups.evaluated] != NO_GROUP).any()
    return log.batches(max(log.evaluation_sizes(), key=hits) if has_groups else 1)


def _fits(log: TrlLog, columns: list[str], stated: Weights) -> list[Recovered]:
    """Every rule that gives the stored advantages, with its weights. Evaluation rows count if there are no others."""
    telling = (log.groups.of_row != NO_GROUP) & (log.stored != 0)
    if (training := telling & log.in_training_batches).any():
        fits = _fits_on(log.fit(columns, log.in_training_batches, 1), log, stated)
        if fits or len(np.unique(log.steps[training])) == 1:
            return fits
        # Later steps may be evaluations that nothing marks, or be paid otherwise. The match then shows them.
        return _fits_on(log.fit(columns, log.steps == log.steps[training].min(), 1), log, stated)
    if (log.groups.of_row != NO_GROUP).any():
        for size in log.evaluation_sizes() if telling.any() else [1]:
            if fits := _fits_on(log.fit(columns, np.ones(len(telling), dtype=bool), size), log, stated):
                return fits
    return []


def _fits_on(fit: AdvantageFit, log: TrlLog, stated: Weights) -> list[Recovered]:
    columns = list(fit.table.columns)
    rules = [log.options["advantage"]] if "advantage" in log.options else list(_RULES)
    # A column that varies within groups and leaves no trace in the advantages had weight 0.
    varies = fit.table.groupby(fit.groups).std().max() > 1e-9
    unpaid = {name: 0.0 for name in columns if varies[name]}
    if stated and (fits := fit.confirm(unpaid | stated, rules, _GIVEN)):
        return fits
    logged = log.history.weights(log.history.functions(columns))
    if logged and (fits := fit.confirm(logged | stated, rules, STATE)):
        return fits

    def scale_of(ratios: Weights) -> tuple[float, str] | None:
        if anchor := next((column for column in ratios if stated.get(column)), None):
            return stated[anchor] / ratios[anchor], _GIVEN
        rows = log.in_training_batches
        factor = log.history.scale(ratios, log.values(list(ratios))[rows], pd.Series(log.steps)[rows])
        return (factor, STATE) if factor else None

    if not fit.stored.any():
        return []
    return [Recovered(unpaid | it.weights, it.rule, it.scale_from) for it in fit.recover(rules, scale_of)]


def _redundant(table: pd.DataFrame) -> list[str]:
    """Columns that follow from earlier ones, as a word count does from a reward for brevity. Rewards come first."""
    columns = list(table.columns)
    redundant = []
    for position, name in enumerate(columns):
        if REWARD_NAME.search(name) or table[name].nunique() <= 2:
            continue
        if any(abs(table[name].corr(table[earlier], min_periods=3)) > 1 - 1e-9 for earlier in columns[:position]):
            redundant.append(name)
    return redundant


def _provenance(fits: list[Recovered]) -> list[Note]:
    """Where the weights come from, or what is still open."""
    best = fits[0]
    if len(fits) > 1:
        text = (
            f"The advantage rule is not proved, as the stored advantages fit {len(fits)} rules. The first is shown. "
            "Which was it?"
        )
        choices = {fit.rule: f"{_RULES[fit.rule]}, with weights {_written(fit.weights)}" for fit in fits}
        return [ask(text, "advantage", choices).note(UNPROVED)]
    if best.scale_from is None:
        largest = max(best.weights, key=lambda name: abs(best.weights[name]))
        text = (
            "The weights' ratios are recovered from the stored advantages, but their scale is not proved. "
            f"What was the weight of {largest}?"
        )
        return [ask(text, f"weight.{leaf(largest)}").note(UNPROVED)]
    text = f"The weights are recovered from the stored advantages, and their scale from {best.scale_from}."
    return [Note("recovered-weights", text)]


def _written(weights: Weights) -> str:
    return listed(f"{weight:.4g}" for weight in weights.values() if weight)


def _why_no_fit(log: TrlLog, terms: list[str]) -> list[Note]:
    text = "The weights can't be recovered from the stored advantages."
    rows = log.in_training_batches
    differing = log.history.other_means(log.values(terms)[rows], pd.Series(log.steps)[rows])
    # If every one of several differs, the trainer has only averaged over more batches than it wrote.
    if differing and (len(terms) == 1 or len(differing) < len(terms)):
        text += (
            f" {STATE} has other means for {listed(differing)} than the completions do, as when two reward functions "
            "have the same name. TRL then logs only the last of them, so one weight stands for both. "
            "Give each function its own name, or record with recorder.attach(trainer)."
        )
        return [Note("shared-name", text)]
    if np.bincount(log.groups.of_row[log.groups.of_row != NO_GROUP], minlength=1).max() > 2 and log.stored.any():
        text += (
            " Part of the reward may not be in the log, such as the first of two functions with the same name, "
            "or RLOO's KL penalty. recorder.attach(trainer) records all of it."
        )
    return [Note("unrecovered-weights", text)]


def _spec(name: str, options: Options, weights: Weights, rule: str) -> Spec:
    writer = SpecWriter(name, options, advantage=rule, outcome=options.get("outcome"), trainer={"kind": "trl"})
    for column, weight in weights.items():
        writer.add(column, weight)
    return writer.spec()
