"""The policy that is best from every state of a model, by policy iteration (Howard 1960)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.hunting.searchers.table.chances import ALONE
from rewards.hunting.searchers.table.model import TableModel

_ROUNDING = 1e-10  # of the values' size
_MOST_ITERATIONS = 100
_SWEEPS = 20  # of value iteration after each exact evaluation, which carry news along a corridor far more cheaply
_FORESIGHTS = (100, 1, 0.25)  # in horizons: how far ahead to look, where the discount hardly limits it
_DRAWS = 48
_ALONE_DOUBT = 3.5  # standard errors. Some of a model's many lone estimates are bound to be far out
_SHARED_DOUBT = 3.0


class Objective(NamedTuple):
    """What to get the most of: the discounted sum of the model's amounts, with a weight on each column."""

    weights: Floats
    discount: float


class TableSolution(NamedTuple):
    policy: Ints  # an action for each state
    action_values: Floats  # states × actions
    discount: float  # that the values have, which is under 1


def solve(model: TableModel, objective: Objective, allowed: Flags | None = None) -> TableSolution:
    """The best policy that takes only the `allowed` actions.

    Without a discount, a goal is worth as much tomorrow as today, and a policy that puts it off for ever looks as good
    as any. So then a few discounts near 1 are solved, and the one that does best within the step limit is taken.
    """
    allowed = model.choices if allowed is None else allowed
    rewards = model.expected(model.amounts @ objective.weights)
    if objective.discount**model.horizon < 0.5:
        return _iterate_policies(model, rewards, objective.discount, allowed)
    discounts = {min(objective.discount, max(0.5, 1 - 1 / (ahead * model.horizon))) for ahead in _FORESIGHTS}
    solutions = [_iterate_policies(model, rewards, discount, allowed) for discount in sorted(discounts, reverse=True)]
    closing = model.closing @ objective.weights
    if closing.any():
        spread_out = rewards + closing[:, None] / model.horizon
        solutions.append(_iterate_policies(model, spread_out, solutions[0].discount, allowed))
    returns = np.array([expected_return(model, solution.policy, objective) for solution in solutions])
    return solutions[int(np.argmax(returns >= returns.max() - 1e-6 * np.abs(returns).max()))]


def expected_return(model: TableModel, policy: Ints, objective: Objective) -> float:
    """The mean over episodes, which the step limit ends if nothing else does."""
    rewards = _taken(model.expected(model.amounts @ objective.weights), policy)
    onward = model.moves_under(policy).T.tocsr()
    presence, total = model.starts, 0.0  # the discounted chance of being in each state
    for _ in range(model.horizon - 1):
        total += float(presence @ rewards)
        presence = objective.discount * (onward @ presence)
        if presence.sum() < _ROUNDING:
            break
    return float(total + presence @ (rewards + model.closing @ objective.weights))


def as_good_as_best(
    model: TableModel, objective: Objective, solution: TableSolution, rng: np.random.Generator
) -> Flags:
    """States × actions: those that are worth as much as the solution's own, for all that the samples can tell.

    Errors are drawn for the chances and the amounts, and carried to the values to first order.
    """
    values = _taken(solution.action_values, solution.policy)
    doubt = np.full(model.tries.shape, _ROUNDING * np.abs(values).max())
    if not model.is_deterministic:
        chances = model.chances
        onward = np.where(model.sequels >= 0, values[np.maximum(model.sequels, 0)], 0)
        worth = model.amounts @ objective.weights + solution.discount * onward
        surprises = worth - model.expected(worth).ravel()[model.pairs]
        by_chance = surprises / np.sqrt(chances.values * chances.tries)
        by_amount = np.sqrt(model.variances @ objective.weights**2)
        system = _system(model, solution.policy, solution.discount)
        squares = np.zeros(model.tries.shape)
        for _ in range(_DRAWS):
            alone = _ALONE_DOUBT * rng.standard_normal((2, len(worth)))
            shared = _SHARED_DOUBT * rng.standard_normal(chances.levels.max() + 2)[chances.levels]
            errors = model.expected(
                by_chance * np.where(chances.levels == ALONE, alone[0], shared) + by_amount * alone[1]
            )
            errors = _backed_up(model, errors, solution.discount, system.solve(_taken(errors, solution.policy)))
            squares += (errors - _taken(errors, solution.policy)[:, None]) ** 2
        doubt += np.sqrt(squares / _DRAWS)
    return np.asarray(model.choices & (solution.action_values >= values[:, None] - doubt))


def _iterate_policies(model: TableModel, rewards: Floats, discount: float, allowed: Flags) -> TableSolution:
    barred = np.where(allowed, 0, -np.inf)
    policy = (rewards + barred).argmax(axis=1)
    for _ in range(_MOST_ITERATIONS):
        values = _system(model, policy, discount).solve(_taken(rewards, policy))
        solution = TableSolution(policy, _backed_up(model, rewards, discount, values), discount)
        action_values = solution.action_values + barred
        rounding = _ROUNDING * np.abs(values).max()
        if (action_values.max(axis=1) <= values + rounding).all():
            break
        for _ in range(_SWEEPS):
            action_values = _backed_up(model, rewards, discount, action_values.max(axis=1)) + barred
        is_better = action_values.max(axis=1) > _taken(action_values, policy) + rounding / 2
        policy = np.where(is_better, action_values.argmax(axis=1), policy)
    return solution


def _system(model: TableModel, policy: Ints, discount: float) -> SuperLU[np.float64]:
    """I − γP, factored. It turns each state's reward into its value."""
    return splu((sparse.eye_array(model.state_count) - discount * model.moves_under(policy)).tocsc())


def _backed_up(model: TableModel, rewards: Floats, discount: float, values: Floats) -> Floats:
    """Q(s, a) = r(s, a) + γ Σ P(s' | s, a) V(s')."""
    return np.asarray(rewards + discount * (model.moves @ values).reshape(rewards.shape))


def _taken(of_pairs: Floats, policy: Ints) -> Floats:
    return np.asarray(of_pairs[np.arange(len(policy)), policy])
