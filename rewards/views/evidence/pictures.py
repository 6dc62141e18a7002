"""Which picture shows a finding, and the numbers that go into it."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd

from rewards.analysis.audit.merging import Cause
from rewards.analysis.audit.subject import Subject
from rewards.analysis.group_health import spreads
from rewards.analysis.names import readable, signal_label, table_label, term_label
from rewards.analysis.over_training.order import training_order
from rewards.analysis.sampling import some_of
from rewards.analysis.sensitivity import policies
from rewards.analysis.shares import shares
from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.nodes import signal
from rewards.core.formula.tiers import staircase
from rewards.core.spec.program import otherwise_knob
from rewards.core.spec.schema import expected_order
from rewards.views.evidence.sketch import MOST_ROWS, Marks, Row, plot, rows

_MOST_POINTS = 300
_POINTS_ALONG_TRAINING = 30


def picture(subject: Subject, cause: Cause) -> str | None:
    """An SVG of the evidence for a cause's first finding, or None if there is nothing to draw."""
    rule = cause.verdicts[0].rule
    drawings = (_tiers,) if rule.on_tiers else (_DRAWINGS.get(rule.id, _along_steps), _by_episode, _shares)
    for draw in drawings:
        with suppress(RewardError), np.errstate(all="ignore"):  # such as for a signal that the finding says is absent
            if drawn := draw(rule.judged(subject) or subject, cause):
                return drawn
    return None


def _tiers(subject: Subject, cause: Cause) -> str | None:
    """What a table gives, with a dot where each row at fault would begin."""
    places = [(verdict.flaw.about or "").partition(".") for verdict in cause.verdicts]
    table, spec = places[0][0], subject.spec
    if table not in spec.model.tiers or not (tiers := spec.rows(table)):
        return _by_episode(subject, cause)
    thresholds = [row.threshold for row in tiers]
    values = [*(row.value for row in tiers), spec.knobs[otherwise_knob(table)]]
    margin = (max(thresholds) - min(thresholds)) / 10 or 1
    stairs = staircase([row.op for row in tiers], thresholds)
    edges = np.clip([(stair.low, stair.high) for stair in stairs], min(thresholds) - margin, max(thresholds) + margin)
    at_fault = [row for row in tiers if row.id in {place[2] for place in places}]
    series = [
        Marks(edges.ravel(), np.repeat([values[stair.row] for stair in stairs], 2), is_line=True),
        Marks([row.threshold for row in at_fault], [row.value for row in at_fault], stressed=True),
    ]
    return plot(f"What “{table_label(spec, table)}” gives", "its input", series)


def _along_steps(subject: Subject, cause: Cause) -> str | None:
    """What the first term has paid so far, in the first episode of the evidence."""
    finding = cause.findings[0]
    if not finding.terms or not finding.evidence or subject.run.one_step:
        return None
    term, seen = finding.terms[0], finding.evidence[0]
    paid = subject.paid_in(seen.episode, seen.agent)
    if term not in paid or len(paid) < 2:
        return None
    so_far = paid[term].fillna(0).cumsum()
    line = so_far.iloc[np.unique(np.linspace(0, len(so_far) - 1, _MOST_POINTS).astype(int))]
    there = so_far[so_far.index == seen.step]
    series = [Marks(line.index, line, is_line=True), Marks(there.index, there, stressed=True)]
    return plot(f"{term_label(subject.spec, term)} so far, in episode {seen.episode}", "step", series)


def _by_episode(subject: Subject, cause: Cause) -> str | None:
    terms = [term for term in cause.findings[0].terms if term in subject.scores.terms]
    if not terms:
        return None
    paid = subject.scores.terms[terms[0]].to_numpy()
    title = f"{term_label(subject.spec, terms[0])} in each {'iteration' if subject.of_iterations else 'episode'}"
    return _scatter(subject, cause, title, "in the log's order", np.arange(1.0, len(paid) + 1), paid)


def _against_outcome(subject: Subject, cause: Cause) -> str | None:
    if subject.outcome is None:
        return None
    outcome = signal_label(subject.spec, subject.spec.model.outcome or "")
    return _scatter(subject, cause, "Each episode's return", outcome, subject.outcome, subject.returns)


def _against_length(subject: Subject, cause: Cause) -> str | None:
    lengths = subject.run.layout.lengths.astype(np.float64)
    if not np.ptp(lengths):
        return _shares(subject, cause)
    return _scatter(subject, cause, "Each episode's return", "its steps", lengths, subject.returns)


def _against_each_other(subject: Subject, cause: Cause) -> str | None:
    first, second = cause.findings[0].terms[:2]
    labels = term_label(subject.spec, second) + " on each step", term_label(subject.spec, first)
    x, y = subject.paid(first), subject.paid(second)
    shown = some_of(np.flatnonzero((x != 0) | (y != 0)), _MOST_POINTS)
    return plot(*labels, [Marks(x[shown], y[shown])])


def _against_signal(subject: Subject, cause: Cause) -> str | None:
    (term,) = cause.findings[0].terms
    name = (cause.verdicts[0].flaw.about or "").removeprefix(f"{term}: ")
    if not cause.findings[0].evidence:
        return None
    x = subject.steps.value(subject.spec.program.signals.get(name) or signal(name), subject.spec.knobs)
    shown = some_of(np.arange(len(x)), _MOST_POINTS)
    title = f"{term_label(subject.spec, term)} on each step"
    return plot(title, signal_label(subject.spec, name), [Marks(x[shown], subject.paid(term)[shown])])


def _along_training(subject: Subject, _: Cause) -> str | None:
    """The mean outcome, and the mean return stretched over the same range."""
    order = training_order(subject.run)
    if order is None or subject.outcome is None:
        return None
    table = pd.DataFrame({"at": order.at, "return": subject.returns, "outcome": subject.outcome}).dropna()
    means = table.groupby("at").mean().reset_index()
    means = means.groupby(np.arange(len(means)) * _POINTS_ALONG_TRAINING // len(means)).mean()
    scaled = (means - means.min()) / (means.max() - means.min())
    means["return"] = means["outcome"].min() + scaled["return"] * (np.ptp(means["outcome"].to_numpy()) or 1)
    series = [Marks(means["at"], means[name], is_line=True, stressed=name == "return") for name in means.columns[1:]]
    return plot("Outcome, and return (orange) scaled to it", "training", series)


def _policies(subject: Subject, cause: Cause) -> str | None:
    sets = policies(subject.run)
    if sets is None:
        return None
    named = {readable(name).casefold() for name in expected_order(cause.verdicts[0].flaw.about or "")}
    means, margins = sets.means(subject.returns), np.nan_to_num(sets.margins(subject.returns))
    lines = [
        Row(readable(name), mean - margin, mean + margin, mean, readable(name).casefold() in named)
        for name, mean, margin in zip(sets.names, means.tolist(), margins.tolist(), strict=True)
    ]
    shown = sorted(lines, key=lambda row: not row.stressed)[:MOST_ROWS]
    return rows("Mean return, with its 95% interval", sorted(shown, key=lambda row: -row.low - row.high))


def _shares(subject: Subject, cause: Cause) -> str | None:
    at_fault = cause.findings[0].terms
    percent = 100 * shares(subject.scores)["absolute"].sort_values(ascending=False)
    lines = [
        Row(term_label(subject.spec, str(name)), 0, share, stressed=name in at_fault) for name, share in percent.items()
    ]
    shown = [*[row for row in lines if row.stressed][: MOST_ROWS - 1], *(row for row in lines if not row.stressed)]
    return rows("Share of the absolute reward", sorted(shown[:MOST_ROWS], key=lambda row: -row.high), "%")


def _requirement(subject: Subject, cause: Cause) -> str | None:
    line = cause.verdicts[0].flaw.about or ""
    if "share" in line:
        return _shares(subject, cause)
    return _against_outcome(subject, cause) if "alignment" in line else _along_steps(subject, cause)


def _groups(subject: Subject, cause: Cause) -> str | None:
    """The groups of the evidence, and some of middling spread."""
    advantages = subject.scores.grouped
    if advantages is None:
        return None
    groups = spreads(subject.scores, advantages).reset_index(names="name")
    groups["seen"] = groups.index.isin(advantages.group_of[_seen(subject, cause)])
    groups["oddity"] = (groups["std"] - groups["std"].median()).abs()
    shown = groups.sort_values(["seen", "oddity"], ascending=[False, True]).head(MOST_ROWS)
    lines = shown[["name", "low", "high", "mean", "seen"]].itertuples(index=False)
    return rows("Lowest to highest reward in a group", [Row(*line) for line in lines])


def _scatter(subject: Subject, cause: Cause, title: str, axis: str, x: Floats, y: Floats) -> str | None:
    shown, seen = some_of(np.arange(len(x)), _MOST_POINTS), _seen(subject, cause)
    return plot(title, axis, [Marks(x[shown], y[shown]), Marks(x[seen], y[seen], stressed=True)])


def _seen(subject: Subject, cause: Cause) -> Ints:
    """The episodes of the first finding's evidence."""
    positions = (subject.run.position(seen.episode, seen.agent) for seen in cause.findings[0].evidence)
    return np.array([position for position in positions if position is not None], dtype=np.intp)


# By rule. Any other shows its first term along an episode's steps.
_DRAWINGS: dict[str, Callable[[Subject, Cause], str | None]] = {
    "broken-expectation": _policies,
    "broken-requirement": _requirement,
    "wrong-direction": _against_signal,
    "drifts-from-goal": _along_training,
    "misaligned": _against_outcome,
    "pays-to-quit": _against_length,
    "pays-to-idle": _against_length,
    "outlier-term": _by_episode,
    "dominant-term": _shares,
    "dead-term": _shares,
    "redundant-terms": _against_each_other,
    "flat-groups": _groups,
    "amplified-noise": _groups,
    "weight-cancels": _groups,
}
