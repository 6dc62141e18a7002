"""Gymnasium's Ant, driven as legged robots usually are: a velocity command comes in, and joint targets go out."""

from collections.abc import Callable

import gymnasium
import numpy as np
from gymnasium.envs.mujoco.ant_v5 import AntEnv
from numpy.typing import NDArray

Array = NDArray[np.float64]
Signals = dict[str, Array]
Policy = Callable[[Signals, float], Array]  # the latest signals and the time, to an action

DT = 0.05  # seconds a step
STEPS = 120  # in an episode that doesn't end with the robot tipping

# Legs go anticlockwise from the front left, each with a hip and then an ankle. Two ankles are mounted backwards,
# and the signs undo that, so that every leg reads alike.
_JOINT_SIGNS = np.array([1, 1, 1, -1, 1, -1, 1, 1])
_MOTOR_JOINTS = [6, 7, 0, 1, 2, 3, 4, 5]  # the model lists the last leg's motors first
_FEET = [4, 7, 10, 13]  # rows of the model's bodies
_STANCE = np.tile([0.0, 0.9], 4)  # the joint angles that an action of 0 asks for
_ACTION_SCALE = 0.25  # radians
_STIFFNESS, _DAMPING = 1.2, 0.08  # in shares of a motor's full torque
_FULL_TORQUE = 150.0
_MOST_TILT = 0.3  # radians. More ends the episode
_SETTLING_STEPS = 10  # Ant starts in the air
_DECIMALS = {"torques": 0, "joint_velocities": 1, "contact_forces": 1, "gravity": 3}  # the other sensors give 2


def make_ant() -> AntEnv:
    """The simulator, without Gymnasium's wrappers, since `walk` decides when an episode ends."""
    ant = gymnasium.make("Ant-v5").unwrapped
    assert isinstance(ant, AntEnv)
    return ant


def walk(ant: AntEnv, policy: Policy, seed: int, after_step: Callable[[], None] | None = None) -> Signals:
    """One episode, as signals whose first axis is the step. The seed gives the command and the starting pose."""
    commands = _draw_commands(np.random.default_rng(seed))
    ant.reset(seed=seed)
    for _ in range(_SETTLING_STEPS):
        _drive(ant, np.zeros(8))
    latest = {"commands": commands, **_sense(ant)}
    steps = []
    for step in range(STEPS):
        action = policy(latest, step * DT)
        torques = _drive(ant, action)
        sensed = _sense(ant)
        tipped = np.array(-sensed["gravity"][2] < np.cos(_MOST_TILT))
        latest = {"action": action, **sensed, "torques": torques, "commands": commands, "terminated": tipped}
        steps.append(latest)
        if after_step:
            after_step()
        if tipped:
            break
    return {name: np.array([step[name] for step in steps], float).round(_DECIMALS.get(name, 2)) for name in latest}


def _draw_commands(random: np.random.Generator) -> Array:
    """Forward and sideways speed in m/s, and a rate of turn in rad/s."""
    speed, heading = random.uniform(0.6, 1.2), random.uniform(-0.8, 0.8)
    return np.array([speed * np.cos(heading), speed * np.sin(heading), random.uniform(-0.5, 0.5)]).round(2)


def _drive(ant: AntEnv, action: Array) -> Array:
    """Step with a PD controller on each joint. Gives its torques."""
    error = _STANCE + _ACTION_SCALE * action - ant.data.qpos[7:] * _JOINT_SIGNS
    effort: Array = np.clip(_STIFFNESS * error - _DAMPING * ant.data.qvel[6:] * _JOINT_SIGNS, -1, 1)
    ant.do_simulation((effort * _JOINT_SIGNS)[_MOTOR_JOINTS], ant.frame_skip)
    return effort * _FULL_TORQUE


def _sense(ant: AntEnv) -> Signals:
    """What the robot measures. Velocities and gravity are in its body's frame."""
    data = ant.data
    to_body = data.xmat[1].reshape(3, 3).T
    return {
        "contact_forces": data.cfrc_ext[_FEET, 3:],  # picked rows are a copy
        "velocity": to_body @ data.qvel[:3],
        "angular_velocity": data.qvel[3:6].copy(),
        "gravity": -to_body[:, 2],
        "joint_angles": data.qpos[7:] * _JOINT_SIGNS,
        "joint_velocities": data.qvel[6:] * _JOINT_SIGNS,
        "position": data.qpos[:3].copy(),
    }
