"""Each step's own reward, where a step table logs a running total, or a total under a name that doesn't say so.

If a running total's gains are the sum of the parts, they are the reward. If they are on only most steps, the parts are
the reward. With no parts, the gains of a column such as `cumulative_reward` are. A doubtful name that moves like a
running total is asked about. Under a name such as `reward`, it is summed with a note that asks. A running total that
stays near zero, with no column to compare it with, can't be told from a step's own reward.
"""

from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from rewards.core.errors import listed, quoted
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.notes import Note
from rewards.core.questions import Choice, Question, ask
from rewards.core.run.columns import is_numeric
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import SINGLE_PRECISION, rounding_unit
from rewards.io.infer import names
from rewards.io.infer.derived import moves_like_a_running_total
from rewards.io.infer.inferred_spec import chosen_terms, plain_parts
from rewards.io.infer.regression import Regression
from rewards.io.infer.without_total import positive_costs
from rewards.io.options import Options
from rewards.io.tables.sheet import without_columns

Holds = Literal["no", "episode", "log", "return"]  # the values of the setting `running`
_MEANINGS: dict[Holds, str] = {
    "no": "each step's own reward",
    "episode": "a running total within the episode",
    "log": "a running total over the whole log",
    "return": "the episode's return, repeated on each step",
}
_DOUBTFUL_WORDS = {"total", "tot", "sum", "summed", "acc", "overall", "score", "return", "ret", *names.EPISODE_WORDS}
_FEW_STEPS = 5000  # that show how a column moves


class Total(NamedTuple):
    """A column, and how each step's reward is had from it. If it `falls_short` of the parts, they are the reward."""

    column: str
    holds: Holds
    falls_short: bool = False


def total_of(run: Run, called: str | None, signals: list[str], options: Options) -> Total | None:
    """How to get the reward, unless the column `reward` has it as it is. `called` is the file's name for that."""
    if "running" in options and called:
        holds = next(key for key in _MEANINGS if key == options["running"])
        return None if holds == "no" else Total("reward", holds)
    parts = chosen_terms(run, options) or plain_parts(signals)
    paid = _sum(run, parts)
    if called:
        if not is_numeric(run.store.schema.field("reward").type):
            return None
        total = _proved_by_parts(run, "reward", paid) if parts else _proved_by_a_total(run, signals)
        if total is None and _is_doubtful(called):
            total = _by_its_look(run, "reward", called, signals, paid if parts else None)
        return None if total is None or total.holds == "no" else total
    totals = [name for name in signals if names.is_running_reward(name) or names.may_be_total(name)]
    for name in totals if parts else []:
        if name not in parts and (total := _proved_by_parts(run, name, paid)):
            return total
    for name in parts if len(parts) > 2 and "terms" not in options else []:
        if len(parts) == 3 and not names.may_be_total(name) and positive_costs(run, parts):
            continue  # a = b + cost is as well b = a - cost
        values = _numbers(run, name)
        if _may_sum_the_rest(values, paid) and (total := _proved_by_parts(run, name, paid - values)):
            return None if total.falls_short else total
    running = [name for name in totals if names.is_running_reward(name) and "running" not in names.words(name)]
    if not parts and len(running) == 1 and len(holds_found := _ways_to_run(run, _numbers(run, running[0]))) == 1:
        return Total(running[0], holds_found[0])
    return None


def notes_on_running_look(run: Run, called: str, signals: list[str]) -> list[Note]:
    """For a reward that is taken as each step's own, with no parts to bear that out: could it be a running total?"""
    if run.one_step or plain_parts(signals) or not is_numeric(run.store.schema.field("reward").type):
        return []
    run = run.sample(_FEW_STEPS)
    values = _numbers(run, "reward")
    gains = _own_rewards(run, values, "episode")
    if _agree(gains, values, values).mean() > 0.9 or np.count_nonzero(gains[~run.layout.first]) < 3:
        return []
    columns = {name: _numbers(run, name) for name in signals}
    unit = rounding_unit(values)
    if summed := [name for name, other in columns.items() if _agree(gains, other, values, unit).all()]:
        look = f"it is the running total of {quoted(summed[0])}"
    elif moves_like_a_running_total(values, run.layout, may_wander=True) and not _is_paid_by(columns, values):
        look = "it moves as a running total would"
    else:
        return []
    text = f"{quoted(called)} is summed as each step's own reward, but {look}. What does it hold?"
    return [ask(text, "running", {holds: _MEANINGS[holds] for holds in ("episode", "no")}).note("may-be-running")]


def _is_paid_by(columns: dict[str, Floats], reward: Floats) -> bool:
    """Whether some columns that are no totals themselves give the reward."""
    columns = {
        name: it for name, it in columns.items() if not (names.may_be_total(name) or names.is_never_a_term(name))
    }
    return bool(columns) and Regression(columns, reward).solve_on_all() is not None


def with_step_rewards(run: Run, total: Total, called: str, notes: list[Note], signals: list[str]) -> pa.Table:
    """The run's steps with each one's own `reward`, and the total as a signal. `called` is the file's name for it."""
    values = _numbers(run, total.column)
    table = run.steps
    if total.column == "reward":
        kept_as = "running_reward" if called in table.column_names else called
        table = without_columns(table, [kept_as]).rename_columns({"reward": kept_as})
    if total.falls_short:
        notes.append(_note_on_shortfall(run, _own_rewards(run, values, total.holds), called, plain_parts(signals)))
        return table
    if total.holds == "no":
        notes.append(_note_on_sum(run, called, [name for name in plain_parts(signals) if name != total.column]))
    elif total.holds == "return":
        text = f"{quoted(called)} is each episode's return, and is paid on its last step."
        notes.append(Note("running-total", text))
    else:
        text = f"{quoted(called)} is {_MEANINGS[total.holds]}, so a step's reward is what it has gained."
        notes.append(Note("running-total", text))
    return table.append_column("reward", pa.array(_own_rewards(run, values, total.holds)))


def _note_on_sum(run: Run, called: str, parts: list[str]) -> Note:
    """If one of two parts is a cost above 0, the other is as well the total less that cost."""
    text = f"{quoted(called)} is the sum of the parts, and is taken as the reward."
    costs = positive_costs(run, parts) if len(parts) == 2 else []
    if len(costs) != 1:
        return Note("column-assumed", text)
    others = [name for name in parts if name not in costs]
    return ask(f"{text} Or was {quoted(costs[0])} subtracted from it?", "reward", others).note("column-assumed")


def _is_doubtful(name: str) -> bool:
    """Whether people give this name to running totals and returns, as well as to a step's reward."""
    words = set(names.words(name))
    return names.is_running_total(name) or bool(words & _DOUBTFUL_WORDS)


def _numbers(run: Run, column: str) -> Floats:
    values = np.asarray(run.numbers(column))
    return values if np.isfinite(values).all() else np.nan_to_num(values, posinf=0, neginf=0)


def _sum(run: Run, columns: list[str]) -> Floats:
    total = np.zeros(len(run.store))
    for column in columns:
        total += _numbers(run, column)
    return total


def _own_rewards(run: Run, values: Floats, holds: Holds) -> Floats:
    layout = run.layout
    match holds:
        case "episode":
            return np.where(layout.first, values, values - values[layout.previous])
        case "log":
            return np.diff(values, prepend=0)
        case "return":
            return np.where(layout.last, values, 0.0)
    return values


def _agree(rewards: Floats, paid: Floats, source: Floats, unit: float | None = None) -> Flags:
    """The steps on which `rewards`, which come from the column `source`, are `paid` to within its rounding.

    `unit` is its `rounding_unit`, if that is known.
    """
    unit = rounding_unit(source) if unit is None else unit
    allowed = 3 * unit + 4 * SINGLE_PRECISION * (np.abs(source) + np.abs(paid))
    return np.asarray(np.abs(rewards - paid) <= allowed)


def _proved_by_parts(run: Run, column: str, paid: Floats) -> Total | None:
    """The reading of a column that agrees with the parts on the most steps, if that is most of those that pay."""
    values = _numbers(run, column)
    if not paid.any():
        return None
    if _agree(values, paid, values).all():
        return Total(column, "no")
    if run.one_step:
        return None
    readings: tuple[Holds, ...] = ("no", "episode", "log")
    agreed = {holds: _agree(_own_rewards(run, values, holds), paid, values) for holds in readings}
    best = max(readings, key=lambda holds: agreed[holds].sum())
    later = (paid != 0) & ~run.layout.first  # on a first step, a running total is the step's own reward
    if best == "no" or not later.any() or agreed[best][later].mean() < 0.6:
        return None
    return Total(column, best, falls_short=not agreed[best].all())


def _proved_by_a_total(run: Run, signals: list[str]) -> Total | None:
    """If `reward` is the running total of another column that is named like the reward."""
    for name in filter(names.is_total, signals):
        total = _proved_by_parts(run, "reward", _numbers(run, name))
        if total and total.holds != "no" and not total.falls_short:
            return total
    return None


def _may_sum_the_rest(values: Floats, paid: Floats) -> bool:
    """A quick test, on first steps, of whether one of the columns that add up to `paid` is the total of the others."""
    return len(values) > 3 and bool(np.isclose(2 * values[0], paid[0], rtol=1e-3, atol=1e-3))


def _ways_to_run(run: Run, values: Floats) -> list[Holds]:
    """For a running total: whether it starts afresh with each episode, or goes on. Both if that is unclear."""
    firsts = np.flatnonzero(run.layout.first)[1:]
    afresh, going_on = np.abs(values[firsts]), np.abs(values[firsts] - values[firsts - 1])
    if afresh.sum() <= going_on.sum() / 2:
        return ["episode"]
    return ["log"] if going_on.sum() <= afresh.sum() / 3 else ["episode", "log"]


def _by_its_look(run: Run, column: str, called: str, signals: list[str], paid: Floats | None) -> Total | None:
    """For a column whose name leaves it open. If it moves as a running total does and nothing proves it, ask."""
    values, layout = _numbers(run, column), run.layout
    later = ~layout.first
    gains = _own_rewards(run, values, "episode")
    if later.sum() < 3 or not values.any():
        return None
    is_repeated = not gains[later].any() and len(np.unique(values)) > 1
    is_named_so = names.is_running_total(called)
    ways = _ways_to_run(run, values)
    grows = np.abs(values[layout.last]).sum() >= 1.5 * np.abs(values[layout.first]).sum() or ways == ["log"]
    looks_running = grows and np.abs(gains[later]).sum() < 0.6 * np.abs(values[later]).sum()
    if not (is_repeated or is_named_so or (looks_running and gains[later].any())):
        return None
    if paid is not None and not is_repeated and np.abs(values - paid).sum() < np.abs(gains - paid).sum() / 2:
        return None
    columns = {name: np.asarray(run.numbers(name)) for name in signals if not names.may_be_total(name)}
    columns = {name: other for name, other in columns.items() if not names.is_never_a_term(name)}
    readings: list[Holds] = ["no"] if is_repeated else ["no", *ways]
    fitting = []
    for holds in readings if columns and not is_named_so else []:
        regression = Regression(columns, _own_rewards(run, values, holds))
        fit = regression.solve_on_all()
        if fit and fit.weights and regression.spare_rows(fit) >= 3:
            if any(map(names.is_part, fit.weights)):
                return Total(column, holds)
            fitting.append(holds)
    if fitting == ways[:1]:  # that the values fit proves less: a position fits a running total of speeds
        return Total(column, ways[0])
    if is_named_so and len(ways) == 1 and not is_repeated:
        return Total(column, ways[0])
    raise _what_it_holds(run, called, ["return"] if is_repeated else ways).error()


def _what_it_holds(run: Run, called: str, likely: list[Holds]) -> Question:
    look = "is the same on all steps of an episode" if likely == ["return"] else "moves as a running total would"
    choices = [Choice(holds, _MEANINGS[holds]) for holds in (*likely, "no")]
    preview = run.steps if called in run.columns else run.steps.rename_columns({"reward": called})
    return ask(f"{quoted(called)} {look}. What does it hold?", "running", choices, preview)


def _note_on_shortfall(run: Run, gains: Floats, called: str, parts: list[str]) -> Note:
    paid = _sum(run, parts)
    gaps = paid - gains
    missed = ~_agree(gains, paid, np.asarray(np.cumsum(gains).round(8), dtype=np.float64))
    row = int(np.argmax(np.where(missed, np.abs(gaps), 0) > np.abs(gaps).max() / 100))
    rows = next(rows for rows in map(run.layout.rows, range(run.layout.count)) if row in rows)
    left_out = [name for name in parts if np.allclose(_numbers(run, name)[missed], gaps[missed], rtol=1e-2)]
    fault = f"leaves out {listed(left_out)}" if left_out else "differs from the sum of the parts"
    text = (
        f"{quoted(called)} is a running total, and it {fault}, first at {run.place(row)}: it gives that episode "
        f"{gains[rows].sum():.6g}, and the parts give {paid[rows].sum():.6g}. The returns are those of the parts."
    )
    return Note("running-total-differs", text)
