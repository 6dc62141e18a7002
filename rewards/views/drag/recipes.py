"""A recipe: what the browser needs to work a plan's features and coefficients out again while some knobs move.

Python evaluates all that those knobs can't change, and sends the rest as instructions. `web/drag/recipe.js` runs them.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewards.core.formula.arrays import Floats, Ints, constant
from rewards.core.formula.inference import Inference
from rewards.core.formula.nodes import ONE, ZERO, Node, add, node, walk
from rewards.core.formula.stateful import RunState
from rewards.core.run.run import Run
from rewards.core.scoring.products import Product
from rewards.core.scoring.scoring import Scores
from rewards.core.scoring.shapes import inference_on
from rewards.views.drag.cutting import Cut, needs_python
from rewards.views.drag.simplifying import simplified

FRAME_WORK = 6_000_000  # operations on one number, which take a browser about half of a frame
MOST_CELLS = 2_500_000  # numbers in one recipe
_TRIAL_STEPS = 4000  # to see what a step costs
_SPARSE_SHARE = 0.25  # an input with fewer non-zero values is sent as a list of them


def followed_knobs(scores: Scores, *, whole: bool = True) -> list[str]:
    """The knobs that are not live, but that a recipe can follow: on all episodes if `whole`, or else on some."""
    key = "followed knobs", scores.plan, whole
    return scores.run.cached(key, lambda: _followed_knobs(scores, whole), lambda names: 100 * len(names))


def recipe(scores: Scores, knobs: Collection[str], positions: Ints | None = None) -> dict[str, Any]:
    """The recipe for some of the `followed_knobs`, exact for the episodes at `positions`, by default all.

    It lists those episodes in rising order. Any other knob that is not live is fixed at its value in `scores`.
    """
    layout, values = scores.run.layout, scores.spec.knobs
    positions = np.arange(layout.count) if positions is None else np.unique(positions)
    graph = _Graph.of(scores, knobs, positions)
    items = graph.nodes
    number_of = {item: number for number, item in enumerate(items)}

    def instruction(item: Node) -> dict[str, Any]:
        if item in graph.inputs:
            return {"op": "input", "args": [], "data": _packed(graph.inputs[item])}
        return {"op": item.op, "args": [number_of[arg] for arg in item.args], "data": item.data}

    needs_run_order = layout.shuffled is not None and any(isinstance(it.definition.state, RunState) for it in items)
    return {
        "knobs": list(knobs),
        "values": {name: values[name] for name in {"discount"}.union(*(item.knobs for item in items))},
        "positions": positions,
        "starts": np.append(0, np.cumsum(layout.lengths[positions])),
        "runOrder": np.argsort(layout.order) if needs_run_order else None,
        "instructions": [instruction(item) for item in items],
        "features": [(column, number_of[root]) for column, root in graph.features.items()],
        "coefficients": [(column, number_of[root]) for column, root in graph.coefficients.items()],
    }


def steps_within(scores: Scores, knobs: Collection[str], *, work: int = FRAME_WORK, cells: int = MOST_CELLS) -> int:
    """About how many steps a recipe can have, if a move of one knob may take `work` and it may hold `cells` numbers.

    It is the run's own number of steps if they all fit.
    """
    run = scores.run
    shortest = int(run.layout.lengths.min())
    if shortest > cells:
        return 0
    tried = sampled(run, max(_TRIAL_STEPS, shortest))
    steps = int(run.layout.lengths[tried].sum())
    graph = _Graph.of(scores, knobs, tried)
    most_work = max((graph.work(name, steps) for name in knobs), default=0)
    share = min(work / max(most_work, 1), cells / max(graph.cells, 1))
    return len(run.store) if not graph.features else min(len(run.store), int(steps * share))


def sampled(run: Run, most_steps: int, among: Ints | None = None) -> Ints:
    """The positions of whole episodes with up to `most_steps` in all, out of `among` or the run. It may be none."""
    among = np.arange(run.layout.count) if among is None else among
    if run.layout.lengths[among].sum() <= most_steps:
        return among
    among = among[run.layout.lengths[among] <= most_steps]
    if len(among) and not run.in_memory:  # neighbours, so that few pieces are read
        among = run.store.stretches(most_steps, among)
    drawn = np.random.default_rng(0).permutation(among)
    return np.sort(drawn[np.cumsum(run.layout.lengths[drawn]) <= most_steps])


def _followed_knobs(scores: Scores, whole: bool) -> list[str]:
    inference = inference_on(scores.run)
    roots = [*_features(scores), *(factor for _, product in scores.plan.products for factor in product.factors)]
    reads_all_steps = whole and scores.run.in_memory
    left_to_python = set[str]()
    for item in walk(roots):
        if item.knobs and not _is_followed(item, inference, reads_all_steps):
            left_to_python |= item.knobs
    return [name for name in scores.spec.knobs if name in scores.plan.fixed_knobs and name not in left_to_python]


def _is_followed(item: Node, inference: Inference, reads_all_steps: bool) -> bool:
    return not needs_python(item, inference) and (reads_all_steps or not isinstance(item.definition.state, RunState))


def _features(scores: Scores) -> list[Node]:
    """One for each column of `scores.matrix`."""
    features = [feature for part in scores.plan.parts for feature in part.features]
    return features if scores.unexplained is None else [*features, scores.unexplained]


@dataclass(frozen=True)
class _Graph:
    """The features and coefficients that some knobs change, by column, over stand-ins whose values are `inputs`."""

    features: dict[int, Node]
    coefficients: dict[int, Node]
    inputs: dict[Node, Floats]  # on each step, or just one value for all

    @classmethod
    def of(cls, scores: Scores, knobs: Collection[str], positions: Ints) -> "_Graph":
        live = scores.spec.knobs.keys() - scores.plan.fixed_knobs
        cut = Cut({*knobs, *live}, inference_on(scores.run))
        features = {}
        for column, feature in enumerate(_features(scores)):
            if not feature.knobs.isdisjoint(knobs):
                features[column] = cut.above(feature)
            elif "discount" in knobs:
                features[column] = cut.above(node("add", feature, ZERO))  # -0 becomes 0, which is not sent
        coefficients = {
            column: cut.above(root)
            for column, root in _coefficients(scores).items()
            if not root.knobs.isdisjoint(knobs)
        }
        one = cut.above(ONE)
        inputs = dict(zip(cut.inputs, _values(scores, list(cut.inputs.values()), positions), strict=True))
        simple_features = simplified(list(features.values()), inputs, one)
        return cls(dict(zip(features, simple_features, strict=True)), coefficients, inputs)

    @property
    def nodes(self) -> list[Node]:
        return walk([*self.features.values(), *self.coefficients.values()])

    @property
    def cells(self) -> int:
        """The numbers that are sent for the steps."""
        sent = (_packed(self.inputs[item]) for item in self.nodes if len(self.inputs.get(item, ())) > 1)
        return sum(len(array) for packed in sent for array in packed.values())

    def work(self, knob: str, steps: int) -> int:
        """The operations on one number that a move of `knob` takes."""
        on_steps: set[Node] = set()
        for item in self.nodes:
            if len(self.inputs.get(item, ())) > 1 or item.definition.state or not on_steps.isdisjoint(item.args):
                on_steps.add(item)
        passes = sum(max(1, len(item.args) - 1) for item in on_steps if knob in item.knobs)
        summed = [root for root in self.features.values() if knob == "discount" or knob in root.knobs]
        sparse = [packed for root in summed if root in self.inputs and "rows" in (packed := _packed(self.inputs[root]))]
        return steps * (passes + len(summed) - len(sparse)) + sum(len(packed["rows"]) for packed in sparse)


def _coefficients(scores: Scores) -> dict[int, Node]:
    """`scores.coefficients` as expressions, by column."""
    addends: dict[int, list[Node]] = {}
    for column, product in scores.plan.products:
        addends.setdefault(column, []).append(Product(product.factors, product.knobs).as_node())
    return {column: add(*products) for column, products in addends.items()}


def _values(scores: Scores, roots: Sequence[Node], positions: Ints) -> list[Floats]:
    """Each root on the steps of some episodes, or as one value where all are the same."""
    knobs = scores.spec.knobs
    varying = [root for root in roots if root.varies]
    on_steps = dict(zip(varying, scores.run.store.values_in(varying, knobs, positions), strict=True)) if varying else {}
    results = []
    for root in roots:
        values = np.ascontiguousarray(on_steps[root]) if root.varies else np.array([constant(root, knobs)])
        bits = values.view(np.int64)
        results.append(values[:1] if (bits == bits[0]).all() else values)
    return results


def _packed(values: Floats) -> dict[str, Any]:
    """An input as it is sent: its `values`, and their `rows` if all others are 0. A -0 is kept, since 1 / -0 is -inf."""
    bits = values.view(np.int64)
    if len(values) > 1 and np.count_nonzero(bits) < _SPARSE_SHARE * len(values):
        rows = np.flatnonzero(bits)
        return {"rows": rows, "values": values[rows]}
    return {"values": values}
