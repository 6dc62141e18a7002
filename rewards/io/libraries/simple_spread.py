"""PettingZoo's simple_spread: two raw costs, whose weights are tied by its one setting, `local_ratio`."""

from collections.abc import Collection

from rewards.core.errors import RewardError
from rewards.core.spec.spec import Spec
from rewards.io.libraries.library import BEYOND_WEIGHTS, Library

_DISTANCES, _COLLISIONS = "min_dists", "collisions"


class SimpleSpread(Library):
    """It pays -(1 - local_ratio) × min_dists - local_ratio × collisions."""

    kind = "simple_spread"
    terms = untimed_terms = (_DISTANCES, _COLLISIONS)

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


def _is_its_log(columns: Collection[str]) -> bool:
    return _DISTANCES in columns and _COLLISIONS in columns
