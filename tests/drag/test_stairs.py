import math
import random

from rewards.core.formula.tiers import MATCHES, staircase
from tests.drag.in_node import in_node


def stairs_in_browser(tables):
    """Each table is its comparisons and its thresholds. The knobs of row 0 are "t0" and "v0"."""
    body = """return data.tables.map(([ops, thresholds]) => stairsOf(
        {
            rows: ops.map((op, at) => ({ op, threshold: `t${at}`, value: `v${at}` })),
            otherwise: { value: `v${ops.length}` },
        },
        (knob) => thresholds[knob.slice(1)]))"""
    return in_node({"stairsOf": "drag/stairs.js"}, body, {"tables": tables})


def test_the_browsers_stairs_are_pythons():
    rng = random.Random(0)
    sizes = [rng.randrange(6) for _ in range(300)]
    tables = [(rng.choices(list(MATCHES), k=size), rng.choices([-10, -2, 0, 0.5, 9], k=size)) for size in sizes]
    for (ops, thresholds), stairs in zip(tables, stairs_in_browser(tables), strict=True):
        at = {f"t{row}": threshold for row, threshold in enumerate(thresholds)}
        found = [(at.get(it["from"], -math.inf), at.get(it["to"], math.inf), int(it["value"][1:])) for it in stairs]
        assert found == [(it.low, it.high, it.row) for it in staircase(ops, thresholds)]
