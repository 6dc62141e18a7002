"""Run a model over many texts: cached, in batches of similar length, with a failure costing only its own text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import numpy as np

from rewards.core.models.cache import MeasurementCache, Reading

if TYPE_CHECKING:
    from rewards.core.models.backends import Backend

Report = Callable[[str, int, int], object]  # what is being done; texts done, of how many
_TOO_SHORT = "it has too few tokens"


@dataclass
class Results:
    """What one model made of some texts, by text."""

    readings: dict[str, Reading] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # why, for each text that has no reading


def run_model(kind: str, model: str, texts: Sequence[str], report: Report) -> Results:
    """Measure each distinct text with `model`, of a `kind` that `backends.load` knows. Empty texts are passed over.

    The model is loaded only if the cache lacks some text.
    """
    wanted = list(dict.fromkeys(filter(None, texts)))
    cache = MeasurementCache(kind, model)
    cached = cache.get(wanted)
    results = Results()
    for text, reading in cached.items():
        if reading.values.size:
            results.readings[text] = reading
        else:
            results.failures[text] = _TOO_SHORT
    uncached = [text for text in wanted if text not in cached]
    if not uncached:
        return results
    from rewards.core.models import backends

    report(f"Loading {model}", len(cached), len(wanted))
    backend = backends.load(kind, model)
    ids: dict[str, list[Any]] = {}
    truncated: dict[str, bool] = {}
    for text in uncached:
        ids[text], truncated[text] = backend.tokens(text)

    too_short = [text for text in uncached if len(ids[text]) < backend.fewest_tokens]
    cache.put(dict.fromkeys(too_short, Reading(np.empty(0), truncated=False)))
    results.failures |= dict.fromkeys(too_short, _TOO_SHORT)

    lengths = {text: len(ids[text]) for text in uncached if text not in results.failures}
    for batch in _batches(lengths, backend.batch_tokens):
        measured = _measure(backend, {text: ids[text] for text in batch}, results.failures)
        readings = {text: Reading(np.array(row, dtype=np.float64), truncated[text]) for text, row in measured.items()}
        cache.put(readings)
        results.readings |= readings
        report(f"Measuring with {model}", len(results.readings) + len(results.failures), len(wanted))
    return results


def _batches(lengths: dict[str, int], most_tokens: int) -> Iterator[list[str]]:
    """Longest first, so that running out of memory shows at once. A padded batch has `most_tokens`, or one text."""
    texts = sorted(lengths, key=lambda text: -lengths[text])
    start = 0
    while start < len(texts):
        size = max(1, most_tokens // lengths[texts[start]])
        yield texts[start : start + size]
        start += size


def _measure(backend: "Backend", batch: dict[str, list[Any]], failures: dict[str, str]) -> dict[str, list[float]]:
    """The values for each text in `batch`, which holds their ids. A text that has none is put in `failures`.

    A batch that fails is tried again a text at a time.
    """
    try:
        measured = dict(zip(batch, backend.measure(list(batch.values())), strict=True))
    except (RuntimeError, ValueError, IndexError, MemoryError) as error:
        measured = {}
        if len(batch) == 1:
            (text,) = batch
            failures[text] = shorten(str(error), 120, placeholder="…") or type(error).__name__
        else:
            for text, ids in batch.items():
                measured |= _measure(backend, {text: ids}, failures)
        return measured
    for text, row in measured.items():
        if not np.isfinite(row).all():
            failures[text] = "the model's output is not finite"
    return {text: row for text, row in measured.items() if text not in failures}
