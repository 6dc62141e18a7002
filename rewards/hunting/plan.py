"""Where to hunt, under what reward, and for how long."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rewards.core.code import load_code
from rewards.core.spec.spec import Spec
from rewards.training.packing import packed_spec, unpacked_spec
from rewards.training.plan import check_range, check_seconds, with_settings

HUNT_SECONDS = 60.0
MEND_SECONDS = 180.0  # for all of its rounds
MOST_CORES = 64


@dataclass(frozen=True)
class HuntPlan:
    """One hunt. With `steps` the clock is not read, and the result is the same every time, on any number of cores."""

    env: str  # a built-in domain, or a Gymnasium id
    spec: Spec
    settings: Mapping[str, Any] = field(default_factory=dict)  # the environment's
    seed: int = 0
    seconds: float = HUNT_SECONDS  # of wall time, the finals and the recording included
    steps: int | None = None  # of the environment, in all
    mend: bool = False
    cores: int | None = None  # by default, all that the process may use. With 1 no other process is started

    def __post_init__(self) -> None:
        check_seconds(self.seconds)
        check_range("seed", self.seed, 0, 2**31)
        check_range("number of steps", self.steps, 1, 10**10)
        check_range("number of cores", self.cores, 1, MOST_CORES)

    @property
    def where(self) -> str:
        """The environment and its settings, as --env-arg takes them."""
        return with_settings(self.env, self.settings)

    def to_json(self) -> str:
        """The plan on one line, for the worker."""
        return json.dumps(vars(self), default=packed_spec)

    @classmethod
    def from_json(cls, text: str | bytes) -> "HuntPlan":
        """The plan that `to_json` wrote. It runs the reward's code file, so the text must be ours."""
        fields = json.loads(text)
        spec = unpacked_spec(load_code, **fields["spec"])
        return cls(**fields | {"spec": spec})
