"""Record any loop."""

from __future__ import annotations

import atexit
import base64
import io
import json
import os
import time
from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from types import NoneType
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rewards.core.errors import RewardError, quoted
from rewards.core.files import atomic
from rewards.core.run.storage import SPEC
from rewards.core.spec.spec import Spec
from rewards.io.record import parts
from rewards.io.tables.arrays_file import MAX_WIDTH

_OWN_COLUMNS = ("episode", "step", "reward", "finished", "terminated", "truncated", "done")
_FRAME_PIXELS = 480


@dataclass
class _Episode:
    number: int
    rewards: list[Any] = field(default_factory=list)
    infos: list[dict[str, Any]] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    labels: dict[str, Any] = field(default_factory=dict)
    done: dict[Hashable, bool] = field(default_factory=dict)  # by agent

    @property
    def all_done(self) -> bool:
        return bool(self.done) and all(self.done.values())


class Recorder:
    """Streams episodes to the new folder `path`, which `rewards` can open while it grows.

    Finished episodes are written every `flush_seconds`, so a killed process loses only those since then.
    `labels`, such as the policy, go with every episode that ends while they are set. `frames` holds the numbers of
    the episodes whose `rgb_array` frames are kept. Without a `spec`, one is inferred when the recording is opened.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        spec: Spec | str | None = None,
        labels: Mapping[str, Any] | None = None,
        frames: Container[int] = (),
        flush_seconds: float = 5.0,
    ) -> None:
        self.path, self.labels = Path(path).resolve(), dict(labels or {})
        self.frames, self.flush_seconds = frames, flush_seconds
        reward = spec if spec is None or isinstance(spec, Spec) else Spec.load(spec)
        self._manifest: dict[str, Any] = {"format": parts.FORMAT}
        if (self.path / parts.MANIFEST).exists():
            raise RewardError(f"{self.path}: a recording already exists there. Choose another name, or delete it.")
        with atomic(self.path) as folder:
            (folder / parts.PARTS).mkdir(parents=True)
            (folder / parts.MANIFEST).write_text(json.dumps(self._manifest), encoding="utf-8")
            if reward:
                reward.save(folder / SPEC)
        self._open: dict[Hashable, _Episode] = {}
        self._ended: list[_Episode] = []
        self._episodes = self._parts = 0
        self._flushed, self._pid = -np.inf, os.getpid()
        atexit.register(self.close)

    def step(
        self, reward: Any, info: Mapping[str, Any] | None = None, *, done: bool = False, env: Hashable = 0
    ) -> None:
        """One step. `info` holds its signals, and `agent` if there are several. `env` tells parallel episodes apart.

        With agents, `done` is about this one, and the episode ends when all are done.
        """
        if not isinstance(reward, float):
            reward = _numbers(reward)
        episode = self._open.get(env) or self._begin(env)
        copy = dict(info or ())
        if not _FLAT.issuperset(map(type, copy.values())):
            copy = flatten(copy)
        if "agent" in copy:
            if copy["agent"] in episode.done and episode.all_done:
                self.end(env)
                episode = self._begin(env)
            episode.done[copy["agent"]] = bool(done)
            # On an episode's first step, more agents may be still to come.
            done = episode.all_done and len(episode.rewards) >= len(episode.done)
        episode.rewards.append(reward)
        episode.infos.append(copy)
        if done:
            self.end(env)

    def end(self, env: Hashable = 0, *, finished: bool = True) -> None:
        """End an episode. One that is cut off, by an early reset or by closing, is not `finished`."""
        episode = self._open.pop(env, None)
        if episode and episode.rewards:
            episode.labels = {**self.labels, "finished": finished or episode.all_done}
            self._ended.append(episode)
            if time.monotonic() - self._flushed >= self.flush_seconds:
                self.flush()

    def wants_frame(self, env: Hashable = 0) -> bool:
        return (self._open[env].number if env in self._open else self._episodes) in self.frames

    def frame(self, pixels: Any, env: Hashable = 0) -> None:
        """The picture for the step that is recorded next."""
        from PIL import Image

        if np.ndim(pixels) != 3:
            raise RewardError('keeping frames needs an environment made with render_mode="rgb_array".')
        image, data = Image.fromarray(np.asarray(pixels, dtype=np.uint8)).convert("RGB"), io.BytesIO()
        image.thumbnail((_FRAME_PIXELS, _FRAME_PIXELS))
        image.save(data, "JPEG", quality=75)
        (self._open.get(env) or self._begin(env)).images.append(base64.b64encode(data.getvalue()).decode())

    def wrap(self, env: Any) -> Any:
        """`env`, recording itself: a Gymnasium environment, single or vector, or a PettingZoo parallel one."""
        from rewards.io.record.adapters import wrap

        return wrap(env, self)

    def wrap_rewards(
        self,
        functions: Callable[..., Any] | Sequence[Callable[..., Any]],
        weights: Sequence[float] | None = None,
        group_size: int | None = None,
    ) -> list[Callable[..., Any]]:
        """TRL reward functions that record what they return. Pass the trainer's reward_weights and num_generations."""
        from rewards.io.record.trl import wrap_rewards

        return wrap_rewards(self, [functions] if callable(functions) else functions, weights, group_size)

    def describe(self, **facts: Any) -> None:
        """Keep facts about the source, such as its id and weights, for the inferred spec."""
        self._manifest |= facts
        with atomic(self.path / parts.MANIFEST, overwrite=True) as file:
            file.write_text(json.dumps(self._manifest), encoding="utf-8")

    def flush(self) -> None:
        """Write the episodes that have ended."""
        self._flushed = time.monotonic()
        if not self._ended:
            return
        for episode in self._ended:
            if episode.images:
                with atomic(self.path / parts.FRAMES / f"{episode.number}.json", overwrite=True) as file:
                    file.write_text(json.dumps({"images": episode.images}), encoding="utf-8")
        with atomic(self.path / parts.PARTS / f"{self._parts:08}.parquet") as file:
            pq.write_table(_table(self._ended), file, use_dictionary=False, write_statistics=False)
        self._ended, self._parts = [], self._parts + 1

    def close(self) -> None:
        atexit.unregister(self.close)
        if os.getpid() == self._pid:  # a forked worker must not write its parent's episodes again
            for env in list(self._open):
                self.end(env, finished=False)
            self.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _begin(self, env: Hashable) -> _Episode:
        self._open[env], self._episodes = _Episode(self._episodes), self._episodes + 1
        return self._open[env]


_FLAT = frozenset({float, int, bool, str, type(None), np.float64, np.float32, np.int64, np.int32, np.bool_})


def _numbers(reward: Any) -> Any:
    try:
        return np.array(reward.tolist() if hasattr(reward, "tolist") else reward, dtype=np.float64)
    except (TypeError, ValueError):
        raise RewardError(
            f"a reward should be a number or a vector, not {quoted(reward)}. Put its parts in `info`, and give each "
            "agent a step of its own."
        ) from None


def flatten(info: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Scalars by their path, and short vectors by position. It copies, since an environment may reuse its buffers."""
    flat: dict[str, Any] = {}
    for key, value in info.items():
        if type(value) in _FLAT or isinstance(value, np.number | np.bool_ | int | float | str):
            flat[f"{prefix}{key}"] = value
        elif isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}/")
        elif isinstance(value, list | tuple):
            if len(value) <= MAX_WIDTH and all(isinstance(it, Real | np.bool_) for it in value):
                flat |= {f"{prefix}{key}_{at}": item for at, item in enumerate(value)}
        elif hasattr(value, "shape") and np.prod(value.shape) == 1:
            flat[f"{prefix}{key}"] = value.item()
        elif (
            isinstance(value, np.ndarray) and value.ndim == 1 and len(value) <= MAX_WIDTH and value.dtype.kind in "biuf"
        ):
            flat |= {f"{prefix}{key}_{at}": item for at, item in enumerate(value.tolist())}
    return flat


def _table(episodes: list[_Episode]) -> pa.Table:
    infos = [info for episode in episodes for info in episode.infos]
    lengths = [len(episode.infos) for episode in episodes]
    rewards = np.array([reward for episode in episodes for reward in episode.rewards], dtype=np.float64).reshape(
        len(infos), -1
    )
    columns = {"episode": pa.array(np.repeat([episode.number for episode in episodes], lengths))}
    if not np.isnan(rewards).all():
        columns |= {
            "reward" if rewards.shape[1] == 1 else f"reward_{at}": pa.array(it) for at, it in enumerate(rewards.T)
        }
    owner = np.repeat(np.arange(len(episodes)), lengths)
    for label in dict.fromkeys(label for episode in episodes for label in episode.labels):
        values = [episode.labels.get(label) for episode in episodes]
        columns[label] = pa.array(
            values if label == "finished" else [it if it is None else str(it) for it in values]
        ).take(owner)
    for key in dict.fromkeys(key for keys in dict.fromkeys(map(tuple, infos)) for key in keys):
        columns[f"info/{key}" if key in _OWN_COLUMNS or key in columns else str(key)] = _column(
            [it.get(key) for it in infos]
        )
    return pa.table(columns)


def _column(values: list[Any]) -> pa.Array:
    if any(not issubclass(kind, Real | np.bool_ | NoneType) for kind in set(map(type, values))):
        return pa.array([it if it is None else str(it) for it in values], pa.string())
    return pa.array(np.array(values, dtype=np.float64))
