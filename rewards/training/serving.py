"""The worker's side of a `WorkerProcess`: python -m MODULE FOLDER.

It reads a request from standard input, writes a line of JSON for each update, and saves its results in FOLDER. A
further line of input means "stop early". The end of input means that the parent has gone, however that came about.
"""

import os
import shutil
import sys
import threading
from pathlib import Path

from pydantic import BaseModel


class Parent:
    """The line to the process that started this one. Leave with `os._exit`, as a thread is still reading it."""

    def __init__(self) -> None:
        self.folder = Path(sys.argv[1])
        self._from_parent = os.fdopen(os.dup(0), "rb")
        # An environment may print, so the updates get a descriptor of their own.
        self._to_parent = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(2, 1)
        self.request = self._from_parent.readline()
        self._stopped = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()
        if sys.platform != "win32":
            os.nice(5)  # the dashboard comes first

    def send(self, update: BaseModel) -> None:
        print(update.model_dump_json(), file=self._to_parent, flush=True)

    def wants_stop(self) -> bool:
        return self._stopped.is_set()

    def _listen(self) -> None:
        for _line in self._from_parent:
            self._stopped.set()
        shutil.rmtree(self.folder, ignore_errors=True)
        os._exit(1)
