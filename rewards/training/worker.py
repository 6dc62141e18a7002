"""The process that a `TrainingProcess` starts: python -m rewards.training.worker FOLDER.

It reads a plan from standard input, writes a line of JSON for each update, and saves its rollouts to FOLDER. A
further line of input means "stop early". The end of input means that the parent has gone, however that came about.
"""

import os
import sys
import threading
from pathlib import Path
from typing import BinaryIO

from rewards.core.errors import RewardError
from rewards.training.plan import TrainingPlan
from rewards.training.progress import Phase, Update
from rewards.training.trainer import train


def main(folder: Path) -> None:
    """Carry out the plan on standard input. Bad input is sent as a last update, and then nothing is saved."""
    from_parent = os.fdopen(os.dup(0), "rb")
    # An environment may print, so the updates get a descriptor of their own.
    to_parent = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    plan_json = from_parent.readline()
    stopped = threading.Event()
    threading.Thread(target=_listen, args=(from_parent, stopped), daemon=True).start()
    if sys.platform != "win32":
        os.nice(5)  # the dashboard comes first

    def send(update: Update) -> None:
        print(update.model_dump_json(), file=to_parent, flush=True)

    try:
        training = train(TrainingPlan.from_json(plan_json), send, stopped.is_set)
        training.run.save(folder)
    except RewardError as error:
        send(Update(phase=Phase.FAILED, done=1, error=str(error)))


def _listen(from_parent: BinaryIO, stopped: threading.Event) -> None:
    for _line in from_parent:
        stopped.set()
    os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)  # the listener is still reading, and would hold up an ordinary exit
