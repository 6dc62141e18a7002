"""The fast path, the online path and a row-by-row reference agree on random specs, inside the bounds."""

import ast
import math
import random

import numpy as np
import pandas as pd
import pytest

from rewards import Run, Spec, score
from rewards.core.formula.ops import FUNCTIONS, OPERATORS
from rewards.core.scoring.online import OnlineReward
from tests.core.reference import Reference

# test_rich_paths.py has these.
BEYOND_NUMBERS = {"sum", "mean", "norm", "any", "all", "cumsum", "cummin", "cummax", "since"}
BEYOND_NUMBERS |= {"len", "words", "matches", "count", "extract", "number"}


def templates():
    """Each function and operator on numbers, with {} for each argument. The reference must know them all."""
    found = {op.name: f"{name}({', '.join('{}' for _ in range(op.arity[0]))})" for name, op in FUNCTIONS.items()}
    found = {name: template for name, template in found.items() if name not in BEYOND_NUMBERS}
    blank = ast.Name("{}")
    for syntax, op in OPERATORS.items():
        if issubclass(syntax, ast.operator):
            found[op.name] = ast.unparse(ast.BinOp(blank, syntax(), blank))
        elif issubclass(syntax, ast.unaryop):
            found[op.name] = ast.unparse(ast.UnaryOp(syntax(), blank))
        elif issubclass(syntax, ast.cmpop):
            found[op.name] = ast.unparse(ast.Compare(blank, [syntax()], [blank]))
        elif issubclass(syntax, ast.boolop):
            found[op.name] = ast.unparse(ast.BoolOp(syntax(), [blank, blank]))
        else:
            assert op.name in found, f"no way to write {op.name}"
    return found


TEMPLATES = templates()
# Eighths, so that sums are exact and a comparison cannot fall differently from rounding alone.
NUMBERS = [-2.0, -0.5, 0.0, 0.25, 0.5, 1.0, 1.5, 3.0]
# These keep numbers exact, so they may be nested.
SMOOTH = ["({} + {})", "({} - {})", "({} * {})", "({} * {})", "(-{})", "({} ** 2)", "abs({})", "min({}, {})"]
SMOOTH += ["max({}, {})", "clip({}, {}, {})", "where({}, {}, {})", "prev({})", "grade({})", "has({})", "(not {})"]
SMOOTH += ["({} < {})", "({} >= {})", "({} == {})", "({} and {})", "({} or {})"]
OUTER = ["{}", "{}", "{} / {}", "k * zscore({})", "tanh({}) * {}", "log({}) + {}", "sqrt({})", "exp(min({}, 2))"]
OUTER += ["clip({} / {}, -4, 4)", "{} / (1 - k)"]
REGISTERED = sorted(TEMPLATES.values())
TOTALS = ["sum", "sum", "max(-1, sum)", "sum * y + k", "(sum - weights.t0) / (1 + j)", "buckets.b0 * 2 - tanh(sum)"]


def formula(rng, depth, names):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice([*names, "x", "y", "k", "j", "first", "last", "weights.t0", "discount", "0.5", "2"])
    return rng.choice(SMOOTH).format(*(formula(rng, depth - 1, names) for _ in range(3)))


def random_spec(rng):
    def number():
        return rng.choice(NUMBERS)

    def row(at):
        op = rng.choice([">=", ">", "<=", "<", "=="])
        return f'{{ id = "r{at}", op = "{op}", threshold = {number()}, value = {number()} }}'

    text = f"""
discount = {rng.choice([1.0, 1.0, 0.5])}
total = "{rng.choice(TOTALS)}"
mute = {rng.choice([[], [], [], ["b0"]])}
params = {{ k = {number()}, j = {number()} }}
signals = {{ x = {{ min = -2, max = 3 }}, y = {{ min = 0, max = 3 }}, d = {{ formula = "{formula(rng, 2, [])}" }} }}
tiers.grade = {{ otherwise = {number()}, rows = [{", ".join(map(row, range(rng.randrange(4))))}] }}
"""
    for at in range(rng.randint(1, 3)):
        outer = rng.choice(OUTER if rng.random() < 0.7 else REGISTERED)
        body = outer.format(*(formula(rng, depth, ["d"]) for depth in (3, 1, 1)))
        text += f'[terms.t{at}]\nbucket = "b{at % 2}"\nweight = {number()}\nformula = "{body}"\n'
        text += f'when = "{formula(rng, 2, ["d"])}"\n' if rng.random() < 0.5 else ""
    return text


def random_rows(rng, gaps):
    """Two episodes of two agents, whose rows interleave. With `gaps`, some values are missing or infinite."""
    xs = [*NUMBERS, math.nan, math.inf] if gaps else NUMBERS
    ys = [*NUMBERS, math.nan] if gaps else NUMBERS
    return [
        {
            "episode": episode,
            "agent": agent,
            "x": rng.choice(xs),
            "y": abs(rng.choice(ys)),
        }
        for episode in "ab"
        for _ in range(rng.randint(1, 4))
        for agent in "pq"
    ]


@pytest.mark.parametrize("batch", range(8))
def test_the_three_paths_agree(batch):
    for seed in range(60 * batch, 60 * batch + 60):
        rng = random.Random(seed)
        gaps = seed % 2
        rows, spec = random_rows(rng, gaps), Spec.parse(random_spec(rng))
        run = Run(pd.DataFrame(rows))
        check(run, spec, rows, gaps, seed)
        # Again on a warm cache, with one knob moved.
        knob = rng.choice(sorted(set(spec.knobs) - {"discount"}))
        moved = spec.set({knob: rng.choice(NUMBERS)})
        check(run, moved, rows, gaps, seed)
        before = score(run, spec)
        if knob not in before.plan.fixed_knobs:
            in_browser = np.zeros(before.matrix.shape[1])
            for column, constant, live in before.monomials():
                in_browser[column] += constant * math.prod(moved.knobs[name] for name in live)
            assert before.matrix @ in_browser == pytest.approx(score(run, moved).returns.tolist(), abs=1e-7), seed


def check(run, spec, rows, gaps, seed):
    reference, scores, online = Reference(spec.to_toml(), rows), score(run, spec), OnlineReward(spec)
    steps = pd.DataFrame([reference.step(at) for at in range(len(rows))])
    low, high = spec.bounds
    for at, row in enumerate(rows):
        if at and row["episode"] != rows[at - 1]["episode"]:
            online.reset()
        payment = online.pay(row, last=at == reference.mates(at)[-1], agent=row["agent"])
        assert payment.terms == pytest.approx(steps.iloc[at].to_dict(), abs=1e-7), seed
        assert payment.reward == pytest.approx(sum(payment.buckets.values()), abs=1e-7), seed
        if not gaps:
            assert low is None or payment.reward >= low - 1e-9, seed
            assert high is None or payment.reward <= high + 1e-9, seed
    for key in run.ids:
        own = steps[[(row["episode"], row["agent"]) == key for row in rows]].to_numpy()
        sums = spec.knobs["discount"] ** np.arange(len(own)) @ own
        assert scores.steps(*key).to_numpy() == pytest.approx(own, abs=1e-7), seed
        assert scores.terms.loc[key].to_numpy() == pytest.approx(sums, abs=1e-7), seed
        assert scores.buckets.loc[key].sum() == pytest.approx(sums.sum(), abs=1e-7), seed
        assert scores.returns.loc[key] == pytest.approx(sums.sum(), abs=1e-7), seed
