"""Fill in a caption's {fields} from the scores, and tell the browser how each follows a slider."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewards.analysis import group_health
from rewards.analysis.names import amount, number
from rewards.analysis.ranking import alignment
from rewards.core.errors import RewardError, located, quoted, suggest
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.scoring import Scores
from rewards.reports.story.subjects import PICKS, SceneSubject, Scored

_FIELD = re.compile(r"(\{\{|\}\}|\{[^{}]*\})")
_OF_A_SUBJECT = ("name", "return", "baseline", "outcome", "rank", "top gain", "top cost", "term NAME", "bucket NAME")
_OF_THE_RUN = ("episodes", "alignment", "baseline alignment", "ceiling", "groups", "flat groups", "knob NAME")


@dataclass(frozen=True)
class CaptionPart:
    text: str
    field: bool = False
    live: dict[str, Any] | None = None  # for web/caption.js
    needs_python: bool = False  # a slider can change it, and the browser can't tell how


def literal(text: str) -> str:
    """`text` for a caption, where a brace would start a field."""
    return text.replace("{", "{{").replace("}", "}}")


def fill(template: str, scored: Scored) -> list[CaptionPart]:
    pieces = []
    for at, part in enumerate(_FIELD.split(template)):
        if at % 2 and part not in ("{{", "}}"):
            with located(quoted(part)):
                pieces.append(_field(" ".join(part[1:-1].split()), scored))
        elif part:
            pieces.append(CaptionPart(part[0] if at % 2 else part))
    return pieces


def plain(pieces: list[CaptionPart]) -> str:
    return "".join(piece.text for piece in pieces)


def _field(words: str, scored: Scored) -> CaptionPart:
    scores = scored.scores
    match words.split(" ", 1):
        case ["knob", name]:
            if name not in scores.spec.knobs:
                raise RewardError(f"there is no knob {quoted(name)}.{suggest(name, scores.spec.knobs)}")
            return CaptionPart(number(scores.spec.knobs[name], 10), True, {"show": "knob", "name": name})
        case ["episodes"]:
            return CaptionPart(f"{int(scored.run.ranked.sum()):,}", True)
        case ["alignment"]:
            return CaptionPart(_alignment(scores), True, {"show": "alignment"})
        case ["baseline", "alignment"]:
            return CaptionPart(_alignment(scores, scored.baseline), True)
        case ["ceiling"]:
            if (top := (scored.mix[0]["ceiling"] or {}).get("top")) is None:
                raise RewardError("a ceiling needs one-step episodes, and a range for each signal in the spec.")
            return CaptionPart(amount(top), True, {"show": "ceiling"})
        case ["groups"] | ["flat", "groups"]:
            if scores.grouped is None:
                raise RewardError("this run has no groups.")
            flat = group_health.spreads(scores, scores.grouped)["state"] == "flat"
            return CaptionPart(
                f"{len(flat) if words == 'groups' else flat.sum():,}", True, needs_python=words != "groups"
            )
    what, whom = ("name", words) if words in PICKS else _split(words, scores)
    return _of_subject(what, scored.subject(whom or None), scored)


def _split(words: str, scores: Scores) -> tuple[str, str]:
    """At "of", unless it is in a part's name, as in "term cost of carry"."""
    parts = [*(f"term {it}" for it in scores.term_buckets), *(f"bucket {it}" for it in scores.bucket_names)]
    named = [it for it in parts if f"{words} of ".startswith(f"{it} of ")]
    what = max(named, key=len, default=words.partition(" of ")[0])
    return what, words[len(what) :].removeprefix(" of ")


def _alignment(scores: Scores, paid: Scores | None = None) -> str:
    if scores.outcome is None:
        raise RewardError("this reward names no outcome to compare with.")
    ranked = scores.run.ranked
    found = alignment((paid or scores).returns[ranked], scores.outcome[ranked])
    return "undefined" if found is None else f"{found:.2f}".replace("-", "−")


def _of_subject(what: str, subject: SceneSubject, scored: Scored) -> CaptionPart:
    scores = scored.scores
    live: dict[str, Any] = {"show": what, **(subject.pick or {"row": subject.features(scores).tolist()})}
    if_picked = live if subject.pick else None
    match what.split(" ", 1):
        case ["name"]:
            return CaptionPart(subject.name, True, if_picked)
        case ["return"]:
            return CaptionPart(amount(subject.total(scores)), True, live)
        case ["baseline"]:
            return CaptionPart(amount(subject.total(scored.baseline)), True, if_picked)
        case ["outcome"]:
            if scores.outcome is None:
                raise RewardError("this reward names no outcome.")
            mean = subject.mean(np.asarray(scores.outcome, float))
            return CaptionPart(amount(mean) if np.isfinite(mean) else "–", True, if_picked)
        case ["rank"]:
            among = None if subject.sets is None else scored.behaviours
            others = scored.rivals(among)
            place = 1 + int((others > subject.total(scores) + TOLERANCE).sum())
            return CaptionPart(f"{place:,} of {len(others):,}", True, live | {"grouped": among is not None})
        case ["top", "gain" | "cost" as side]:
            paid = subject.terms(scores) * (1 if side == "gain" else -1)
            return CaptionPart(scored.label(str(paid.idxmax())) if paid.max() > TOLERANCE else "none", True, live)
        case ["term" | "bucket" as kind, name]:
            paid = subject.terms(scores)
            paid = paid if kind == "term" else paid.groupby(list(scores.term_buckets.values())).sum()
            if name not in paid.index:
                raise RewardError(f"there is no {kind} {quoted(name)}.{suggest(name, paid.index)}")
            return CaptionPart(amount(paid[name]), True, live | {"show": kind, "name": name})
    hint = suggest(what, [*_OF_A_SUBJECT, *PICKS, *_OF_THE_RUN])
    raise RewardError(f"there is no such field.{hint} For a plain brace, double it.")
