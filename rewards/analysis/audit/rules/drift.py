"""A reward that training is learning to exploit."""

from collections.abc import Iterator

import numpy as np

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.subject import Subject
from rewards.analysis.fairness import clusters_of
from rewards.analysis.names import amount, number
from rewards.analysis.over_training.drift import Drift, find_drift
from rewards.analysis.over_training.order import TrainingOrder, training_order
from rewards.analysis.over_training.points import counted_rows, track_rows
from rewards.core.formula.arrays import Ints

LEAST_GAIN = 0.5  # of the largest, for a term to be named beside that one
FACTORS = (0.5, 0.25, 0.1, 0.05, 0.01, 0)


def drifts_from_goal(subject: Subject) -> Iterator[Flaw]:
    """Along training, the return rises while the outcome falls, both beyond noise.

    Each training run and split is looked at alone.
    """
    run, outcome = subject.run, subject.outcome
    if outcome is None or (order := training_order(run)) is None:
        return
    clusters = clusters_of(run)
    tracks = track_rows(order, counted_rows(run) & np.isfinite(outcome))
    drifts = []
    for name, split, rows in tracks:
        subject.pause()
        series = order.at[rows], subject.returns[rows], outcome[rows], clusters[rows]
        if found := find_drift(*series, are_means=subject.of_iterations, runs=len(tracks)):
            where = (f" of {name}" if name else "") + (", in evaluation" if split == "evaluation" else "")
            drifts.append((Drift(rows[found.before], rows[found.after]), where))
    if drifts:
        drift, where = max(drifts, key=lambda one: outcome[one[0].before].mean() - outcome[one[0].after].mean())
        yield _flaw(subject, order, drift, where)


def _flaw(subject: Subject, order: TrainingOrder, drift: Drift, where: str) -> Flaw:
    scores, outcome = subject.scores, subject.outcome
    assert outcome is not None
    ends = drift.before, drift.after
    paid_before, paid_after = scores.terms_of(np.array([scores.matrix[rows].mean(axis=0) for rows in ends]))
    gains = dict(zip(scores.term_buckets, (paid_after - paid_before).tolist(), strict=True))
    rise = sum(gains.values())
    leading = sorted(gains, key=lambda name: -gains[name])
    leading = [name for name in leading[:3] if gains[name] >= LEAST_GAIN * gains[leading[0]]]
    terms = [name for name in leading if name in subject.terms]

    began, worst = (_place(order, rows) for rows in ends)
    goal_before, goal_after = (number(outcome[rows].mean(), 3) for rows in ends)
    message = (
        f"From {began} to {worst}{where}, the mean return rises from {amount(paid_before.sum())} to "
        f"{amount(paid_after.sum())} while {subject.outcome_label} falls from {goal_before} to {goal_after}."
    )
    gain = sum(gains[name] for name in leading)
    if len(gains) > 1:
        message += f" {subject.called(*leading)} {'gains' if len(leading) == 1 else 'gain'} {amount(gain)} of return."

    best_paid_failures = sorted(drift.after, key=lambda row: (outcome[row], -subject.returns[row]))
    # A milder cut would only hide the rise in the noise.
    factors = [factor for factor in FACTORS if rise - (1 - factor) * sum(gains[name] for name in terms) <= 0]
    return Flaw(
        message,
        terms,
        evidence=lambda: subject.peaks(best_paid_failures, terms[0] if terms else None),
        remedies=lambda: subject.scaled(terms, factors),
    )


def _place(order: TrainingOrder, rows: Ints) -> str:
    """The middle of a stretch, in words."""
    places = order.at[rows]
    middle = order.place(float(places[len(places) // 2]))
    return middle if places[0] == places[-1] else f"around {middle}"
