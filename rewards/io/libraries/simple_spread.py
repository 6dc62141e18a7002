"""PettingZoo's simple_spread: two raw costs, whose weights are tied by its one setting, `local_ratio`."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from rewards.core.errors import RewardError
from rewards.core.notes import Note
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.building import Inferred
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.libraries.checking import reproduces
from rewards.io.libraries.library import BEYOND_WEIGHTS, Library
from rewards.io.options import Options

_DISTANCES, _COLLISIONS = "min_dists", "collisions"
_BENCHMARK = ("rew", _COLLISIONS, _DISTANCES, "occupied_landmarks")  # mpe2's info["benchmark_data"], a plain tuple


class SimpleSpread(Library):
    """It pays -(1 - local_ratio) × min_dists - local_ratio × collisions."""

    kind = "simple_spread"
    terms = untimed_terms = (_DISTANCES, _COLLISIONS)

    def whole_spec(self, run: Run, options: Options, outcome: str | None, facts: Mapping[str, Any]) -> Inferred | None:
        """For a log with mpe2's unnamed tuple, if it is this scenario's and some `local_ratio` gives the reward."""
        by_leaf = {leaf(name): name for name in run.signals}
        columns = {name: by_leaf.get(f"benchmark_data_{index}", "") for index, name in enumerate(_BENCHMARK)}
        if not all(columns.values()) or (ratio := _local_ratio(run, columns)) is None:
            return None
        writer = SpecWriter(run.name, options, outcome=outcome, trainer={"kind": self.kind})
        for name, weight in {_COLLISIONS: -ratio, _DISTANCES: ratio - 1}.items():
            writer.signals[name] = {"column": columns[name]}
            writer.terms[name] = {"weight": round(weight, 6) + 0.0, "formula": name}
        if not reproduces(run, spec := writer.spec()):
            return None
        about = f"This is simple_spread's reward, with a local_ratio of {ratio:g}. Its terms are in benchmark_data."
        return Inferred(spec, [Note("known-library", about)])

    def preferred_columns(self, columns: Collection[str]) -> list[str]:
        return [_DISTANCES, _COLLISIONS] if _is_its_log(columns) else []

    def subtotals(self, columns: Collection[str]) -> list[str]:
        """Its benchmark_rew passes for a term in a log without collisions."""
        return [name for name in columns if name.lower() == "benchmark_rew"] if _is_its_log(columns) else []

    def completed_weights(self, columns: Collection[str], weights: dict[str, float]) -> dict[str, float] | None:
        """The two add up to -1, which gives the weight of collisions even if there were none."""
        if not _is_its_log(columns) or _DISTANCES not in weights:
            return None
        return weights if _COLLISIONS in weights else {**weights, _COLLISIONS: -1 - weights[_DISTANCES]}

    def gymnasium_code(self, spec: Spec, weights: dict[str, float], env: str) -> str:
        """The call with the `local_ratio` that gives these weights, if one does."""
        ratio = -weights.get(_COLLISIONS, 0.0)
        if abs(sum(weights.values()) + 1) > 1e-9 or not 0 <= ratio <= 1 or len(weights) != 2:
            raise RewardError(
                "simple_spread has one setting, local_ratio: collisions must weigh -local_ratio and min_dists "
                f"-(1 - local_ratio), so the two must add up to -1. {BEYOND_WEIGHTS}",
                code="unsupported",
            )
        call = f"env = simple_spread.parallel_env(local_ratio={ratio + 0.0!r})"  # adding 0 turns -0.0 into 0.0
        return f"# With your own import of simple_spread, and any other arguments that you had:\n{call}\n"


def _local_ratio(run: Run, columns: dict[str, str]) -> float | None:
    """The reward plus min_dists is local_ratio × (min_dists - collisions). None for another scenario's tuple."""
    total, collisions, distances = (np.asarray(run.numbers(columns[name])) for name in _BENCHMARK[:3])
    is_known = np.isfinite(distances - collisions) & (distances != collisions)
    if not is_known.any() or not np.allclose(total, -collisions - distances, atol=1e-3, equal_nan=True):
        return None
    paid = np.asarray(run.numbers("reward")) + distances
    ratio = round(float(np.median(paid[is_known] / (distances - collisions)[is_known])), 6)
    return ratio + 0.0 if 0 <= ratio <= 1 else None


def _is_its_log(columns: Collection[str]) -> bool:
    return _DISTANCES in columns and _COLLISIONS in columns
