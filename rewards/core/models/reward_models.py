"""A reward model as a signal, and when one may run.

A command or a Python program runs a model that is on disk as soon as a formula needs it. The app runs none until
someone presses its button. Nothing here downloads but `download`.
"""

import json
import math
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewards.core import progress
from rewards.core.errors import RewardError, counted, quoted
from rewards.core.models.batches import Results, run_model
from rewards.core.models.cache import MeasurementCache, identity, is_on_disk

_waits_for_request = False
_requested: list[str] = []  # the models whose button is at work
_failed: defaultdict["RewardModel", set[str]] = defaultdict(set)  # the cache keeps no failure, and they need no button
_one_at_a_time = threading.Lock()  # a model uses every core, or the whole GPU


class ModelNotRun(RewardError):
    """A reward model has texts still to read, and waits to be asked."""

    def __init__(self, model: str, texts: int) -> None:
        cause = f"the reward model {quoted(model, 200)} has not read {counted(texts, 'text')} of this run yet."
        super().__init__(cause, code="model-not-run")
        self.model = model


def wait_for_request(waits: bool = True) -> None:
    """From here on, this process runs a model only inside `requested`. What one has read before stays in use."""
    global _waits_for_request
    _waits_for_request = waits


@contextmanager
def requested(model: str) -> Iterator[None]:
    """Let `model` run."""
    _requested.append(model)
    try:
        yield
    finally:
        _requested.remove(model)


def download(model: str) -> None:
    """Fetch a model from the hub, unless it is on disk."""
    if is_on_disk(model):
        return
    progress.report(f"Downloading {model}", 0, 1)
    from rewards.core.models import backends

    backends.download(model)
    progress.report(f"Downloading {model}", 1, 1)


@dataclass(frozen=True)
class RewardModel:
    """The data of a `model` node, whose arguments are the text and perhaps its prompt."""

    name: str  # on the hub, or a folder
    label: str | None  # whose probability is wanted; None for the model's one logit

    def __repr__(self) -> str:
        """Answers on disk are filed under this."""
        return f"<RewardModel {identity(self.name)} {self.label!r}>"

    def scores(self, *texts: Any) -> Any:
        """The array form of `model`. A text that is missing, or that the model fails on, has no score."""
        inputs, results = self._read(*texts)
        readings = map(results.readings.get, inputs.ravel().tolist())
        return np.reshape([math.nan if reading is None else reading.values[0] for reading in readings], inputs.shape)

    def cuts(self, *texts: Any) -> Any:
        """The array form of `model_cut`: whether each text was too long for the model to read whole."""
        inputs, results = self._read(*texts)
        readings = map(results.readings.get, inputs.ravel().tolist())
        return np.reshape([float(reading is not None and reading.truncated) for reading in readings], inputs.shape)

    def _read(self, *texts: Any) -> tuple[Any, Results]:
        """Each row's texts as JSON, or "" if one is missing, and what the model made of those."""
        columns = np.broadcast_arrays(*texts)
        rows = zip(*(column.ravel().tolist() for column in columns), strict=True)
        inputs = [json.dumps(row) if all(isinstance(text, str) for text in row) else "" for row in rows]
        kind = f"reward:{self.label or ''}"
        if _waits_for_request and self.name not in _requested:
            results = self._from_cache(kind, set(inputs) - {"", *_failed[self]})
        else:
            with _one_at_a_time:
                results = run_model(kind, self.name, inputs, progress.report)
                _failed[self].update(results.failures)
        if results.failures and not results.readings and len(inputs) > 1:
            cause = next(iter(results.failures.values()))
            raise RewardError(f"the model {quoted(self.name, 200)} failed on every text: {cause}.", code="unsupported")
        return np.array(inputs, dtype=object).reshape(columns[0].shape), results

    def _from_cache(self, kind: str, inputs: set[str]) -> Results:
        cached = MeasurementCache(kind, self.name).get(inputs)
        if len(cached) < len(inputs):
            raise ModelNotRun(self.name, len(inputs) - len(cached))
        return Results({text: reading for text, reading in cached.items() if reading.values.size})
