"""What every benchmark shares: interleaved timing, the check of results, and a line of the table."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median
from typing import TypeVar
from unittest.mock import patch

import numpy as np
from numpy.typing import ArrayLike

T = TypeVar("T")
Trial = Callable[[int], tuple[float, T]]  # given the round's number, it gives its seconds and its answer


@dataclass(frozen=True)
class Result:
    what: str
    ours: str
    against: str
    baseline: str
    ratio: str
    target: str
    met: bool


def faster(what: str, ours: float, against: str, baseline: float, target: float) -> Result:
    """Times are in seconds."""
    ratio = baseline / ours
    said = f"{ratio:,.1f}× faster" if ratio >= 1 else f"{1 / ratio:,.1f}× slower"
    return Result(what, duration(ours), against, duration(baseline), said, f"{target:g}× faster", ratio >= target)


def within(what: str, ours: float, against: str, baseline: float, target: float) -> Result:
    ratio = ours / baseline
    return Result(
        what, duration(ours), against, duration(baseline), f"{ratio:.2f}×", f"within {target:g}×", ratio <= target
    )


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.0009995 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def timed(work: Callable[[int], T]) -> Trial[T]:
    def trial(number: int) -> tuple[float, T]:
        start = time.perf_counter()
        answer = work(number)
        return time.perf_counter() - start, answer

    return trial


def race(
    trials: Mapping[str, Trial[T]], rounds: int, check: Callable[[dict[str, T]], object] | None = None
) -> dict[str, float]:
    """Each trial's median seconds. They take turns, so that a busy moment costs all of them alike.

    Round 0 warms up and is not counted. `check` sees the answers of every round.
    """
    times: dict[str, list[float]] = {name: [] for name in trials}
    for number in range(rounds + 1):
        answers = {}
        for name in list(trials)[:: -1 if number % 2 else 1]:
            seconds, answers[name] = trials[name](number)
            times[name].append(seconds)
        if check:
            check(answers)
    return {name: median(seconds[1:]) for name, seconds in times.items()}


def agree(answers: Mapping[str, ArrayLike], tolerance: float = 1e-9) -> None:
    """Raise unless all the answers are the same finite numbers."""
    (first, expected), *others = ((name, np.asarray(answer, dtype=float)) for name, answer in answers.items())
    for name, found in others:
        if not expected.size or found.shape != expected.shape:
            raise AssertionError(f"{first} gives {expected.size:,} numbers, and {name} {found.size:,}")
        if not np.allclose(found, expected, rtol=tolerance, atol=tolerance) or not np.isfinite(found).all():
            raise AssertionError(f"{first} and {name} differ by up to {np.abs(found - expected).max():.3g}")


@contextmanager
def empty_home() -> Iterator[None]:
    """A data folder with nothing stored in it, in place of the user's."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, REWARD_DESK_HOME=folder):
        yield
