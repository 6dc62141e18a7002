"""Faults in what a trainer can learn from groups.

A narrow group spreads under a quarter as much as the median group. It amplifies noise if its advantages are at least
half as large as the median group's, and is otherwise as good as flat. Neither counts where groups that small would
often be as narrow by chance.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.steps import MOST_EVIDENCE
from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.group_health import spreads, varies_within
from rewards.analysis.names import amount, number
from rewards.core.errors import counted
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.advantages import UNSCALED, Advantages

MOST_NAMED = 5  # groups in a message


def flat_groups(subject: Subject) -> Iterator[Flaw]:
    """A group's rewards are equal, or so close that its advantages are small."""
    advantages = subject.scores.grouped
    if advantages is None:
        return
    groups = _groups(subject, advantages)
    flat = groups[(groups["state"] == "flat") | (groups["narrow"] & ~groups["amplified"])]
    if flat.empty:
        return
    verb = "is" if len(flat) == 1 else "are"
    state, lesson = ("flat or nearly so", "little") if flat["narrow"].any() else ("flat", "nothing")
    yield Flaw(
        f"{len(flat):,} of {counted(len(groups), 'group')} {verb} {state}{_at_the_extremes(flat, groups)}: "
        f"{_named(flat)}. Such rewards teach {lesson}, and the prompt may be corrupted, too easy or too hard.",
        evidence=partial(subject.peaks, _first_episodes(advantages, flat["code"].head(MOST_EVIDENCE))),
    )


def amplified_noise(subject: Subject) -> Iterator[Flaw]:
    """A group's rewards are nearly equal, and yet its advantages are large."""
    advantages = subject.scores.grouped
    if advantages is None:
        return
    groups = _groups(subject, advantages)
    noisy = groups[groups["narrow"] & groups["amplified"]]
    if noisy.empty:
        return
    usual_spread = (groups["high"] - groups["low"])[groups["state"] != "flat"].median()
    first = noisy.iloc[0]
    yield Flaw(
        f"In {len(noisy):,} of {counted(len(groups), 'group')} the rewards are nearly equal: {_named(noisy)}. "
        f"The “{advantages.rule}” advantage divides by the group's own spread, so a spread of "
        f"{number(first['high'] - first['low'], 3)} gets an advantage of {number(first['advantage'], 2)}, "
        f"where the median group's spread is {number(usual_spread, 3)}. If such differences are noise, the trainer "
        "learns from noise. The “batch” and “none” rules keep them small.",
        evidence=partial(subject.peaks, _first_episodes(advantages, noisy["code"].head(MOST_EVIDENCE))),
    )


def weight_cancels(subject: Subject) -> Iterator[Flaw]:
    """In most groups only one term varies, so its weight drops out of the advantage."""
    advantages = subject.scores.grouped
    if advantages is None or advantages.rule in UNSCALED or len(subject.terms) < 2:
        return
    rule = advantages.rule
    if rule != "gdpo" and subject.spec.program.total() is not None:
        return  # through a total, one term's weight changes what another adds
    terms = subject.scores.terms[subject.terms]
    # Each of these is groups × terms, and says whether the term varies in the group.
    judged = advantages.counted & np.isin(advantages.group_of, advantages.group_of[subject.run.picked])
    varies = varies_within(terms[judged], advantages.group_of[judged])
    with_spread = varies[varies.any(axis=1)]
    with_one_term = with_spread[with_spread.sum(axis=1) == 1]
    if 2 * len(with_one_term) <= len(with_spread):
        return
    # The other rules scale by the whole batch, so a weight drops out only if no other term varies anywhere.
    if rule != "group" and with_spread.any().sum() > 1:
        return
    if rule == "batch" and terms.nunique().gt(1).sum() > 1:
        return
    counts = with_one_term.sum().sort_values(ascending=False, kind="stable")
    names = [str(name) for name in counts.index[counts > 0]]
    which = joined([f"{subject.called(name)} in {counts[name]:,}" for name in names], 3)
    shown = with_one_term.index[with_one_term[names[0]]][:MOST_EVIDENCE]
    yield Flaw(
        f"In {len(with_one_term):,} of the {counted(len(with_spread), 'group')} with any spread, only one term varies "
        f"({which}). The “{rule}” advantage divides by that spread, so there the term's weight drops out: "
        "its slider changes rewards, but not what is learnt.",
        names,
        evidence=partial(subject.peaks, _first_episodes(advantages, shown)),
    )


def _groups(subject: Subject, advantages: Advantages) -> pd.DataFrame:
    """The `spreads` of the groups of several episodes, narrowest first, with each one's `code` and largest `advantage`.

    A group is `narrow` if it is more nearly flat than chance explains, and `amplified` if that advantage is at least
    half of the median group's.
    """
    sizes = pd.Series(np.abs(advantages.values)).groupby(advantages.group_of).max()
    codes = np.arange(len(advantages.names))
    groups = spreads(subject.scores, advantages).assign(code=codes, advantage=sizes.reindex(codes).to_numpy())
    groups = groups.query("size > 1").sort_values("std", kind="stable")
    with_spread = groups[groups["state"] != "flat"]
    # In a small group a narrow spread is often luck: about this many groups would be as narrow by chance.
    relative_spread = (groups["std"] / with_spread["std"].median()).clip(upper=1)
    by_chance = len(groups) * relative_spread ** (groups["size"] - 1)
    groups = groups.assign(
        narrow=(groups["state"] == "nearly flat") & (by_chance < 0.1),
        amplified=groups["advantage"] >= with_spread["advantage"].median() / 2,
    )
    return groups.query("picked")


def _first_episodes(advantages: Advantages, groups: Iterable[int]) -> list[int]:
    """The position of the first counted episode of each of these groups."""
    return [int(np.argmax(advantages.counted & (advantages.group_of == group))) for group in groups]


def _at_the_extremes(flat: pd.DataFrame, groups: pd.DataFrame) -> str:
    """In brackets, how many of the flat groups are at the best or the worst reward of all `groups`. Empty if none."""
    best, worst = groups["high"].max(), groups["low"].min()
    counts = {
        "all at the best reward seen": int((flat["low"] >= best - TOLERANCE).sum()),
        "all at the worst": int((flat["high"] <= worst + TOLERANCE).sum()),
    }
    phrases = [f"{count:,} with {where}" for where, count in counts.items() if count]
    return f" ({joined(phrases)})" if phrases and best > worst else ""


def _named(groups: pd.DataFrame) -> str:
    """The first few groups, each with the range of its rewards."""
    rows = groups[["low", "high"]].head(MOST_NAMED).itertuples()
    phrases = [f"“{name}” ({_span(low, high)})" for name, low, high in rows]
    if len(groups) > MOST_NAMED:
        phrases.append(f"{len(groups) - MOST_NAMED:,} more")
    return joined(phrases)


def _span(low: float, high: float) -> str:
    return f"all {amount(low)}" if high - low <= TOLERANCE else f"{amount(low)} to {amount(high)}"
