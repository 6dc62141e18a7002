"""What to train, and for how long."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from typing import Any

from rewards.core.code import load_code
from rewards.core.errors import RewardError
from rewards.core.spec.spec import Spec
from rewards.training.packing import packed_spec, unpacked_spec

# The policies' names.
TRAINED = "trained"
BASELINE = "trained_on_baseline"
RANDOM = "random_actions"

DEFAULT_SECONDS = 120.0
DEFAULT_SEEDS = 3
MOST_SEEDS = 20
MOST_EPISODES = 1000
PREVIEW = "A short run is a preview: a longer one, or another learner, may find behaviour that this one did not."


@dataclass(frozen=True)
class TrainingPlan:
    """One learner for each reward and seed. Training ends at whichever budget is spent first."""

    env: str  # a built-in domain, or a Gymnasium id
    spec: Spec
    baseline: Spec | None = None
    seeds: int = DEFAULT_SEEDS
    first_seed: int = 0
    seconds: float | None = DEFAULT_SECONDS  # for all learners together
    steps: int | None = None  # for each learner
    episodes: int | None = None  # recorded of each learner
    settings: Mapping[str, Any] = field(default_factory=dict)  # the environment's

    def __post_init__(self) -> None:
        if self.seconds is None and self.steps is None:
            raise RewardError("training needs a budget of seconds or of steps.", code="bad-value")
        check_seconds(self.seconds)
        check_range("number of seeds", self.seeds, 1, MOST_SEEDS)
        check_range("first seed", self.first_seed, 0, 2**31)
        check_range("number of steps", self.steps, 1, 10**10)
        check_range("number of episodes", self.episodes, 1, MOST_EPISODES)

    @property
    def rewards(self) -> dict[str, Spec]:
        """What each policy is trained on, by the policy's name."""
        if self.baseline is None:
            return {TRAINED: self.spec}
        return {TRAINED: self.spec, BASELINE: self.baseline}

    @property
    def where(self) -> str:
        """The environment and its settings, as --env-arg takes them."""
        return with_settings(self.env, self.settings)

    def to_json(self) -> str:
        """The plan on one line, for the worker."""
        return json.dumps(vars(self), default=packed_spec)

    @classmethod
    def from_json(cls, text: str | bytes, *, runs_code: bool = True) -> "TrainingPlan":
        """The plan that `to_json` wrote.

        With `runs_code` it runs the code file that a reward calls, so the text must be our own. Without, the plan is
        only good for showing.
        """
        fields = json.loads(text)
        load = cache(load_code) if runs_code else None
        specs = {key: unpacked_spec(load, **fields[key]) for key in ("spec", "baseline") if fields[key]}
        return cls(**fields | specs)


def with_settings(env: str, settings: Mapping[str, Any]) -> str:
    """An environment's name, and any settings as --env-arg takes them."""
    written = ", ".join(f"{key}={json.dumps(value, default=repr)}" for key, value in settings.items())
    return f"{env} with {written}" if written else env


def check_seconds(seconds: float | None) -> None:
    """Refuse a plan's time budget unless it is above 0 and finite. None is no budget."""
    if seconds is not None and not 0 < seconds < math.inf:
        raise RewardError(f"the time budget must be above 0 seconds, not {seconds:g}.", code="bad-value")


def check_range(what: str, value: int | None, low: int, high: int) -> None:
    """Refuse a plan's number that is out of range. None is no number."""
    if value is not None and not low <= value <= high:
        raise RewardError(f"the {what} must be from {low} to {high:,}, not {value:,}.", code="bad-value")


def check_installed() -> None:
    """Refuse to go on without the packages that training needs. It imports neither."""
    if not all(map(find_spec, ("torch", "stable_baselines3"))):
        raise RewardError(
            "training needs torch and Stable-Baselines3. In the Reward Desk folder, run: pip install '.[train]'.",
            code="missing-extra",
        )
