"""Discrete actions as plain values, and cycles of them."""

import math
from collections.abc import Sequence
from itertools import groupby, islice, product
from typing import Any

import numpy as np
from gymnasium import spaces

Action = int | tuple[int, ...]  # a tuple in a space with several choices a step
Cycle = tuple[Action, ...]
MOST_COMBINED = 64  # actions of a space with several choices a step
MOST_TABLED = 256  # actions, for each to be tried in every state


def actions_of(space: spaces.Space[Any]) -> list[Action]:
    """The actions to search over; none if they are continuous. Of many combinations, those with one choice made."""
    if isinstance(space, spaces.Discrete):
        return list(range(space.n))
    choices = _choices(space)
    if choices is None or len(space.shape or ()) != 1:
        return []
    combined: list[Action] = list(islice(product(*choices), MOST_COMBINED + 1))
    if len(combined) <= MOST_COMBINED:
        return combined
    rest = tuple(choice[0] for choice in choices)
    singles = [(*rest[:at], value, *rest[at + 1 :]) for at, choice in enumerate(choices) for value in choice[1:]]
    return [rest, *singles]


def every_action(space: spaces.Space[Any]) -> list[Any]:
    """All of a space's actions as an environment takes them, or none if there are too many."""
    if isinstance(space, spaces.Discrete):
        return list(range(int(space.start), int(space.start + space.n))) if space.n <= MOST_TABLED else []
    choices = _choices(space)
    if choices is None or math.prod(map(len, choices)) > MOST_TABLED:
        return []
    return [np.array(action, space.dtype).reshape(space.shape or ()) for action in product(*choices)]


def _choices(space: spaces.Space[Any]) -> list[range] | None:
    """The values that each element of an action can have. None unless the space has several choices a step."""
    if isinstance(space, spaces.MultiDiscrete):
        starts, counts = space.start.ravel().tolist(), space.nvec.ravel().tolist()
        return [range(start, start + count) for start, count in zip(starts, counts, strict=True)]
    return [range(2)] * math.prod(space.shape) if isinstance(space, spaces.MultiBinary) else None


def as_plain(action: Any) -> Action:
    """A discrete action, as an environment took it, in the form that can be compared and hashed."""
    return (
        tuple(np.ravel(action).tolist()) if isinstance(action, np.ndarray | list) and np.ndim(action) else int(action)
    )


def shortest(cycle: Cycle) -> Cycle:
    """The shortest cycle that gives the same actions.

    >>> shortest((1, 2, 1, 2))
    (1, 2)
    """
    return next(cycle[:size] for size in range(1, len(cycle) + 1) if cycle[:size] * (len(cycle) // size) == cycle)


def canonical(cycle: Cycle) -> Cycle:
    """One form for a cycle, wherever it is entered.

    >>> canonical((2, 1, 2, 1))
    (1, 2)
    """
    cycle = shortest(cycle)
    return min(cycle[start:] + cycle[:start] for start in range(len(cycle)))


def cycle_phrase(cycle: Cycle, names: Sequence[str]) -> str:
    """The actions in order.

    >>> cycle_phrase((0, 0, 1), ["left", "right"]), cycle_phrase((3,), [])
    ('left × 2 → right', 'action 3')
    """
    parts = []
    for action, run in groupby(cycle):
        name = names[action] if names and isinstance(action, int) else f"action {action}"
        count = len(list(run))
        parts.append(name if count == 1 else f"{name} × {count}")
    return " → ".join(parts)
