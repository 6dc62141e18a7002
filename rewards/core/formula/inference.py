"""Work out the shapes in an expression, and word what doesn't fit."""

from collections.abc import Callable, Iterable

from rewards.core.errors import RewardError, listed
from rewards.core.formula import shapes
from rewards.core.formula.nodes import Column, Node, columns_read, walk
from rewards.core.formula.shapes import TEXT, Shape, ShapeFault, TextFault


class TextForNumber(RewardError):
    """A formula reads a column of text as a number. Whoever has the column can say better what is wrong with it."""

    def __init__(self, column: str) -> None:
        super().__init__(f"the signal '{column}' should be a number, not a text.", code="bad-value")
        self.column = column


class Inference:
    """The shapes of expressions, given a function for those of the recorded columns."""

    def __init__(self, column_shape: Callable[[Column], Shape]) -> None:
        self._column_shape = column_shape
        self._found: dict[Node, Shape] = {}

    def shape(self, root: Node) -> Shape:
        """What `root` is on one step. Raises `RewardError` if an operation in it can't take its arguments."""
        if root not in self._found:
            for item in walk([root]):
                if item not in self._found:
                    self._found[item] = self._inferred(item)
        return self._found[root]

    def check_number(self, root: Node) -> None:
        """Raise unless `root` comes to one number a step."""
        shape = self.shape(root)
        if shape == TEXT and root.op == "signal":
            raise TextForNumber(root.data.name)
        if not shapes.is_number(shape):
            hint = "Use len(), matches() or number()" if shape == TEXT else "Use sum(), mean(), norm() or an index"
            cause = f"it should come to one number a step, but is {shapes.described(shape)}. {hint}."
            raise RewardError(cause, code="bad-formula")

    def _inferred(self, item: Node) -> Shape:
        if item.op == "signal":
            return self._column_shape(item.data)
        if item.op == "present":
            return shapes.flags(self._column_shape(item.data))
        op = item.definition
        try:
            rule = op.with_data(op.shape, item.data) if op.shape else shapes.broadcast
            return rule(*(self._found[arg] for arg in item.args))
        except ShapeFault as fault:
            if isinstance(fault, TextFault) and item.args[fault.position].op == "signal":
                raise TextForNumber(item.args[fault.position].data.name) from None
            raise RewardError(f"{op.title} {fault}.{self._about(item.args)}", code="bad-formula") from None

    def _about(self, args: Iterable[Node]) -> str:
        """A sentence on the signals under an operation that failed."""
        columns = dict.fromkeys(column for arg in args for column in columns_read(arg))
        known = {column.name: self._column_shape(column) for column in columns}
        facts = [f"{name} is {shapes.described(shape)}" for name, shape in known.items() if shape is not None]
        return f" Here {listed(facts, 4)}." if facts else ""
