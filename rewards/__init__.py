"""Reward Desk: score recorded episodes under any reward.

>>> import rewards
>>> run = rewards.load("trading")
>>> scores = rewards.score(run, run.spec.set({"entry": 0.0}))
>>> float(scores.terms["entry"].sum())
0.0

The names below are the public API. They load on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rewards.analysis.audit import audit
    from rewards.analysis.comparing import compare
    from rewards.analysis.fit import fit
    from rewards.core.errors import RewardError
    from rewards.core.run.run import Run
    from rewards.core.scoring.scoring import Scores, score
    from rewards.core.spec.spec import Spec
    from rewards.hunting.api import hunt
    from rewards.io.loader import load
    from rewards.io.record.pay import SpecReward
    from rewards.io.record.recorder import Recorder
    from rewards.notebook.desk import desk
    from rewards.notebook.outputs import export, report

__all__ = [
    "Recorder",
    "RewardError",
    "Run",
    "Scores",
    "Spec",
    "SpecReward",
    "audit",
    "compare",
    "desk",
    "export",
    "fit",
    "hunt",
    "load",
    "report",
    "score",
]

_HOMES = {
    "RewardError": "core.errors",
    "Recorder": "io.record.recorder",
    "SpecReward": "io.record.pay",
    "Run": "core.run.run",
    "Scores": "core.scoring.scoring",
    "Spec": "core.spec.spec",
    "audit": "analysis.audit",
    "compare": "analysis.comparing",
    "desk": "notebook.desk",
    "export": "notebook.outputs",
    "fit": "analysis.fit",
    "hunt": "hunting.api",
    "load": "io.loader",
    "report": "notebook.outputs",
    "score": "core.scoring.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rewards' has no attribute {name!r}")
    return getattr(import_module(f"rewards.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
