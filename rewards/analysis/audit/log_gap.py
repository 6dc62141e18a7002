"""On which steps a reward differs from what the log says was paid, and which of its terms that gap equals."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from rewards.analysis.audit.finding import Evidence
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import amount, number
from rewards.core.errors import counted
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.run.columns import HUNTED_KEY
from rewards.core.scoring.match.in_use import match_under
from rewards.core.scoring.match.own import rounding_unit

_NAMED_AS_A_TOTAL = re.compile(r"total|return|cum|sum|score|running|episode_?rew|ep_?rew", re.IGNORECASE)
_SLACK = 1e-5  # of a step's reward
_MOST_TERMS = 100  # that a gap is compared with


@dataclass(frozen=True)
class Gap:
    """A difference between a reward and the log, in words. `terms` has the one term that it equals, if one does."""

    sentence: str
    terms: list[str]
    evidence: list[Evidence]


def gap_to_log(subject: Subject) -> Gap | None:
    """The gap to the logged reward. None if there is none, or no steps to find it on."""
    if not subject.recorded or subject.of_iterations:
        return None
    logged = subject.steps.numbers("reward")
    if logged is None or match_under(subject.scores).level == "exact":
        return None
    paid = _paid(subject)
    slack = _slack(logged, paid)
    return _described(subject, "the logged reward", np.nan_to_num(logged - paid), slack)


def gap_to_running_total(subject: Subject) -> Gap | None:
    """Where a column that adds up this very reward on most steps fails to on some."""
    steps = subject.steps
    read = {column.name for column in subject.spec.program.uses}
    columns = [name for name in subject.run.signals if _NAMED_AS_A_TOTAL.search(name) and name not in read]
    columns = [name for name in columns if not subject.run.store.shape_of(name)]
    if not columns or not subject.run.has_steps or subject.run.one_step:
        return None
    paid = _paid(subject)
    later = ~steps.first  # on a first step, a total may start afresh or carry on from the last episode
    for column in columns:
        total = steps.numbers(column)
        if total is None:
            continue
        gap = np.where(later, total - total[steps.previous] - paid, 0.0)
        slack = 2 * _slack(total, paid)
        pays = later & (np.abs(paid) > 2 * slack)
        follows = pays & (np.abs(gap) <= slack)
        # A total that is back at 0 on an episode's last step was logged after its reset.
        gap = np.nan_to_num(np.where(steps.last & (total == 0), 0.0, gap))
        if follows.sum() > max(0.7 * pays.sum(), 5):
            found = _described(subject, f"the running total '{column}'", gap, slack)
            if found is not None and found.terms:
                return found
    return None


def _paid(subject: Subject) -> Floats:
    return sum((subject.paid(name) for name in subject.with_adjustment(subject.terms)), np.zeros(len(subject.steps)))


def _slack(logged: Floats, paid: Floats) -> Floats:
    """For each step, how far the two may be apart through arithmetic and the file's rounding."""
    unit = rounding_unit(logged)
    size = np.abs(paid) + np.abs(paid).mean()
    return np.asarray(_SLACK * size + 2e-7 * np.nan_to_num(np.abs(logged)) + 0.501 * unit)


def _described(subject: Subject, logged_name: str, gap: Floats, slack: Floats) -> Gap | None:
    """`gap` is what the log has on each step, less what the reward pays."""
    steps = subject.steps
    differs = np.abs(gap) > slack
    if not differs.any():
        return None
    count = int(differs.sum())
    where = f"{count:,} of {counted(len(steps), steps.run.row_kind)}"
    if steps.run is not subject.run:
        where += " of a sample"
    if subject.run.where:
        where += " that the filter leaves"
    if HUNTED_KEY in subject.run.columns:
        where += ", Hunt's included"
    if subject.run.has_steps and not subject.run.one_step:
        where += f", in {counted(len(np.unique(steps.episode_of[differs])), 'episode')}"
        if steps.last[differs].all():
            where += ", always on the last step"
        elif steps.first[differs].all():
            where += ", always on the first step"
    sentence = f"This reward and {logged_name} differ on {where}."
    terms, how = _equal_term(subject, gap, differs, slack)
    if not terms and np.ptp(gap[differs]) <= 2 * slack[differs].max():
        how = f"is {amount(abs(gap[differs][0]))} {'higher' if gap[differs][0] > 0 else 'lower'} each time"
    if how:
        sentence += f" There the log {how}."
    return Gap(sentence, terms, steps.strongest(np.abs(gap) * differs))


def _equal_term(subject: Subject, gap: Floats, differs: Flags, slack: Floats) -> tuple[list[str], str]:
    """The one term of which the gap is one multiple wherever there is a gap, and what the log then does."""
    gap, slack = gap[differs], slack[differs]
    is_varied = np.ptp(np.abs(gap)) > 2 * slack.max()  # any two constants are in some ratio

    def is_multiple(amounts: Floats, factor: float) -> bool:
        return bool((np.abs(gap - factor * amounts) <= slack).all())

    found: dict[str, str] = {}
    carried_on: dict[str, str] = {}
    for name in subject.terms[:_MOST_TERMS]:
        on_all_steps, called = subject.paid(name), subject.called(name)
        paid = on_all_steps[differs]
        factor = float(gap @ paid / (paid @ paid)) if paid.any() else 0.0
        if is_multiple(paid, 1):
            found[name] = f"has {called} twice: the gap equals that term"
        elif is_multiple(paid, -1):
            found[name] = f"leaves out {called}: the gap equals that term"
        elif is_varied and is_multiple(paid, factor):
            found[name] = f"has {number(1 + factor, 4)} times {called}"
        elif not paid.any() and is_multiple(on_all_steps[subject.steps.previous][differs], 1):
            carried_on[name] = f"also pays {called}, which this reward does not: the gap equals that term a step before"
    found = found or carried_on
    return (list(found), next(iter(found.values()))) if len(found) == 1 else ([], "")
