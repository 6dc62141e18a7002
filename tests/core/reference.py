"""A plain row-by-row reading of the spec format. It shares no code with the package."""

import ast
import math
import operator
import statistics
import tomllib
from functools import partial

import numpy as np

NAN = math.nan
BINARY = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power}
BINARY |= {ast.FloorDiv: np.floor_divide, ast.Mod: np.mod}
COMPARE = {ast.Lt: operator.lt, ast.GtE: operator.ge, ast.Gt: operator.gt, ast.Eq: operator.eq}
COMPARE |= {ast.LtE: operator.le, ast.NotEq: operator.ne}
PLAIN = {"abs": abs, "min": min, "max": max, "exp": np.exp, "log": np.log, "sqrt": np.sqrt, "tanh": np.tanh}
PLAIN |= {"sin": np.sin, "cos": np.cos, "atan2": math.atan2, "sign": np.sign, "floor": np.floor}
PLAIN["clip"] = lambda x, low, high: min(max(x, low), high)


def tier(table, x):
    for row in table["rows"]:
        sign = ">" if x > row["threshold"] else "<"
        if abs(x - row["threshold"]) <= 1e-9:
            sign = "="
        if sign in row["op"]:
            return row["value"]
    return table["otherwise"]


class Reference:
    """A spec's text, and the rows of a run as dicts. `at` is a row's index."""

    def __init__(self, text, rows):
        self.spec, self.rows = tomllib.loads(text), rows

    def mates(self, at):
        """The rows of the same episode and agent."""
        key = self.rows[at]["episode"], self.rows[at]["agent"]
        return [i for i, row in enumerate(self.rows) if (row["episode"], row["agent"]) == key]

    def value(self, tree, at, when=None, buckets=None):
        tree = ast.parse(tree, mode="eval").body if isinstance(tree, str) else tree

        def of(child, row=at):
            return float(self.value(child, row, when, buckets))

        match tree:
            case ast.Constant():
                return float(tree.value)
            case ast.Name(id=name):
                if name in self.spec["signals"] and "formula" in self.spec["signals"][name]:
                    return of(self.spec["signals"][name]["formula"])
                known = {**self.rows[at], **self.spec["params"], "discount": self.spec["discount"]}
                known |= {"first": at == self.mates(at)[0], "last": at == self.mates(at)[-1]}
                return sum(buckets.values()) if name == "sum" else float(known[name])
            case ast.Attribute(value=ast.Name(id="weights")):
                return self.spec["terms"][tree.attr]["weight"]
            case ast.Attribute():
                return buckets[tree.attr]
            case ast.UnaryOp(op=ast.USub()):
                return -of(tree.operand)
            case ast.BoolOp():
                values = [of(operand) for operand in tree.values]
                decisive = isinstance(tree.op, ast.Or)
                if any(not math.isnan(value) and bool(value) == decisive for value in values):
                    return float(decisive)
                return NAN if any(map(math.isnan, values)) else float(not decisive)
            case ast.Call(func=ast.Name(id="has")):
                return float(math.isfinite(of(tree.args[0])))
            case ast.Call(func=ast.Name(id="prev")):
                return of(tree.args[0], max([i for i in self.mates(at) if i < at], default=at))
            case ast.Call(func=ast.Name(id="where")):
                test = of(tree.args[0])
                return NAN if math.isnan(test) else of(tree.args[1] if test else tree.args[2])
            case ast.Call(func=ast.Name(id="zscore")):
                seen = {i: of(tree.args[0], i) for i in range(at + 1) if self.active(when, i)}
                seen = {i: x for i, x in seen.items() if math.isfinite(x)}
                if at not in seen:
                    return NAN
                std = statistics.pstdev(seen.values())
                return seen[at] if std <= 1e-6 else (seen[at] - statistics.fmean(seen.values())) / (std + 1e-6)
            case ast.UnaryOp():
                function, children = operator.not_, [tree.operand]
            case ast.BinOp():
                function, children = BINARY[type(tree.op)], [tree.left, tree.right]
            case ast.Compare():
                function, children = COMPARE[type(tree.ops[0])], [tree.left, *tree.comparators]
            case ast.Call(func=ast.Name(id=name)):
                table = self.spec.get("tiers", {}).get(name)
                function, children = partial(tier, table) if table else PLAIN[name], tree.args
        values = [of(child) for child in children]
        with np.errstate(all="ignore"):
            return NAN if any(map(math.isnan, values)) else float(function(*values))

    def active(self, when, at):
        holds = 1.0 if when is None else self.value(when, at)
        return math.isfinite(holds) and holds != 0

    def step(self, at):
        """What each term pays on a row, with the adjustment if there is a total."""
        terms, buckets = {}, {}
        for name, term in self.spec["terms"].items():
            value = self.value(term["formula"], at, term.get("when")) if self.active(term.get("when"), at) else 0
            muted = term["bucket"] in self.spec["mute"]
            terms[name] = term["weight"] * value if math.isfinite(value) and not muted else 0.0
            buckets[term["bucket"]] = buckets.get(term["bucket"], 0) + terms[name]
        if self.spec["total"] != "sum":
            total = self.value(self.spec["total"], at, None, buckets)
            terms["adjustment"] = (total if math.isfinite(total) else 0.0) - sum(buckets.values())
        return terms
