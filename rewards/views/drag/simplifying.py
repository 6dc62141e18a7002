"""Take out of a cut graph the checks for missing values that its inputs make needless: most of a frame's work."""

from collections.abc import Mapping, Sequence

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import Node, node, walk

_ALWAYS_FLAGS = {"finite", "true"}
_FLAGS_OF_NUMBERS = {"lt", "le", "gt", "ge", "eq", "ne", "and", "or", "not"}
_NUMBERS_OF_NUMBERS = _FLAGS_OF_NUMBERS | {"knob", "row", "pick", "where", "neg", "abs", "min", "max", "clip", "prev"}


def simplified(roots: Sequence[Node], inputs: Mapping[Node, Floats], one: Node) -> list[Node]:
    """Roots with the same values and fewer operations. `inputs` has each stand-in's values, and `one` stands for 1."""
    facts = _Facts(inputs, one)
    rewritten: dict[Node, Node] = {}
    for item in walk(roots):
        rewritten[item] = facts.simplest(node(item.op, *(rewritten[arg] for arg in item.args), data=item.data))
    return [facts.as_product(rewritten[root]) for root in roots]


class _Facts:
    """What holds on every step, whatever the knobs are."""

    def __init__(self, inputs: Mapping[Node, Floats], one: Node) -> None:
        self._one = one
        self._constants = {item: float(values[0]) for item, values in inputs.items() if len(values) == 1}
        self._numbers = {item for item, values in inputs.items() if np.isfinite(values).all()}  # and never missing
        self._flags = {one}  # 0 or 1

    def simplest(self, item: Node) -> Node:
        """An equal of `item`, whose arguments have been through here."""
        item = self._rewritten(item)
        of_numbers = self._numbers.issuperset(item.args)
        if item.op in _ALWAYS_FLAGS or (of_numbers and item.op in _FLAGS_OF_NUMBERS):
            self._flags.add(item)
        if item in self._flags or (of_numbers and item.op in _NUMBERS_OF_NUMBERS):
            self._numbers.add(item)
        return item

    def as_product(self, root: Node) -> Node:
        """A number where a flag holds, as their product: far quicker. Its 0 may be -0, which suits only a root."""
        match root.op, root.args:
            case "where", (test, a, b) if test in self._flags and a in self._numbers and self._constants.get(b) == 0:
                return node("mul", test, a)
        return root

    def _rewritten(self, item: Node) -> Node:
        match item.op, item.args:
            case "finite", (x,) if x in self._numbers:
                return self._one
            case "true", (x,) if x in self._flags:
                return x
            case "where", (test, a, _) if self._constants.get(test) == 1:
                return a
            case "where", (test, a, b) if test in self._flags and [*map(self._constants.get, (a, b))] == [1, 0]:
                return test
            case "pow", (base, exponent) if self._constants.get(exponent) == 2:
                return node("mul", base, base)
            case "and", args:
                undecided = [arg for arg in args if self._constants.get(arg) != 1] or [self._one]
                if len(undecided) > 1:
                    return node("and", *undecided)
                if undecided[0] in self._flags:
                    return undecided[0]
        return item
