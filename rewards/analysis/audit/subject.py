"""A run under a spec, as the rules see it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from rewards.analysis.audit.finding import Evidence, Fix, agent_name
from rewards.analysis.audit.patterns import Pattern, pattern_of
from rewards.analysis.audit.steps import MOST_EVIDENCE, ZERO, SampledSteps
from rewards.analysis.names import signal_label, term_label
from rewards.core.cache import Cache
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.nodes import Node, add, const, node, only
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.schema import ADJUSTMENT
from rewards.core.spec.spec import Spec

CACHE_BYTES = 32 * 2**20
T = TypeVar("T")


class Subject:
    """Without a run, only `spec` and the wording may be used. `pause` is called often, and may raise to give up."""

    def __init__(self, run: Run | None, spec: Spec, pause: Callable[[], None] = lambda: None) -> None:
        self._run, self.spec, self.pause = run, spec, pause
        self.recorded = run is not None
        self._patterns: dict[str, Pattern] = {}

    def under(self, spec: Spec) -> Subject:
        other = Subject(self._run, spec, self.pause)
        if self.recorded:
            other.steps = self.steps
        return other

    @property
    def run(self) -> Run:
        assert self._run is not None
        return self._run

    @cached_property
    def scores(self) -> Scores:
        return score(self.run, self.spec)

    @cached_property
    def steps(self) -> SampledSteps:
        return SampledSteps.of(self.run.sample())

    @property
    def step_count(self) -> int:
        """In the whole run."""
        return len(self.run.store)

    @cached_property
    def sampled(self) -> Ints:
        """Where each episode of `steps` is in the run."""
        sample = self.steps.run
        return self.steps.episodes if sample is self.run else self.run.index.get_indexer(sample.index)

    @cached_property
    def ranked(self) -> Ints:
        """The episodes that can be compared. Training iterations can't."""
        return np.flatnonzero(self.run.ranked & (self.run.row_kind != "iteration"))

    @cached_property
    def returns(self) -> Floats:
        return np.asarray(self.scores.returns, dtype=np.float64)

    @cached_property
    def outcome(self) -> Floats | None:
        """NaN for an episode that has none; None if none has."""
        found = self.scores.outcome
        return None if found is None or found.isna().all() else np.asarray(found, dtype=np.float64)

    @cached_property
    def parts(self) -> dict[str, Node]:
        """Each unmuted term before its weight, and what `total` adds to their sum."""
        program = self.spec.program
        found = {term.name: term.unweighted for term in program.terms if not term.muted}
        if (total := program.total()) is not None:
            plain = add(*(term.value for term in program.terms))
            found[ADJUSTMENT] = add(only(node("finite", total), total), node("neg", plain))
        return found

    @cached_property
    def terms(self) -> list[str]:
        """The terms that are switched on: not muted, and with a weight."""
        return [name for name in self.parts if name != ADJUSTMENT and self.weight(name)]

    @cached_property
    def live(self) -> list[str]:
        """Those of `terms` that pay or cost somewhere."""
        return [name for name in self.terms if self.pattern(name).pays or self.pattern(name).costs]

    @property
    def notes(self) -> list[str]:
        """What the audit could not look at."""
        if not self.recorded:
            return ["With no run, only the tier tables and the declared signs were checked."]
        notes = []
        if len((sample := self.steps.run).store) < len(self.run.store):
            notes.append(
                f"The run is large, so loops, frozen or redundant terms and clipping were sought in "
                f"{sample.layout.count:,} of its {self.run.layout.count:,} episodes."
            )
        if self.outcome is None and len(self.ranked) > 1:
            notes.append("There is no outcome to compare returns with, so fewer exploits can be found.")
        return notes

    def weight(self, name: str) -> float:
        return 1.0 if name == ADJUSTMENT else self.spec.knobs[name]

    def paid(self, name: str) -> Floats:
        """What a part pays at each place of `steps`."""
        return self.weight(name) * self.steps.value(self.parts[name], self.spec.knobs)

    def pattern(self, name: str) -> Pattern:
        """Multiply its amounts by `abs(weight(name))`."""
        if name not in self._patterns:
            sign, knobs, root = -1 if self.weight(name) < 0 else 1, self.spec.knobs, self.parts[name]
            self._patterns[name] = self.remember(
                ("pattern", sign, knobs["discount"]),
                [root],
                lambda: pattern_of(sign * self.steps.value(root, knobs), self.steps, knobs["discount"]),
                lambda it: 32 * len(it.bouts.start) + 200 * len(it.freezes) + it.sketch.nbytes,
            )
            if self.steps.run is not self.run:
                above, below, size = self._totals[name]
                pays, costs = (int(above), int(below))[::sign]
                found = self._patterns[name]
                floor = found.floor if costs == self.step_count else None
                self._patterns[name] = replace(found, pays=pays, costs=costs, size=size, floor=floor)
        return self._patterns[name]

    @cached_property
    def _totals(self) -> dict[str, list[float]]:
        """For each part, over all of a large run: its steps above zero, its steps below, and its size."""
        names, knobs = [*self.terms, *self.parts.keys() & {ADJUSTMENT}], self.spec.knobs
        queries = []
        for root in (self.parts[name] for name in names):
            signs = node("gt", root, const(ZERO)), node("lt", root, const(-ZERO))
            queries += [Query("peak", node("true", it)) for it in signs]
            queries.append(Query("peak" if knobs["discount"] == 1 else "sum", node("abs", root)))
        self.pause()
        answers = zip(queries, self.run.reduce(queries, knobs), strict=True)
        sums = [it[0] if query.kind == "peak" else it.sum() for query, it in answers]
        return dict(zip(names, np.reshape(sums, (-1, 3)).tolist(), strict=True))

    def remember(self, key: Hashable, roots: Sequence[Node], compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """`compute()`, cached for as long as the knobs inside `roots` stay as they are."""
        self.pause()
        named = sorted(frozenset[str]().union(*(root.knobs for root in roots)))
        return self._cache.cached((key, tuple(roots), tuple(self.spec.knobs[it] for it in named)), compute, size)

    @cached_property
    def _cache(self) -> Cache:
        """One entry of the run's cache, so that a long spec's many small ones don't push out those of scoring."""
        return self.run.cached(("audit",), lambda: Cache(entries=8192, budget=CACHE_BYTES), lambda _: CACHE_BYTES)

    def peaks(self, episodes: Iterable[int], term: str | None = None) -> list[Evidence]:
        """For the first few episodes, the step on which a term is largest in size, or else the last step."""
        found = []
        for position in list(episodes)[:MOST_EVIDENCE]:
            episode, agent = self._ids(position)
            paid = self.scores.steps(episode, agent)
            step = float(paid.index[-1 if term is None else int(paid[term].abs().argmax())])
            found.append(Evidence(episode, agent, int(step) if step.is_integer() else step))
        return found

    def largest(self, name: str) -> list[Evidence]:
        """The steps on which a part is largest in size."""
        return self.steps.strongest(np.abs(self.paid(name)))

    @cached_property
    def prizes(self) -> Floats:
        """What each episode's last step paid in the terms that pay on no other; 0 where that is not known."""
        names = [it for it in self.live if self.pattern(it).pays and abs(self.pattern(it).running) < 1e-9]
        return np.asarray(self.scores.terms[names if self.run.has_steps else []].sum(axis=1), dtype=np.float64)

    def scaled(self, names: Sequence[str], factors: Iterable[float]) -> Iterator[Fix]:
        """For each factor, the knobs times it, to two figures."""
        names = [name for name in names if name in self.spec.knobs]
        for factor in factors if names else ():
            yield Fix({name: float(f"{self.spec.knobs[name] * factor:.2g}") + 0.0 for name in names})

    def called(self, *names: str, most: int = 6) -> str:
        """Terms by their labels, for a sentence."""
        return joined([f"“{term_label(self.spec, name)}”" for name in names], most)

    def episode(self, position: int) -> str:
        episode, agent = self._ids(position)
        return f"episode {episode}" + (f" ({agent_name(agent)})" if agent else "")

    @property
    def goal(self) -> str:
        return f"“{signal_label(self.spec, self.spec.model.outcome or '')}”"

    def _ids(self, position: int) -> tuple[str, str | None]:
        ids = self.run.index[position]
        return (str(ids[0]), str(ids[1])) if isinstance(ids, tuple) else (str(ids), None)


def some_of(episodes: Ints, most: int) -> Ints:
    """All of them, or `most` chosen at random; the same ones every time."""
    return episodes if len(episodes) <= most else np.sort(np.random.default_rng(0).choice(episodes, most, False))


def joined(items: Sequence[str], most: int = 6) -> str:
    """'a, b and c', cut short after `most`."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most + 1 else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
