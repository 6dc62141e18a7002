"""The environments that can be trained in, behind one interface."""

from collections.abc import Mapping
from typing import Any

from rewards.core.domains import domains
from rewards.core.errors import RewardError
from rewards.training.catalog import task_class_of, trainable_domains
from rewards.training.tasks.base import Task
from rewards.training.tasks.registered import RegisteredTask


def task_for(env: str, settings: Mapping[str, Any]) -> Task[Any]:
    """The task of the domain named `env`, or else one for the Gymnasium environment of that id."""
    if env in trainable_domains():
        return task_class_of(env)(env, settings)
    if env in domains():
        raise RewardError(
            f"'{env}' has no environment to play in. Export its reward for your own trainer.", code="unsupported"
        )
    return RegisteredTask(env, settings)
