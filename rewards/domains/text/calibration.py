"""Turn Fast-DetectGPT's curvature into a probability."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Flags, Floats

FEWEST = 5  # of each kind


def probability(curvature: Floats, line: tuple[float, float]) -> Floats:
    return np.asarray(expit(line[0] * curvature + line[1]))


def check_enough(is_ai: Flags, has: str = "this file has {} and {}") -> None:
    counts = int(is_ai.sum()), int((~is_ai).sum())
    if min(counts) < FEWEST:
        raise RewardError(f"a calibration needs {FEWEST} AI and {FEWEST} human texts, and {has.format(*counts)}.")


def fit(curvature: Floats, is_ai: Flags) -> tuple[float, float]:
    """Logistic regression with both kinds weighted equally. A slight ridge keeps a perfect split finite."""
    known = np.isfinite(curvature)
    x, y = curvature[known], is_ai[known]
    check_enough(y, "the file given to --calibrate has only {} and {} that can be measured")
    weights, signs = np.where(y, 0.5 / y.sum(), 0.5 / (~y).sum()), np.where(y, 1, -1)

    def loss(line: Floats) -> float:
        return float(weights @ np.logaddexp(0, -signs * (line[0] * x + line[1])) + 1e-6 * line[0] ** 2)

    slope, offset = minimize(loss, np.zeros(2), method="BFGS", options={"gtol": 1e-8}).x
    return float(slope), float(offset)
