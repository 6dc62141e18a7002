"""Which version of the user's functions a scene's reward calls, and what can take the place of one that is gone.

A story holds only their fingerprints. The functions themselves are those that this process has loaded.
"""

import threading
from collections.abc import Mapping
from contextlib import suppress

from cachetools import LRUCache

from rewards.core.code import Code
from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.core.scoring.match.payments import PaymentSums, payments_of
from rewards.core.scoring.model_signals import model_signals
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec

Fingerprints = Mapping[str, str]  # by the function's name

_DIGITS = 12
_held: LRUCache[tuple[object, ...], Code] = LRUCache(16)  # each holds whatever its file loaded
_HOLDING = threading.Lock()


def called_by(spec: Spec) -> dict[str, str]:
    """The fingerprints of the supplied functions that `spec` calls."""
    return {it.data.name: it.data.supplied.digest[:_DIGITS] for it in spec.program.calls if it.data.supplied}


def offered_by(code: Code) -> dict[str, str]:
    """The fingerprints of all its functions."""
    return {name: function.digest[:_DIGITS] for name, function in code.functions.items()}


def changed_in(code: Code, wanted: Fingerprints) -> list[str]:
    """The functions that `code` lacks, or has in another version."""
    has = offered_by(code)
    return [name for name, fingerprint in wanted.items() if has.get(name) != fingerprint]


def hold(code: Code) -> None:
    """Keep one save of a file loaded, for the scenes that call it. A function given in Python may change in place."""
    if code.path is not None:
        with _HOLDING:
            _held[code.path, code] = code


def find(wanted: Fingerprints, code: Code, bound: Code | None) -> Code | None:
    """The functions in these versions: `code`, or else what a reward is `bound` to, or a held save of that file."""
    with _HOLDING:
        saves = [save for save in list(_held.values()) if save.path == code.path]
    found = next((it for it in (code, bound, *saves) if it and not changed_in(it, wanted)), None)
    if found:
        hold(found)
    return found


def logged_like(spec: Spec, run: Run) -> Spec | None:
    """The run's own reward with the weights and choices of `spec`; None unless it is plain and has the same terms."""
    own = run.own_spec
    if own is None or own.program.calls or model_signals(own) or run.store.unexplained is not None:
        return None
    if own.model.terms.keys() != spec.model.terms.keys() or own.model.mute or spec.model.mute:
        return None
    with suppress(RewardError):
        own = own.set({name: value for name, value in spec.knobs.items() if name in own.knobs})
        return own.with_choice("advantage", spec.model.advantage).with_choice("outcome", spec.model.outcome)
    return None


def pays_as_logged(spec: Spec, run: Run) -> bool:
    """Whether each term of `logged_like` pays what that of `spec` does, on every step."""

    def check() -> bool:
        logged = logged_like(spec, run)
        if logged is None or not all(spec.knobs[name] for name in spec.model.terms):  # a weight of 0 hides the values
            return False
        paid, was = payments_of(spec, spec.knobs), payments_of(logged, spec.knobs)
        if paid.keys() != was.keys():
            return False
        with suppress(RewardError):
            score(run, logged)
            return all(PaymentSums(score(run, spec)).same_on_steps([(paid[name], was[name]) for name in paid]))
        return False

    return run.cached(("pays as logged", spec), check, lambda _: 1000)
