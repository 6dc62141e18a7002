"""Random search on a linear policy, after Mania, Guy and Recht's ARS. The four legs share its weights."""

from collections.abc import Iterator

import numpy as np
from gymnasium.envs.mujoco.ant_v5 import AntEnv

from scripts.robot_sample.reward import reward
from scripts.robot_sample.robot import Array, Policy, Signals, walk

_STRIDES_A_SECOND = 2.0
_LEG_ANGLES = np.radians([45, 135, 225, 315])
_OUTWARD = np.stack([np.cos(_LEG_ANGLES), np.sin(_LEG_ANGLES)], axis=1)
_SIDEWAYS = np.stack([-np.sin(_LEG_ANGLES), np.cos(_LEG_ANGLES)], axis=1)
_TROT = np.array([1.0, -1.0, 1.0, -1.0])  # neighbouring legs read the clock half a stride apart
_SHAPE = (15, 2)  # a leg's features, by its hip and ankle
_ACTION_NOISE = 0.1

_DIRECTIONS, _BEST_DIRECTIONS = 16, 8
_SEARCH_RADIUS, _STEP_SIZE = 0.15, 0.06


def linear_policy(weights: Array, seed: int) -> Policy:
    """The policy with these weights, and a little seeded noise on its actions."""
    random = np.random.default_rng(seed)
    return lambda signals, time: (_features(signals, time) @ weights).ravel() + random.normal(0, _ACTION_NOISE, 8)


def learn(ant: AntEnv, seed: int) -> Iterator[Array]:
    """Yield random weights, and then the weights after each update, without end."""
    random = np.random.default_rng(seed)
    weights = random.normal(0, 0.6, _SHAPE)
    while True:
        yield weights
        directions = random.normal(size=(_DIRECTIONS, *_SHAPE))
        episodes = random.integers(2**20, 2**30, _DIRECTIONS).tolist()  # none is an episode that the sample shows
        returns = np.array(
            [
                [episode_return(ant, weights + side * _SEARCH_RADIUS * direction, episode) for side in (1, -1)]
                for direction, episode in zip(directions, episodes, strict=True)
            ]
        )
        gains = returns[:, 0] - returns[:, 1]
        best = np.argsort(-np.abs(gains))[:_BEST_DIRECTIONS]
        slope = np.tensordot(gains[best], directions[best], axes=1) / np.linalg.norm(gains[best])
        weights = weights + _STEP_SIZE * slope


def episode_return(ant: AntEnv, weights: Array, seed: int) -> float:
    """What the policy with these weights is paid in the episode with this seed."""
    return float(reward(walk(ant, linear_policy(weights, seed), seed)).sum())


def _features(signals: Signals, time: float) -> Array:
    """A row for each leg, seen from that leg: the command times a clock, and how the body tilts."""
    commands, tilt = signals["commands"], signals["gravity"][:2]
    wanted = np.stack([np.ones(4), _OUTWARD @ commands[:2], _SIDEWAYS @ commands[:2], np.full(4, commands[2])], axis=1)
    phase = 2 * np.pi * _STRIDES_A_SECOND * time
    clock = _TROT[:, None] * wanted
    turn_error = np.full(4, commands[2] - signals["angular_velocity"][2])
    feedback = np.stack([3 * _OUTWARD @ tilt, 3 * _SIDEWAYS @ tilt, 0.3 * turn_error], axis=1)
    return np.hstack([0.5 * wanted, np.sin(phase) * clock, np.cos(phase) * clock, feedback])
