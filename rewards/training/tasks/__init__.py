"""The environments that can be trained in, behind one interface."""

from collections.abc import Mapping
from typing import Any

from rewards.core.domains import domains
from rewards.core.errors import RewardError
from rewards.domains.grid.task import GridTask
from rewards.domains.trading.task import TradingTask
from rewards.training.tasks.base import Task
from rewards.training.tasks.registered import RegisteredTask

_BUILT_IN: dict[str, type[Task]] = {"trading": TradingTask, "grid": GridTask}


def task_for(env: str, settings: Mapping[str, Any]) -> Task:
    if env in domains() and env not in _BUILT_IN:
        raise RewardError(f"'{env}' has no environment to train in. Export its reward for your own trainer.")
    return _BUILT_IN.get(env, RegisteredTask)(env, settings)
