"""A run under a spec, as the rules see it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rewards.analysis.audit.finding import Evidence, Fix, agent_name, step_number
from rewards.analysis.audit.patterns import Pattern, pattern_of
from rewards.analysis.audit.peers import Peers
from rewards.analysis.audit.steps import MOST_EVIDENCE, SampledSteps
from rewards.analysis.contents import calls_in, needs_whole_run
from rewards.analysis.names import signal_label, term_label
from rewards.analysis.ranking import ranked_episodes
from rewards.analysis.sampling import some_of
from rewards.core.cache import Cache
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.nodes import Node
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.probes import has_probes, without_probes
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.activity import ROUNDING, ActivityQueries, adjustment_of
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.schema import ADJUSTMENT, UNEXPLAINED
from rewards.core.spec.spec import Spec

CACHE_BYTES = 32 * 2**20
OTHER_PEERS = 20_000  # episodes of a run on disk, besides those whose steps are read
T = TypeVar("T")


class _WholeRunTotals(NamedTuple):
    """Of one part before its weight, over every step of a run that the audit reads only a sample of."""

    positive_steps: float
    negative_steps: float
    size: float  # discounted sum of absolute values


class Subject:
    """What is audited: a spec and perhaps a run, with what the rules need to know of them and words for their messages.

    Without a run, only the spec, its parts and the wording may be used. `pause` is called often, and may raise to
    give up. An episode is known by its position in the run, and a step by its place in `steps`.
    """

    def __init__(self, run: Run | None, spec: Spec, pause: Callable[[], None] = lambda: None) -> None:
        self._run = run
        self.spec = spec
        self.pause = pause
        self.recorded = run is not None
        self._patterns: dict[str, Pattern] = {}

    def under(self, spec: Spec) -> Subject:
        """The same run under another spec."""
        other = Subject(self._run, spec, self.pause)
        if self.recorded:
            other.steps = self.steps
        return other

    def without_probes(self) -> Subject | None:
        """The recorded episodes alone, under the same spec. None if a filter leaves only Hunt's probes."""
        return self._real_completions if self.recorded and has_probes(self.run) else self

    @cached_property
    def _real_completions(self) -> Subject | None:
        run = without_probes(self.run)
        return None if run is None else Subject(run, self.spec, self.pause)

    # The run

    @property
    def run(self) -> Run:
        assert self._run is not None
        return self._run

    @property
    def of_iterations(self) -> bool:
        """Whether there is a run, and its rows are training iterations."""
        return self._run is not None and self._run.row_kind == "iteration"

    @cached_property
    def scores(self) -> Scores:
        return score(self.run, self.spec)

    @cached_property
    def steps(self) -> SampledSteps:
        """The steps that the audit reads: all of them, or a sample of a large run's episodes."""
        return SampledSteps.of(self.run.sample())

    @cached_property
    def step_count(self) -> int:
        """The number of steps in all of the picked episodes."""
        return len(self.run.store) if self.run.where is None else int(self.run.layout.lengths[self.run.picked].sum())

    @cached_property
    def episode_count(self) -> int:
        """The number of picked episodes."""
        return int(np.count_nonzero(self.run.picked))

    @cached_property
    def sampled(self) -> Ints:
        """Where each episode of `steps` is in the run."""
        sample = self.steps.run
        if sample is self.run:
            return self.steps.episodes
        return self.remember("sampled", [], lambda: _positions_in(self.run, sample), lambda found: found.nbytes)

    def positions_of(self, some: SampledSteps) -> Ints:
        """`sampled` for a part of `steps`, such as `steps.thinned()` gives."""
        return self.sampled[np.searchsorted(self.steps.episodes, some.episodes)]

    @cached_property
    def peers(self) -> Peers:
        """What is found in `steps` is judged against these: all episodes, or those of `steps` and some others."""
        scores = self.scores
        if self.steps.run is self.run:
            return Peers(np.arange(self.run.layout.count), scores.terms, self.totals, self.outcome)

        def draw() -> tuple[Ints, Floats]:
            positions = np.union1d(self.sampled, some_of(np.flatnonzero(self.run.picked), OTHER_PEERS))
            return positions, np.asfortranarray(scores.matrix[positions])

        positions, features = self.run.cached(("peers", scores.matrix_key), draw, lambda drawn: drawn[1].nbytes)
        terms = pd.DataFrame(scores.terms_of(features), columns=list(scores.term_buckets), copy=False)
        totals = terms if self.spec.knobs["discount"] == 1 else self._undiscounted(positions)
        return Peers(positions, terms, totals, None if self.outcome is None else self.outcome[positions])

    @cached_property
    def ranked(self) -> Ints:
        return ranked_episodes(self.run)

    @cached_property
    def returns(self) -> Floats:
        return self.scores.returns.to_numpy()

    @cached_property
    def unit(self) -> float:
        """What a typical episode is paid and charged in all. Amounts in this unit don't move with the scale."""
        sizes = np.empty(0)
        if self.run.layout.count > OTHER_PEERS and not self.run.in_memory:
            sizes = _sizes_of(self.peers.terms.to_numpy())
        if not len(sizes):
            sizes = _sizes_of(self.scores.terms.to_numpy())
        return float(np.median(sizes)) if len(sizes) else 1.0

    @property
    def tolerance(self) -> float:
        """Amounts of reward that are closer than this are equal."""
        return TOLERANCE * self.unit

    @cached_property
    def totals(self) -> pd.DataFrame:
        """`scores.terms` without the discount, which would hide what an episode's later steps are paid."""
        return self.scores.terms if self.spec.knobs["discount"] == 1 else self._undiscounted(slice(None))

    def _undiscounted(self, positions: Ints | slice) -> pd.DataFrame:
        """Some rows of `totals`, from the steps."""
        index, columns = self.run.index[positions], list(self.scores.term_buckets)
        roots = dict(self.parts)
        if self.scores.unexplained is not None and UNEXPLAINED not in self.spec.model.mute:
            roots[UNEXPLAINED] = self.scores.unexplained
        sums = self.run.reduce([Query("count", root) for root in roots.values()], self.spec.knobs)
        paid = {name: self.weight(name) * values[positions] for name, values in zip(roots, sums, strict=True)}
        return pd.DataFrame(paid, index).reindex(columns=columns, fill_value=0.0)

    @cached_property
    def outcome(self) -> Floats | None:
        """Each episode's outcome: NaN for one that has none or is not picked, and None if none has."""
        if self.scores.outcome is None:
            return None
        outcome = self.scores.outcome.to_numpy()
        if self.run.where is not None:
            outcome = np.where(self.run.picked, outcome, np.nan)
        return None if np.isnan(outcome).all() else outcome

    @property
    def notes(self) -> list[str]:
        """Sentences on what the audit could not look at."""
        if not self.recorded:
            return ["With no run, only the tier tables and the declared signs were checked."]
        if self.of_iterations:
            return [
                "The rows are training iterations, so only the rules that need no episodes were checked: signs, tier "
                "tables, missing values, the logged total, drift from the outcome and terms that never fire."
            ]
        notes = []
        sample = self.steps.run
        if len(self.steps) < self.step_count:
            notes.append(
                f"The run is large, so loops, frozen or redundant terms and clipping were sought in "
                f"{sample.layout.count:,} of its {self.episode_count:,} episodes."
            )
            if (peers := len(self.peers.positions)) < self.episode_count:
                notes.append(f"Loops were judged against {peers:,} episodes.")
        if self.outcome is None and len(self.ranked) > 1:
            notes.append("There is no outcome to compare returns with, so fewer exploits can be found.")
        return notes

    # The parts of the reward

    @cached_property
    def parts(self) -> dict[str, Node]:
        """Each unmuted term before its weight, and the adjustment: what `total` adds to their sum."""
        program = self.spec.program
        parts = {term.name: term.unweighted for term in program.terms if not term.muted}
        if (adjustment := adjustment_of(program)) is not None:
            parts[ADJUSTMENT] = adjustment
        return parts

    @cached_property
    def reward(self) -> Node:
        """All that a step is paid."""
        program = self.spec.program
        return program.total() or program.plain_sum()

    @cached_property
    def terms(self) -> list[str]:
        """The terms that are switched on: not muted, and with a weight."""
        return [name for name in self.parts if name != ADJUSTMENT and self.weight(name)]

    @cached_property
    def firing(self) -> list[str]:
        """Those of `terms` that pay or cost somewhere in the run."""
        return [name for name in self.terms if self.pattern(name).pays or self.pattern(name).costs]

    @cached_property
    def knobs_in_calls(self) -> frozenset[str]:
        """The knobs that the results of users' functions depend on."""
        return frozenset().union(*(call.knobs for call in calls_in(self.parts.values())))

    def with_adjustment(self, terms: list[str]) -> list[str]:
        """The names `terms`, and the adjustment's if the spec has one."""
        return [*terms, ADJUSTMENT] if ADJUSTMENT in self.parts else terms

    def weight(self, name: str) -> float:
        """A term's weight, or 1 for the adjustment and the unexplained reward."""
        return 1.0 if name in (ADJUSTMENT, UNEXPLAINED) else self.spec.knobs[name]

    def paid(self, name: str) -> Floats:
        """What a part pays at each place of `steps`."""
        return self.weight(name) * self.steps.value(self.parts[name], self.spec.knobs)

    def paid_in(self, episode: str, agent: str | None) -> pd.DataFrame:
        """`scores.steps`, from the sample if that holds the whole episode, which saves reading a large run's files."""
        sample = self.steps.run
        at, position = sample.position(episode, agent), self.run.position(episode, agent)
        is_held = at is not None and sample.layout.lengths[at] == self.run.layout.lengths[position]
        roots = [self.reward, *(term.unweighted for term in self.spec.program.terms)]
        use_sample = sample is not self.run and is_held and not needs_whole_run(roots)
        return (score(sample, self.spec) if use_sample else self.scores).steps(episode, agent)

    def pattern(self, name: str) -> Pattern:
        """When and how much a part pays at a weight of ±1. Multiply by the weight's size for real amounts."""
        if name not in self._patterns:
            self._patterns[name] = self._find_pattern(name)
        return self._patterns[name]

    def remember(self, key: Hashable, roots: Sequence[Node], compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """`compute()`, cached for as long as the knobs inside `roots` stay as they are. `size` gives its bytes."""
        self.pause()
        knob_names = sorted({name for root in roots for name in root.knobs})
        knob_values = tuple(self.spec.knobs[name] for name in knob_names)
        return self._cache.cached((key, tuple(roots), knob_values), compute, size)

    # Evidence and remedies

    def peaks(self, episodes: Iterable[int], term: str | None = None) -> list[Evidence]:
        """For the first few episodes, the step on which `term` is largest in size, or with no term the last step."""
        evidence = []
        for position in list(episodes)[:MOST_EVIDENCE]:
            episode, agent = self._ids(position)
            paid = self.paid_in(episode, agent)
            row = -1 if term is None else int(paid[term].abs().argmax())
            evidence.append(Evidence(episode, agent, step_number(paid.index[row])))
        return evidence

    def largest(self, name: str) -> list[Evidence]:
        """The steps on which a part is largest in size."""
        return self.steps.strongest(np.abs(self.paid(name)))

    def scaled(self, names: Sequence[str], factors: Iterable[float]) -> Iterator[Fix]:
        """For each factor, a fix that multiplies the knobs `names` by it, to two figures. Other names are skipped."""
        knobs = {name: self.spec.knobs[name] for name in names if name in self.spec.knobs}
        if not knobs:
            return
        for factor in factors:
            # Adding 0.0 turns -0.0 into 0.0.
            yield Fix({name: float(f"{value * factor:.2g}") + 0.0 for name, value in knobs.items()})

    # Wording

    def called(self, *names: str, most: int = 6) -> str:
        """Terms by their labels, for a sentence: “Fees” and “Profit”."""
        return joined([f"“{term_label(self.spec, name)}”" for name in names], most)

    def episode_label(self, position: int) -> str:
        """An episode for a sentence: 'episode 7', or 'episode 7 (agent 2)'."""
        episode, agent = self._ids(position)
        return f"episode {episode} ({agent_name(agent)})" if agent else f"episode {episode}"

    @property
    def outcome_label(self) -> str:
        """The outcome by its label, in quotes."""
        return f"“{signal_label(self.spec, self.spec.model.outcome or '')}”"

    @property
    def undiscounted(self) -> str:
        """The sentence that ends a message whose amounts are from `totals`, where those are not the returns."""
        return "" if self.spec.knobs["discount"] == 1 else " These amounts are before the discount."

    def _ids(self, position: int) -> tuple[str, str | None]:
        """The episode's id, and the agent's if the run has agents."""
        ids = self.run.index[position]
        if isinstance(ids, tuple):
            return str(ids[0]), str(ids[1])
        return str(ids), None

    def _find_pattern(self, name: str) -> Pattern:
        root, knobs = self.parts[name], self.spec.knobs
        sign = -1 if self.weight(name) < 0 else 1
        pattern = self.remember(
            ("pattern", sign, knobs["discount"]),
            [root],
            lambda: pattern_of(sign * self.steps.value(root, knobs), self.steps, knobs["discount"]),
            lambda pattern: pattern.nbytes,
        )
        if self.steps.run is self.run:
            return pattern
        totals = self._whole_run_totals[name]
        pays, costs = int(totals.positive_steps), int(totals.negative_steps)
        if sign < 0:
            pays, costs = costs, pays
        floor = pattern.floor if costs == self.step_count else None
        return replace(pattern, pays=pays, costs=costs, size=totals.size, floor=floor)

    @cached_property
    def _whole_run_totals(self) -> dict[str, _WholeRunTotals]:
        """The totals of every part, in one pass over the run."""
        names, is_whole = self.with_adjustment(self.terms), self.run.where is None
        queries = []
        for name in names:
            asked = ActivityQueries.of(self.parts[name])
            signs = [asked.positive, asked.negative]
            queries += signs if is_whole else [Query("count", query.root) for query in signs]
            queries.append(asked.whole_size if is_whole and self.spec.knobs["discount"] == 1 else asked.size)
        self.pause()
        rows = np.reshape(self._sums_over_picked(queries), (-1, 3)).tolist()
        return {name: _WholeRunTotals(*row) for name, row in zip(names, rows, strict=True)}

    def _sums_over_picked(self, queries: list[Query]) -> list[float]:
        """Each answer added up over the picked episodes. These are kept, since every fix that is tried asks again."""
        knobs = self.spec.knobs
        sums = {query: self._cache.get(("total", query.key(knobs))) for query in queries}
        wanted = [query for query, found in sums.items() if found is None]
        for query, answer in zip(wanted, self.run.reduce(wanted, knobs), strict=True):
            # A "peak" answer starts with the sum over the run, and the others have one for each episode.
            sums[query] = float(answer[0] if query.kind == "peak" else answer.sum(where=self.run.picked))
            self._cache.put(("total", query.key(knobs)), sums[query], 0)
        return [sums[query] for query in queries]

    @cached_property
    def _cache(self) -> Cache:
        """One entry of the run's cache, so that a long spec's many small ones don't push out those of scoring."""
        return self.run.cached(("audit",), lambda: Cache(entries=8192, budget=CACHE_BYTES), lambda _: CACHE_BYTES)


def _positions_in(run: Run, sample: Run) -> Ints:
    """Where a sample's episodes are in the run. Only the few whose id it has are put in a hash table."""
    ids, sampled_ids = (pa.array(one.index.get_level_values("episode")) for one in (run, sample))
    near = np.flatnonzero(pc.is_in(ids, sampled_ids))
    return near[run.index[near].get_indexer(sample.index)]


def _sizes_of(terms: Floats) -> Floats:
    """From episodes × terms: what each episode is paid and charged in all, unless that is nothing."""
    sizes = np.abs(terms).sum(axis=1)
    return np.asarray(sizes[sizes > ROUNDING * sizes.max(initial=0)])


def joined(items: Sequence[str], most: int = 6) -> str:
    """Items for a sentence, cut short after `most` unless only one more follows.

    >>> joined(["a", "b", "c"], most=2), joined(["a", "b", "c", "d"], most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    shown = list(items)
    if len(items) > most + 1:
        shown = [*items[:most], f"{len(items) - most:,} more"]
    all_but_last = ", ".join(shown[:-1])
    return " and ".join(part for part in [all_but_last, *shown[-1:]] if part)
