"""The report's fixed parts: its headline figures, the breakdown's charts, and where it came from."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import plotly.graph_objects as go

from rewards.analysis.circular_outcome import return_as_outcome
from rewards.analysis.names import column_format, noun, percent, readable, signal_label, term_label
from rewards.analysis.ranking import alignment_ceiling, perfection
from rewards.analysis.shares import shares
from rewards.core.errors import counted, listed
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.reports.story import captions, drafting
from rewards.reports.story.earlier import EarlierReward
from rewards.reports.story.findings import WordedAudit
from rewards.reports.story.model import Reward, Scene, Story
from rewards.reports.story.subjects import ScoredScene
from rewards.views.colors import bucket_colors
from rewards.views.figures import breakdown as figures


@dataclass(frozen=True)
class Tile:
    """One headline figure."""

    label: str
    value: str
    remark: str


def tiles(run: Run, spec: Spec, earlier: EarlierReward | None, story: Story, audit: WordedAudit) -> list[Tile]:
    """The figures at the top of the report: the average, the winner, alignment or the largest part, and the audit.

    The average is set against that of the `earlier` reward.
    """
    before = Reward.of(earlier.spec, run) if earlier else None
    scored = ScoredScene(run, story, Scene(view="parts", reward=Reward.of(spec, run), baseline=before))
    episodes = int(run.ranked.sum())

    def tile(label: str, value: str, remark: str) -> Tile:
        """`value` and `remark` may have a caption's fields."""
        return Tile(label, captions.plain(captions.fill(value, scored)), captions.plain(captions.fill(remark, scored)))

    against = ""
    if earlier:
        where = f"under {captions.literal(earlier.called)}" if earlier.called else "at the baseline"
        against = f", against {{baseline}} {where}"
    if run.lines:
        of_what = f"the mean of {episodes} runs' last iterations" if episodes > 1 else "the last iteration's mean"
        shown = [tile("Reward at the end", "{return}", of_what + against)]
    else:
        shown = [tile("Average reward", "{return}", f"over {counted(episodes, _unit(run))}{against}")]
    is_compared = episodes > 1 and not run.lines
    if is_compared and scored.has_one_behaviour:
        shown.append(tile("Paid most", "{best}", "earns {return of best}. The only behaviour here is {winner}"))
    elif is_compared:
        average = "" if scored.by is None else " on average"
        means = scored.rivals(scored.behaviours)
        if (tied := int((means >= means.max() - TOLERANCE).sum())) > 1:
            average += f", in a tie of {tied:,}"
        elif scored.behaviours and not scored.behaviours.has_clear_leader(np.asarray(scored.scores.returns, float)):
            average += ". Its lead may be chance"
        shown.append(tile("Paid most", "{winner}", "earns {return of winner}" + average))
    if is_compared and scored.scores.outcome is not None:
        most = alignment_ceiling(scored.scores.returns[run.ranked], scored.scores.outcome[run.ranked])
        goal = captions.literal(signal_label(spec, str(spec.model.outcome)))
        remark = f"{perfection(most)}. {drafting.outcome_is(goal)}".removesuffix(". ")
        if same := return_as_outcome(scored.scores):
            remark = f"No test of the reward: the outcome is just {same}"
        elif earlier and earlier.spec.model.outcome == spec.model.outcome:
            remark = f"It was {{baseline alignment}} before. {remark}"
        shown.append(tile("Alignment", "{alignment}", remark))
    elif scored.focus.terms(scored.scores).max() <= TOLERANCE:
        shown.append(tile("Largest cost", "{top cost}", "No part is a gain on average"))
    else:
        shown.append(tile("Largest gain", "{top gain}", "Largest cost: {top cost}"))
    severities = Counter(audit.severities)
    counts = " and ".join(counted(count, severity) for severity, count in sorted(severities.items()))
    remark = ", and ".join(filter(None, [counts, f"{audit.silenced:,} silenced" if audit.silenced else ""]))
    return [*shown, Tile("Automatic checks", counted(severities.total(), "finding"), remark or "no known fault")]


def breakdown(scores: Scores) -> list[dict[str, Any]]:
    """The Breakdown page's first two figures, each with its numbers for a reader whose viewer runs no scripts."""
    charts = [_waterfall(scores), _largest_shares(scores)]
    return [chart for chart in charts if chart is not None]


def source(run: Run, spec: Spec, original: Spec, baseline: Spec) -> dict[str, str]:
    """The lines that say what the report was made from, by their headings. They name files, and no folders."""
    size = counted(run.layout.count, _unit(run))
    if run.row_kind != "iteration" and not run.one_step:
        size += f", {counted(int(run.lengths.sum()), 'step')}"
    fingerprint = hashlib.sha256(spec.to_toml().encode()).hexdigest()[:12]
    file = f"{Path(spec.source).name}, " if spec.source.endswith(".toml") else ""
    if spec.to_toml() != original.to_toml():
        file += "with edits; as edited, "
    return {
        "Run": f"{Path(run.name).name}: {size}",
        "Recorded by": run.origin or readable(run.domain or "unknown"),
        "Reward": f"{spec.name} ({file}SHA-256 {fingerprint}…)",
        **_code_line(spec),
        "Baseline": baseline.name,
        "Made with": f"Reward Desk {version('reward-desk')}",
    }


def _code_line(spec: Spec) -> dict[str, str]:
    """The functions that the reward calls, if any. Their source stays out of the report."""
    if spec.code is None or not spec.program.calls:
        return {}
    return {"Code": f"{Path(spec.code.name).name}: {listed(spec.model.functions)}"}


def _waterfall(scores: Scores) -> dict[str, Any]:
    bars = figures.mean_waterfall(scores, scores.run.ranked)
    write = column_format([bar.value for bar in bars if bar.strong])
    which = "last" if scores.run.lines else "average"
    return {
        "title": "Where does the reward come from?",
        "about": f"The {which} {_unit(scores.run)}. Each part starts where the last one ended.",
        "figure": _as_data(figures.bars(bars, "Average reward")),
        "rows": [(bar.label, write(bar.value)) for bar in bars if bar.strong],
    }


def _largest_shares(scores: Scores) -> dict[str, Any] | None:
    """None if nothing was paid or charged."""
    buckets, colors = scores.term_buckets, bucket_colors(scores)
    largest = shares(scores, scores.run.ranked)["absolute"].sort_values(ascending=False).head(figures.MOST_ROWS)
    if largest.isna().all():
        return None
    bars = [
        figures.Bar(term_label(scores.spec, name), largest[name], colors[buckets[name]])
        for name in map(str, largest.index)
    ]
    when = " in the last iteration" if scores.run.lines else ""
    about = f"Each one's share of everything that was paid or charged{when}."
    if len(bars) < len(buckets):
        about += f" The {len(bars)} largest of {len(buckets)}."
    return {
        "title": "Which parts are largest?",
        "about": about,
        "figure": _as_data(figures.bars(bars, "Share of absolute reward", as_shares=True)),
        "rows": [(bar.label, percent(bar.value, 1)) for bar in bars],
    }


def _as_data(figure: go.Figure) -> Any:
    return json.loads(figure.update_layout(template="none", margin_r=32).to_json())


def _unit(run: Run) -> str:
    return "training iteration" if run.row_kind == "iteration" else noun(run)
