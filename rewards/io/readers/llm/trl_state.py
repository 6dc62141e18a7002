"""What `trainer_state.json` tells of the completions beside it: evaluations, reward functions and their weights."""

import json
import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from rewards.core.errors import RewardError
from rewards.io.folders import natural_order
from rewards.io.infer.advantage_fit import Weights
from rewards.io.reader import Source

STATE = "trainer_state.json"
_EVALUATION = re.compile(r"eval_(.*_)?(reward|runtime)")


@dataclass(frozen=True)
class TrainerHistory:
    """A trainer's logged means. It is empty where there is no state."""

    training: dict[int, dict[str, float]] = field(default_factory=dict)  # by step, where completions were generated
    evaluated: dict[int, int | None] = field(default_factory=dict)  # by step, the number of prompts if it is known
    last_step: int = -1  # a checkpoint's state says nothing of later steps

    def functions(self, columns: list[str]) -> list[str]:
        """Those of `columns` that are reward functions."""
        return [name for name in columns if any(_mean_of(name) in entry for entry in self.training.values())]

    def weights(self, functions: list[str]) -> Weights:
        """The weights with which the functions' means add up to the mean reward, if just one set does."""
        means, rewards = self._means(functions)
        if not functions or len(rewards) <= len(functions):
            return {}
        weights, _, rank, _ = np.linalg.lstsq(means.to_numpy(), rewards, rcond=1e-4)
        weights = np.array([float(f"{weight:.4g}") for weight in weights.round(5)])
        if rank < len(functions) or not np.allclose(means @ weights, rewards, atol=1e-5):
            return {}
        return dict(zip(functions, weights.tolist(), strict=True))

    def scale(self, ratios: Weights, table: pd.DataFrame, steps: "pd.Series[Any]") -> float | None:
        """The factor that turns the reward under `ratios` into the logged mean, if one does.

        `table` has the functions' values on training rows, and `steps` each row's step.
        """
        weights = np.array(list(ratios.values()))
        means, rewards = self._means(list(ratios))
        if len(rewards) and np.ptp(weights) > 1e-3 and np.allclose(means.sum(axis=1), rewards, atol=1e-5):
            return None  # some releases logged the sum without its weights
        table = table[list(ratios)]
        own = (table * weights).sum(axis=1, min_count=1).groupby(steps).mean().dropna()
        own = own[own.index.isin(list(self.training))]
        # A logged mean may cover several batches, and any one pair of numbers has a factor.
        if len(own) > 1 and (factor := _factor(own, [self.training[step]["reward"] for step in own.index])):
            return factor
        if len(rewards) > 1 or table.notna().all(axis=None):  # a function's mean leaves out its Nones
            return _factor(means @ weights, rewards)
        return None

    def other_means(self, table: pd.DataFrame, steps: "pd.Series[Any]") -> list[str]:
        """The functions whose column never has the mean that the trainer logged for its step."""
        own = table.groupby(steps).mean()
        differing = []
        for name in self.functions(list(table.columns)):
            logged = [self.training.get(step, {}).get(_mean_of(name), math.nan) for step in own.index]
            gaps = (own[name] - logged).abs().dropna()
            if len(gaps) and gaps.min() > 1e-5:
                differing.append(name)
        return differing

    def _means(self, functions: list[str]) -> tuple[pd.DataFrame, Any]:
        """The functions' means and the mean reward, on the steps that have them all."""
        keys = [*map(_mean_of, functions), "reward"]
        rows = [[entry.get(key) for key in keys] for entry in self.training.values()]
        table = pd.DataFrame(rows, columns=keys, dtype=float).dropna()
        return table[keys[:-1]], table["reward"].to_numpy()


def history_near(source: Source) -> TrainerHistory:
    """The history that goes with a file of completions: beside it, above it, or in the last checkpoint."""
    if not source.files:
        return TrainerHistory()
    folder = source.path.resolve().parent
    checkpoints = sorted(folder.parent.glob("checkpoint-*"), key=natural_order, reverse=True)
    states = (place / STATE for place in (folder, folder.parent, *checkpoints))
    state = next((state for state in states if source.may_read(state) and state.is_file()), None)
    if state is None:
        return TrainerHistory()
    try:
        return _history([_finite_numbers(entry) for entry in json.loads(state.read_bytes())["log_history"]])
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        raise RewardError(f"{state} is damaged. Mend it or move it away.", code="unreadable") from None


def _finite_numbers(entry: dict[str, Any]) -> dict[str, float]:
    return {key: value for key, value in entry.items() if isinstance(value, int | float) and math.isfinite(value)}


def _history(entries: list[dict[str, float]]) -> TrainerHistory:
    evaluated: dict[int, int | None] = {}
    for entry in entries:
        if any(map(_EVALUATION.fullmatch, entry)):  # there is an entry for each evaluation set
            step = int(entry["step"])
            evaluated[step] = ((evaluated.get(step) or 0) + _prompts_in(entry)) or None
    training = {int(entry["step"]): entry for entry in entries if "reward" in entry}
    return TrainerHistory(training, evaluated, max((int(entry["step"]) for entry in entries), default=-1))


def _prompts_in(entry: dict[str, float]) -> int:
    """An evaluation's size is logged only as its time and its speed."""
    sets = [key.removesuffix("runtime") for key in entry if key.endswith("_runtime")]
    prompts = sum(entry[f"{name}runtime"] * entry.get(f"{name}samples_per_second", 0) for name in sets)
    return round(prompts) if 0 < prompts < 2**31 else 0


def _mean_of(function: str) -> str:
    return f"rewards/{function}/mean"


def _factor(own: Any, logged: Any) -> float | None:
    own, logged = np.asarray(own, dtype=float), np.asarray(logged, dtype=float)
    if not own.any():
        return None
    factor = float(own @ logged / (own @ own))
    return factor if factor and np.allclose(factor * own, logged, atol=1e-4) else None
