"""Random specs on arrays, running values and texts, and a step-by-step reading that shares no code with ours."""

import ast
import math
import re

import numpy as np
import pyarrow as pa

from tests.core.reference import BINARY, COMPARE, NAN, Reference, tier

NUMBERS = [-2.0, -0.5, 0.0, 0.0, 0.25, 0.5, 1.0, 1.5, 3.0]  # eighths, so that sums are exact in any order
TEXTS = ["", "a b", " 2 ", "<a>1.5</a> or <a>3</a>", "Ab\nab  é", "2", "<a>b</a>"]
ELEMENTWISE = {"abs": np.abs, "min": np.minimum, "max": np.maximum, "sign": np.sign, "floor": np.floor}
ELEMENTWISE |= {"exp": np.exp, "tanh": np.tanh, "sqrt": np.sqrt, "sin": np.sin, "cos": np.cos, "atan2": np.arctan2}
ELEMENTWISE["clip"] = lambda x, low, high: np.minimum(np.maximum(x, low), high)
REDUCTIONS = {"sum": np.sum, "mean": np.mean, "norm": np.linalg.norm, "min": np.min, "max": np.max}
RUNNING = {"cumsum": sum, "cummin": lambda xs: min(xs, default=NAN), "cummax": lambda xs: max(xs, default=NAN)}


def settled(values, decisive):
    """`or` of some numbers if a true one is `decisive`, and otherwise `and`."""
    if any(not math.isnan(value) and bool(value) == decisive for value in values):
        return float(decisive)
    return NAN if any(map(math.isnan, values)) else float(not decisive)


def holds(flag):
    return not math.isnan(flag) and flag != 0


def each(function, *values):
    """`function` of one element from each of `values`."""
    return np.vectorize(function, otypes=[float])(*values)


def spreading(function):
    return lambda *numbers: NAN if any(map(math.isnan, numbers)) else float(function(*numbers))


def spelt(text):
    if not isinstance(text, str | None):
        return text
    try:
        return float(text)
    except (TypeError, ValueError):
        return NAN


class RichReference(Reference):
    """A value is a NumPy array of one step's shape, or a text, or None for a missing text."""

    def value(self, tree, at, when=None, buckets=None):
        with np.errstate(all="ignore"):
            return float(self.of(tree, at, buckets))

    def of(self, tree, at, buckets=None):
        tree = ast.parse(tree, mode="eval").body if isinstance(tree, str) else tree

        def of(child, row=at):
            return self.of(child, row, buckets)

        match tree:
            case ast.Constant(value=value):
                return value if isinstance(value, str) else float(value)
            case ast.Name(id="pi"):
                return math.pi
            case ast.Name(id=name) if name in self.rows[at]:
                value = self.rows[at][name]
                return value if isinstance(value, str | None) else np.array(value, dtype=float)
            case ast.Name(id="v_1"):
                return self.rows[at]["v"][1]
            case ast.Name() | ast.Attribute():
                return Reference.value(self, tree, at, None, buckets)
            case ast.List():
                return np.array(np.broadcast_arrays(*map(of, tree.elts)))
            case ast.Subscript():
                return eval(ast.unparse(ast.Subscript(ast.Name("x"), tree.slice)), {"x": of(tree.value)})
            case ast.UnaryOp(op=ast.USub()):
                return -of(tree.operand)
            case ast.UnaryOp():
                return each(spreading(lambda x: not x), of(tree.operand))
            case ast.BinOp():
                return each(spreading(BINARY[type(tree.op)]), of(tree.left), of(tree.right))
            case ast.BoolOp():
                return each(lambda *values: settled(values, isinstance(tree.op, ast.Or)), *map(of, tree.values))
            case ast.Compare(ops=[op], comparators=[right]):
                a, b = of(tree.left), of(right)
                if a is None or b is None:
                    return NAN
                if isinstance(op, ast.In | ast.NotIn):
                    return float((a in b) == isinstance(op, ast.In))
                if isinstance(a, str) and isinstance(b, str):
                    return float(COMPARE[type(op)](a, b))
                return each(spreading(COMPARE[type(op)]), spelt(a), spelt(b))
            case ast.Call(func=ast.Name(id="prev"), args=[x]):
                return of(x, max([i for i in self.mates(at) if i < at], default=at))
            case ast.Call(func=ast.Name(id="since" | "cumsum" | "cummin" | "cummax" as name)):
                history = [[of(arg, i) for arg in tree.args] for i in self.mates(at) if i <= at]
                return self.running(name, history)
            case ast.Call(func=ast.Name(id=name)):
                return self.called(name, *map(of, tree.args))

    def running(self, name, history):
        """`history` has the arguments on each step so far."""

        def since(*flags):
            return next((back for back, flag in enumerate(reversed(flags)) if holds(flag)), len(flags))

        def so_far(*both):
            values, flags = both[::2], both[1::2]
            start = max((i for i, flag in enumerate(flags) if holds(flag)), default=0)
            return RUNNING[name]([value for value in values[start:] if not math.isnan(value)])

        if name == "since":
            return each(since, *(flag for (flag,) in history))
        return each(so_far, *(value for args in history for value in [*args, 0.0][:2]))

    def called(self, name, x, *more):
        if name == "has":
            return float(x is not None) if isinstance(x, str | None) else np.isfinite(x).astype(float)
        if name == "where":
            if isinstance(more[0], str | None):
                return None if math.isnan(x) else more[0 if x else 1]
            return each(lambda test, a, b: NAN if math.isnan(test) else a if test else b, x, *more)
        if name == "number":
            return spelt(x)
        if name == "extract":
            found = None if x is None else re.search(more[0], x)
            return found and found[1 if found.re.groups else 0]
        if name in ("len", "words", "matches", "count"):
            if x is None:
                return NAN
            if name in ("len", "words"):
                return float(len(x if name == "len" else x.split()))
            return float(bool(re.search(more[0], x)) if name == "matches" else len(re.findall(more[0], x)))
        if name in ("any", "all"):
            return np.apply_along_axis(settled, -1, np.atleast_1d(x), name == "any")
        if name in REDUCTIONS and not more:
            return REDUCTIONS[name](np.atleast_1d(x), axis=-1)
        if name in self.spec["tiers"]:
            return each(spreading(lambda value: tier(self.spec["tiers"][name], value)), x)
        return ELEMENTWISE[name](x, *more)


# N is a number, V an array of 3, M one of 2 × 3, and T a text. In the last table, X is whichever is being made.
LEAVES = {
    "N": ["x", "x", "k", "0.5", "first", "last", "v_1", "v[0]", "w[-1]", "m[1, 2]"],
    "V": ["v", "v", "w", "[1, -0.5, k]", "m[0]"],
    "M": ["m", "m", "([[1], [-2]] * v)"],
    "T": ["t", "t", "u", "'2'"],
}
ON_ARRAYS = {
    "N": ["sum(V)", "min(V)", "max(V)", "any(V)", "all(V)", "V[1]", "sum(V[:2])", "mean(M[:, 2])", "sum(sum(M))"],
    "V": ["[N, N, N]", "V[[2, 0, 0]]", "V[::-1]", "M[-1]", "(V * N)", "(N < V)", "where(N, V, N)", "cumsum(N, V)"],
    "M": ["[V, V]", "(M - V)", "(N * M)", "M[:, [1, 0, 2]]", "[V, N]", "cummax(M, V)", "(M or N)"],
    "T": [],
}
ON_TEXTS = {
    "N": [
        "len(T)",
        "words(T)",
        "number(T)",
        "(T == T)",
        "(T != T)",
        "(T == N)",
        "(T in T)",
        "('a' not in T)",
        "has(T)",
    ],
    "T": ["extract(T, '<a>(.*?)</a>')", "extract(T, '[0-9]+')", "prev(T)", "where(N, T, T)"],
}
ON_TEXTS["N"] += ["matches(T, '(?i)^ab')", "count(T, 'a|[0-9]')", "count(T, '^.')"]
ON_ANY = ["(X + X)", "(X - X)", "(X * X)", "(X ** 2)", "abs(X)", "max(X, X)", "clip(X, -1, 1)", "sign(X)", "floor(X)"]
ON_ANY += ["(X > N)", "(X == X)", "(X and X)", "(not X)", "where(X, X, X)", "has(X)", "grade(X)", "prev(X)", "since(X)"]
ON_ANY += ["cumsum(X)", "cumsum(X, N)", "cumsum(X, X)", "cummin(X)", "cummin(X, X)", "cummax(X, N)"]
# These round, so nothing is built on them.
OUTER = ["N", "N", "N", "norm(V)", "mean(V)", "sum(norm(M))", "exp(-sum(V ** 2) / 4)", "k * sum(tanh(V))", "pi * N"]
OUTER += ["sum(atan2(abs(V) + 1, V))"]


def rich_formula(rng, template, depth, texts):
    def made(match):
        kind = match[0]
        if depth == 0 or rng.random() < 0.15:
            return rng.choice(LEAVES[kind])
        options = [*ON_ARRAYS[kind], *(ON_TEXTS.get(kind, []) if texts else [])]
        if kind != "T" and rng.random() < 0.5:
            options = [option.replace("X", kind) for option in ON_ANY]
        return f"({rich_formula(rng, rng.choice(options), depth - 1, texts)})"

    return re.sub(r"\b[NVMT]\b", made, template)


def random_rich_spec(rng, texts=True):
    """A spec's text, which `random_rich_rows` fit."""
    text = f"""
discount = {rng.choice([1.0, 0.5])}
total = "{rng.choice(["sum", "sum", "max(-1, sum) + sum(v)"])}"
mute = []
params.k = {rng.choice(NUMBERS)}
signals = {{ x = {{ min = -2, max = 3 }}, v = {{ min = -2, max = 3 }}, m = {{ min = -2, max = 3 }} }}
tiers.grade = {{ otherwise = -1, rows = [{{ id = "high", op = ">=", threshold = 0.5, value = 2 }}] }}
"""
    for at in range(rng.randint(1, 3)):
        formula = rich_formula(rng, rng.choice(OUTER), 3, texts)
        text += f'[terms.t{at}]\nbucket = "b{at % 2}"\nweight = {rng.choice([-2, 0.5, 1])}\nformula = "{formula}"\n'
        text += f'when = "{rich_formula(rng, "N", 2, texts)}"\n' if rng.random() < 0.3 else ""
    return text


def random_rich_rows(rng, gaps):
    """Two episodes of two agents, whose rows interleave. With `gaps`, some numbers, arrays and texts are missing."""

    def array(*shape):
        blank = gaps and rng.random() < 0.1
        numbers = [NAN] if blank else [*NUMBERS, *([NAN] if gaps else [])]
        return np.reshape(rng.choices(numbers, k=math.prod(shape)), shape).tolist()

    def text():
        return rng.choice([*TEXTS, None] if gaps else TEXTS)

    def row(episode, agent):
        arrays = {"x": array(), "v": array(3), "w": array(3), "m": array(2, 3)}
        return {"episode": episode, "agent": agent, **arrays, "t": text(), "u": text()}

    rows = [row(episode, agent) for episode in "ab" for _ in range(rng.randint(1, 5)) for agent in "pq"]
    rows[0]["v"][0] = rows[0]["m"][0][0] = 1.0  # online, an array has no shape until it has had a value
    return rows


def rich_table(rows):
    """`v` as lists in single precision, `w` as a family, and `m` as lists of lists. An array of NaN is a blank cell."""
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    columns |= {f"w_{at}": values for at, values in enumerate(zip(*columns.pop("w"), strict=True))}
    types = {"v": pa.list_(pa.float32()), "m": pa.list_(pa.list_(pa.float64())), "t": pa.string(), "u": pa.string()}
    for name in "vm":
        columns[name] = [None if np.isnan(value).all() else value for value in columns[name]]
    columns.pop("w", None)
    return pa.table({name: pa.array(values, types.get(name)) for name, values in columns.items()})
