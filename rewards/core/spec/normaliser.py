"""A total that divides by the weights, such as `(sum - weights.crash) / (weights.speed - weights.crash)`.

Scaling all weights together changes nothing about such a reward, so it must not change its parts. The division is
therefore moved into the terms, and what is left for the adjustment is the offset.
"""

from __future__ import annotations

from collections.abc import Collection

from rewards.core.formula.nodes import ONE, Node, node, walk


def split_normaliser(total: Node, sum_node: Node, weights: Collection[str]) -> tuple[Node, Node] | None:
    """What to divide each term by, and the total of terms so divided. None unless it divides all of them alike.

    `sum_node` stands for the terms' sum in `total`, and `weights` are the terms' names.
    """
    holders: set[Node] = set()  # the nodes that the sum is part of
    for item in walk([total]):
        if item.op == "bucket" and item is not sum_node:
            return None
        if item is sum_node or not holders.isdisjoint(item.args):
            holders.add(item)
    if total not in holders or total.knobs.isdisjoint(weights):
        return None

    def is_fixed(item: Node) -> bool:
        return item not in holders and not item.varies

    def divided(item: Node, divisor: Node) -> Node | None:
        """`item / divisor`, in which the sum is already divided. None unless `item` is linear in the sum."""
        if item not in holders:
            return node("div", item, divisor)
        if item is sum_node:
            return item
        holding = [index for index, arg in enumerate(item.args) if arg in holders]
        if item.op in ("add", "neg"):
            moved = list(range(len(item.args)))
        elif item.op == "where" and 0 not in holding:
            moved = [1, 2]
        elif item.op == "mul" and len(holding) == 1:
            moved = holding
        else:
            return None
        args = [divided(arg, divisor) if index in moved else arg for index, arg in enumerate(item.args)]
        return None if None in args else node(item.op, *filter(None, args))

    def split(item: Node) -> tuple[Node, Node] | None:
        """`split_normaliser` for a node that holds the sum. The divisor is 1 if it has none."""
        if item is sum_node:
            return ONE, item
        if item.op == "div" and is_fixed(item.args[1]) and not item.args[1].knobs.isdisjoint(weights):
            rest = divided(item.args[0], item.args[1])
            return (item.args[1], rest) if rest else None
        parts = {arg: split(arg) for arg in item.args if arg in holders}
        found = {arg: part for arg, part in parts.items() if part}
        if len(found) < len(parts):
            return None
        rest = node(item.op, *(found[arg][1] if arg in found else arg for arg in item.args), data=item.data)
        divisors = {divisor for divisor, _ in found.values()}
        if len(divisors) == 1:
            return divisors.pop(), rest
        if item.op == "where" and is_fixed(item.args[0]):  # a switch for normalising
            return node("where", item.args[0], *(found[arg][0] for arg in item.args[1:])), rest
        return None

    result = split(total)
    return result if result and result[0] is not ONE else None
