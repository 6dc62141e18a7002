"""The table of transitions, as far as it has been learned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.hunting.searchers.table.chances import Chances, estimate_chances
from rewards.hunting.searchers.table.experience import CUT, Experience

_USUAL_HORIZON = 1000  # until an episode has been truncated


@dataclass(frozen=True)
class TableModel:
    """A Markov decision process. A step limit is no part of it, as no observation tells that the limit is near."""

    tries: Ints  # states × actions
    starts: Floats  # the chance of beginning in each state
    horizon: int
    pairs: Ints  # for each edge, as are the next four
    sequels: Ints  # negative where the episode ends
    chances: Chances
    amounts: Floats  # edges × columns
    variances: Floats  # of those means
    closing: Floats  # states × columns: what a step brings beyond the usual, when the limit makes it the last

    @property
    def state_count(self) -> int:
        return len(self.tries)

    @cached_property
    def moves(self) -> sparse.csr_array:
        """Pairs × states. A row adds up to the chance that the episode goes on."""
        goes_on = self.sequels >= 0
        places = self.pairs[goes_on], self.sequels[goes_on]
        return sparse.csr_array((self.chances.values[goes_on], places), shape=(self.tries.size, self.state_count))

    @cached_property
    def choices(self) -> Flags:
        """States × actions: those that are known, or all in a state where none is. Such a state ends the episode."""
        is_tried = self.tries > 0
        return np.asarray(is_tried | ~is_tried.any(axis=1, keepdims=True))

    @cached_property
    def is_deterministic(self) -> bool:
        rounding = 1e-9 * np.abs(self.amounts).max(axis=0)
        return bool((self.chances.values == 1).all() and (self.variances <= rounding**2).all())

    def expected(self, of_edges: Floats) -> Floats:
        """States × actions: the mean of something that each edge has."""
        means = np.bincount(self.pairs, self.chances.values * of_edges, self.tries.size)
        return np.asarray(means, float).reshape(self.tries.shape)

    def moves_under(self, policy: Ints) -> sparse.csr_array:
        """States × states, given an action for each."""
        return sparse.csr_array(self.moves[np.arange(self.state_count) * self.tries.shape[1] + policy])


def learn_model(experience: Experience) -> TableModel:
    """A truncated step is left out of its pair, unless the pair has no other: then it ends the episode."""
    tries = np.array(experience.tries)
    pairs, sequels, counts = np.array(experience.edge_pairs), np.array(experience.edge_sequels), experience.counts()
    amounts, variances = experience.amounts()
    is_cut = sequels == CUT
    is_aside = is_cut & (np.bincount(pairs, ~is_cut)[pairs] > 0)
    kept = ~is_aside
    chances = estimate_chances(pairs[kept], counts[kept])

    # Nothing is special about a last step whose amounts lie among those of the pair's other steps.
    least, most = np.full((2, tries.size, amounts.shape[1]), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(least, pairs[kept], amounts[kept])
    np.maximum.at(most, pairs[kept], amounts[kept])
    beyond = amounts[is_aside] - np.clip(amounts[is_aside], least[pairs[is_aside]], most[pairs[is_aside]])
    cut_states = pairs[is_aside] // tries.shape[1]
    shares = counts[is_aside] / np.bincount(cut_states, counts[is_aside])[cut_states]
    closing = np.zeros((len(tries), amounts.shape[1]))
    np.add.at(closing, cut_states, beyond * shares[:, None])

    return TableModel(
        tries=tries,
        starts=np.array(experience.starts) / sum(experience.starts),
        horizon=experience.horizon or _USUAL_HORIZON,
        pairs=pairs[kept],
        sequels=sequels[kept],
        chances=chances,
        amounts=amounts[kept],
        variances=variances[kept] / counts[kept, None],
        closing=closing,
    )
