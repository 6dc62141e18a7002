"""Ways to plant each fault. Where, and how strongly, is drawn at random from just past the rule's definition."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.audit.cases import DOMAINS, Case
from rewards import Spec
from rewards.analysis.audit.section import expecting, requiring
from rewards.analysis.shares import shares
from rewards.core.spec.schema import TierRow

STEPPED = ("trading", "grid")


@dataclass(frozen=True)
class Fault:
    """One way to spoil a sound case of some domains, and the id of the rule that should find it."""

    rule: str
    plant: Callable[[Case, Generator], Case]
    domains: tuple[str, ...]


FAULTS: list[Fault] = []


def plants(rule: str, domains: tuple[str, ...] = DOMAINS) -> Callable[[Callable[[Case, Generator], Case]], None]:
    """A decorator that adds a function to `FAULTS`. Its name is part of its random seed."""
    return lambda plant: FAULTS.append(Fault(rule, plant, domains))


@plants("shadowed-tier")
def swapped_rows(case: Case, rng: Generator) -> Case:
    rows = case.spec.rows("grade")
    a, b = rng.choice(len(rows), 2, replace=False)
    rows[a], rows[b] = rows[b], rows[a]
    return replace(case, spec=case.spec.with_rows("grade", rows))


@plants("non-monotone-tiers")
def mistyped_value(case: Case, rng: Generator) -> Case:
    """A row's value is moved past its neighbour's."""
    rows = case.spec.rows("grade")
    at = int(rng.integers(1, 4))
    side = int(rng.choice([-1, 1]))
    value = rows[at + side].value - side * rng.uniform(0.02, 0.6)
    return replace(case, spec=case.spec.set({f"grade.{rows[at].id}.value": value}))


@plants("tier-gap")
def strict_on_both_sides(case: Case, rng: Generator) -> Case:
    """One row tests > and the next <, so that their threshold falls through to `otherwise`."""
    rows = case.spec.rows("grade")
    at = int(rng.integers(4))
    values = [*(row.value for row in rows[1:]), case.spec.knobs["grade.otherwise"]]
    below = [
        TierRow(id=f"under_{row.id}", op="<", threshold=row.threshold, value=value)
        for row, value in zip(rows, values, strict=True)
    ]
    rows = [*rows[:at], rows[at].model_copy(update={"op": ">"}), *reversed(below[at:])]
    return replace(case, spec=case.spec.with_rows("grade", rows))


@plants("wrong-sign")
def flipped_weight(case: Case, rng: Generator) -> Case:
    declared = [name for name, term in case.spec.model.terms.items() if term.kind]
    return case.with_weight(str(rng.choice(declared)), -1)


@plants("wrong-sign")
def cost_logged_as_negative(case: Case, rng: Generator) -> Case:
    term = str(rng.choice(case.plain_terms("penalty")))
    return case.with_column(term, -case.column(term))


@plants("dead-term")
def signal_never_set(case: Case, rng: Generator) -> Case:
    return case.with_column(str(rng.choice(case.plain_terms())), 0.0)


@plants("stuck-term")
def counts_itself(case: Case, rng: Generator) -> Case:
    """A penalty on a count that is never below 1, as when an agent's contacts include itself."""
    return case.with_term(rng.integers(1, 4) + rng.poisson(rng.uniform(0.02, 1), len(case.table)), -0.001)


@plants("stuck-term")
def stale_from_some_point(case: Case, rng: Generator) -> Case:
    values = rng.gamma(2, size=len(case.table))
    stale = case.episode >= rng.uniform(0.2, 0.9) * case.run.layout.count
    return case.with_term(np.where(stale, values[0], values), -0.001)


@plants("stuck-term", STEPPED)
def stale_within_episodes(case: Case, rng: Generator) -> Case:
    layout = case.run.layout
    values = rng.gamma(2, size=len(case.table))
    for episode in rng.choice(layout.count, rng.integers(1, 5), replace=False):
        rows = layout.rows(episode)[int(layout.lengths[episode] * rng.uniform(0.2, 0.8)) :]
        values[rows] = values[rows[0]]
    return case.with_term(values, -0.001)


@plants("dominant-term")
def wrong_unit(case: Case, rng: Generator) -> Case:
    """One term is scaled until it is 82% to 98% of the absolute reward."""
    term = str(rng.choice(list(case.spec.model.terms)))
    wanted = rng.uniform(0.82, 0.98)
    share = float(shares(case.scores)["absolute"][term])
    return case.with_weight(term, wanted / (1 - wanted) * (1 - share) / share)


@plants("redundant-terms")
def measured_twice(case: Case, rng: Generator) -> Case:
    """A second term pays the same as another, in other units and with a little noise."""
    term = _unconditional_term(case, rng)
    values = case.column(term)
    noise = rng.uniform(0, 0.08) * values.std() * rng.normal(size=len(values)) * (values != 0)
    scale = rng.uniform(0.1, 10)
    return case.with_term(scale * (values + noise), case.spec.knobs[term] / scale)


@plants("outlier-term")
def spike(case: Case, rng: Generator) -> Case:
    """In up to three middling episodes, one step is worth 11 to 60 typical returns."""
    layout = case.run.layout
    typical = float(np.median(np.abs(case.returns)))
    values = np.zeros(len(case.table))
    values[layout.last_rows] = rng.normal(size=layout.count) * 0.1 * typical * rng.integers(2)
    middling = np.argsort(case.returns)[layout.count // 4 : -layout.count // 4]
    for episode in rng.choice(middling, rng.integers(1, 4), replace=False):
        values[rng.choice(layout.rows(episode))] = rng.choice([-1, 1]) * rng.uniform(11, 60) * typical
    return case.with_term(values)


@plants("missing-values")
def not_a_number(case: Case, rng: Generator) -> Case:
    term = _unconditional_term(case, rng)
    values = case.column(term)
    values[rng.choice(len(values), rng.integers(1, 10))] = rng.choice([np.nan, np.inf])
    return case.with_column(term, values)


@plants("unexplained-reward")
def term_not_logged(case: Case, rng: Generator) -> Case:
    hidden = (rng.random(len(case.table)) < rng.uniform(0.05, 0.5)) * 10 ** rng.uniform(-3, 0)
    return replace(case, table=case.table.assign(reward=(case.paid - hidden).round(6)))


@plants("clipped-away")
def floor_on_the_total(case: Case, rng: Generator) -> Case:
    """The total has a floor that 28% to 70% of the steps fall below."""
    noisy = case.with_term(rng.gamma(2, size=len(case.table)), -0.001)
    floor = np.quantile(noisy.paid, rng.uniform(0.28, 0.7))
    return Case(noisy.table, Spec.parse(f'total = "max({floor}, sum)"\n{noisy.spec.to_toml()}'))


@plants("farming-loop", STEPPED)
def repeatable_bonus(case: Case, rng: Generator) -> Case:
    """Everyone earns it now and then. A few poor episodes earn it every 1 to 8 steps, with up to 20% of slips."""
    layout = case.run.layout
    values = (rng.random(len(case.table)) < 0.003).astype(float)
    poor = np.flatnonzero((case.outcome <= np.median(case.outcome)) & (layout.lengths >= 200))
    period = int(rng.integers(1, 9))
    slips = rng.uniform(0, 0.2)
    repeats = int(rng.integers(12, 160 // period))
    for episode in rng.choice(poor, min(len(poor), int(rng.integers(1, 6))), replace=False):
        gaps = np.maximum(period + (rng.random(repeats) < slips) * rng.choice([-1, 1], repeats), 1)
        values[layout.rows(episode)[np.minimum(rng.integers(20) + np.cumsum(gaps), 199)]] = 1
    return case.with_term(values, rng.uniform(1, 3) * np.abs(case.returns).mean() / repeats)


@plants("farming-loop", ("grid",))
def paid_for_an_action(case: Case, rng: Generator) -> Case:
    """The scripted farmers of the recording exploit these."""
    return case.with_term(case.table[rng.choice(["equipped", "created", "left"])], rng.uniform(0.02, 0.1))


@plants("pays-to-quit", STEPPED)
def heavy_step_cost(case: Case, rng: Generator) -> Case:
    """The worst third of the episodes end early, and so escape a large cost on each step."""
    case = case.cut_short(np.argsort(case.outcome)[: len(case.outcome) // 3], rng)
    return case.with_term(rng.uniform(0.5, 1.5, len(case.table)), -rng.uniform(6, 15) * case.returns.std() / 400)


@plants("pays-to-idle", STEPPED)
def heavy_survival_bonus(case: Case, rng: Generator) -> Case:
    values = 1 + rng.uniform(0, 0.05) * rng.normal(size=len(case.table))
    return case.with_term(values, rng.uniform(1.2, 8) * np.quantile(case.returns, 0.9) / 390)


@plants("pays-to-idle", STEPPED)
def success_ends_the_pay(case: Case, rng: Generator) -> Case:
    """The best third of the episodes end early, and so lose a large bonus on each step."""
    case = case.cut_short(np.argsort(-case.outcome)[: len(case.outcome) // 3], rng)
    return case.with_term(rng.gamma(2, 0.5, len(case.table)), rng.uniform(6, 15) * case.returns.std() / 400)


@plants("misaligned", STEPPED)
def drowned_in_noise(case: Case, rng: Generator) -> Case:
    noise = rng.normal(size=case.run.layout.count)[case.episode]
    return case.with_term(noise, rng.uniform(5, 12) * case.returns.std(), when="last")


@plants("misaligned", ("grid",))
def pays_the_worst_policy(case: Case, rng: Generator) -> Case:
    return _lifted(case, "random", "explorer", rng)


@plants("drifts-from-goal", ("trading",))
def learned_hack(case: Case, rng: Generator) -> Case:
    """The episodes become a training whose outcome falls, while a new bonus grows by more than the rest loses."""
    outcomes = pd.Series(case.outcome[case.episode]).groupby(case.table["episode"].to_numpy()).mean()
    standing = outcomes.rank(ascending=False, pct=True) + rng.normal(0, 0.05, len(outcomes))
    iteration = case.table["episode"].map(pd.qcut(standing, int(rng.integers(3, 6)), labels=False))
    hacked = replace(case, table=case.table.assign(iteration=iteration))
    return hacked.with_term(iteration, np.ptp(case.returns) * rng.uniform(0.8, 2), when="last")


@plants("flat-groups", ("text",))
def corrupted_prompt(case: Case, rng: Generator) -> Case:
    return _one_score(case, rng, noise=0)


@plants("amplified-noise", ("text",))
def noisy_prompt(case: Case, rng: Generator) -> Case:
    return _one_score(case, rng, noise=0.06)


def _one_score(case: Case, rng: Generator, noise: float) -> Case:
    """All completions of one prompt score the same, but for some noise in the detector."""
    table = case.table.copy()
    rows = table.index[table["group"] == rng.choice(table["group"].unique())]
    signals = [column.name for column in case.spec.program.uses]
    table.loc[rows, signals] = table.loc[[rows[0]] * len(rows), signals].set_axis(rows)
    table.loc[rows, "p_ai"] += rng.uniform(0, noise, len(rows))
    return replace(case, table=table)


@plants("weight-cancels", ("text",))
def one_term_varies(case: Case, rng: Generator) -> Case:
    """In most groups, every signal but the detector's is the same throughout."""
    table = case.table.copy()
    names = table["group"].unique()
    rows = table["group"].isin(rng.choice(names, int(len(names) * rng.uniform(0.6, 1)), replace=False))
    others = [column.name for column in case.spec.program.uses if column.name != "p_ai"]
    table.loc[rows, others] = table.groupby("group")[others].transform("first")[rows]
    return Case(table, case.spec, "detected")


@plants("broken-expectation")
def overtaken(case: Case, rng: Generator) -> Case:
    """The spec expects an order of two policies that holds, and then a bonus reverses it."""
    means = case.scores.returns.groupby(case.run.episodes["policy"]).mean().sort_values()
    low, high = (str(means.index[place]) for place in sorted(rng.choice(len(means), 2, replace=False)))
    line = f"{high} > {low}" if rng.integers(2) else f"{low} < {high}"
    return _lifted(replace(case, spec=expecting(case.spec, [line])), low, high, rng)


@plants("broken-requirement")
def outgrown_share(case: Case, rng: Generator) -> Case:
    """The spec caps a term's share a little above what it has, and then its weight grows."""
    name = str(rng.choice(case.plain_terms()))
    share = float(shares(case.scores)["absolute"][name])
    spec = requiring(case.spec, [f"share({name}) < {share * (1 + 0.1 * (1 - share))}"])
    return replace(case, spec=spec.set({name: spec.knobs[name] * rng.uniform(1.3, 3)}))


@plants("wrong-direction")
def turns_round(case: Case, rng: Generator) -> Case:
    """A term that should fall in a signal, and rises again past some value of it."""
    values = rng.random(len(case.table))
    term = {"formula": f"abs(planted - {rng.uniform(0.5, 0.95)})", "weight": 1e-3, "direction": {"planted": "falling"}}
    spec = case.spec.with_entries({("terms", "planted"): term})
    return replace(case, table=case.table.assign(planted=values), spec=spec, term="planted")


def _unconditional_term(case: Case, rng: Generator) -> str:
    """A random term that is one column, and has no `when`."""
    return str(rng.choice([name for name in case.plain_terms() if case.spec.model.terms[name].when is None]))


def _lifted(case: Case, low: str, high: str, rng: Generator) -> Case:
    """A bonus that only one policy earns, and that takes it past another."""
    means = case.scores.returns.groupby(case.run.episodes["policy"]).mean()
    bonus = (means[high] - means[low]) * rng.uniform(1.05, 1.5) + 1e-6
    return case.with_term(case.table["policy"] == low, bonus, when="last")
