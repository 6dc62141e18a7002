"""Runs in which a threshold, a width or the weights under a `total` are wrong, and the right ones are known."""

import numpy as np

from rewards import Spec
from tests.fit.made import one_step_run

STEPS = 20


def run_of(paid, **signals):
    """Episodes × steps of each signal. The outcome `goal` is the sum of what was `paid` on each step."""
    count, steps = paid.shape
    columns = {name: values.ravel() for name, values in signals.items()}
    return one_step_run(episode=np.repeat(range(count), steps), goal=np.repeat(paid.sum(axis=1), steps), **columns)


def wrong_threshold(seed, count=200):
    """Speeds are whole numbers, and the goal counts those of 7 and over. The spec pays from 3.5."""
    random = np.random.default_rng(seed)
    speed, fuel = random.integers(0, 11, (count, STEPS)), random.uniform(size=(count, STEPS))
    spec = Spec.parse("""
        params.fast = { value = 3.5, min = 0, max = 10 }
        terms.pace = { formula = "speed > fast" }
        terms.fuel = { formula = "fuel", weight = -1 }
    """)
    return run_of((speed >= 7) - 0.5 * fuel, speed=speed, fuel=fuel), spec


def only_noise(seed, count=60):
    """The same spec, and an outcome that has nothing to do with the steps."""
    speed, fuel, noise = np.random.default_rng(seed).uniform(size=(3, count, STEPS))
    return run_of(noise, speed=(11 * speed).astype(int), fuel=fuel), wrong_threshold(seed, 1)[1]


def wrong_width(seed, count=200):
    """The goal has a width of 0.25, and the spec one of 2."""
    random = np.random.default_rng(seed)
    error, effort = random.normal(size=(count, STEPS)), random.uniform(size=(count, STEPS))
    spec = Spec.parse("""
        params.width = { value = 2, min = 0.01, max = 5 }
        terms.tracking = { formula = "exp(-error**2 / width)" }
        terms.effort = { formula = "effort", weight = -0.2 }
    """)
    return run_of(np.exp(-(error**2) / 0.25) - 0.6 * effort, error=error, effort=effort), spec


def weights_under(total, function, seed, count=200):
    """The goal has the weights 1.6, 0.3 and 0.8 under `function`, and the spec has 1, 1 and 1 under `total`."""
    a, b, c = np.random.default_rng(seed).normal(size=(3, count, STEPS))
    spec = Spec.parse(f'total = "{total}"\n' + "".join(f'terms.{name}.formula = "{name}"\n' for name in "abc"))
    return run_of(function(1.6 * a + 0.3 * b + 0.8 * c), a=a, b=b, c=c), spec


def under_a_clip(seed, count=200):
    return weights_under("clip(sum, -1, 1)", lambda paid: paid.clip(-1, 1), seed, count)


def under_tanh(seed, count=200):
    return weights_under("tanh(sum)", np.tanh, seed, count)


TOTALS = {
    "sum": lambda paid, cap: paid,
    "cap * tanh(sum / cap)": lambda paid, cap: cap * np.tanh(paid / cap),
    "clip(sum, -cap, cap)": lambda paid, cap: paid.clip(-cap, cap),
}
FAULTS = ("zone.near.threshold", "zone.mid.threshold", "sigma", "cap")


def one_wrong_knob(seed, total, name, count=100):
    """Docking, where the goal is the true return, and the knob `name` is 1.5 to 2 times too large or too small.

    Gives the run, the spec, and that knob's true value.
    """
    random = np.random.default_rng(seed)
    true = dict(zip(FAULTS, random.uniform([0.25, 1.0, 0.3, 0.9], [0.45, 1.3, 0.7, 1.6]).tolist(), strict=True))
    near, mid, sigma, cap = true.values()
    usual_distance, usual_error, usual_power = random.uniform([0.1, 0.1, 0.5], [1.6, 0.9, 3], (count, 3)).T[..., None]
    distance = np.abs(random.normal(usual_distance, 0.2, (count, STEPS)))
    error = random.normal(0, usual_error, (count, STEPS))
    power = usual_power * random.uniform(0.5, 1.5, (count, STEPS))
    zone = np.select([distance <= near, distance <= mid], [1.0, 0.3], -0.1)
    paid = TOTALS[total](np.exp(-((error / sigma) ** 2)) - 0.2 * power + zone, cap) * 0.97 ** np.arange(STEPS)
    near, mid, sigma, cap = {
        **true,
        name: float(true[name] * random.uniform(1.5, 2) ** random.choice([-1, 1])),
    }.values()
    spec = Spec.parse(f"""
        discount = 0.97
        {"" if total == "sum" else f'total = "{total}"'}
        params.sigma = {{ value = {sigma}, min = 0.05, max = 2 }}
        params.cap = {{ value = {cap}, min = 0.2, max = 4 }}
        terms.tracking = {{ formula = "exp(-(error / sigma) ** 2)" }}
        terms.energy = {{ formula = "power", weight = -0.2 }}
        terms.docking = {{ formula = "zone(distance)" }}
        [tiers.zone]
        otherwise = -0.1
        rows = [
            {{ id = "near", op = "<=", threshold = {near}, value = 1.0 }},
            {{ id = "mid", op = "<=", threshold = {mid}, value = 0.3 }},
        ]
    """)
    return run_of(paid, distance=distance, error=error, power=power), spec, true[name]
