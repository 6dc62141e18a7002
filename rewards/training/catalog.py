"""Which domains can be simulated or trained in. Listing them imports none of their code."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from rewards.core.domains import domains

if TYPE_CHECKING:
    from rewards.training.simulator import Simulator
    from rewards.training.tasks.base import Task


def simulated_domains() -> list[str]:
    """The names of the domains that have a simulator, in the order in which they are offered."""
    return [name for name, domain in domains().items() if domain.simulator]


def trainable_domains() -> list[str]:
    """The names of the domains that have a task, in the order in which they are offered."""
    return [name for name, domain in domains().items() if domain.task]


def simulator_of(domain: str) -> "Simulator[Any]":
    """Load the simulator of one of `simulated_domains()`."""
    location = domains()[domain].simulator
    assert location, f"{domain} has no simulator"
    simulator: Simulator[Any] = resolve_name(location)
    return simulator


def task_class_of(domain: str) -> "type[Task[Any]]":
    """Load the task of one of `trainable_domains()`, and with it the domain's environment."""
    location = domains()[domain].task
    assert location, f"{domain} has no task"
    task_class: type[Task[Any]] = resolve_name(location)
    return task_class
