"""Record a policy's episodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.training.tasks.base import EnvInstance, Labels, Task, Transition

Act = Callable[[NDArray[np.float32]], Sequence[Any]]  # from a row of observations for each agent to an action for each


@dataclass(frozen=True)
class Policy:
    """A way to act, and what its episodes are called in a run."""

    id: str  # its episodes are named ID-SEED
    labels: Labels  # given to each of them, such as {"policy": "trained"}
    act: Act


def rollout(task: Task[Any], spec: Spec, policy: Policy, seeds: Sequence[int]) -> Run:
    """A run of one episode of `policy` for each seed, paid by `spec`. A seed starts alike for every policy.

    Several episodes are played side by side, since a network is called far faster in batches. Their instances stay
    open for the next rollout, until `task.close()`.
    """
    instances = task.rollout_instances(spec, min(len(seeds), task.recipe.instances))
    episodes = []
    for first in range(0, len(seeds), len(instances)):
        seed_of = dict(zip(instances, seeds[first : first + len(instances)], strict=False))
        for instance, steps in _play(seed_of, policy.act).items():
            episodes.append(instance.recorded_episode(f"{policy.id}-{seed_of[instance]}", policy.labels, steps))
    return task.run_of(episodes, spec, list(policy.labels))


def _play(seed_of: dict[EnvInstance[Any], int], act: Act) -> dict[EnvInstance[Any], list[list[Transition]]]:
    """Play one episode in each instance, side by side. Gives the steps of each."""
    under_way = {instance: instance.reset_for_rollout(seed) for instance, seed in seed_of.items()}
    steps: dict[EnvInstance[Any], list[list[Transition]]] = {instance: [] for instance in seed_of}
    while under_way:
        batch = [observation for observations in under_way.values() for observation in observations]
        actions = act(np.array(batch, np.float32))
        for index, instance in enumerate(list(under_way)):
            agents = instance.agent_count
            transitions = instance.step(actions[index * agents : (index + 1) * agents])
            steps[instance].append(transitions)
            if transitions[0].ends_episode:
                del under_way[instance]
            else:
                under_way[instance] = [transition.observation for transition in transitions]
    return steps


def random_actions(space: gymnasium.Space[Any], probabilities: Sequence[float] = ()) -> Act:
    """Seeded random actions: samples of `space`, or discrete actions drawn with `probabilities`.

    A learner that starts with some probabilities is compared with the same ones, so that they don't count as learning.
    """
    if probabilities:
        rng = np.random.default_rng(0)
        return lambda observations: list(rng.choice(len(probabilities), len(observations), p=probabilities))
    space.seed(0)
    return lambda observations: [space.sample() for _ in observations]
