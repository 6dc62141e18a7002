"""docs/examples/legged.toml pays what legged_gym's environment would, in the scores and in the torch export."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from rewards import Run, Spec, score
from rewards.io.export import export

torch = pytest.importorskip("torch")

EXAMPLE = Path(__file__).parents[2] / "docs/examples/legged.toml"
ROBOTS, STEPS, DT = 12, 80, 0.02  # as many robots as joints
FEET, PENALISED = [4, 8, 12, 16], [2, 3, 6, 7, 10, 11, 14, 15]
STANCE = np.array([0.1, 0.8, -1.5, -0.1, 0.8, -1.5, 0.1, 1, -1.5, -0.1, 1, -1.5])
LOWER, UPPER = np.tile([-0.8, -1, -2.7], 4), np.tile([0.8, 4.2, -0.9], 4)
WEIGHTS = {
    **{"tracking_lin_vel": 5, "tracking_ang_vel": 3, "lin_vel_z": -2, "ang_vel_xy": -0.05, "orientation": -0.7},
    **{"base_height": -3, "torques": -1e-5, "dof_vel": -1e-4, "dof_acc": -2.5e-8, "action_rate": -0.01},
    **{"dof_pos_limits": -0.3, "dof_vel_limits": -0.2, "torque_limits": -0.02, "stand_still": -0.1},
    **{"feet_air_time": 1.5, "collision": -1, "stumble": -0.4, "feet_contact_forces": -0.01, "termination": -50},
}
PARAMS = {"soft_dof_pos_limit": 0.9, "soft_dof_vel_limit": 0.8, "soft_torque_limit": 0.7, "tracking_sigma": 0.5}


class Simulator:
    """Random readings, paid with buffers that are kept and cleared as a batched environment's are.

    With `carries_over`, the last actions and contacts outlive a reset, as in legged_gym, and are among the signals.
    """

    def __init__(self, carries_over):
        self.rng = np.random.default_rng(0)
        self.carries_over = carries_over
        self.actions, self.speeds = np.zeros((2, ROBOTS, 12))
        self.contacts = np.zeros((ROBOTS, 4), dtype=bool)
        self.air_time = np.zeros((ROBOTS, 4))

    def readings(self):
        def normal(spread, *shape):
            return self.rng.normal(0, spread, (ROBOTS, *shape))

        def chance(probability, *shape):
            return self.rng.random((ROBOTS, *shape)) < probability

        forces = normal(60, 17, 3) * chance(0.1, 17, 1)
        forces[:, FEET] = normal(60, 4, 3) * chance(0.4, 4, 1)
        return {
            "commands": normal(0.4, 4) * chance(0.7, 1),
            "base_lin_vel": normal(0.4, 3),
            "base_ang_vel": normal(0.4, 3),
            "projected_gravity": normal(0.3, 3),
            "root_states": 0.3 + normal(0.1, 13),
            "measured_heights": normal(0.05, 187),
            "dof_pos": STANCE + normal(0.6, 12),
            "dof_vel": normal(10, 12),
            "torques": normal(15, 12),
            "actions": normal(1, 12),
            "contact_forces": forces,
            "terminated": chance(0.08),
            "truncated": chance(0.03),
        }

    def step(self):
        """The signals, each term before its weight, and which robots' episodes end."""
        now = self.readings()
        terms = {name: np.zeros(ROBOTS) for name in WEIGHTS}
        if self.carries_over:
            now |= {"last_actions": self.actions.copy(), "last_contacts": self.contacts.copy()}
        ended = now["terminated"] | now["truncated"]
        for robot in range(ROBOTS):
            own = {name: values[robot] for name, values in now.items()}
            for name, value in self.terms(robot, **own).items():
                terms[name][robot] = value
            self.actions[robot], self.speeds[robot] = own["actions"], own["dof_vel"]
            if ended[robot]:
                self.speeds[robot] = self.air_time[robot] = 0
                if not self.carries_over:
                    self.actions[robot] = self.contacts[robot] = 0
        return now, terms, ended

    def terms(self, robot, commands, base_lin_vel, base_ang_vel, dof_pos, dof_vel, torques, contact_forces, **more):
        speed = np.hypot(commands[0], commands[1])
        margin = (UPPER - LOWER) * (1 - 0.9) / 2
        feet = contact_forces[FEET]
        landings = self.landings(robot, feet)
        return {
            "tracking_lin_vel": np.exp(-(np.hypot(*(commands[:2] - base_lin_vel[:2])) ** 2) / 0.5),
            "tracking_ang_vel": np.exp(-((commands[2] - base_ang_vel[2]) ** 2) / 0.5),
            "lin_vel_z": base_lin_vel[2] ** 2,
            "ang_vel_xy": base_ang_vel[0] ** 2 + base_ang_vel[1] ** 2,
            "orientation": more["projected_gravity"][0] ** 2 + more["projected_gravity"][1] ** 2,
            "base_height": (more["root_states"][2] - more["measured_heights"].mean() - 0.25) ** 2,
            "torques": torques @ torques,
            "dof_vel": dof_vel @ dof_vel,
            "dof_acc": np.square(dof_vel - self.speeds[robot]).sum() / DT**2,
            "action_rate": np.square(more["actions"] - self.actions[robot]).sum(),
            "dof_pos_limits": np.abs(dof_pos - dof_pos.clip(LOWER + margin, UPPER - margin)).sum(),
            "dof_vel_limits": sum(min(abs(one) - 21 * 0.8, 1) for one in dof_vel if abs(one) > 21 * 0.8),
            "torque_limits": sum(abs(one) - 33.5 * 0.7 for one in torques if abs(one) > 33.5 * 0.7),
            "stand_still": np.abs(dof_pos - STANCE).sum() if speed < 0.1 else 0,
            "feet_air_time": sum(seconds - 0.5 for seconds in landings) if speed > 0.1 else 0,
            "collision": sum(np.linalg.norm(contact_forces[body]) > 0.1 for body in PENALISED),
            "stumble": any(np.hypot(x, y) > 5 * abs(z) for x, y, z in feet),
            "feet_contact_forces": sum(max(np.linalg.norm(force) - 100, 0) for force in feet),
            "termination": more["terminated"] and not more["truncated"],
        }

    def landings(self, robot, feet):
        """The seconds in the air of each foot that lands. A foot is down if it touches now, or did a step ago."""
        seconds = []
        for foot, force in enumerate(feet):
            is_down = force[2] > 1 or self.contacts[robot, foot]
            self.contacts[robot, foot] = force[2] > 1
            if is_down and self.air_time[robot, foot] > 0:
                seconds.append(self.air_time[robot, foot] + DT)
            self.air_time[robot, foot] = 0 if is_down else self.air_time[robot, foot] + DT
        return seconds


@pytest.fixture(scope="module", params=[False, True], ids=["episodes apart", "buffers carried over"])
def played(request):
    """The signals, the payments by term, the reward and the first steps, each by step and robot."""
    simulator = Simulator(request.param)
    signals, terms, ended = zip(*(simulator.step() for _ in range(STEPS)), strict=True)
    paid = {name: weight * DT * np.array([step[name] for step in terms]) for name, weight in WEIGHTS.items()}
    shaped = sum(amounts for name, amounts in paid.items() if name != "termination")
    assert all(amounts.any() for amounts in paid.values()) and 0.1 < (shaped > 0).mean() < 0.9
    starts = np.array([np.ones(ROBOTS, dtype=bool), *ended[:-1]])
    stacked = {name: np.array([step[name] for step in signals]) for name in signals[0]}
    return stacked, paid, shaped.clip(min=0) + paid["termination"], starts


@pytest.fixture(scope="module")
def spec():
    example = Spec.load(EXAMPLE)
    assert set(example.model.terms) == set(WEIGHTS) and len(WEIGHTS) == 19
    return example.set(WEIGHTS | PARAMS)


def by_robot(values):
    """One robot's steps after another's."""
    return values.swapaxes(0, 1).reshape(ROBOTS * STEPS, *values.shape[2:])


def run_of(signals, starts):
    columns = {name: by_robot(values).astype(float).tolist() for name, values in signals.items()}
    return Run(pa.table({"episode": by_robot(starts).cumsum(), **columns}))


def test_the_formulas_equal_a_calculation_step_by_step(played, spec):
    signals, paid, reward, starts = played
    run = run_of(signals, starts)
    scores = score(run, spec)
    steps = [scores.steps(*key) for key in run.ids]
    for name, amounts in paid.items():
        assert np.concatenate([episode[name] for episode in steps]) == pytest.approx(by_robot(amounts)), name
    assert np.concatenate([episode.sum(axis=1) for episode in steps]) == pytest.approx(by_robot(reward))


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-12), (torch.float32, 1e-5)])
def test_the_torch_export_equals_it_with_resets(played, spec, dtype, tolerance):
    signals, paid, reward, starts = played
    exported = export(spec, "torch", run_of(signals, starts))
    assert exported.check.passed
    module, by_term, whole = {}, {}, {}
    exec(exported.code, module)
    # The simulator writes each step into the same tensors.
    buffers = {name: torch.as_tensor(values[0].copy()) for name, values in signals.items()}
    buffers = {name: buffer.to(dtype) if buffer.is_floating_point() else buffer for name, buffer in buffers.items()}
    for step in range(STEPS):
        for name, buffer in buffers.items():
            buffer.copy_(torch.as_tensor(signals[name][step]))
        reset = torch.as_tensor(starts[step])
        terms = module["reward_terms"](buffers, by_term, reset)
        found = np.array([terms[name] for name in paid])
        assert np.abs(found - [amounts[step] for amounts in paid.values()]).max() < tolerance, step
        total = module["reward"](buffers, whole, reset)
        assert total.dtype == dtype and np.abs(total.numpy() - reward[step]).max() < tolerance, step
