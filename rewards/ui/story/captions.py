"""Fill in a caption's {fields} from the scores, and tell the browser how each follows a slider."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewards.analysis import group_health
from rewards.analysis.names import amount, number
from rewards.analysis.ranking import alignment
from rewards.core.errors import RewardError, located, quoted, suggest
from rewards.core.scoring import Scores
from rewards.core.tiers import TOLERANCE
from rewards.ui.story.subjects import PICKS, Scored, Subject

_FIELD = re.compile(r"(\{\{|\}\}|\{[^{}]*\})")
_OF_A_SUBJECT = ("name", "return", "baseline", "outcome", "rank", "top gain", "top cost", "term NAME", "bucket NAME")
_OF_THE_RUN = ("episodes", "alignment", "baseline alignment", "ceiling", "groups", "flat groups", "knob NAME")


@dataclass(frozen=True)
class Piece:
    text: str
    field: bool = False
    live: dict[str, Any] | None = None  # for web/caption.js
    needs_python: bool = False  # a slider can change it, and the browser can't tell how


def literal(text: str) -> str:
    """`text` for a caption, where a brace would start a field."""
    return text.replace("{", "{{").replace("}", "}}")


def fill(template: str, scored: Scored) -> list[Piece]:
    pieces = []
    for at, part in enumerate(_FIELD.split(template)):
        if at % 2 and part not in ("{{", "}}"):
            with located(quoted(part)):
                pieces.append(_field(" ".join(part[1:-1].split()), scored))
        elif part:
            pieces.append(Piece(part[0] if at % 2 else part))
    return pieces


def plain(pieces: list[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def _field(words: str, scored: Scored) -> Piece:
    scores = scored.scores
    match words.split(" ", 1):
        case ["knob", name]:
            if name not in scores.spec.knobs:
                raise RewardError(f"there is no knob {quoted(name)}.{suggest(name, scores.spec.knobs)}")
            return Piece(number(scores.spec.knobs[name], 10), True, {"show": "knob", "name": name})
        case ["episodes"]:
            return Piece(f"{int(scored.run.ranked.sum()):,}", True)
        case ["alignment"]:
            return Piece(_alignment(scores), True, {"show": "alignment"})
        case ["baseline", "alignment"]:
            return Piece(_alignment(scores, scored.baseline), True)
        case ["ceiling"]:
            if (top := (scored.mix[0]["ceiling"] or {}).get("top")) is None:
                raise RewardError("a ceiling needs one-step episodes, and a range for each signal in the spec.")
            return Piece(amount(top), True, {"show": "ceiling"})
        case ["groups"] | ["flat", "groups"]:
            if scores.grouped is None:
                raise RewardError("this run has no groups.")
            flat = group_health.spreads(scores, scores.grouped)["state"] == "flat"
            return Piece(f"{len(flat) if words == 'groups' else flat.sum():,}", True, needs_python=words != "groups")
    what, _, whom = f"name of {words}".partition(" of ") if words in PICKS else words.partition(" of ")
    return _of_subject(what, scored.subject(whom or None), scored)


def _alignment(scores: Scores, paid: Scores | None = None) -> str:
    if scores.outcome is None:
        raise RewardError("this reward names no outcome to compare with.")
    ranked = scores.run.ranked
    found = alignment((paid or scores).returns[ranked], scores.outcome[ranked])
    return "undefined" if found is None else f"{found:.2f}".replace("-", "−")


def _of_subject(what: str, subject: Subject, scored: Scored) -> Piece:
    scores, rows = scored.scores, subject.rows
    live: dict[str, Any] = {"show": what, **(subject.pick or {"row": scores.matrix[rows].mean(axis=0).tolist()})}
    if_picked = live if subject.pick else None
    match what.split(" ", 1):
        case ["name"]:
            return Piece(subject.name, True, if_picked)
        case ["return"]:
            return Piece(amount(scores.returns[rows].mean()), True, live)
        case ["baseline"]:
            return Piece(amount(scored.baseline.returns[rows].mean()), True, if_picked)
        case ["outcome"]:
            if scores.outcome is None:
                raise RewardError("this reward names no outcome.")
            mean = scores.outcome[rows].mean()
            return Piece(amount(mean) if np.isfinite(mean) else "–", True, if_picked)
        case ["rank"]:
            grouped = scored.by is not None and (subject.pick or {}).get("grouped", bool(rows.sum() > 1))
            others = scored.behaviours if grouped else scores.returns[scored.run.ranked]
            place = 1 + int((others > scores.returns[rows].mean() + TOLERANCE).sum())
            return Piece(f"{place:,} of {len(others):,}", True, live | {"grouped": grouped})
        case ["top", "gain" | "cost" as side]:
            paid = scores.terms[rows].mean() * (1 if side == "gain" else -1)
            return Piece(scored.label(str(paid.idxmax())) if paid.max() > TOLERANCE else "none", True, live)
        case ["term" | "bucket" as kind, name]:
            table = scores.terms if kind == "term" else scores.buckets
            if name not in table.columns:
                raise RewardError(f"there is no {kind} {quoted(name)}.{suggest(name, table.columns)}")
            return Piece(amount(table[name][rows].mean()), True, live | {"show": kind, "name": name})
    hint = suggest(what, [*_OF_A_SUBJECT, *PICKS, *_OF_THE_RUN])
    raise RewardError(f"there is no such field.{hint} For a plain brace, double it.")
