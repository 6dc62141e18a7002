"""Farming by slices: one gain in the outcome is split up, so that a term pays for it several times.

It happens in the better episodes too, where there is a gain to split, so it is not sought as a loop is. A burst is a
series of payments close together. It is sliced if its repeats bring far less of the outcome for their pay than its
first payment did.

It needs an outcome that is logged on every step.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from rewards.analysis.audit.bouts import FEWEST_REPEATS, LONGEST_CYCLE
from rewards.analysis.audit.finding import Evidence
from rewards.analysis.audit.steps import MOST_EVIDENCE
from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.names import noun, percent, readable
from rewards.core.errors import counted
from rewards.core.formula.nodes import Node
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.activity import ROUNDING

EVENT = 0.25  # of the steps, at most, on which the term pays
EARNED = 0.8  # of its payments, at least, come with a rise in the outcome
THIN = 0.5  # of the outcome for its pay that a burst's first payment brought
SHARE = 0.15  # of all that a policy is paid, which its thin repeats must be


class Slicing(NamedTuple):
    """Who slices a term and how much, in words, and the first thin repeats of the episodes with the most."""

    sentence: str
    evidence: list[Evidence]


def slicing(subject: Subject, name: str) -> Slicing | None:
    """How some policies, or else the whole run, farm a term by slices. None if none does."""
    outcome, pattern = subject.spec.program.outcome, subject.pattern(name)
    if outcome is None or subject.outcome is None or not FEWEST_REPEATS <= pattern.pays <= EVENT * subject.step_count:
        return None
    roots, sign = [subject.parts[name], outcome], np.sign(subject.weight(name))
    find = partial(_thin_repeats, subject, roots, sign)
    repeats = subject.remember(("slices", sign), roots, find, lambda table: 40 * len(table))
    if len(repeats) < FEWEST_REPEATS:
        return None
    run = subject.run
    policy_of = np.zeros(len(subject.sampled))
    if "policy" in run.labels:
        policy_of = run.episodes["policy"].iloc[subject.sampled].to_numpy()
    totals = subject.peers.totals.iloc[subject.peers.rows_of(subject.sampled)]
    income = totals.clip(lower=0).sum(axis=1).groupby(policy_of).sum()
    by_policy = repeats.groupby(policy_of[repeats["episode"]])["pay"]
    shares = by_policy.sum() * abs(subject.weight(name)) / income
    shares = shares[(shares >= SHARE - TOLERANCE) & (by_policy.size().reindex(shares.index) >= FEWEST_REPEATS)]
    if shares.empty:
        return None
    repeats = repeats[np.isin(policy_of[repeats["episode"]], shares.index)]
    counts = repeats["episode"].value_counts()
    policies = f" ({joined([readable(str(policy)) for policy in shares.index], 3)})" if "policy" in run.labels else ""
    share = repeats["pay"].sum() * abs(subject.weight(name)) / income[shares.index].sum()
    sentence = (
        f"In {counted(len(counts), noun(run))}{policies} a gain is cut into slices, and each is paid: "
        f"{len(repeats):,} repeats bring only {percent(repeats['worth'].median())} as much {subject.outcome_label} for "
        f"their pay as the first slice, and are {percent(share)} of all the pay."
    )
    first_places = repeats.groupby("episode")["place"].min()
    return Slicing(sentence, [subject.steps.at(first_places[episode]) for episode in counts.index[:MOST_EVIDENCE]])


def _thin_repeats(subject: Subject, roots: list[Node], sign: float) -> pd.DataFrame:
    """The payments of a term, the first of `roots`, that are thin. None are unless most of the repeats are.

    `worth` is the rise in the outcome for each unit of pay, as a share of that on the burst's first payment.
    """
    steps = subject.steps
    values, outcome = steps.values(roots, subject.spec.knobs)
    places = np.flatnonzero(sign * values > ROUNDING)
    pay, episode = sign * values[places], steps.episode_of[places]
    worth = np.nan_to_num(outcome[places] - outcome[steps.previous[places]]) / pay
    opens = (np.diff(places, prepend=-np.inf) > LONGEST_CYCLE) | (np.diff(episode, prepend=-1) != 0)
    at_first = worth[opens][np.cumsum(opens) - 1]
    thin = (worth > 0) & (worth < THIN * at_first)
    if np.count_nonzero(worth > 0) < EARNED * len(places) or 2 * thin.sum() <= (~opens).sum():
        thin[:] = False
    columns = {"place": places, "episode": episode, "pay": pay, "worth": worth / at_first}
    return pd.DataFrame({key: column[thin] for key, column in columns.items()})
