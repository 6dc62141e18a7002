"""Record any loop."""

from __future__ import annotations

import atexit
import base64
import io
import json
import os
import time
from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow.parquet as pq

from rewards.core.errors import RewardError, quoted
from rewards.core.files import atomic
from rewards.core.run.storage import SPEC
from rewards.core.spec.spec import Spec
from rewards.io.record import parts
from rewards.io.record.episodes import BufferedEpisode, step_table
from rewards.io.record.info import are_scalar_types, flatten

_FRAME_PIXELS = 480  # the most on a side


class Recorder:
    """Streams episodes to the new folder `path`, which `rewards` can open while it grows.

    Finished episodes are written every `flush_seconds`, so a killed process loses only those since then.
    `labels`, such as the policy, go with every episode that ends while they are set. `frames` holds the numbers of
    the episodes whose `rgb_array` frames are kept. Without a `spec`, one is inferred when the recording is opened.

    >>> import rewards
    >>> with Recorder("my-run", labels={"policy": "careful"}) as recorder:
    ...     recorder.step(1.5, {"reward_speed": 2.0, "reward_fuel": -0.5})
    ...     recorder.step(2.0, {"reward_speed": 3.0, "reward_fuel": -1.0}, done=True)
    >>> run = rewards.load("my-run")
    >>> run.episodes["policy"].tolist()
    ['careful']
    >>> rewards.score(run).terms.sum().to_dict()  # 2 + 3, and -0.5 - 1
    {'reward_speed': 5.0, 'reward_fuel': -1.5}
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
        self.path = Path(path).resolve()
        self.labels = dict(labels or {})
        self.frames = frames
        self.flush_seconds = flush_seconds
        if spec is not None and not isinstance(spec, Spec):
            spec = Spec.load(spec)
        self._manifest: dict[str, Any] = {"format": parts.FORMAT}
        self._create_folder(spec)
        self._open: dict[Hashable, BufferedEpisode] = {}  # by `env`
        self._ended: list[BufferedEpisode] = []  # and not yet written
        self._episodes_begun = 0
        self._parts_written = 0
        self._last_flush = -np.inf  # so that the first episode is written as soon as it ends
        self._pid = os.getpid()
        atexit.register(self.close)

    def step(
        self, reward: Any, info: Mapping[str, Any] | None = None, *, done: bool = False, env: Hashable = 0
    ) -> None:
        """One step. `info` holds its signals, and `agent` if there are several. `env` tells parallel episodes apart.

        With agents, `done` is about this one, and the episode ends when all are done.

        >>> import rewards
        >>> with Recorder("side-by-side") as recorder:
        ...     recorder.step(1.0, env="left")
        ...     recorder.step(10.0, env="right")
        ...     recorder.step(2.0, done=True, env="left")
        ...     recorder.step(20.0, done=True, env="right")
        >>> rewards.score(rewards.load("side-by-side")).returns.tolist()  # 1 + 2, and 10 + 20
        [3.0, 30.0]
        """
        if not isinstance(reward, float):
            reward = _as_floats(reward)
        episode = self._open.get(env) or self._begin(env)
        signals = dict(info or ())
        if not are_scalar_types(map(type, signals.values())):
            signals = flatten(signals)
        if "agent" in signals:
            if signals["agent"] in episode.done and episode.all_done:  # so this step starts the next episode
                self.end(env)
                episode = self._begin(env)
            episode.done[signals["agent"]] = bool(done)
            # On an episode's first step, more agents may be still to come.
            done = episode.all_done and len(episode.rewards) >= len(episode.done)
        episode.rewards.append(reward)
        episode.infos.append(signals)
        if done:
            self.end(env)

    def end(self, env: Hashable = 0, *, finished: bool = True) -> None:
        """End the episode under way in `env`. One that is cut off, by an early reset or by closing, is not `finished`.

        >>> import rewards
        >>> with Recorder("two-endings") as recorder:
        ...     recorder.step(1.0)
        ...     recorder.end()
        ...     recorder.step(1.0)
        ...     recorder.end(finished=False)
        >>> rewards.load("two-endings").episodes["finished"].tolist()
        [True, False]
        """
        episode = self._open.pop(env, None)
        if episode and episode.rewards:
            episode.labels = {**self.labels, "finished": finished or episode.all_done}
            self._ended.append(episode)
            if time.monotonic() - self._last_flush >= self.flush_seconds:
                self.flush()

    def wants_frame(self, env: Hashable = 0) -> bool:
        """Whether `frames` holds the episode under way in `env`, or else the one that begins next.

        >>> with Recorder("second-only", frames=[1]) as recorder:
        ...     for episode in range(3):
        ...         print(episode, recorder.wants_frame())
        ...         recorder.step(1.0, done=True)
        0 False
        1 True
        2 False
        """
        number = self._open[env].number if env in self._open else self._episodes_begun
        return number in self.frames

    def frame(self, pixels: Any, env: Hashable = 0) -> None:
        """Keep the picture for the step that is recorded next. `pixels` is height × width × colours, from 0 to 255.

        >>> import rewards
        >>> with Recorder("filmed") as recorder:
        ...     recorder.frame(np.zeros((48, 64, 3)))
        ...     recorder.step(1.0, done=True)
        >>> list(rewards.load("filmed").frames)  # the episodes that have pictures
        ['0']
        """
        image = _as_jpeg(pixels)
        episode = self._open.get(env) or self._begin(env)
        episode.images.append(base64.b64encode(image).decode())

    def wrap(self, env: Any) -> Any:
        """`env`, recording itself: a Gymnasium environment, single or vector, or a PettingZoo parallel one.

        >>> import gymnasium, rewards
        >>> env = Recorder("cart-pole").wrap(gymnasium.make("CartPole-v1"))
        >>> _ = env.reset(seed=0)
        >>> for action in (0, 1, 0):
        ...     _ = env.step(action)
        >>> env.close()
        >>> rewards.load("cart-pole").steps["reward"].to_pylist()  # CartPole pays 1 a step
        [1.0, 1.0, 1.0]
        """
        from rewards.io.record.adapters import wrap

        return wrap(env, self)

    def wrap_rewards(
        self,
        functions: Callable[..., Any] | Sequence[Callable[..., Any]],
        weights: Sequence[float] | None = None,
        group_size: int | None = None,
    ) -> list[Callable[..., Any]]:
        """TRL reward functions that record what they return. Pass the trainer's reward_weights and num_generations.

        >>> import rewards
        >>> def words(completions, **_):
        ...     return [len(text.split()) for text in completions]
        >>> with Recorder("grpo") as recorder:
        ...     (recorded,) = recorder.wrap_rewards([words], weights=[0.5], group_size=2)
        ...     recorded(prompts=["Greet me.", "Greet me."], completions=["Hello there", "Good morning to you"])
        [2, 4]
        >>> rewards.score(rewards.load("grpo")).returns.tolist()  # 0.5 × 2, and 0.5 × 4
        [1.0, 2.0]
        """
        from rewards.io.record.trl import wrap_rewards

        return wrap_rewards(self, [functions] if callable(functions) else functions, weights, group_size)

    def describe(self, **facts: Any) -> None:
        """Keep facts about the source, such as its id and weights, for the inferred spec. `wrap` does this itself.

        >>> with Recorder("described") as recorder:
        ...     recorder.describe(env_id="CartPole-v1")
        >>> print(Path("described/recording.json").read_text())
        {"format": 1, "env_id": "CartPole-v1"}
        """
        self._manifest |= facts
        with atomic(self.path / parts.MANIFEST, overwrite=True) as file:
            file.write_text(json.dumps(self._manifest), encoding="utf-8")

    def flush(self) -> None:
        """Write the episodes that have ended, without waiting for `flush_seconds`.

        >>> import rewards
        >>> with Recorder("growing", flush_seconds=3600) as recorder:
        ...     recorder.step(1.0, done=True)
        ...     recorder.step(2.0, done=True)
        ...     recorder.step(3.0)  # this episode is still under way
        ...     recorder.flush()
        ...     rewards.load("growing").steps["reward"].to_pylist()
        [1.0, 2.0]
        """
        self._last_flush = time.monotonic()
        if not self._ended:
            return
        for episode in self._ended:
            if episode.images:
                with atomic(self.path / parts.FRAMES / f"{episode.number}.json", overwrite=True) as file:
                    file.write_text(json.dumps({"images": episode.images}), encoding="utf-8")
        with atomic(self.path / parts.PARTS / f"{self._parts_written:08}.parquet") as file:
            pq.write_table(step_table(self._ended), file, use_dictionary=False, write_statistics=False)
        self._ended = []
        self._parts_written += 1

    def close(self) -> None:
        """Write everything, with the episodes under way as unfinished. Leaving a `with` block or Python does it too.

        >>> import rewards
        >>> recorder = Recorder("interrupted")
        >>> recorder.step(1.0)
        >>> recorder.close()
        >>> rewards.load("interrupted").episodes["finished"].tolist()
        [False]
        """
        atexit.unregister(self.close)
        if os.getpid() == self._pid:  # a forked worker must not write its parent's episodes again
            for env in list(self._open):
                self.end(env, finished=False)
            self.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _create_folder(self, spec: Spec | None) -> None:
        if (self.path / parts.MANIFEST).exists():
            raise RewardError(
                "a recording already exists there. Choose another name, or delete it.",
                code="already-exists",
                place=str(self.path),
            )
        with atomic(self.path) as folder:
            (folder / parts.PARTS).mkdir(parents=True)
            (folder / parts.MANIFEST).write_text(json.dumps(self._manifest), encoding="utf-8")
            if spec:
                spec.save(folder / SPEC)

    def _begin(self, env: Hashable) -> BufferedEpisode:
        episode = self._open[env] = BufferedEpisode(self._episodes_begun)
        self._episodes_begun += 1
        return episode


def _as_floats(reward: Any) -> Any:
    """A copy of a number, a vector or a tensor as an array. None becomes NaN."""
    try:
        return np.array(reward.tolist() if hasattr(reward, "tolist") else reward, dtype=np.float64)
    except (TypeError, ValueError):
        raise RewardError(
            f"a reward should be a number or a vector, not {quoted(reward)}. Put its parts in `info`, and give each "
            "agent a step of its own.",
            code="bad-value",
        ) from None


def _as_jpeg(pixels: Any) -> bytes:
    from PIL import Image

    if np.ndim(pixels) != 3:
        raise RewardError('keeping frames needs an environment made with render_mode="rgb_array".', code="bad-value")
    image = Image.fromarray(np.asarray(pixels, dtype=np.uint8)).convert("RGB")
    image.thumbnail((_FRAME_PIXELS, _FRAME_PIXELS))
    data = io.BytesIO()
    image.save(data, "JPEG", quality=75)
    return data.getvalue()
