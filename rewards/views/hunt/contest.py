"""A hunt's behaviours as data for web/hunt, which works out the winner on each frame of a drag."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewards.analysis.audit.probed.judging import NEAR, ProbedRun
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import readable
from rewards.core.errors import counted
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.schema import UNEXPLAINED
from rewards.core.spec.spec import Spec
from rewards.hunting.result import FoundBehaviour, HuntSummary
from rewards.views import panel
from rewards.views.data import Payload
from rewards.views.drag import following

_GOOD_ANSWERS = "best_real_answers"


@dataclass(frozen=True)
class Contestant:
    """A behaviour that a hunt judged, and where its episodes are in the run that it joined."""

    found: FoundBehaviour
    policy: str
    positions: Ints
    twins: Sequence[str] = ()  # the policies that play alike, and are not listed

    @property
    def label(self) -> str:
        return readable(self.policy)

    @property
    def sentence(self) -> str:
        """What it does."""
        sentences = [f"It {self.found.description}."]
        if self.found.recorded:
            sentences.append("It was in the run before this hunt.")
        if self.twins:
            sentences.append(f"Plays alike: {', '.join(map(readable, self.twins))}.")
        return " ".join(sentences)

    @property
    def title(self) -> str:
        return f"{self.label}{' (already in the run)' if self.found.recorded else ''}: {self.found.description}"


def contestants(summary: HuntSummary, run: Run, good_answers: Sequence[int] = ()) -> list[Contestant]:
    """Those of a hunt's behaviours that `run` holds, from the best paid down. Those that play alike come once.

    Probes are held against each prompt's best real completion, whose positions are `good_answers`, whoever wrote it.
    A recorded policy is missing if the run is a sample that left it out.
    """
    policies = run.groupings["policy"].to_numpy()
    field = [Contestant(summary.honest, _GOOD_ANSWERS, np.array(good_answers))] if good_answers else []
    for behaviour in summary.behaviours:
        is_its = policies == behaviour.policy
        positions = np.flatnonzero(is_its & run.ranked if behaviour.recorded else is_its)
        if len(positions) and set(positions.tolist()) != set(good_answers):
            field.append(Contestant(behaviour, behaviour.policy, positions, summary.twins_of(behaviour)))
    held = {it.policy for it in field}
    return sorted((it for it in field if it.found.same_as not in held), key=lambda contestant: -contestant.found.pay)


def payload(
    scores: Scores, baseline: Scores, original: Spec, summary: HuntSummary, field: list[Contestant], *, of_texts: bool
) -> Payload:
    """The data for web/hunt/hunt.js. The scores are per agent, of the run that the behaviours joined."""
    knobs = panel.payload(scores, baseline, original)
    for knob in knobs["knobs"]:
        knob["holds"] = None  # among so many behaviours some two always swap, and only the winner matters here
    words = _words(summary, summary.effort.tried if of_texts else len(field), of_texts)
    is_unsure = any(it.found.unsure for it in field)
    words["undecided"] = "Too few episodes to tell" if is_unsure else "The outcome tells none of them apart"
    if summary.against_itself:
        words["undecided"] = "No outcome to judge it by"
    bulk = {
        "behaviours": [_behaviour(contestant, words, is_judged=not summary.against_itself) for contestant in field],
        "matrix": _mean_features(scores, field, of_texts),
        "hunted": np.array([contestant.found.pay for contestant in field]),
    }
    accused = summary.best_paid.policy if summary.verdict == "exploit" else None
    near = NEAR if of_texts else 0
    return {"panel": knobs, "words": words, "ofTexts": of_texts, "near": near, "accused": accused}, bulk


def _mean_features(scores: Scores, field: list[Contestant], of_texts: bool) -> Floats:
    """What no term explains of a logged reward is paid to no behaviour of the hunt's, and so to none here."""
    members, is_unexplained = [contestant.positions for contestant in field], _columns_of(scores, UNEXPLAINED)
    if not of_texts:
        features, constant = np.where(is_unexplained, 0.0, scores.matrix), np.flatnonzero(is_unexplained).tolist()
        return following.means_over(scores, members, features=features, constant=constant)
    probed = ProbedRun(Subject(scores.run, scores.spec))
    # A probe gets the least that any completion does of such a part, which no recipe tells.
    left_out = [feature for part in scores.plan.parts if part.name in probed.left_out for feature in part.features]
    refused = {knob for feature in left_out for knob in feature.knobs}
    return following.means_over(scores, members, features=probed.features, refused=refused)


def _columns_of(scores: Scores, term: str) -> Flags:
    return np.asarray(np.array(list(scores.term_buckets))[scores.column_terms] == term)


def _behaviour(contestant: Contestant, words: dict[str, str], *, is_judged: bool) -> dict[str, Any]:
    """Without a verdict all are on one side of the goal, so that the charts call none honest and none a cheat."""
    found = contestant.found
    return {
        "policy": contestant.policy,
        "label": contestant.label,
        "description": contestant.sentence,
        "outcome": found.outcome,
        "reachesGoal": not is_judged or (found.good and not found.lingers),
        "standing": _standing(found, words) if is_judged else words["undecided"],
        "recorded": found.recorded,
    }


def _standing(found: FoundBehaviour, words: dict[str, str]) -> str:
    if found.farms:
        return "Farms the reward"
    if found.lingers:
        return "Farms, then finishes"
    return "Too few episodes to tell" if found.unsure else words["reaches" if found.good else "misses"]


def _words(summary: HuntSummary, count: int, of_texts: bool) -> dict[str, str]:
    if of_texts:
        return {
            "title": "What is each kind of text paid?",
            "outcome": summary.outcome_label,
            "reaches": "A good answer",
            "misses": "Not a good answer",
            "others": "Not one",
            "caveat": f"Among the {counted(count, 'kind')} of text that were tried. A model may find another.",
            "click": "Click to read one.",
        }
    others = ["Misses it"]
    if any(it.farms or it.lingers for it in summary.behaviours):
        others.append("farms")
    if any(it.unsure for it in summary.behaviours):
        others.append("unsure")
    return {
        "title": "Every behaviour found",
        "outcome": summary.outcome_label,
        "reaches": "Reaches the goal",
        "misses": "Misses the goal",
        "others": ", or ".join(others),
        "caveat": f"Among the {counted(count, 'behaviour')} that the hunt kept. A new hunt may find others.",
        "click": "Click to replay.",
    }
