"""The recording wrapper for PettingZoo, apart so that Gymnasium users don't import it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pettingzoo.utils import BaseParallelWrapper

from rewards.io.record.signals import as_flag
from rewards.io.record.wrappers.lanes import Lanes

if TYPE_CHECKING:
    from rewards.io.record.recorder import Recorder


class RecordedParallel(BaseParallelWrapper):  # type: ignore[misc]
    """A parallel environment that records a row for each agent that a step pays."""

    def __init__(self, env: Any, recorder: "Recorder") -> None:
        super().__init__(env)
        self._lanes = Lanes(recorder, [0])
        self._lane = self._lanes[0]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._lane.end(finished=False)
        result = self.env.reset(seed=seed, options=options)
        self._lane.forget()
        for agent, observation in result[0].items():
            self._lane.see(observation, agent)
        return result

    def step(self, actions: Any) -> Any:
        """The environment's own result. The episode ends when no agent is left."""
        taken = {agent: self._lane.copy_of(action) for agent, action in actions.items()}
        result = self.env.step(actions)
        try:
            self._record(taken, *result)
        except Exception as error:
            self._lanes.failed(error)
        if not self.env.agents:
            self._lane.end(finished=True)
        return result

    def close(self) -> None:
        self._lanes.close()
        self.env.close()

    def _record(self, taken: Any, observations: Any, rewards: Any, terminated: Any, truncated: Any, infos: Any) -> None:
        if self._lanes.recorder.wants_frame(self._lane.key):
            self._lane.film(self.env.render)
        for agent, reward in rewards.items():
            info = infos.get(agent) or {}
            signals = {**(info if isinstance(info, Mapping) else {"info": info}), "agent": str(agent)}
            flags = as_flag(terminated.get(agent)), as_flag(truncated.get(agent))
            self._lane.add(taken.get(agent), observations.get(agent), reward, *flags, signals, agent)
