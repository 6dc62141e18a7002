"""A Gymnasium wrapper that pays a spec."""

from typing import Any

import gymnasium

from rewards.core.errors import RewardError
from rewards.core.online import OnlineReward
from rewards.core.run import leaf
from rewards.core.spec import Spec
from rewards.io.record.recorder import flatten


class SpecReward(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Replaces the environment's reward with what `spec` pays for its `info`.

    Formulas can also read `reward`, `step`, `terminated` and `truncated`. The buckets go in
    `info["reward_components"]`, and the environment's own reward in `info["original_reward"]`.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], spec: Spec | str) -> None:
        if not isinstance(env, gymnasium.Env):
            raise RewardError(
                f"SpecReward wraps one Gymnasium environment, not a {type(env).__name__}. For a vector, wrap each: "
                "make_vec(..., wrappers=[lambda env: SpecReward(env, spec)])."
            )
        gymnasium.utils.RecordConstructorArgs.__init__(self, spec=spec, _disable_deepcopy=True)
        super().__init__(env)
        self._reward, self._step = OnlineReward(spec if isinstance(spec, Spec) else Spec.load(spec)), 0
        self._columns = [column.name for column in self._reward.spec.program.uses]

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts afresh, as a copy of a MuJoCo environment does."""
        return _restored, (self.env, self._reward.spec.to_toml())

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        self._reward.reset()
        self._step = 0
        return self.env.reset(**arguments)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        found = flatten(
            {**info, "reward": reward, "step": self._step, "terminated": terminated, "truncated": truncated}
        )
        # A log may have held the same value as info/NAME or infos/NAME.
        signals = {leaf(name): value for name, value in found.items()} | found
        signals |= {
            name: signals[leaf(name)] for name in self._columns if name not in signals and leaf(name) in signals
        }
        payment = self._reward.pay(signals, last=terminated or truncated)
        self._step += 1
        info = {**info, "reward_components": payment.buckets, "original_reward": reward}
        return observation, payment.reward, terminated, truncated, info


def _restored(env: gymnasium.Env[Any, Any], spec: str) -> SpecReward:
    return SpecReward(env, Spec.parse(spec))
