"""What each wrapper needs of a recorder: a lane for each of its environments, and a way to close them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from rewards.io.record.batches import row_of
from rewards.io.record.signals import ACTION

if TYPE_CHECKING:
    from rewards.io.record.recorder import Recorder


class EnvLane:
    """The episodes of one environment, one after another. It remembers what each agent saw before its next action.

    `copy_of(action)` gives an action as `add` takes it. Ask before the step, which may clip the action in place.
    """

    def __init__(self, recorder: Recorder, key: Hashable) -> None:
        self.key = key  # the `env` of the recorder's methods
        self.copy_of = recorder._buffer.tables.actions.pack
        self._pack = recorder._buffer.tables.observations.pack
        self._recorder = recorder
        self._seen: dict[Hashable, Any] = {}  # by agent

    def end(self, *, finished: bool) -> None:
        """End the episode under way, if there is one."""
        self._recorder.end(self.key, finished=finished)

    def see(self, observation: Any, agent: Hashable = None) -> None:
        """Take the observation that a reset gave."""
        self._seen[agent] = self._pack(observation)

    def forget(self) -> None:
        """Forget what each agent saw. One that joins the next episode late has seen nothing before its first step."""
        self._seen.clear()

    def film(self, render: Callable[[], Any]) -> None:
        """Keep what `render` gives as the picture of the next step."""
        self._recorder._buffer.add_frame(self.key, render)

    def add(
        self, action: Any, observed: Any, reward: Any, fell: bool, timed_out: bool, info: Any, agent: Hashable = None
    ) -> None:
        """Record a step: the `copy_of` its action, and what the environment gave for it. It ends no episode."""
        before = self._seen.get(agent)
        after = self._seen[agent] = self._pack(observed)
        self._recorder._buffer.add(self.key, reward, info, (before, action, after, fell, timed_out), False)


class Lanes:
    """A wrapper's lanes, by the index of their environment. No other wrapper of the recorder shares them."""

    def __init__(self, recorder: Recorder, indices: Iterable[int]) -> None:
        self.recorder = recorder
        self.failed = recorder._buffer.reports.step_failed
        self._number = recorder._buffer.open_wrapper()
        # The first wrapper's lanes go by their index, as its user may name them to `end` or `frame`.
        self._lanes = {at: EnvLane(recorder, ("wrapper", self._number, at) if self._number else at) for at in indices}
        self.keeps_observations = recorder._buffer.tables.observations.is_kept

    def __getitem__(self, index: int) -> EnvLane:
        return self._lanes[index]

    def __iter__(self) -> Iterator[EnvLane]:
        return iter(self._lanes.values())

    def items(self) -> Iterable[tuple[int, EnvLane]]:
        """Each index with its lane."""
        return self._lanes.items()

    def copies_of(self, actions: Any) -> dict[int, Any]:
        """Each lane's `copy_of` its share of a vector environment's actions."""
        try:
            return {index: lane.copy_of(row_of(actions, index)) for index, lane in self._lanes.items()}
        except Exception:
            self.recorder._buffer.reports.drop(ACTION, "it has no entry for each environment")
            return dict.fromkeys(self._lanes)

    def close(self) -> None:
        """Cut off these lanes' episodes. The last wrapper to close also closes the recorder."""
        for lane in self:
            lane.end(finished=False)
        self.recorder._buffer.close_wrapper(self._number)
