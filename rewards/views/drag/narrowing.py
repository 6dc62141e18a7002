"""Leave out of a cut graph the steps on which a feature is 0 whatever the knobs are. Many terms pay on few steps."""

from collections.abc import Mapping

import numpy as np

from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.nodes import Node, signal, substitute, walk

_WORTHWHILE_SHARE = 0.4  # of the steps. With more, the list of them costs what it saves


class Narrowing:
    """Gives features stand-ins of their own, which hold just the steps that matter. They are added to `inputs`."""

    def __init__(self, inputs: Mapping[Node, Floats]) -> None:
        self.inputs = dict(inputs)

    def narrowed(self, feature: Node) -> tuple[Node, Ints | None]:
        """The feature on some steps, and those steps. It is 0 on all others. None stands for every step."""
        guard = self._guard(feature)
        items = walk([feature])
        if guard is None or any(item.definition.state for item in items):
            return feature, None
        rows = np.flatnonzero(self.inputs[guard])
        if not 0 < len(rows) < _WORTHWHILE_SHARE * len(self.inputs[guard]):
            return feature, None
        stand_ins = {}
        for item in filter(self._varies, items):
            stand_ins[item] = signal(f"{item.data.name} where {guard.data.name}")
            self.inputs[stand_ins[item]] = compacted(self.inputs[item][rows])
        return substitute(feature, stand_ins), rows

    def _guard(self, feature: Node) -> Node | None:
        """An input that is 0 only where the feature is."""
        match feature.op, feature.args:
            case "where", (test, _, otherwise) if np.array_equal(self.inputs.get(otherwise, []), [0]):
                return next(filter(self._varies, test.args if test.op == "and" else [test]), None)
        return feature if self._varies(feature) else None

    def _varies(self, item: Node) -> bool:
        return len(self.inputs.get(item, ())) > 1


def compacted(values: Floats) -> Floats:
    """`values`, or just one of them if all are the same. -0 is not 0 here, since 1 / -0 is -inf."""
    bits = np.ascontiguousarray(values).view(np.int64)
    return values[:1] if (bits == bits[0]).all() else values
