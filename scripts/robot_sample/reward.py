"""The reward that the robot learns from and logs. It is plain NumPy, so the sample's spec has something to match."""

import numpy as np

from scripts.robot_sample.robot import DT, Array, Signals

_WEIGHTS = {
    "tracking": 1.0,
    "turning": 0.5,
    "air_time": 1.0,
    "bounce": -0.5,
    "wobble": -0.02,
    "orientation": -2.0,
    "torque": -1e-5,
    "acceleration": -2e-6,
    "action_rate": -0.01,
    "joint_limits": -2.0,
    "termination": -20.0,
}
_TRACKING_WIDTH = 0.25
_SHORTEST_STRIDE = 0.15  # seconds in the air
_JOINT_MIDDLES = np.tile([0.0, 0.87], 4)
_JOINT_REACH = np.tile([0.52, 0.35], 4)  # from the middle to either stop
_SOFT_LIMIT = 0.9


def reward(signals: Signals) -> Array:
    """What each step of an episode is paid."""
    commands, velocity, spin = signals["commands"], signals["velocity"], signals["angular_velocity"]
    past_limit = np.abs(signals["joint_angles"] - _JOINT_MIDDLES) - _SOFT_LIMIT * _JOINT_REACH
    terms = {
        "tracking": np.exp(-_squares(commands[:, :2] - velocity[:, :2]) / _TRACKING_WIDTH),
        "turning": np.exp(-np.square(commands[:, 2] - spin[:, 2]) / _TRACKING_WIDTH),
        "air_time": _air_time(signals["contact_forces"][:, :, 2] > 0.5),
        "bounce": np.square(velocity[:, 2]),
        "wobble": _squares(spin[:, :2]),
        "orientation": _squares(signals["gravity"][:, :2]),
        "torque": _squares(signals["torques"]),
        "acceleration": _squares(_change(signals["joint_velocities"]) / DT),
        "action_rate": _squares(_change(signals["action"])),
        "joint_limits": past_limit.clip(min=0).sum(axis=1),
        "termination": signals["terminated"],
    }
    return np.asarray(np.sum([_WEIGHTS[name] * values for name, values in terms.items()], axis=0))


def progress(signals: Signals) -> Array:
    """Metres covered so far in the commanded direction. The reward never reads it."""
    commanded = signals["commands"][:, :2]
    speed = (signals["velocity"][:, :2] * commanded).sum(axis=1) / np.linalg.norm(commanded, axis=1)
    covered: Array = np.cumsum(speed) * DT
    return covered.round(2)


def _squares(values: Array) -> Array:
    return np.asarray(np.square(values).sum(axis=1))


def _change(values: Array) -> Array:
    """From the step before, and 0 on the first."""
    return np.diff(values, axis=0, prepend=values[:1])


def _air_time(on_ground: np.ndarray) -> Array:
    """For the feet that land on each step, how much longer than the shortest stride they were in the air."""
    paid = np.zeros(len(on_ground))
    steps_in_air = np.zeros(4)
    for step, feet in enumerate(on_ground):
        landed = feet & (steps_in_air > 0)
        paid[step] = (steps_in_air[landed] * DT - _SHORTEST_STRIDE).sum()
        steps_in_air = np.where(feet, 0, steps_in_air + 1)
    return paid
