"""Run a model over many texts: cached, in batches of similar length, with a failure costing only its own text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from textwrap import shorten
from typing import TYPE_CHECKING

import numpy as np

from rewards.domains.text.cache import MeasurementCache, Reading

if TYPE_CHECKING:
    from rewards.domains.text.backends import Backend

Report = Callable[[str, int, int], object]  # what is being done; texts done, of how many
_TOO_SHORT = "it has too few tokens"


@dataclass
class Results:
    readings: dict[str, Reading]
    failures: dict[str, str] = field(default_factory=dict)  # why, for each text that has no reading


def run_model(kind: str, model: str, texts: Sequence[str], report: Report) -> Results:
    """The model is loaded only if the cache lacks some text. Empty texts are passed over."""
    wanted = list(dict.fromkeys(filter(None, texts)))
    cache = MeasurementCache(kind, model)
    cached = cache.get(wanted)
    results = Results(
        {text: it for text, it in cached.items() if it.values.size},
        {text: _TOO_SHORT for text, it in cached.items() if not it.values.size},
    )
    todo = [text for text in wanted if text not in cached]
    if not todo:
        return results
    from rewards.domains.text import backends

    report(f"Loading {model}", len(cached), len(wanted))
    backend = backends.load(kind, model)
    tokens = {text: backend.tokens(text) for text in todo}
    short = [text for text in todo if len(tokens[text][0]) < backend.fewest_tokens]
    cache.put(dict.fromkeys(short, Reading(np.empty(0), False)))
    results.failures |= dict.fromkeys(short, _TOO_SHORT)
    for batch in _by_length(
        {text: len(tokens[text][0]) for text in todo if text not in results.failures}, backend.batch_tokens
    ):
        values = _attempt(backend, {text: tokens[text][0] for text in batch}, results.failures)
        fresh = {text: Reading(np.array(row, dtype=np.float64), tokens[text][1]) for text, row in values.items()}
        cache.put(fresh)
        results.readings |= fresh
        report(f"Measuring with {model}", len(results.readings) + len(results.failures), len(wanted))
    return results


def _by_length(lengths: dict[str, int], budget: int) -> Iterator[list[str]]:
    """Longest first, so that running out of memory shows at once. A padded batch has at most `budget` tokens."""
    texts, start = sorted(lengths, key=lambda text: -lengths[text]), 0
    while start < len(texts):
        size = max(1, budget // lengths[texts[start]])
        yield texts[start : (start := start + size)]


def _attempt(backend: "Backend", batch: dict[str, list[int]], failures: dict[str, str]) -> dict[str, list[float]]:
    try:
        values = dict(zip(batch, backend.measure(list(batch.values())), strict=True))
    except (RuntimeError, ValueError, IndexError, MemoryError) as error:
        if len(batch) == 1:
            failures |= dict.fromkeys(batch, shorten(str(error), 120, placeholder="…") or type(error).__name__)
            return {}
        return {
            text: row for one, ids in batch.items() for text, row in _attempt(backend, {one: ids}, failures).items()
        }
    failures |= {text: "the model's output is not finite" for text, row in values.items() if not np.isfinite(row).all()}
    return {text: row for text, row in values.items() if text not in failures}
