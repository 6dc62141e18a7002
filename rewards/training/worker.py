"""The process that a `TrainingProcess` starts. Its request is a plan, and it saves its rollouts as its folder."""

import os

from rewards.core.errors import RewardError
from rewards.training.plan import TrainingPlan
from rewards.training.progress import Phase, Update
from rewards.training.serving import Parent
from rewards.training.trainer import train


def main(parent: Parent) -> None:
    """Carry out the plan. Bad input is sent as a last update, and then nothing is saved."""
    try:
        training = train(TrainingPlan.from_json(parent.request), parent.send, parent.wants_stop)
        training.run.save(parent.folder)
    except RewardError as error:
        parent.send(Update(phase=Phase.FAILED, done=1, error=str(error)))


if __name__ == "__main__":
    main(Parent())
    os._exit(0)
