"""What a recorder holds in memory, and when that goes to disk. The wrappers and TRL's hooks feed it directly."""

import atexit
import os
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.spec.spec import Spec
from rewards.io.record import parts
from rewards.io.record.episodes import BufferedEpisode, RowBlock, Transition
from rewards.io.record.folder import RecordingFolder
from rewards.io.record.frames import MOST_FRAMES, as_jpeg
from rewards.io.record.reports import Reports
from rewards.io.record.signals import are_scalar_types, as_reward, flatten
from rewards.io.record.step_tables import StepTables

MOST_HELD_BYTES = 64 * 2**20  # of steps in memory, roughly. Beyond it they are written, even in mid-episode
_STEPS_BETWEEN_WEIGHINGS = 1024
_MOST_LENT_ROWS = 128
_RANK_VARIABLES = ("RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK")


class EpisodeBuffer:
    """The episodes of the recording at `path` that are not on disk yet. The arguments are those of `Recorder`."""

    def __init__(
        self, path: Path, spec: Spec | None, keep: Sequence[str], labels: dict[str, Any], flush_seconds: float
    ) -> None:
        self.labels = labels
        self.flush_seconds = flush_seconds
        self.reports = Reports(path.name)
        self.tables = StepTables(keep, self.reports)
        self.episodes_begun = 0
        self._folder = RecordingFolder(path, spec, self.reports)
        # Each process of a distributed run makes a recorder, and the first alone may use it.
        if all(os.environ.get(variable, "0") == "0" for variable in _RANK_VARIABLES):
            self._folder.create()

        self._open: dict[Hashable, BufferedEpisode] = {}  # by `env`
        self._ended: list[BufferedEpisode] = []  # and not yet written
        self._ended_rows = 0
        self._wrappers: list[bool] = []  # whether each is still open
        self._steps_to_weighing = 1
        self._last_flush = -np.inf  # so that the first episode is written as soon as it ends
        self._pid = os.getpid()
        self._is_copy = False
        self._is_closed = False
        atexit.register(self.close)

    def __getstate__(self) -> dict[str, Any]:
        """A copy holds no episodes, and writes none."""
        folder = RecordingFolder(self._folder.path, None, self.reports)
        return vars(self) | {"_is_copy": True, "_open": {}, "_ended": [], "_folder": folder}

    @property
    def is_original(self) -> bool:
        """Whether it is no copy, and is in the process that made it."""
        return not self._is_copy and os.getpid() == self._pid

    def number_in(self, env: Hashable) -> int:
        """The number of the episode under way in `env`, or else of the one that begins next."""
        return self._open[env].number if env in self._open else self.episodes_begun

    def end(self, env: Hashable, *, finished: bool = True) -> None:
        """End the episode under way in `env`, if there is one, and flush if that is due."""
        episode = self._open.pop(env, None)
        if episode and episode.rows:
            episode.blocks[-1].room = 0
            episode.labels = dict(self.labels) if episode.labels is None else episode.labels
            episode.finished = bool(finished) or episode.all_done
            self._ended.append(episode)
            self._ended_rows += episode.rows + 2  # an episode itself takes about as much memory as two rows
            if time.monotonic() - self._last_flush >= self.flush_seconds:
                self.flush()

    def describe(self, facts: Mapping[str, Any]) -> None:
        """Put these in the manifest at once."""
        self._folder.create()
        self._folder.facts |= facts
        self._write()

    def flush(self) -> None:
        """Write the episodes that have ended."""
        self._queue_ended()
        self._write()

    def close(self) -> None:
        """Write everything, with the episodes under way as unfinished."""
        atexit.unregister(self.close)
        if os.getpid() == self._pid:  # a forked worker must not write its parent's episodes again
            self._last_flush = np.inf  # all go in one part
            for env in list(self._open):
                self.end(env, finished=False)
            self._queue_ended()
            self._write(closing=True)
        self._is_closed = True

    def add(
        self, env: Hashable, reward: Any, info: Any, transition: Transition, done: bool, lends: bool = False
    ) -> RowBlock:
        """Hold one step, and give its block. If it `lends`, the block may get `room` for more steps like this one."""
        if not isinstance(reward, float):
            reward = as_reward(reward, self.reports.drop)
        episode = self._open.get(env) or self._begin(env)
        is_flat = type(info) is dict and are_scalar_types(map(type, info.values()))
        signals = info if is_flat else flatten(info, self.reports.drop)
        if "agent" in signals and isinstance(signals["agent"], Hashable):
            if signals["agent"] in episode.done and episode.all_done:  # so this step starts the next episode
                self.end(env)
                episode = self._begin(env)
            episode.done[signals["agent"]] = done
            # On an episode's first step, more agents may be still to come.
            done = episode.all_done and episode.rows >= len(episode.done)
        block = episode.add(reward, transition, signals)
        self._steps_to_weighing -= 1
        if self._steps_to_weighing <= 0:
            self._weigh(episode.row_bytes)
        elif lends and is_flat and not episode.done:
            block.room = min(_MOST_LENT_ROWS, self._steps_to_weighing)
            self._steps_to_weighing -= block.room
        if done:
            self.end(env)
        return block

    def add_frame(self, env: Hashable, render: Callable[[], Any]) -> None:
        """Keep what `render` gives as the picture of the next step in `env`."""
        episode = self._open.get(env) or self._begin(env)
        if len(episode.images) == MOST_FRAMES:
            self.reports.warn(f"An episode's frames after its first {MOST_FRAMES:,} are left out.")
        elif episode.takes_images:
            try:
                episode.images.append(as_jpeg(render()))
            except Exception as error:
                episode.takes_images = False
                self.reports.warn(f"A frame could not be made, so its episode has no more: {error}.", topic="no-frame")

    def write_episodes(self, rows: pa.Table) -> None:
        """Write each of `rows` at once, as a finished episode of one step."""
        self._folder.add_part(self.tables.one_step_episodes(rows, self.episodes_begun, self.labels))
        self.episodes_begun += len(rows)
        self._write()

    def never_terms(self, signals: set[str]) -> None:
        """Keep these signals out of an inferred spec."""
        if signals:
            self._folder.facts[parts.NOT_TERMS] = sorted({*self._folder.facts.get(parts.NOT_TERMS, ()), *signals})

    def open_wrapper(self) -> int:
        """A number for a new wrapper, from 0."""
        self._wrappers.append(True)
        return len(self._wrappers) - 1

    def close_wrapper(self, number: int) -> None:
        """The last wrapper to close also closes the recording."""
        self._wrappers[number] = False
        if not any(self._wrappers):
            self.close()
        elif os.getpid() == self._pid:
            self.flush()

    def _begin(self, env: Hashable) -> BufferedEpisode:
        if self._is_closed:  # it is used again, so it must be closed again
            self._is_closed = False
            atexit.register(self.close)
        episode = self._open[env] = BufferedEpisode(self.episodes_begun)
        self.episodes_begun += 1
        return episode

    def _weigh(self, row_bytes: int) -> None:
        """Keep the steps in memory under their limit, by the size of the latest."""
        most_rows = MOST_HELD_BYTES // row_bytes
        self._steps_to_weighing = min(_STEPS_BETWEEN_WEIGHINGS, most_rows // 8)
        open_rows = sum(episode.rows for episode in self._open.values())
        if open_rows + self._ended_rows < most_rows:
            return
        if open_rows > most_rows / 2:
            for episode in self._open.values():
                if episode.labels is None:
                    episode.labels = dict(self.labels)
                self._ended.append(episode.split_off())
        self.flush()

    def _queue_ended(self) -> None:
        """Hand the episodes that have ended to the folder."""
        self._last_flush = time.monotonic()
        episodes = [episode for episode in self._ended if episode.rows]
        if episodes and self._is_copy:
            self.reports.warn("A copy of a recorder, or of an environment that it wraps, records nothing.")
        elif episodes:
            self._queue(episodes)
            for episode in episodes:
                if episode.images:
                    self._folder.write_frames(episode.number, episode.images)
        self._ended, self._ended_rows = [], 0

    def _queue(self, episodes: list[BufferedEpisode]) -> None:
        try:
            self._folder.add_part(self.tables.table(episodes))
        except Exception as error:
            if len(episodes) == 1:
                self.reports.warn(f"Some episodes are left out: {type(error).__name__}: {error}", topic="failed-table")
                return
            middle = len(episodes) // 2  # so that only those at fault are lost
            self._queue(episodes[:middle])
            self._queue(episodes[middle:])

    def _write(self, *, closing: bool = False) -> None:
        if not self._is_copy:
            self._folder.write(closing=closing)
