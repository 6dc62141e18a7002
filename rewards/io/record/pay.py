"""A Gymnasium wrapper that pays a spec."""

from functools import lru_cache
from typing import Any

import gymnasium

from rewards.core.errors import RewardError
from rewards.core.formula.nodes import walk
from rewards.core.run.columns import leaf
from rewards.core.scoring.online import OnlineReward
from rewards.core.spec.spec import Spec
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
        program = self._reward.spec.program
        outcome = [it.data for it in walk([program.outcome] if program.outcome else []) if it.op == "signal"]
        self._columns = tuple(column.name for column in (*program.uses, *outcome))
        self.signals: dict[str, Any] = {}  # of the last step, as the spec read them

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts afresh, as a copy of a MuJoCo environment does."""
        return _restored, (self.env, self._reward.spec.to_toml())

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        self._reward.reset()
        self._step = 0
        return self.env.reset(**arguments)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        signals = self.signals = flatten(
            {**info, "reward": reward, "step": self._step, "terminated": terminated, "truncated": truncated}
        )
        for name, key in _aliases(self._columns, tuple(signals)):
            signals[name] = signals[key]
        payment = self._reward.pay(signals, last=terminated or truncated)
        self._step += 1
        info = {**info, "reward_components": payment.buckets, "original_reward": reward}
        return observation, payment.reward, terminated, truncated, info


@lru_cache(64)
def _aliases(columns: tuple[str, ...], keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """The key for each column that goes by another name here. A log may have held NAME as info/NAME."""
    known = {leaf(key): key for key in keys} | {key: key for key in keys}
    found = {name: known.get(name) or known.get(leaf(name)) for name in columns}
    return [(name, key) for name, key in found.items() if key and key != name]


def _restored(env: gymnasium.Env[Any, Any], spec: str) -> SpecReward:
    return SpecReward(env, Spec.parse(spec))
