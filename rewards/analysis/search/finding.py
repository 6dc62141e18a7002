"""Find the episodes with a step on which a search holds, and narrow a run to them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from rewards.analysis.names import noun
from rewards.analysis.search.reading import OF_EPISODES, PLACE, RETURN, Search, read_search
from rewards.analysis.training_curves import places_of
from rewards.core.errors import RewardError, counted, quoted
from rewards.core.formula.arrays import Flags, Floats, evaluate_numbers
from rewards.core.formula.nodes import MISSING, Node, const, node, substitute, walk
from rewards.core.run.layout import Layout
from rewards.core.run.narrowing import NarrowedRun
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.run.steps import TableSteps
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec

MOST_CASES = 16  # of what a formula's parts on the return and the advantage come to. Each takes a pass over the steps


@dataclass(frozen=True, eq=False)
class Matches:
    """The episodes that a search finds in a run. With several agents, each agent's episode counts as one."""

    search: Search
    whole: Run
    picked: Flags

    @property
    def count(self) -> int:
        return int(self.picked.sum())

    @property
    def share(self) -> str:
        return share_picked(self.whole, self.picked)

    @cached_property
    def run(self) -> Run:
        """The run, narrowed to the matches."""
        return NarrowedRun(self.whole, self.picked, self.search.text)

    def check(self) -> None:
        """Raise if nothing matches. Words that may be a mistyped formula get that formula's error too."""
        if self.count:
            return
        search = self.search
        cause = f"{quoted(search.text)} matches {self.share}. {search.reading}"
        if search.doubt:
            cause += f" It is no formula either: {search.doubt}"
        if search.hint:
            cause += f" {search.hint}"
        raise RewardError(cause, code="missing-data")


def share_picked(run: Run, picked: Flags) -> str:
    """As in '12 of 240 episodes'."""
    unit = "agent episode" if "agent" in run.keys else noun(run)
    return f"{int(picked.sum()):,} of {counted(len(picked), unit)}"


def find(text: str, run: Run, spec: Spec) -> Matches:
    """The episodes of `run` with a step on which `text` holds. The same ones give the same object, while it is cached.

    >>> import pandas as pd
    >>> run = Run(pd.DataFrame({"episode": ["a", "a", "b"], "speed": [1.0, 4.0, 3.0]}))
    >>> spec = Spec.parse('terms.pace.formula = "speed"')
    >>> find("speed > 3", run, spec).picked.tolist(), find("return < 4", run, spec).picked.tolist()
    ([True, False], [False, True])
    """
    search = run.cached(("search", text, spec.program), lambda: read_search(text, run, spec), lambda _: 1000)
    picked = _picked(search, run, spec)
    key = "matches", search.text, search.root, np.packbits(picked).tobytes()
    return run.cached(key, lambda: Matches(search, run, picked), lambda _: 2 * picked.nbytes)


def steps_that_hold(matches: Matches, spec: Spec, position: int) -> Flags:
    """For each step of the episode at a position, whether the search holds there."""
    search, run = matches.search, matches.whole
    scored = {item: _fixed(values[position]) for item, values in _scores_read(search, run, spec).items()}
    root = node("true", substitute(search.root, scored))
    return np.asarray(run.store.episode_values([root], {**search.knobs, **spec.knobs}, position)[0] > 0)


def _picked(search: Search, run: Run, spec: Spec) -> Flags:
    """The steps know nothing of returns. So each outcome of the parts that read those is tried as a constant."""
    knobs = {**search.knobs, **spec.knobs}
    if not search.of_episodes:
        return run.reduce([Query("count", node("true", search.root))], knobs)[0] > 0
    root = node("true", search.root)
    parts = _parts_on_scores(root)
    columns = {item.data.name: values for item, values in _scores_read(search, run, spec).items()}
    count = run.layout.count
    a_row_each = TableSteps(pa.table(columns), Layout(np.arange(count + 1)))
    outcomes = np.column_stack(list(evaluate_numbers(parts, knobs, a_row_each.rows)))
    cases, case_of = np.unique(np.nan_to_num(outcomes, nan=np.inf), axis=0, return_inverse=True)
    if len(cases) > MOST_CASES:
        cause = "compare `return` and `advantage` with numbers or parameters, as in return > 5, and not with signals."
        raise RewardError(cause, code="unsupported")
    roots = [substitute(root, dict(zip(parts, map(_fixed, case), strict=True))) for case in cases]
    counts = np.array(run.reduce([Query("count", case_root) for case_root in roots], knobs))
    return np.asarray(counts[case_of, np.arange(count)] > 0)


def _scores_read(search: Search, run: Run, spec: Spec) -> dict[Node, Floats]:
    """Each episode's return, advantage and place in training, if the search reads them."""

    def values(item: Node) -> Floats:
        if item is PLACE:
            return places_of(run)
        scores = score(run, spec)
        return np.asarray(scores.returns if item is RETURN else scores.advantages, dtype=np.float64)

    return {item: values(item) for item in search.of_episodes}


def _parts_on_scores(root: Node) -> list[Node]:
    """The largest parts of a formula that read the return or the advantage, and nothing of a step."""
    items = walk([root])
    on_scores = set(OF_EPISODES)
    for item in items:
        varying = [arg for arg in item.args if arg.varies]
        if varying and on_scores.issuperset(varying) and item.definition.state is None:
            on_scores.add(item)
    inner = (arg for item in items if item not in on_scores for arg in item.args)
    return [item for item in dict.fromkeys([root, *inner]) if item in on_scores]


def _fixed(value: float) -> Node:
    return const(value) if np.isfinite(value) else MISSING
