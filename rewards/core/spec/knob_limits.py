"""The locks and ranges that a spec gives its knobs, which a fit and an audit's fixes keep to."""

import math
from collections.abc import Collection

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.spec.schema import Param, Term
from rewards.core.spec.spec import Spec


def locked_knobs(spec: Spec, lock: Collection[str] = ()) -> set[str]:
    """The knobs that the spec or `lock` locks. A name in `lock` that is no knob is an error."""
    for name in lock:
        if name not in spec.knobs:
            raise RewardError(
                f"there is no knob {quoted(name)} to lock.{suggest(name, spec.knobs)}",
                code="unknown-name",
                place=spec.source,
            )
    entries: dict[str, Term | Param] = {**spec.model.terms, **spec.model.params}
    return {name for name, entry in entries.items() if entry.locked}.union(lock)


def allowed_range(spec: Spec, name: str) -> tuple[float, float]:
    """A knob's `min` and `max`, widened to take in its value. An end that is not given is infinite."""
    value = spec.knobs[name]
    entry = spec.model.terms.get(name) or spec.model.params.get(name)
    low = -math.inf if entry is None or entry.min is None else min(entry.min, value)
    high = math.inf if entry is None or entry.max is None else max(entry.max, value)
    return low, high
