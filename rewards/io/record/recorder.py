"""Record any loop: the methods that users call. `EpisodeBuffer` holds what they give, and has it written."""

from __future__ import annotations

import copy
import operator
import os
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Mapping, Sequence
from multiprocessing.context import get_spawning_popen
from pathlib import Path
from typing import Any, Self

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.run.transitions import TRANSITION
from rewards.core.spec.spec import Reward, as_spec
from rewards.io.record.batches import Selection, with_lone_elements
from rewards.io.record.buffer import EpisodeBuffer
from rewards.io.record.episodes import NO_TRANSITION
from rewards.io.record.signals import ACTION, NEXT_OBSERVATION, OBSERVATION, as_flag

_ONE_PROCESS = (
    "a recorder works in the process that made it. Wrap the vector environment, as in "
    "recorder.wrap(make_vec_env(...)), and not its workers, or make a recorder with a folder of its own in each."
)


class Recorder:
    """Streams episodes to the new folder `path`, which `rewards` can open while it grows.

    Finished episodes are written every `flush_seconds`, so a killed process loses only those since then.
    `labels`, such as the policy, go with every episode that ends while they are set. `frames` holds the numbers of
    the episodes whose `rgb_array` frames are kept. `keep` names what is recorded beside the reward and `info`, and
    `envs` has the indices of the environments to record, of a vector or a batch. Without a `spec`, one is inferred
    when the recording is opened.

    Once it is set up, it raises over no value and no failed write. It warns once of each thing that it leaves out.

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
        spec: Reward | None = None,
        labels: Mapping[str, Any] | None = None,
        frames: Container[int] = (),
        flush_seconds: float = 5.0,
        keep: Collection[str] = TRANSITION,
        envs: Iterable[int] | None = None,
    ) -> None:
        self.path = Path(path).resolve()
        self.frames = frames
        self.keep = _kept_names(keep)
        self._envs = None if envs is None else _indices(envs)
        self._selection: Selection | None = None  # of `step_batch`
        spec = None if spec is None else as_spec(spec)
        self._buffer = EpisodeBuffer(self.path, spec, self.keep, dict(labels or {}), flush_seconds)

    @property
    def labels(self) -> dict[str, Any]:
        """What goes with each episode that ends from now on. Change them in place, or assign others."""
        return self._buffer.labels

    @labels.setter
    def labels(self, labels: dict[str, Any]) -> None:
        self._buffer.labels = labels

    @property
    def flush_seconds(self) -> float:
        """How long episodes that have ended may wait to be written."""
        return self._buffer.flush_seconds

    @flush_seconds.setter
    def flush_seconds(self, seconds: float) -> None:
        self._buffer.flush_seconds = seconds

    def step(
        self,
        reward: Any,
        info: Mapping[str, Any] | None = None,
        *,
        done: bool = False,
        env: Hashable = 0,
        observation: Any = None,
        action: Any = None,
        next_observation: Any = None,
        terminated: bool | None = None,
        truncated: bool | None = None,
    ) -> None:
        """One step. `info` holds its signals, and `agent` if there are several. `env` tells parallel episodes apart.

        `observation` is the one before the action. `terminated` and `truncated` each imply `done`. With agents,
        those three are about this one, and the episode ends when all are done.

        >>> import rewards
        >>> with Recorder("side-by-side") as recorder:
        ...     recorder.step(1.0, env="left")
        ...     recorder.step(10.0, env="right")
        ...     recorder.step(2.0, done=True, env="left")
        ...     recorder.step(20.0, done=True, env="right")
        >>> rewards.score(rewards.load("side-by-side")).returns.tolist()  # 1 + 2, and 10 + 20
        [3.0, 30.0]
        """
        if observation is action is next_observation is terminated is truncated is None and type(done) is bool:
            self._buffer.add(env, reward, info, NO_TRANSITION, done)
            return
        if any(map(_is_batch, (done, terminated, truncated))):
            seen = {OBSERVATION: observation, ACTION: action, NEXT_OBSERVATION: next_observation}
            self.step_batch(reward, info, done=done, terminated=terminated, truncated=truncated, **seen)
            return
        before, after = map(self._buffer.tables.observations.pack, (observation, next_observation))
        taken = self._buffer.tables.actions.pack(action)
        fell, timed_out = (None if flag is None else as_flag(flag) for flag in (terminated, truncated))
        done = as_flag(done) or bool(fell or timed_out)
        if fell is None and timed_out is not None:
            fell = done and not timed_out
        elif timed_out is None and fell is not None:
            timed_out = done and not fell
        self._buffer.add(env, reward, info, (before, taken, after, fell, timed_out), done)

    def step_batch(
        self,
        rewards: Any,
        signals: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
        *,
        done: Any = False,
        observation: Any = None,
        action: Any = None,
        next_observation: Any = None,
        terminated: Any = None,
        truncated: Any = None,
    ) -> None:
        """One step of many environments. Each argument is as in `step`, with the environment as its first axis.

        They may be arrays or tensors, on any device. Only the rows in the recorder's `envs` are copied. A lone number
        in `signals` goes to every environment, and `signals["time_outs"]` stands in for `truncated`.

        >>> import numpy as np, rewards
        >>> with Recorder("batched", envs=[0, 2]) as recorder:
        ...     recorder.step_batch(np.array([1, 2, 3]), {"torques": np.ones((3, 12))})
        ...     recorder.step_batch(np.array([10, 20, 30]), {"torques": np.ones((3, 12))}, done=np.ones(3))
        >>> rewards.score(rewards.load("batched")).returns.tolist()  # 1 + 10, and 3 + 30
        [11.0, 33.0]
        """
        selection = self._selection_for([rewards, done, terminated, truncated])
        if selection is None:
            return
        seen = {OBSERVATION: observation, ACTION: action, NEXT_OBSERVATION: next_observation}
        batches = [("reward", rewards), ("", signals), ("done", done), ("terminated", terminated)]
        batches += [("truncated", truncated), *((name, seen[name] if name in self.keep else None) for name in seen)]
        try:
            rows = selection.rows(batches)
        except Exception as error:
            self._buffer.reports.step_failed(error)
            return
        self._buffer.never_terms(selection.shared - {"reward", "done", "terminated", "truncated"})
        for env, (reward, info, *flags, before, taken, after) in zip(selection.chosen, rows, strict=True):
            ended, fell, timed_out = (None if flag is None else as_flag(flag) for flag in flags)
            if timed_out is None and isinstance(info, dict) and info.get("time_outs") is not None:
                timed_out = bool(ended or fell) and as_flag(info["time_outs"])  # it is stale between resets
            self.step(
                reward,
                with_lone_elements(info),
                done=bool(ended),
                env=env,
                observation=before,
                action=taken,
                next_observation=after,
                terminated=fell,
                truncated=timed_out,
            )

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
        self._buffer.end(env, finished=finished)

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
        return self._buffer.number_in(env) in self.frames

    def frame(self, pixels: Any, env: Hashable = 0) -> None:
        """Keep the picture for the step that is recorded next. `pixels` is height × width × colours, from 0 to 255.

        >>> import numpy as np, rewards
        >>> with Recorder("filmed") as recorder:
        ...     recorder.frame(np.zeros((48, 64, 3)))
        ...     recorder.step(1.0, done=True)
        >>> list(rewards.load("filmed").frames)  # the episodes that have pictures
        ['0']
        """
        self._buffer.add_frame(env, lambda: pixels)

    def wrap(self, env: Any) -> Any:
        """`env`, recording itself: Gymnasium's, single or vector, Stable-Baselines3's, or PettingZoo's parallel one.

        >>> import gymnasium, rewards
        >>> env = Recorder("cart-pole").wrap(gymnasium.make("CartPole-v1"))
        >>> _ = env.reset(seed=0)
        >>> for action in (0, 1, 0):
        ...     _ = env.step(action)
        >>> env.close()
        >>> rewards.load("cart-pole").steps["reward"].to_pylist()  # CartPole pays 1 a step
        [1.0, 1.0, 1.0]
        """
        from rewards.io.record.wrappers.adapters import wrap

        if not self._buffer.is_original:
            raise RewardError(_ONE_PROCESS, code="unsupported")
        return wrap(env, self)

    def attach(self, trainer: Any) -> None:
        """Record TRL's GRPOTrainer or RLOOTrainer. Call it before `trainer.train()`, in every process.

        Each completion is recorded once, however often it is trained on. The recording's spec has the trainer's weights
        and rule, and is checked against the trainer's own advantages. The columns are:

        - `prompt` and `completion`. A chat of several messages has a line for each, after its role.
        - One for each function or reward model. Two of one name are `NAME_0` and `NAME_1`, by their places in the list.
        - The dataset's, and those given to `log_extra`, with a dict's as `NAME/KEY`. A name that is taken, such as
          `step`, becomes `dataset_step`. Pictures are left out, with a warning.
        - `prompt_tokens`, `completion_tokens` and `logged_advantage`.
        - The labels `trainer_step` (the updates so far), `split` (`train` or `eval`) and `batch`.
        - `trainer_kl`, RLOO's KL penalty, a term whose weight is -`beta`. `reward_clip_range` becomes the `total`.
        - `trl_arguments`, each function's arguments as JSON, so that your code is given what it was in training.

        With several processes, the first writes one recording, with whole groups. If only some attach, training waits
        30 seconds for the others, once, and each then records only its own share. A batch that can't be recorded gives
        a warning, and training goes on.

        >>> Recorder("unattached").attach("no trainer")
        Traceback (most recent call last):
        rewards.core.errors.RewardError: attach() takes TRL's GRPOTrainer or RLOOTrainer, not a str.
        """
        from rewards.io.record.trl import attach

        attach(self, trainer)

    def wrap_rewards(
        self,
        functions: Callable[..., Any] | Sequence[Callable[..., Any]],
        weights: Sequence[float] | None = None,
        group_size: int | None = None,
    ) -> list[Callable[..., Any]]:
        """TRL reward functions that record what they return. Pass the trainer's reward_weights and num_generations.

        Pass them as `reward_funcs`. They record what `attach` does, less the trainer's advantages, its KL and
        `prompt_tokens`. A reward model is taken only as an object, and beside a function. Without a trainer or a
        `group_size`, a group is a row of equal prompts.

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
        self._buffer.describe(facts)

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
        self._buffer.flush()

    def close(self) -> None:
        """Write everything, with the episodes under way as unfinished. Leaving a `with` block or Python does it too.

        >>> import rewards
        >>> recorder = Recorder("interrupted")
        >>> recorder.step(1.0)
        >>> recorder.close()
        >>> rewards.load("interrupted").episodes["finished"].tolist()
        [False]
        """
        self._buffer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy, as in a copy of a wrapped environment, records nothing. One for a new process is refused."""
        if get_spawning_popen() is not None:
            raise RewardError(_ONE_PROCESS, code="unsupported")
        return vars(self) | {"_selection": None, "_buffer": copy.copy(self._buffer)}

    def _chosen(self, count: int) -> list[int]:
        """The indices to record, of `count` environments."""
        if self._envs is None:
            return list(range(count))
        if max(self._envs) >= count:
            message = f"envs holds the index {max(self._envs):,}, but there are only {count:,} environments."
            raise RewardError(message, code="bad-value")
        return self._envs

    def _selection_for(self, batches: Sequence[Any]) -> Selection | None:
        """For as many environments as the first of `batches` that has a length. A fault raises only on a first step."""
        try:
            count = next((len(batch) for batch in batches if _has_first_axis(batch)), 0)
            if not count:
                raise RewardError("step_batch takes a reward for each environment.", code="bad-value")
            if self._selection is None or self._selection.count != count:
                self._selection = Selection(count, self._chosen(count), self._buffer.reports.drop)
        except RewardError as error:
            if not self._buffer.episodes_begun:
                raise
            self._buffer.reports.warn(f"Some steps are left out: {error}", topic="failed-step")
            return None
        return self._selection


def _kept_names(keep: Collection[str]) -> tuple[str, ...]:
    names = [keep] if isinstance(keep, str) else list(keep)
    for name in names:
        if name not in TRANSITION:
            raise RewardError(f"keep can't hold {quoted(name)}.{suggest(str(name), TRANSITION)}", code="unknown-name")
    return tuple(name for name in TRANSITION if name in names)


def _indices(envs: Iterable[int]) -> list[int]:
    try:
        indices = list(dict.fromkeys(map(operator.index, envs)))
    except TypeError:
        indices = []
    if not indices or min(indices) < 0:
        message = f"envs should hold indices of environments, such as range(8), not {quoted(envs)}."
        raise RewardError(message, code="bad-value")
    return indices


def _has_first_axis(value: Any) -> bool:
    return isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0


def _is_batch(flag: Any) -> bool:
    return type(flag) is not bool and flag is not None and _has_first_axis(flag) and len(flag) > 1
