"""Mend on texts: the smallest change of weights that puts the good completions clearly above every non-answer."""

import numpy as np

from rewards.analysis.audit.probed.judging import NEAR, ProbedRun
from rewards.analysis.live import live_knobs
from rewards.core.errors import counted
from rewards.hunting.mend.weights import PoorBehaviour, mended_knobs
from rewards.hunting.mend_result import Changes, Mend, MendStatus, new_values
from rewards.hunting.result import HuntResult

_ROOM = 1.5  # the terms that favour a non-answer may come to favour it so many times as much
_SHORTFALLS = (2 * NEAR, NEAR)  # of the good completions' pay, by which a non-answer is to fall short


def mended(result: HuntResult, probed: ProbedRun) -> Mend:
    """A weight changes no text's grade, so the probes that were scored also test the mend."""
    rounds = [result.as_round({}, result.best_paid.policy)]
    changes = _closing_changes(probed) if result.findings else {}
    status: MendStatus
    if not result.findings:
        status, sentence = "not-needed", "No non-answer was found to be paid well, so no slider was changed."
    elif changes:
        status = "mended"
        sentence = (
            f"With {counted(len(changes), 'slider')} changed, no kind of non-answer is paid about as well as the good "
            "real completions. The terms grade each text as before, and only their balance has changed."
        )
        if not probed.is_known:
            status = "unconfirmed"
            sentence += " Only their pay said which completions are good, so check those that now win."
    else:
        status = "no-weights"
        sentence = (
            "No weights put the good real completions clearly above these non-answers, with locks, ranges and signs "
            "kept. A term is missing that tells them apart, or one has to read the text more strictly."
        )
    knobs = dict(result.spec.knobs) | new_values(changes)
    return Mend(status=status, sentence=sentence, changes=changes, knobs=knobs, rounds=rounds)


def _closing_changes(probed: ProbedRun) -> Changes:
    """Empty if the audit's rule still fires under every fit, or is quiet only as no completion is good any more."""
    subject, features = probed.subject, probed.features
    paid = [kind_result for kind_result in probed.kind_results() if kind_result.is_paid]
    if not live_knobs(subject.scores) or not all(map(probed.terms_against, paid)):
        return {}
    good = features[probed.best_good.to_numpy(dtype=np.intp)].mean(axis=0)
    poor = [
        PoorBehaviour(features[kind_result.probes].mean(axis=0), kind_result.is_paid)
        for kind_result in probed.kind_results()
    ]
    sign = np.sign(good @ subject.scores.coefficients)
    for shortfall in _SHORTFALLS:
        if changes := mended_knobs(subject.scores, [good * (1 - sign * shortfall)], poor, _ROOM):
            after = ProbedRun(subject.under(subject.spec.set(new_values(changes))))
            keeps_good = len(after.best_good) >= len(probed.best_good) / 2 and not after.pays_nothing
            if keeps_good and not any(kind_result.is_paid for kind_result in after.kind_results()):
                return changes
    return {}
