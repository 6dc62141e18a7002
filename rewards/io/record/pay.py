"""A Gymnasium wrapper that pays a spec. Users' pickles name this module and its `_restored`."""

from functools import lru_cache
from typing import Any

import gymnasium

from rewards.core.errors import RewardError
from rewards.core.formula.nodes import columns_read
from rewards.core.run.columns import leaf
from rewards.core.scoring.online import OnlineReward
from rewards.core.spec.spec import Spec
from rewards.io.record.signals import flatten


class SpecReward(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Replaces the environment's reward with what `spec` pays for its `info`.

    Formulas can also read `reward`, `step`, `terminated` and `truncated`. The buckets go in
    `info["reward_components"]`, and the environment's own reward in `info["original_reward"]`.

    CartPole pays 1 a step. This doubles that, and charges 0.5 for each step gone by:

    >>> spec = Spec.parse('''
    ...     [terms]
    ...     upright = { weight = 2, formula = "reward" }
    ...     time = { weight = -0.5, formula = "step" }
    ... ''')
    >>> env = SpecReward(gymnasium.make("CartPole-v1"), spec)
    >>> _ = env.reset(seed=0)
    >>> _ = env.step(0)
    >>> observation, reward, terminated, truncated, info = env.step(1)
    >>> reward, info["reward_components"], info["original_reward"]
    (1.5, {'upright': 2.0, 'time': -0.5}, 1.0)
    """

    def __init__(self, env: gymnasium.Env[Any, Any], spec: Spec | str) -> None:
        if not isinstance(env, gymnasium.Env):
            raise RewardError(
                f"SpecReward wraps one Gymnasium environment, not a {type(env).__name__}. For a vector, wrap each: "
                "make_vec(..., wrappers=[lambda env: SpecReward(env, spec)]).",
                code="unsupported",
            )
        gymnasium.utils.RecordConstructorArgs.__init__(self, spec=spec, _disable_deepcopy=True)
        super().__init__(env)
        self._reward = OnlineReward(spec if isinstance(spec, Spec) else Spec.load(spec))
        self._columns = _column_names(self._reward.spec)
        self._step = 0
        self.signals: dict[str, Any] = {}  # of the last step, as the spec read them

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts afresh, as a copy of a MuJoCo environment does."""
        return _restored, (self.env, self._reward.spec.to_toml())

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        self._reward.reset()
        self._step = 0
        return self.env.reset(**arguments)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The environment's step, with the spec's reward and two more keys in `info`."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        signals = self.signals = flatten(
            {**info, "reward": reward, "step": self._step, "terminated": terminated, "truncated": truncated},
            lambda name, reason: None,
        )
        for key, value in list(signals.items()):
            if getattr(value, "ndim", 0):
                signals |= {f"{key}_{index}": item for index, item in enumerate(signals.pop(key).ravel().tolist())}
        for column, key in _aliases(self._columns, tuple(signals)):
            signals[column] = signals[key]
        payment = self._reward.pay(signals, last=terminated or truncated)
        self._step += 1
        info = {**info, "reward_components": payment.buckets, "original_reward": reward}
        return observation, payment.reward, terminated, truncated, info


def _column_names(spec: Spec) -> tuple[str, ...]:
    """The columns that the spec's reward and its outcome read."""
    program = spec.program
    return tuple(column.name for column in (*program.uses, *columns_read(program.outcome)))


@lru_cache(64)
def _aliases(columns: tuple[str, ...], keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each of a spec's columns that goes by another of `keys`, with that key. A log may have held NAME as info/NAME."""
    key_by_name = {leaf(key): key for key in keys} | {key: key for key in keys}
    found = {column: key_by_name.get(column) or key_by_name.get(leaf(column)) for column in columns}
    return [(column, key) for column, key in found.items() if key and key != column]


def _restored(env: gymnasium.Env[Any, Any], spec: str) -> SpecReward:
    return SpecReward(env, Spec.parse(spec))
