"""A recipe: what the browser needs to work a plan's features and coefficients out again while some knobs move.

Python evaluates all that those knobs can't change, and sends the rest as instructions. `web/drag/recipe.js` runs them.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rewards.analysis.fairness import clusters_of
from rewards.core.formula.arrays import Floats, Ints, constant
from rewards.core.formula.inference import Inference
from rewards.core.formula.nodes import ONE, Node, add, walk
from rewards.core.formula.stateful import RunState
from rewards.core.run.pooling import PooledRun
from rewards.core.run.run import Run
from rewards.core.scoring.products import Product
from rewards.core.scoring.scoring import Scores
from rewards.core.scoring.shapes import inference_on
from rewards.views.drag.cutting import Cut, needs_python
from rewards.views.drag.narrowing import Narrowing, compacted
from rewards.views.drag.simplifying import simplified

FRAME_WORK = 6_000_000  # operations on one number, which take a browser about half of a frame
MOST_CELLS = 2_500_000  # numbers in one recipe
_TRIAL_STEPS = 4000  # to see what a step costs


def followed_knobs(scores: Scores, *, whole: bool = True) -> list[str]:
    """The knobs that are not live, but that a recipe can follow: on all episodes if `whole`, or else on some."""
    key = "followed knobs", scores.plan, whole
    return scores.run.cached(key, lambda: _followed_knobs(scores, whole), lambda names: 100 * len(names))


def recipe(scores: Scores, knobs: Collection[str], positions: Ints | None = None) -> dict[str, Any]:
    """The recipe for some of the `followed_knobs`, exact for the episodes at `positions`, by default all.

    It lists those episodes in rising order. Any other knob that is not live is fixed at its value in `scores`.
    """
    run, layout, values = scores.run, scores.run.store.layout, scores.spec.knobs
    positions = np.arange(run.layout.count) if positions is None else np.unique(positions)
    recorded = _recorded(run, positions)
    graph = _Graph.of(scores, knobs, recorded)
    items = graph.nodes
    number_of = {item: number for number, item in enumerate(items)}

    def instruction(item: Node) -> dict[str, Any]:
        if item in graph.inputs:
            return {"op": "input", "args": [], "data": graph.inputs[item]}
        return {"op": item.op, "args": [number_of[arg] for arg in item.args], "data": item.data}

    needs_run_order = layout.shuffled is not None and any(isinstance(it.definition.state, RunState) for it in items)
    return {
        "knobs": list(knobs),
        "values": {name: values[name] for name in {"discount"}.union(*(item.knobs for item in items))},
        "positions": positions,
        "starts": np.append(0, np.cumsum(layout.lengths[recorded])),
        "pools": _pools(run, positions, recorded) if isinstance(run, PooledRun) else None,
        "runOrder": np.argsort(layout.order) if needs_run_order else None,
        "instructions": [instruction(item) for item in items],
        "features": [(column, number_of[root], graph.rows[column]) for column, root in graph.features.items()],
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
    graph = _Graph.of(scores, knobs, _recorded(run, tried))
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
    rng = np.random.default_rng(0)
    drawn = rng.permutation(among)
    if run.groups is not None:  # group after group, since an advantage needs all of one
        clusters, numbers = np.unique(clusters_of(run)[drawn], return_inverse=True)
        drawn = drawn[np.argsort(rng.permutation(len(clusters))[numbers], kind="stable")]
    return np.sort(drawn[np.cumsum(run.layout.lengths[drawn]) <= most_steps])


def features_of(scores: Scores) -> list[Node]:
    """The feature of each column of `scores.matrix`."""
    features = [feature for part in scores.plan.parts for feature in part.features]
    return features if scores.unexplained is None else [*features, scores.unexplained]


def _recorded(run: Run, positions: Ints) -> Ints:
    """The positions among the run's steps. Where agents are pooled, they are those of the pools' members."""
    return np.flatnonzero(np.isin(run.pool_of, positions)) if isinstance(run, PooledRun) else positions


def _pools(run: PooledRun, positions: Ints, members: Ints) -> dict[str, Any]:
    """For each member, its pool's index among `positions`, and the share of its sums that goes there."""
    pool_of = run.pool_of[members]
    return {"indices": np.searchsorted(positions, pool_of), "shares": 1 / run.divisors[pool_of]}


def _followed_knobs(scores: Scores, whole: bool) -> list[str]:
    inference = inference_on(scores.run)
    roots = [*features_of(scores), *(factor for _, product in scores.plan.products for factor in product.factors)]
    reads_all_steps = whole and scores.run.in_memory
    left_to_python = set[str]()
    for item in walk(roots):
        if item.knobs and not _is_followed(item, inference, reads_all_steps):
            left_to_python |= item.knobs
    return [name for name in scores.spec.knobs if name in scores.plan.fixed_knobs and name not in left_to_python]


def _is_followed(item: Node, inference: Inference, reads_all_steps: bool) -> bool:
    return not needs_python(item, inference) and (reads_all_steps or not isinstance(item.definition.state, RunState))


@dataclass(frozen=True)
class _Graph:
    """The features and coefficients that some knobs change, by column, over stand-ins whose values are `inputs`."""

    features: dict[int, Node]
    rows: dict[int, Ints | None]  # for each feature, the steps that it and its inputs hold, if they are not all
    coefficients: dict[int, Node]
    inputs: dict[Node, Floats]  # on each step, or just one value for all

    @classmethod
    def of(cls, scores: Scores, knobs: Collection[str], positions: Ints) -> "_Graph":
        live = scores.spec.knobs.keys() - scores.plan.fixed_knobs
        cut = Cut({*knobs, *live}, inference_on(scores.run))
        features = {
            column: cut.above(feature)
            for column, feature in enumerate(features_of(scores))
            if "discount" in knobs or not feature.knobs.isdisjoint(knobs)
        }
        coefficients = {
            column: cut.above(coefficient)
            for column, coefficient in _coefficients(scores).items()
            if not coefficient.knobs.isdisjoint(knobs)
        }
        one = cut.above(ONE)
        narrowing = Narrowing(_values(scores, cut.inputs, positions))
        rows = {}
        for column, feature in features.items():
            features[column], rows[column] = narrowing.narrowed(feature)
        simple_features = simplified(list(features.values()), narrowing.inputs, one)
        return cls(dict(zip(features, simple_features, strict=True)), rows, coefficients, narrowing.inputs)

    @cached_property
    def nodes(self) -> list[Node]:
        return walk([*self.features.values(), *self.coefficients.values()])

    @property
    def cells(self) -> int:
        """The numbers that are sent for the steps. Equal arrays are sent once."""
        arrays = [self.inputs.get(item) for item in self.nodes] + list(self.rows.values())
        return sum({array.tobytes(): len(array) for array in arrays if array is not None and len(array) > 1}.values())

    def work(self, knob: str, steps: int) -> int:
        """The operations on one number that a move of `knob` takes, if the recipe has so many steps."""
        sizes: dict[Node, int] = {}
        work = 0
        for item in self.nodes:
            own_size = steps if item.definition.state else len(self.inputs.get(item, [0]))
            sizes[item] = max([own_size, *(sizes[arg] for arg in item.args)])
            if knob in item.knobs and sizes[item] > 1:
                work += sizes[item] * max(1, len(item.args) - 1)
        summed = (column for column, root in self.features.items() if knob == "discount" or knob in root.knobs)
        return work + sum(steps if (rows := self.rows[column]) is None else len(rows) for column in summed)


def _coefficients(scores: Scores) -> dict[int, Node]:
    """`scores.coefficients` as expressions, by column."""
    addends: dict[int, list[Node]] = {}
    for column, product in scores.plan.products:
        addends.setdefault(column, []).append(Product(product.factors, product.knobs).as_node())
    return {column: add(*products) for column, products in addends.items()}


def _values(scores: Scores, inputs: Mapping[Node, Node], positions: Ints) -> dict[Node, Floats]:
    """What each stand-in stands for, on the steps of some episodes."""
    knobs = scores.spec.knobs
    values = {stand_in: np.array([constant(item, knobs)]) for stand_in, item in inputs.items() if not item.varies}
    if varying := {stand_in: item for stand_in, item in inputs.items() if item.varies}:
        on_steps = scores.run.store.values_in(list(varying.values()), knobs, positions)
        values |= zip(varying, map(compacted, on_steps), strict=True)
    return values
