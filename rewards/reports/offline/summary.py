"""The report's fixed parts: its headline figures, the breakdown's charts, and where it came from."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rewards.analysis.names import amount, noun, readable, signal_label, term_label
from rewards.analysis.shares import shares
from rewards.core.errors import counted
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.reports.story import captions
from rewards.reports.story.model import Reward, Scene, Story
from rewards.reports.story.subjects import Scored
from rewards.views.colors import bucket_colors
from rewards.views.figures import breakdown as figures


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    remark: str


def tiles(run: Run, spec: Spec, baseline: Spec, story: Story, findings: list[dict[str, str]]) -> list[Tile]:
    scored = Scored(run, story, Scene(view="parts", reward=Reward.of(spec, run), baseline=Reward.of(baseline, run)))

    def tile(label: str, *texts: str) -> Tile:
        return Tile(label, *(captions.plain(captions.fill(text, scored)) for text in texts))

    before = ", against {baseline} at the baseline" * (baseline != spec)
    found = [tile("Average reward", "{return}", f"over {counted(int(run.ranked.sum()), _unit(run))}{before}")]
    if run.ranked.sum() > 1 and run.row_kind != "iteration":
        found.append(
            tile("Paid most", "{winner}", "earns {return of winner}" + " on average" * (scored.by is not None))
        )
    if run.ranked.sum() > 1 and scored.scores.outcome is not None:
        goal = captions.literal(signal_label(spec, str(spec.model.outcome)))
        found.append(tile("Agreement with the goal", "{alignment}", f"1 is perfect. The goal is {goal}"))
    elif scored.focus.terms(scored.scores).max() <= TOLERANCE:
        found.append(tile("Largest cost", "{top cost}", "No part is a gain on average"))
    else:
        found.append(tile("Largest gain", "{top gain}", "Largest cost: {top cost}"))
    severities = Counter(it["severity"] for it in findings)
    counts = " and ".join(counted(count, severity) for severity, count in sorted(severities.items()))
    return [*found, Tile("Automatic checks", counted(len(findings), "finding"), counts or "no known fault")]


def breakdown(scores: Scores) -> list[dict[str, Any]]:
    """The Breakdown page's first two figures, each with its numbers for a reader whose viewer runs no scripts."""
    rows, buckets, colors = scores.run.ranked, scores.term_buckets, bucket_colors(scores)
    labels = {name: term_label(scores.spec, name) for name in buckets}
    means = {str(name): float(value) for name, value in scores.terms[rows].mean().items()}
    opened = list(scores.buckets.columns) if len(buckets) <= figures.MOST_ROWS else []
    bars = figures.waterfall_rows(means, buckets, labels, colors, opened)
    lone = {readable(name): label for name, label in lone_terms(scores).items()}
    bars = [replace(bar, label=lone.get(bar.label, bar.label)) if bar.strong else bar for bar in bars]
    found = [
        {
            "title": "Where does the reward come from?",
            "about": f"The average {_unit(scores.run)}. Each part starts where the last one ended.",
            "figure": figures.bars(bars, "Average reward"),
            "rows": [(bar.label, amount(bar.value)) for bar in bars if bar.strong],
        }
    ]
    table = shares(scores, rows).sort_values("absolute", ascending=False).head(figures.MOST_ROWS)
    if table["absolute"].notna().any():
        names = [str(it) for it in table.index]
        bars = [figures.Bar(labels[it], table["absolute"][it], colors[buckets[it]]) for it in names]
        cut = f" The {len(bars)} largest of {len(buckets)}." * (len(bars) < len(buckets))
        found.append(
            {
                "title": "Which parts are largest?",
                "about": f"Each one's share of everything that was paid or charged.{cut}",
                "figure": figures.bars(bars, "Share of absolute reward", as_shares=True),
                "rows": [(bar.label, f"{bar.value:.1%}") for bar in bars],
            }
        )
    for chart in found:
        chart["figure"] = json.loads(chart["figure"].update_layout(template="none", margin_r=32).to_json())
    return found


def lone_terms(scores: Scores) -> dict[str, str]:
    """The label of each term that is a bucket by itself, and so is shown only as that bucket."""
    sizes = Counter(scores.term_buckets.values())
    return {
        it: term_label(scores.spec, it) for it, bucket in scores.term_buckets.items() if it == bucket and sizes[it] == 1
    }


def source(run: Run, spec: Spec, baseline: Spec) -> dict[str, str]:
    size = counted(run.layout.count, _unit(run))
    size += f", {counted(int(run.lengths.sum()), 'step')}" * (run.row_kind != "iteration" and not run.one_step)
    fingerprint = hashlib.sha256(spec.to_toml().encode()).hexdigest()[:12]
    file = f"{Path(spec.source).name}, " * spec.source.endswith(".toml")
    return {
        "Run": f"{Path(run.name).name}: {size}",
        "Recorded by": run.origin or readable(run.domain or "unknown"),
        "Reward": f"{spec.name} ({file}SHA-256 {fingerprint}…)",
        "Baseline": baseline.name,
        "Made with": f"Reward Desk {version('reward-desk')}",
    }


def _unit(run: Run) -> str:
    return "training iteration" if run.row_kind == "iteration" else noun(run)
