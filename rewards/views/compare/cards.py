"""A comparison as HTML, styled by `web/comparison.css`. It needs no script, so the report reads without one."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_uppercase as LETTERS
from typing import Any

from rewards.analysis.comparing import Comparison
from rewards.analysis.comparing.comparison import MOST_DISPUTED, Dispute
from rewards.analysis.names import amount, column_format, fixed, noun, readable, signal_label
from rewards.analysis.ranking import NEARLY_PERFECT
from rewards.core.errors import counted
from rewards.core.run.pooling import PooledRun
from rewards.views import assets
from rewards.views.compare import charts
from rewards.views.episode_names import episode_name
from rewards.views.text import without_flags

_CARDS = Path(__file__).parent / "cards.html.jinja"
MOST_DIFFERENCES = 200
_LONGEST_TEXTS = {"prompt": 140, "completion": 280}  # characters
ALL = ("standings", "agreement", "differences", "disputes", "findings")


@dataclass(frozen=True)
class CardOptions:
    """How a host shows the cards."""

    parts: Collection[str] = ALL
    most_disputes: int = MOST_DISPUTED
    pair: str = ""  # the letters of the two rewards to plot against each other; by default those that agree least
    picks_pair: bool = False  # whether a click on the matrix can choose them
    replays: dict[int, str] = field(default_factory=dict)  # by an episode's position, what its button's click names
    shown: Callable[[str], str] = str  # what to make of a spec's text, which may quote what must not be shown
    texts: bool = False  # whether a dispute quotes its prompt and completion


def html(comparison: Comparison, options: CardOptions) -> str:
    """The cards. Every name and text in them is escaped."""
    run, rewards = comparison.run, comparison.rewards
    has_outcome = next((reward for reward in rewards if reward.outcomes is not None), None)
    goal = None
    if has_outcome and comparison.outcomes is not None:
        goal = signal_label(has_outcome.spec, has_outcome.spec.model.outcome or "")
    slopes = charts.slopes(comparison)
    disputes = [_dispute(comparison, dispute, options) for dispute in comparison.disputes[: options.most_disputes]]
    return assets.template(_CARDS).render(
        comparison=comparison,
        options=options,
        rewards=list(zip(LETTERS, rewards, strict=False)),
        of_iterations=run.row_kind == "iteration",
        row=noun(run),
        ranked=counted(len(comparison.ranked), noun(run)),
        agreed_on=counted(len(comparison.agreed_on), noun(run)),
        goal=goal,
        best_alignment=_best_alignment(comparison),
        slopes=slopes,
        stop_formats=_formats([stop.value for stop in line.stops] for line in (slopes.lines if slopes else ())),
        matrices=charts.matrices(comparison),
        scatter=charts.scatter(comparison, options.pair, options.most_disputes),
        most_differences=MOST_DIFFERENCES,
        disputes=disputes,
        return_formats=_formats([cell[0] for cell in dispute["cells"]] for dispute in disputes),
        outcome_format=column_format([dispute["outcome"] for dispute in disputes] if goal else []),
        findings=_findings(comparison),
        nearly_perfect=NEARLY_PERFECT,
        amount=amount,
        counted=counted,
        readable=readable,
        signal_label=signal_label,
        tau=_tau,
        without_flags=without_flags,
    )


def _formats(rows: Iterable[list[float]]) -> list[Callable[[float], str]]:
    """How to write each column of a table. Rewards may differ in scale, so each has its own decimals."""
    return [column_format(column) for column in zip(*rows, strict=True)]


def _tau(value: float | None) -> str:
    """To two decimals, and never rounded to a perfect 1."""
    if value is None:
        return "–"
    shown = value if abs(value) > 1 - 1e-14 else max(-0.99, min(value, 0.99))
    return fixed(shown, 2)


def _best_alignment(comparison: Comparison) -> str | None:
    """The highest as it is shown, if the alignments can be compared and they differ."""
    known = {reward.alignment for reward in comparison.rewards if reward.alignment is not None}
    return _tau(max(known)) if len(set(map(_tau, known))) > 1 and comparison.outcomes is not None else None


def _dispute(comparison: Comparison, dispute: Dispute, options: CardOptions) -> dict[str, Any]:
    last = max(len(comparison.ranked) - 1, 1)
    return {
        "position": dispute.position,
        "name": episode_name(comparison.run, dispute.position),
        "texts": _texts(comparison, dispute.position) if options.texts else {},
        "outcome": None if comparison.outcomes is None else comparison.outcomes[dispute.position],
        "cells": [(dispute.returns[name], rank, 1 - (rank - 1) / last) for name, rank in dispute.ranks.items()],
    }


def _texts(comparison: Comparison, position: int) -> dict[str, str]:
    """Whichever it has of a prompt and a completion. A long one loses its middle, since answers come last."""
    run = comparison.run
    if isinstance(run, PooledRun) or "completion" not in run.columns:
        return {}
    (row,) = run.last_steps([position])
    texts = {}
    for column, longest in _LONGEST_TEXTS.items():
        if column in row:
            text = " ".join(str(row[column] or "").split())
            texts[column] = text if len(text) <= longest else f"{text[: longest // 2]} … {text[-longest // 2 :]}"
    return texts


def _findings(comparison: Comparison) -> list[dict[str, Any]]:
    """A row for each rule that found anything, errors first, with its messages under each reward."""
    rules = {it.rule: it for reward in comparison.rewards for it in reward.findings}
    return [
        {
            "title": finding.title,
            "severity": finding.severity,
            "messages": [
                [without_flags(it.message) for it in reward.findings if it.rule == rule]
                for reward in comparison.rewards
            ],
        }
        for rule, finding in sorted(rules.items(), key=lambda entry: entry[1].severity)
    ]
