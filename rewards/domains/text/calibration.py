"""Turn Fast-DetectGPT's curvature into a probability."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Flags, Floats

FEWEST = 5  # texts of each kind


def probability(curvature: Floats, line: tuple[float, float]) -> Floats:
    """The chance that each text is AI-written: sigmoid(slope × curvature + offset), for a `line` of those two.

    >>> probability(np.array([1.5]), (2.0, -3.0)).tolist()  # 2 × 1.5 - 3 is 0
    [0.5]
    """
    slope, offset = line
    return np.asarray(expit(slope * curvature + offset))


def check_enough(is_ai: Flags, has: str = "this file has {} and {}") -> None:
    """Refuse too few texts of either kind. `has` ends the message, and takes the counts of AI and human texts."""
    counts = int(is_ai.sum()), int((~is_ai).sum())
    if min(counts) < FEWEST:
        raise RewardError(
            f"a calibration needs {FEWEST} AI and {FEWEST} human texts, and {has.format(*counts)}.", code="missing-data"
        )


def fit(curvature: Floats, is_ai: Flags) -> tuple[float, float]:
    """The slope and offset for `probability`, from labelled texts. Those with no curvature are left out.

    It is logistic regression with both kinds weighted equally. A slight ridge keeps a perfect split finite.
    """
    known = np.isfinite(curvature)
    curvature, is_ai = curvature[known], is_ai[known]
    check_enough(is_ai, "the file given to --calibrate has only {} and {} that can be measured")
    weights = np.where(is_ai, 0.5 / is_ai.sum(), 0.5 / (~is_ai).sum())
    signs = np.where(is_ai, 1, -1)

    def loss(line: Floats) -> float:
        slope, offset = line
        return float(weights @ np.logaddexp(0, -signs * (slope * curvature + offset)) + 1e-6 * slope**2)

    slope, offset = minimize(loss, np.zeros(2), method="BFGS", options={"gtol": 1e-8}).x
    return float(slope), float(offset)
