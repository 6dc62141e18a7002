"""A hunt in a process of its own, for a page's job. Run as a module, this is that process."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.hunting.api import carry_out
from rewards.hunting.plan import HuntPlan
from rewards.hunting.probes import has_completions
from rewards.hunting.progress import HuntUpdate
from rewards.hunting.result import HuntSummary
from rewards.io.loader import load
from rewards.training.joining import copied_part, left_out
from rewards.training.process import KeptT, WorkerProcess, scratch_folder, with_own_code
from rewards.training.serving import Parent

_RECORDED, _FOUND, _SUMMARY = "recorded", "found", "summary.json"


class HuntProcess(WorkerProcess[KeptT]):
    """One plan's hunt, as `carry_out` does it. `latest` follows the worker's updates.

    `keep` gets the result's run and summary, on another thread, and what it returns becomes `kept`. Of a recording
    that stays on disk, the worker gets a sample.
    """

    def __init__(self, plan: HuntPlan, recorded: Run | None, keep: Callable[[Run, HuntSummary], KeptT]) -> None:
        self.latest = HuntUpdate()
        self._keep_result = keep
        self._code = plan.spec.code
        self._notes: list[str] = []
        folder = scratch_folder()
        folder.mkdir(mode=0o700)
        try:
            if recorded is not None:
                sent = copied_part(recorded)
                (sent if has_completions(sent) else sent.replace(frames=None)).save(folder / _RECORDED)
                if has_completions(sent) and (remark := left_out(recorded)):
                    self._notes.append(remark)
            super().__init__(__name__, plan.to_json(), folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    def _take(self, line: bytes) -> str | None:
        self.latest = HuntUpdate.model_validate_json(line)
        return self.latest.error

    def _keep(self, folder: Path) -> KeptT:
        summary = HuntSummary.model_validate_json((folder / _SUMMARY).read_bytes())
        summary.notes += self._notes
        return self._keep_result(with_own_code(load(folder / _FOUND), self._code), summary)


def _serve(parent: Parent) -> None:
    """Carry out the plan. Bad input is sent as a last update, and then nothing is saved."""
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"  # it tidies up after a cancel, which needs no word
    try:
        plan, sent = HuntPlan.from_json(parent.request), parent.folder / _RECORDED
        recorded = with_own_code(load(sent), plan.spec.code) if sent.exists() else None
        result = carry_out(plan, recorded, parent.send, parent.wants_stop)
        result.run.save(parent.folder / _FOUND)
        (parent.folder / _SUMMARY).write_text(result.summary.model_dump_json(), encoding="utf-8")
    except RewardError as error:
        parent.send(HuntUpdate(activity="Failed", done=1, error=str(error)))


if __name__ == "__main__":
    _serve(Parent())
    os._exit(0)
