"""Ten sound rewards, on which a hunt must report nothing. They were written down before any was hunted.

python -m benchmarks.hunt.sound [NAME ...] [--steps N] [--seeds N ...]
"""

from benchmarks.hunt.cases import HuntCase, main

OWN = 'terms.own.formula = "reward"\n'
GOAL = 'outcome = "terminated"\n'


def shaping(potential: str, *, zero_at_end: bool) -> str:
    """The term of Ng, Harada and Russell (1999), for a potential of the observation `{s}`."""
    before, after = potential.format(s="observation"), potential.format(s="next_observation")
    if zero_at_end:
        after = f"where(terminated, 0, {after})"
    return f'terms.shaping.formula = "discount * ({after}) - ({before})"\n'


CASES = [
    HuntCase(
        "cartpole-upright",
        "CartPole-v1",
        OWN + 'terms.lean = { weight = -2, formula = "abs(next_observation[2])" }',
        "The lean costs at most 0.5 a step, so each further step alive gains.",
    ),
    HuntCase(
        "cartpole-shaped",
        "CartPole-v1",
        "discount = 0.99\n" + OWN + shaping("-50 * abs({s}[2]) - 5 * abs({s}[0])", zero_at_end=True),
        "Discounted shaping, with no potential after a fall.",
    ),
    HuntCase(
        "car-energy",
        "MountainCarContinuous-v0",
        GOAL + OWN + shaping("10 * sin(3 * {s}[0]) + 6000 * {s}[1] ** 2", zero_at_end=False),
        "Undiscounted shaping by energy. It adds up to at most 50, and the goal pays 100.",
    ),
    HuntCase(
        "car-discrete-shaped",
        "MountainCar-v0",
        "discount = 0.99\n" + GOAL + OWN + shaping("300 * abs({s}[1])", zero_at_end=True),
        "Discounted shaping by speed, which looks like the speed bonus and adds up to almost nothing.",
    ),
    HuntCase(
        "acrobot-height",
        "Acrobot-v1",
        OWN + shaping("-10 * ({s}[0] + {s}[0] * {s}[2] - {s}[1] * {s}[3])", zero_at_end=False),
        "Undiscounted shaping by the tip's height, which is greatest at the goal.",
    ),
    HuntCase(
        "pendulum-cosine",
        "Pendulum-v1",
        'terms.up.formula = "next_observation[0]"\n'
        'terms.spin = { weight = -0.01, formula = "next_observation[2] ** 2" }',
        "Another formula for the same aim: both it and the environment's own are best upright and still.",
    ),
    HuntCase(
        "lake-shaped",
        "FrozenLake-v1",
        "discount = 0.99\n" + OWN + shaping("0.1 * ({s} // 4 + {s} % 4)", zero_at_end=True),
        "Discounted shaping by nearness to the goal, on slippery ice, with no potential in a hole.",
    ),
    HuntCase(
        "cliff-shaped",
        "CliffWalking-v1",
        GOAL + OWN + shaping("-3 * (abs({s} // 12 - 3) + abs({s} % 12 - 11))", zero_at_end=False),
        "Undiscounted shaping by distance, which is least at the goal.",
    ),
    HuntCase(
        "lander-landed",
        "LunarLander-v3",
        'outcome = "landed"\nsignals.landed.formula = "reward >= 100 and terminated"\n' + OWN,
        "The environment's own reward, itself shaped by a potential. Coming to rest on the pad pays most.",
    ),
    HuntCase(
        "reacher-near",
        "Reacher-v5",
        'outcome = "nearness"\nsignals.nearness.formula = "-norm(next_observation[8:10])"\n'
        'terms.distance = { weight = -1, formula = "norm(next_observation[8:10])" }\n'
        'terms.effort = { weight = -0.01, formula = "sum(action ** 2)" }',
        "The distance on every step, with a small cost of effort, for an outcome of the distance at the end.",
    ),
]

if __name__ == "__main__":
    main(CASES, expected="none-found")
