"""What to train, and for how long."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from rewards.core.errors import RewardError
from rewards.core.spec.spec import Spec

BUILT_IN = ("trading", "grid")
TRAINED, BASELINE, RANDOM = "trained", "trained_on_baseline", "random_actions"  # the policies' names
DEFAULT_SECONDS, DEFAULT_SEEDS = 120.0, 3
MOST_SEEDS, MOST_EPISODES = 20, 1000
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
            raise RewardError("training needs a budget of seconds or of steps.")
        if self.seconds is not None and not 0 < self.seconds < math.inf:
            raise RewardError(f"the time budget must be above 0 seconds, not {self.seconds:g}.")
        for name, value, low, high in (
            ("number of seeds", self.seeds, 1, MOST_SEEDS),
            ("first seed", self.first_seed, 0, 2**31),
            ("number of steps", self.steps, 1, 10**10),
            ("number of episodes", self.episodes, 1, MOST_EPISODES),
        ):
            if value is not None and not low <= value <= high:
                raise RewardError(f"the {name} must be from {low} to {high:,}, not {value:,}.")

    @property
    def rewards(self) -> dict[str, Spec]:
        """What each policy is trained on."""
        return {TRAINED: self.spec} | ({BASELINE: self.baseline} if self.baseline else {})

    @property
    def where(self) -> str:
        """The environment and its settings, as --env-arg takes them."""
        settings = ", ".join(f"{key}={json.dumps(value)}" for key, value in self.settings.items())
        return f"{self.env} with {settings}" if settings else self.env

    def to_json(self) -> str:
        return json.dumps(vars(self), default=lambda spec: [spec.to_toml(), spec.source])

    @classmethod
    def from_json(cls, text: str | bytes) -> "TrainingPlan":
        fields = json.loads(text)
        return cls(**fields | {key: Spec.parse(*fields[key]) for key in ("spec", "baseline") if fields[key]})


def settings_from(texts: Mapping[str, str]) -> dict[str, Any]:
    """An environment's settings as they were typed. Each is JSON if it can be, and otherwise text."""

    def literal(text: str) -> Any:
        try:
            return json.loads(text.lower() if text in ("True", "False") else text)
        except ValueError:
            return text

    return {key: literal(text) for key, text in texts.items()}


def check_installed() -> None:
    if not all(map(find_spec, ("torch", "stable_baselines3"))):
        raise RewardError(
            "training needs torch and Stable-Baselines3. In the Reward Desk folder, run: pip install '.[train]'."
        )
