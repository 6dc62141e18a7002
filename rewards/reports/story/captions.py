"""Fill in a caption's {fields} from the scores, and tell the browser how each follows a slider."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewards.analysis import group_health
from rewards.analysis.names import amount, fixed, number
from rewards.analysis.ranking import alignment
from rewards.core.errors import RewardError, located, quoted, suggest
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.scoring import Scores
from rewards.reports.story.subjects import PICKS, SceneSubject, ScoredScene

_FIELD = re.compile(r"(\{\{|\}\}|\{[^{}]*\})")  # or a doubled brace
_OF_A_SUBJECT = ("name", "return", "baseline", "outcome", "rank", "top gain", "top cost", "term NAME", "bucket NAME")
_OF_THE_RUN = ("episodes", "alignment", "ceiling", "groups", "flat groups", "knob NAME")
_OF_THE_BASELINE = ("baseline alignment", "baseline winner", "paid less", "paid more")


@dataclass(frozen=True)
class CaptionPart:
    """A stretch of plain text, or the present value of a field."""

    text: str
    field: bool = False
    live: dict[str, Any] | None = None  # how web/caption.js works it out again


def literal(text: str) -> str:
    """`text` for a caption, where a brace would start a field.

    >>> literal("{a}")
    '{{a}}'
    """
    return text.replace("{", "{{").replace("}", "}}")


def fill(template: str, scored: ScoredScene, faults: list[str] | None = None) -> list[CaptionPart]:
    """A title or caption in parts, with its fields worked out. Raises, quoting the field, if one can't be.

    Given a list of `faults`, it adds the error to that, and leaves the field as it was typed.
    """
    parts = []
    for index, text in enumerate(_FIELD.split(template)):
        is_between_fields = index % 2 == 0
        if is_between_fields:
            if text:
                parts.append(CaptionPart(text))
        elif text in ("{{", "}}"):
            parts.append(CaptionPart(text[0]))
        else:
            try:
                with located(quoted(text)):
                    parts.append(_field(" ".join(text[1:-1].split()), scored))
            except RewardError as error:
                if faults is None:
                    raise
                faults.append(str(error))
                parts.append(CaptionPart(text))
    return parts


def plain(parts: list[CaptionPart]) -> str:
    """A filled caption as one text."""
    return "".join(part.text for part in parts)


def _value(text: str, live: dict[str, Any] | None = None) -> CaptionPart:
    return CaptionPart(text, field=True, live=live)


def _field(words: str, scored: ScoredScene) -> CaptionPart:
    """`words` are what stood between the braces."""
    scores = scored.scores
    match words.split(" ", 1):
        case ["knob", name]:
            knobs = scores.spec.knobs
            if name not in knobs:
                raise RewardError(f"there is no slider {quoted(name)}.{suggest(name, knobs)}", code="unknown-name")
            return _value(number(knobs[name], 10), {"show": "knob", "name": name})
        case ["episodes"]:
            return _value(f"{int(scored.run.ranked.sum()):,}")
        case ["alignment"]:
            return _value(_alignment(scores, paid_by=scores), {"show": "alignment"})
        case ["baseline", "alignment"]:
            return _value(_alignment(scores, paid_by=scored.baseline))
        case ["baseline", "winner"]:
            return _value(scored.baseline_winner.name)
        case ["paid", "less" | "more" as side]:
            gains = scored.rivals(None) - scored.rivals(None, scored.baseline)
            count = int(((gains if side == "more" else -gains) > TOLERANCE).sum())
            return _value(f"{count:,}", {"show": words})
        case ["ceiling"]:
            top = scored.ceiling.get("top")
            if top is None:
                raise RewardError(
                    "a ceiling needs one-step episodes, and a range for each signal in the spec.", code="missing-data"
                )
            return _value(amount(top), {"show": "ceiling"})
        case ["groups"]:
            return _value(f"{len(_group_states(scores)):,}")
        case ["flat", "groups"]:
            return _value(f"{_group_states(scores).count('flat'):,}", {"show": "flat groups"})
    what, whom = ("name", words) if words in PICKS else _what_and_whom(words, scores)
    return _of_subject(what, scored.subject(whom or None), scored)


def _what_and_whom(words: str, scores: Scores) -> tuple[str, str]:
    """Split at "of", unless it is in a part's name, as in "term cost of carry"."""
    parts = [f"term {name}" for name in scores.term_buckets] + [f"bucket {name}" for name in scores.bucket_names]
    leading = [part for part in parts if f"{words} of ".startswith(f"{part} of ")]
    what = max(leading, key=len, default=words.partition(" of ")[0])
    return what, words[len(what) :].removeprefix(" of ")


def _group_states(scores: Scores) -> list[str]:
    if scores.grouped is None:
        raise RewardError("this run has no groups.", code="missing-data")
    return group_health.spreads(scores, scores.grouped).query("picked")["state"].tolist()


def _alignment(scores: Scores, paid_by: Scores) -> str:
    """How well the returns of `paid_by` agree with the outcome of `scores`."""
    if scores.outcome is None:
        raise RewardError("this reward names no outcome to compare with.", code="missing-data")
    ranked = scores.run.ranked
    agreement = alignment(paid_by.returns[ranked], scores.outcome[ranked])
    return "undefined" if agreement is None else fixed(agreement, 2)


def _of_subject(what: str, subject: SceneSubject, scored: ScoredScene) -> CaptionPart:
    scores = scored.scores
    live: dict[str, Any] = {"show": what, **(subject.pick or scored.row_of(subject))}
    live_if_picked = live if subject.pick else None  # for what changes only when a slider picks another subject
    match what.split(" ", 1):
        case ["name"]:
            return _value(subject.name, live_if_picked)
        case ["return"]:
            return _value(amount(subject.total(scores)), live)
        case ["baseline"]:
            return _value(amount(subject.total(scored.baseline)), live_if_picked)
        case ["outcome"]:
            if scores.outcome is None:
                raise RewardError("this reward names no outcome.", code="missing-data")
            mean = subject.mean(np.asarray(scores.outcome, float))
            return _value(amount(mean) if np.isfinite(mean) else "–", live_if_picked)
        case ["rank"]:
            among = None if subject.sets is None else scored.behaviours
            rivals = scored.rivals(among)
            place = 1 + int((rivals > subject.total(scores) + TOLERANCE).sum())
            tied = int((np.abs(rivals - subject.total(scores)) <= TOLERANCE).sum())
            tie = f" (a tie of {tied:,})" if tied > 1 else ""
            return _value(f"{place:,} of {len(rivals):,}{tie}", live | {"grouped": among is not None})
        case ["top", "gain" | "cost" as side]:
            sizes = subject.terms(scores) if side == "gain" else -subject.terms(scores)
            return _value(scored.label(str(sizes.idxmax())) if sizes.max() > TOLERANCE else "none", live)
        case ["term" | "bucket" as kind, name]:
            paid = subject.terms(scores)
            if kind == "bucket":
                paid = paid.groupby(list(scores.term_buckets.values())).sum()
            if name not in paid.index:
                raise RewardError(f"there is no {kind} {quoted(name)}.{suggest(name, paid.index)}", code="unknown-name")
            return _value(amount(paid[name]), live | {"show": kind, "name": name})
    hint = suggest(what, [*_OF_A_SUBJECT, *PICKS, *_OF_THE_RUN, *_OF_THE_BASELINE])
    raise RewardError(f"there is no such field.{hint} For a plain brace, double it.", code="unknown-name")
