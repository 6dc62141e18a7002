"""A Gymnasium wrapper that pays a spec. Users' pickles name this module and its `_restored`."""

from typing import Any

import gymnasium

from rewards.core.errors import RewardError
from rewards.core.formula.nodes import columns_read
from rewards.core.scoring.online import OnlineReward
from rewards.core.spec.spec import Reward, Spec, as_spec
from rewards.io.record.offered import OfferedSignals
from rewards.io.record.signals import ACTION, NEXT_OBSERVATION, OBSERVATION, as_reward
from rewards.io.record.wrappers.adapters import resets_itself


class SpecReward(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Replaces the environment's reward with what `spec` pays for its `info`.

    Formulas can also read what a recording has: `observation`, `action`, `next_observation`, `terminated`, `truncated`,
    `reward` and `step`. The buckets go in `info["reward_components"]`, and the environment's own reward in
    `info["original_reward"]`.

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

    def __init__(self, env: gymnasium.Env[Any, Any], spec: Reward) -> None:
        if not isinstance(env, gymnasium.Env):
            raise RewardError(
                f"SpecReward wraps one Gymnasium environment, not a {type(env).__name__}. For a vector, wrap each: "
                "make_vec(..., wrappers=[lambda env: SpecReward(env, spec)]).",
                code="unsupported",
            )
        gymnasium.utils.RecordConstructorArgs.__init__(self, spec=spec, _disable_deepcopy=True)
        super().__init__(env)
        self._reward = OnlineReward(as_spec(spec))
        self._offered = OfferedSignals(_column_names(self._reward.spec), env)
        self._seen: dict[str, Any] = {}  # the signals of the latest observation
        self._step = 0
        self._resets_itself = resets_itself(env)
        self._unpaid: dict[str, float] | None = None  # the buckets of the next step, if it is only a reset
        self.signals: dict[str, Any] = {}  # of the last step, as the spec read them

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts afresh, as a copy of a MuJoCo environment does."""
        return _restored, (self.env, self._reward.spec)

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        result = self.env.reset(**arguments)
        self._begin(result[0])
        return result

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The environment's step, with the spec's reward and two more keys in `info`."""
        offered = self._offered
        taken = offered.copy_of(ACTION, action) if offered.reads_transition else None
        observation, reward, terminated, truncated, info = self.env.step(action)
        if self._unpaid is not None:
            info = {**info, "reward_components": self._unpaid, "original_reward": reward}
            self._begin(observation)
            return observation, 0.0, terminated, truncated, info
        own: dict[str, Any] = {"reward": reward, "step": self._step, "terminated": terminated, "truncated": truncated}
        if not isinstance(reward, float):
            own["reward"] = as_reward(reward, lambda name, reason: None)
        if taken is not None:
            own |= self._seen | taken | offered.copy_of(NEXT_OBSERVATION, observation)
            self._seen = offered.copy_of(OBSERVATION, observation)
        self.signals = offered.of_step(info, own)
        payment = self._reward.pay(self.signals, last=terminated or truncated)
        self._step += 1
        if self._resets_itself and (terminated or truncated):
            self._unpaid = dict.fromkeys(payment.buckets, 0.0)
        info = {**info, "reward_components": payment.buckets, "original_reward": reward}
        return observation, payment.reward, terminated, truncated, info

    def _begin(self, observation: Any) -> None:
        self._reward.reset()
        self._step = 0
        self._unpaid = None
        self._seen = self._offered.copy_of(OBSERVATION, observation)


def _column_names(spec: Spec) -> tuple[str, ...]:
    """The columns that the spec's reward and its outcome read, and those that its functions read if they are there."""
    program = spec.program
    optional = [name for item in program.calls if item.data.supplied for name in item.data.optional]
    return (*(column.name for column in (*program.uses, *columns_read(program.outcome))), *optional)


def _restored(env: gymnasium.Env[Any, Any], spec: Spec | str) -> SpecReward:
    """Earlier releases pickled the spec's text."""
    return SpecReward(env, spec if isinstance(spec, Spec) else Spec.parse(spec))
