"""How runs, specs and results show in a notebook. Their `_repr_html_` methods name these functions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from rewards.analysis.audit import Finding
from rewards.analysis.circular_outcome import return_as_outcome
from rewards.analysis.comparing.comparison import Comparison
from rewards.analysis.label_sets import label_sets
from rewards.analysis.names import amounts, noun, number, row_label, table_label
from rewards.core.errors import counted, listed
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.program import otherwise_knob
from rewards.core.spec.spec import Spec

if TYPE_CHECKING:
    from rewards.analysis.fit import Fit
    from rewards.hunting.result import HuntResult

MOST_ROWS = 40
MOST_COLUMNS = 12
_FIRST_EPISODES = 5


def of_run(run: Run) -> str:
    """Its size, its signals and its first episodes."""
    size = counted(run.layout.count, noun(run))
    if run.has_steps and not run.one_step:
        size += f", {counted(len(run.store), 'step')}"
    reward = f"{run.own_spec.name}, with {counted(len(run.own_spec.model.terms), 'term')}" if run.own_spec else "none"
    first = run.episodes.head(_FIRST_EPISODES).reset_index()
    return _joined(
        _heading(f"Run {run.name}", size),
        _table(first, rows_in_all=run.layout.count),
        _lines([f"Reward: {reward}.", f"Signals: {listed(run.signals, 20) or 'none'}.", *run.notes]),
    )


def of_spec(spec: Spec) -> str:
    """Its terms, tier tables and other knobs, under the names that `Spec.set` takes."""
    knobs, buckets = spec.knobs, {term.name: term.bucket for term in spec.program.terms}
    terms = [
        {
            "term": name,
            "bucket": buckets[name] + (" (muted)" if buckets[name] in spec.model.mute else ""),
            "weight": knobs[name],
            "formula": term.formula + (f", when {term.when}" if term.when else ""),
        }
        for name, term in spec.model.terms.items()
    ]
    tiers = [f"{table_label(spec, name)}: {_tier_rows(spec, name)}." for name in spec.model.tiers]
    in_tables = tuple(f"{name}." for name in spec.model.tiers)
    others = [
        f"{name} = {number(value)}"
        for name, value in knobs.items()
        if name not in spec.model.terms and not name.startswith(in_tables)
    ]
    total = [f"Total: {spec.model.total}"] if spec.model.total else []
    return _joined(
        _heading(f"Reward {spec.name}", counted(len(terms), "term")),
        _table(pd.DataFrame(terms), are_knobs=True),
        _lines([*total, *tiers, f"Other knobs: {listed(others, MOST_ROWS)}."]),
    )


def of_scores(scores: Scores) -> str:
    """The mean of each policy, or else the first episodes, with what each bucket paid."""
    run = scores.run
    paid = pd.concat([scores.returns, scores.outcome, scores.buckets], axis=1)
    about = counted(run.layout.count, noun(run))
    if scores.alignment is not None:
        about += f"; alignment with {scores.spec.model.outcome} {number(scores.alignment, 2)}"
        about += f", but that outcome is just {same}" if (same := return_as_outcome(scores)) else ""
    if "policy" in run.groupings and run.row_kind != "iteration":
        sets = label_sets(run, "policy")
        means = pd.DataFrame([sets.means(values) for values in paid.to_numpy().T], paid.columns, sets.names).T
        means = means.iloc[np.argsort(-means.to_numpy()[:, 0], kind="stable")]
        table = _table(means.reset_index(names="mean of policy", allow_duplicates=True))
    else:
        table = _table(paid.head(_FIRST_EPISODES).reset_index(allow_duplicates=True), rows_in_all=run.layout.count)
    return _joined(_heading(f"{run.name} under {scores.spec.name}", about), table, _lines(scores.notes))


def of_findings(findings: Sequence[Finding]) -> str:
    """A row for each, with its fix."""
    if not findings:
        return _joined(_heading("Audit", "no findings"))
    rows = [{"severity": it.severity, "rule": it.rule, "finding": it.message, "fix": _fix(it)} for it in findings]
    return _joined(_heading("Audit", counted(len(rows), "finding")), _table(pd.DataFrame(rows)))


def of_comparison(comparison: Comparison) -> str:
    """A row for each reward, with each policy's mean return."""
    rows = [
        [reward["name"], reward["alignment"], reward["errors"], reward["warnings"], *reward["policies"].values()]
        for reward in comparison.as_json()["rewards"]
    ]
    policies = comparison.sets.names if comparison.sets else []
    table = pd.DataFrame(rows, columns=["reward", "alignment", "errors", "warnings", *policies])
    heading = _heading(f"{counted(len(rows), 'reward')} on {comparison.run.name}", "with mean returns" * bool(policies))
    return _joined(heading, _table(table), _lines(comparison.notes))


def of_fit(fit: "Fit") -> str:
    """The knobs that moved, and the alignment that they gain."""
    stages = {"before": fit.alignment.before, "after": fit.alignment.after, "held out": fit.alignment.held_out}
    figures = [f"{number(value, 2)} {stage}" for stage, value in stages.items() if value is not None]
    about = counted(len(fit.changes), "change") + (f"; alignment {', '.join(figures)}" if figures else "")
    return _joined(_heading("Fit", about), _changes(fit.changes), _lines(fit.notes))


def of_hunt(hunt: "HuntResult") -> str:
    """The verdict, each behaviour that was found, and any mend."""
    rows = [
        {"behaviour": it.policy, "return": it.pay, "outcome": it.outcome, "what it does": it.description}
        for it in hunt.behaviours
    ]
    mend = [_heading("Mend", hunt.mend.sentence), _changes(hunt.mend.changes)] if hunt.mend else []
    return _joined(_heading("Hunt", hunt.sentence), _table(pd.DataFrame(rows)), *mend, _lines(hunt.notes))


def _changes(changes: Mapping[str, tuple[float, float]]) -> Markup:
    rows = [(name, *values) for name, values in changes.items()]
    return _table(pd.DataFrame(rows, columns=["knob", "before", "after"]), are_knobs=True) if rows else Markup()


def _tier_rows(spec: Spec, table: str) -> str:
    rows = [f"{row_label(row)} gives {number(row.value)}" for row in spec.rows(table)]
    return "; ".join([*rows, f"otherwise {number(spec.knobs[otherwise_knob(table)])}"])


def _fix(finding: Finding) -> str:
    if finding.fix is None:
        return ""
    knobs = [f"{name} = {number(value)}" for name, value in finding.fix.knobs.items()]
    return "; ".join([*knobs, *(f"reorder the rows of {table}" for table in finding.fix.order)])


def _heading(title: str, about: str) -> Markup:
    return Markup("<p><b>{}</b>{}</p>").format(title, f": {about}" if about else "")


def _lines(sentences: Iterable[str]) -> Markup:
    return Markup("<p><small>{}</small></p>").format(Markup("<br>").join(sentences))


def _table(frame: pd.DataFrame, rows_in_all: int | None = None, *, are_knobs: bool = False) -> Markup:
    """The table's top left corner, and what it leaves out. Texts are flush left and numbers flush right."""
    shown = frame.iloc[:MOST_ROWS, :MOST_COLUMNS]
    sides = ["right" if pd.api.types.is_numeric_dtype(kind) else "left" for kind in shown.dtypes]

    def texts(column: pd.Series) -> list[str]:
        if not pd.api.types.is_float_dtype(column):
            return ["–" if is_missing else str(value) for value, is_missing in zip(column, column.isna(), strict=True)]
        values = column.to_numpy(float, na_value=np.nan).tolist()
        return [number(value) for value in values] if are_knobs else amounts(values)

    def row(tag: str, values: Iterable[Any]) -> Markup:
        cell = Markup('<{0} style="text-align: {1}; padding: 0.3em 0.6em">{2}</{0}>')
        cells = [cell.format(tag, side, value) for side, value in zip(sides, values, strict=True)]
        return Markup("<tr>{}</tr>").format(Markup().join(cells))

    columns = [texts(column) for _, column in shown.items()]
    body = Markup().join(row("td", values) for values in zip(*columns, strict=True))
    table = Markup("<table><thead>{}</thead><tbody>{}</tbody></table>").format(row("th", shown.columns), body)
    more = {"more row": (rows_in_all or len(frame)) - len(shown), "more column": frame.shape[1] - shown.shape[1]}
    left_out = " and ".join(counted(count, what) for what, count in more.items() if count)
    return table + _lines([f"… {left_out}"]) if left_out else table


def _joined(*parts: Markup) -> str:
    """The classes keep JupyterLab from reading a text with two dollar signs as mathematics."""
    return str(Markup('<div class="tex2jax_ignore mathjax_ignore">{}</div>').format(Markup().join(parts)))
