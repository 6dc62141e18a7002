"""Choose some of a large run's episodes."""

import numpy as np

from rewards.core.formula.arrays import Ints


def some_of(episodes: Ints, most: int) -> Ints:
    """All of the positions `episodes`, or `most` of them chosen at random and sorted; the same ones every time."""
    if len(episodes) <= most:
        return episodes
    return np.sort(np.random.default_rng(0).choice(episodes, most, replace=False))
