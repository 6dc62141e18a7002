"""Bring the rows of a trainer's processes together, without ever waiting for one that does not record."""

import sys
from datetime import timedelta
from itertools import count
from typing import Any

ROLL_CALL_SECONDS = 30
_roll_calls = count()


class TrainerProcesses:
    """The processes of a training run, as seen by one recording. Making it is a roll call.

    Each process makes it at the same point of its first batch. A user may well record only in the main process, and
    a collective that the others don't join would hang the training. `trainer` is None if it is not known.
    """

    def __init__(self, trainer: Any) -> None:
        self.rank, self.count, self.all_record = 0, 1, True
        self._device = trainer and trainer.accelerator.device
        distributed = sys.modules.get("torch.distributed")
        if distributed and distributed.is_available() and distributed.is_initialized():
            self.rank, self.count = distributed.get_rank(), distributed.get_world_size()
        if self.count > 1:
            self._call_roll()

    def gathered(self, rows: list[Any]) -> list[list[Any]]:
        """Each process's `rows`, in order of rank. Without all processes, only this one's."""
        if self.count == 1 or not self.all_record:
            return [rows]
        import torch

        shares: list[Any] = [None] * self.count
        if self._device and self._device.type != "cpu":  # the thread of an async function has no device set
            torch.accelerator.set_device_index(self._device)
        torch.distributed.all_gather_object(shares, rows)
        return shares

    def _call_roll(self) -> None:
        import torch

        world: Any = torch.distributed.group.WORLD
        store = world.get_group_store()
        key = f"reward-desk/{next(_roll_calls)}"
        store.set(f"{key}/{self.rank}", "here")
        try:
            store.wait([f"{key}/{rank}" for rank in range(self.count)], timedelta(seconds=ROLL_CALL_SECONDS))
            verdict = "all"
        except RuntimeError:
            verdict = "some"
        self.all_record = store.compare_set(f"{key}/verdict", "", verdict) == b"all"  # the first verdict stands
