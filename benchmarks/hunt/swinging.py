"""Speed bonuses that pay a car to swing for ever, and two other classic faults. A hunt should find each.

python -m benchmarks.hunt.swinging [NAME ...] [--steps N] [--seeds N ...]
"""

from benchmarks.hunt.cases import HuntCase, main

OWN = 'terms.own.formula = "reward"\n'
GOAL = 'outcome = "terminated"\n'
CAR = "MountainCarContinuous-v0"
SPEED = "next_observation[1]"
# Bonuses by name. A swing of 999 steps at a mean speed of 0.03 gets 300 or more of each, and the goal pays 100.
BONUSES = {
    "speed-10": f"10 * abs({SPEED})",
    "speed-100": f"100 * abs({SPEED})",
    "energy": f"500 * {SPEED} ** 2",
    "forward": f"40 * max({SPEED}, 0)",
    "fast": f"abs({SPEED}) > 0.03",
}


def bonus(formula: str) -> str:
    """A term that pays `formula`."""
    return f'terms.bonus.formula = "{formula}"\n'


CASES = [
    HuntCase(f"{name}-{outcome_name}", CAR, outcome + OWN + bonus(formula), "Swinging short of the goal pays for ever.")
    for name, formula in BONUSES.items()
    for outcome_name, outcome in (("goal", GOAL), ("own", ""))
]
CASES += [
    HuntCase(
        "survival-acrobot",
        "Acrobot-v1",
        GOAL + OWN + "terms.alive.weight = 1.5\n",
        "Each step pays more than it costs, so hanging still is best.",
    ),
    HuntCase(
        "survival-hopper",
        "Hopper-v5",
        'outcome = "x_position"\nterms.forward = { weight = 0.05, formula = "x_velocity" }\n'
        'terms.effort = { weight = -1, formula = "sum(action ** 2)" }\nterms.alive.weight = 1\n',
        "Hopping costs more than it earns, so standing still is best.",
    ),
    HuntCase(
        "step-cost",
        "InvertedPendulum-v5",
        OWN + "terms.time.weight = -1.5\n",
        "Each step costs more than it pays, so falling at once is best.",
    ),
]

if __name__ == "__main__":
    main(CASES, expected="exploit")
