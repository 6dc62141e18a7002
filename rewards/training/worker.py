"""The process that a `Job` starts: python -m rewards.training.worker FOLDER.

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
from rewards.training.progress import Update
from rewards.training.trainer import train


def main(folder: Path) -> None:
    # An environment may print, so the updates get a descriptor of their own.
    orders, updates = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    text, stopped = orders.readline(), threading.Event()
    threading.Thread(target=_listen, args=(orders, stopped), daemon=True).start()
    if sys.platform != "win32":
        os.nice(5)  # the dashboard comes first

    def send(update: Update) -> None:
        print(update.model_dump_json(), file=updates, flush=True)

    try:
        train(TrainingPlan.from_json(text), send, stopped.is_set).run.save(folder)
    except RewardError as error:
        send(Update(stage="Failed", done=1, error=str(error)))


def _listen(orders: BinaryIO, stopped: threading.Event) -> None:
    for _ in orders:
        stopped.set()
    os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)  # the listener is still reading, and would hold up an ordinary exit
