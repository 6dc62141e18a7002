"""One of two processes of a training run. It trains once for each way of recording, in the folder that it is given."""

import json
import sys
import warnings
from pathlib import Path

import rewards
from rewards.io.record.trl import processes
from tests.real_trl import tiny

folder = Path(sys.argv[1])


async def hedges(**arguments):
    return tiny.hedges(**arguments)


def trainer_of(functions):
    """Three groups of 4 a step, so that the second lies half in each process."""
    settings = {"per_device_train_batch_size": 6, "max_steps": 2, "scale_rewards": "batch", "ddp_backend": "gloo"}
    return tiny.trainer(folder, functions, reward_weights=[2, 0.5], **settings)


def train(name, trainer):
    results = tiny.trained(trainer)
    if trainer.accelerator.is_main_process:
        (folder / f"{name}.json").write_text(json.dumps(results))


recorder = rewards.Recorder(folder / "attached")
trainer = trainer_of([tiny.length, hedges])
recorder.attach(trainer)
train("attached", trainer)

train("wrapped", trainer_of(rewards.Recorder(folder / "wrapped").wrap_rewards([tiny.length, hedges])))

processes.ROLL_CALL_SECONDS = 0.5
trainer = trainer_of([tiny.length, hedges])
if trainer.accelerator.is_main_process:
    rewards.Recorder(folder / "main-only").attach(trainer)
with warnings.catch_warnings(action="always"):
    train("main-only", trainer)
