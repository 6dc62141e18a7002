"""The recording wrapper for PettingZoo, apart so that Gymnasium users don't import it."""

from typing import TYPE_CHECKING, Any

from pettingzoo.utils import BaseParallelWrapper

if TYPE_CHECKING:
    from rewards.io.record.recorder import Recorder


class RecordedParallel(BaseParallelWrapper):  # type: ignore[misc]
    """A parallel environment that records a row for each agent that a step pays."""

    def __init__(self, env: Any, recorder: "Recorder") -> None:
        super().__init__(env)
        self._recorder = recorder

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._recorder.end(finished=False)
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> Any:
        """The environment's own result. The episode ends when no agent is left."""
        result = self.env.step(actions)
        rewards, infos = result[1], result[4]
        if self._recorder.wants_frame():
            self._recorder.frame(self.env.render())
        for agent, reward in rewards.items():
            self._recorder.step(reward, {**infos.get(agent, {}), "agent": str(agent)})
        if not self.env.agents:
            self._recorder.end()
        return result

    def close(self) -> None:
        self._recorder.close()
        self.env.close()
