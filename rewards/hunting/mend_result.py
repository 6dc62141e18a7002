"""What Mend gives back, beside the hunt of the reward as it was given."""

from typing import Any, Literal

from pydantic import BaseModel

from rewards.core.spec.spec import Spec

Changes = dict[str, tuple[float, float]]  # each knob that moved, from and to
MendStatus = Literal["not-needed", "mended", "unconfirmed", "no-weights"]


def new_values(changes: Changes) -> dict[str, float]:
    """Where each knob that moved now stands."""
    return {name: after for name, (_, after) in changes.items()}


class MendRound(BaseModel):
    """One hunt of the loop."""

    changes: Changes  # in the reward that it hunted, against the one that was given
    verdict: Literal["exploit", "none-found"]
    description: str  # of the best-paid behaviour
    lingers: bool = False  # whether that farms, and then finishes
    policy: str | None = None  # that behaviour's name in the result's run, if it is there
    best_paid_return: float
    best_paid_outcome: float
    best_outcome: float
    steps: int  # of the environment
    seconds: float = 0.0


class Mend(BaseModel):
    """How the loop of hunting and fitting ended.

    | status | means |
    |---|---|
    | `not-needed` | no exploit was found in the reward as given, and its best-paid behaviour doesn't farm |
    | `mended` | under `changes`, a hunt found nothing, and its best-paid behaviour has a good outcome without farming |
    | `unconfirmed` | `changes` close every exploit that was found, but no whole hunt has borne them out |
    | `no-weights` | no weights close the exploits, so `changes` is empty |
    """

    status: MendStatus
    sentence: str
    changes: Changes  # the one that changes returns most comes first
    knobs: dict[str, float]  # every knob of the mended reward
    rounds: list[MendRound]

    def apply(self, spec: Spec) -> Spec:
        """The mended reward, from the one that was hunted."""
        return spec.set(new_values(self.changes))

    def as_json(self) -> dict[str, Any]:
        """All but `knobs`, with changes as `rewards fit` prints them."""
        return {
            "status": self.status,
            "sentence": self.sentence,
            "changes": _spelled_out(self.changes),
            "rounds": [hunt.model_dump() | {"changes": _spelled_out(hunt.changes)} for hunt in self.rounds],
        }


def _spelled_out(changes: Changes) -> dict[str, dict[str, float]]:
    return {name: {"before": before, "after": after} for name, (before, after) in changes.items()}
