"""What a curve's name says that it is: the total reward, a part of it, the training axis, or none of these."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from rewards.core.run.columns import leaf
from rewards.io.infer.names import (
    EPISODE_WORDS,
    is_length,
    is_quartile,
    is_running_total,
    is_statistic,
    word_set,
    words,
)
from rewards.io.tables.sheet import plain

# How a part's name is written. Trainers fix the first four; "grouped" is as in reward/NAME, "loose" as in NAME_reward,
# and "chosen" is any other that the user named.
Family = Literal["isaac", "legged_gym", "playground", "trl", "grouped", "loose", "chosen"]
# What an axis shows of the rows: a known trainer or a tracker wrote them, they are iterations, or nothing.
AxisKind = Literal["trainer", "iteration", "tracker", "step"]


_REWARD = word_set("reward rewards rew rews return returns ret score scores eprewmean eprew")
_EVALUATION = word_set("eval evals evaluation evaluate evaluator test testing val valid validation")
_MEAN = word_set("mean avg ave average")
_OF_TOTAL = (
    _REWARD | _EVALUATION | _MEAN | EPISODE_WORDS | word_set("total sum train training per all overall last latest")
)
_SPREAD = word_set("min max minimum maximum std stdev stddev sd sem stderr var median best worst ci hist histogram")
_NO_REWARD = word_set(
    "loss losses time timer timers timing perf config coef weight weights scale grad lr fps count num"
)
_RESTATED = word_set(
    "raw shaped scaled normalized normalised norm unnormalized discounted clipped original true running moving rolling "
    "smoothed ema instantaneous step iter agent module policy pred predicted chosen rejected margins accuracies"
)
_AS_A_PART = word_set("reward rewards rew r penalty bonus")

# In order of preference, as written by rsl_rl, skrl, rl_games, SB3, RLlib, Spinning Up, CleanRL, Brax,
# verl, TRL's PPO, ML-Agents, OmniSafe, Baselines and rlkit.
_TRAINERS_TOTALS = [
    words(name)
    for name in (
        "Train/mean_reward",
        "Training/mean_reward",
        "Reward / Total reward (mean)",
        "rewards/iter",
        "rollout/ep_rew_mean",
        "eval/mean_reward",
        "env_runners/episode_return_mean",
        "env_runners/episode_reward_mean",
        "episode_reward_mean",
        "sampler_results/episode_reward_mean",
        "evaluation/env_runners/episode_return_mean",
        "evaluation/env_runners/episode_reward_mean",
        "evaluation/episode_reward_mean",
        "AverageEpRet",
        "AverageTestEpRet",
        "charts/episodic_return",
        "eval/episode_reward",
        "critic/rewards/mean",
        "objective/rlhf_reward",
        "Environment/Cumulative Reward",
        "Metrics/EpRet",
        "rollout/return",
        "exploration/Average Returns",
        "evaluation/Average Returns",
    )
]
_FAMILIES: dict[Family, re.Pattern[str]] = {
    "isaac": re.compile(r"(?:^|[/ ])Episode[_ ]Reward/(.+)"),
    "legged_gym": re.compile(r"(?:^|/)Episode/rew_(.+)"),
    "playground": re.compile(r"^eval/episode_reward/(.+)"),
    "trl": re.compile(r"^(?:train/|eval[/_]|train/eval_)?rewards/(.+)/mean$"),
    "grouped": re.compile(r"(?:^|[/_ ])rew(?:ards?)?(?:[_ ]?(?:terms?|components?|parts?|breakdown))?/(.+)", re.I),
}
_MEAN_AFFIX = re.compile(r"^(?:mean|avg|average)[_ ]|[/_ ](?:mean|avg)$", re.IGNORECASE)

_ENVIRONMENT_STEPS = "Environment steps"
# By `plain` name, in order of preference: what the axis is called, and what it shows of the rows.
AXES: dict[str, tuple[str, AxisKind]] = {
    "timetotaltimesteps": (_ENVIRONMENT_STEPS, "trainer"),
    "numenvstepssampledlifetime": (_ENVIRONMENT_STEPS, "trainer"),
    "totalenvinteracts": (_ENVIRONMENT_STEPS, "trainer"),
    **dict.fromkeys(
        ("timestepstotal", "totaltimesteps", "misctotaltimesteps", "totalenvsteps", "envsteps", "envstep"),
        (_ENVIRONMENT_STEPS, "step"),
    ),
    "trainglobalstep": ("Training step", "iteration"),
    "globalstep": ("Global step", "step"),
    **dict.fromkeys(("timesteps", "numtimesteps", "totalsteps", "frames"), (_ENVIRONMENT_STEPS, "step")),
    "evalnumtimesteps": (_ENVIRONMENT_STEPS, "trainer"),  # as SB3 prints it
    "learningiteration": ("Iteration", "trainer"),  # as rsl_rl does
    **dict.fromkeys(("trainingiteration", "iteration", "iterations", "iter", "itr"), ("Iteration", "iteration")),
    **dict.fromkeys(("update", "updates", "nupdates", "numupdates"), ("Update", "iteration")),
    **dict.fromkeys(("step", "steps", "timestep", "trainstep", "trainingstep", "trainingsteps"), ("Step", "step")),
    "epoch": ("Epoch", "iteration"),
    "generation": ("Generation", "iteration"),
}


class PartCurve(NamedTuple):
    """A curve that is named like a part of the reward."""

    series: str
    term: str
    family: Family
    is_evaluation: bool

    @property
    def column(self) -> str:
        """What a run calls it: a name that ends in the term's, as rewards/NAME/mean does not."""
        return self.series if leaf(self.series) == self.term else f"reward/{self.term}"


def is_evaluation(name: str) -> bool:
    """Whether a word of the name says that it was measured in evaluation."""
    return not _EVALUATION.isdisjoint(words(name))


def is_trainers_total(name: str) -> bool:
    """Whether a known trainer logs its mean return under this name."""
    return _without_prefix(name) in _TRAINERS_TOTALS


def is_mean(name: str) -> bool:
    """Whether a word of the name says that it is a mean."""
    return not (_MEAN | {"eprewmean"}).isdisjoint(words(name))


@lru_cache(maxsize=8192)
def total_rank(name: str) -> int | None:
    """How surely the name is that of the whole reward: lower is surer. None if it is not.

    >>> names = "rollout/ep_rew_mean", "collection/episode_reward_mean", "reward", "reward_max", "reward/forward"
    >>> [total_rank(name) for name in names]
    [4, 100, 102, None, None]
    """
    if is_trainers_total(name):
        return _TRAINERS_TOTALS.index(_without_prefix(name))
    *outer, last = [set(words(piece)) for piece in name.split("/")]
    if outer and _REWARD.isdisjoint(last):  # as in reward/mean
        last |= outer.pop()
    elif outer and last <= _REWARD - {"reward", "rewards"} and _family_of(name):  # a part, as in reward/score
        return None
    has_window = any(word.isdigit() for word in last)
    if _REWARD.isdisjoint(last) or not all(word in _OF_TOTAL or word.isdigit() for word in last):
        return None
    if any(piece & (_SPREAD | _NO_REWARD) for piece in outer):
        return None
    of_episode = not (EPISODE_WORDS | {"return", "returns", "total"}).isdisjoint(last)
    is_score = last & _REWARD <= {"score", "scores"}
    return 102 - is_mean(name) - of_episode + 3 * has_window + 6 * is_score


@lru_cache(maxsize=8192)
def as_part(name: str) -> PartCurve | None:
    """The part that a curve is named as. A statistic, a length, or the total in another form is none.

    >>> [part and part.term for part in map(as_part, ["Episode/rew_lift", "reward/lift_mean", "reward/lift_max"])]
    ['lift', 'lift', None]
    """
    if total_rank(name) is not None:
        return None
    if found := _family_of(name):
        family, start, term = found
    elif not _AS_A_PART.isdisjoint(words(name.rpartition("/")[2])):
        family, start, term = "loose", len(name), name.rpartition("/")[2]
    else:
        return None
    if family == "playground" and term.endswith("_std"):
        return None
    if family in ("grouped", "loose"):
        if not may_be_summed(term) or not (_NO_REWARD | _SPREAD).isdisjoint(words(name[:start].rpartition("/")[0])):
            return None
        term = _MEAN_AFFIX.sub("", term)
    return PartCurve(name, term, family, is_evaluation(name[:start]))


def is_reward_curve(name: str) -> bool:
    """Whether a curve is named as the total reward or as a part of it."""
    return total_rank(name) is not None or as_part(name) is not None


def only_reward(names: Iterable[str]) -> str | None:
    """The name of the form X_reward, if no other curve but a spread is named like a reward.

    >>> only_reward(["proxy_reward", "hack_rate"]), only_reward(["proxy_reward", "true_reward"])
    ('proxy_reward', None)
    """
    paid = [name for name in names if as_part(name) or (_REWARD & (own := set(words(name))) and not _SPREAD & own)]
    part = as_part(paid[0]) if len(paid) == 1 else None
    return part.series if part and part.family == "loose" and words(part.term)[-1] in ("reward", "rewards") else None


def may_be_summed(name: str) -> bool:
    """False for a spread, a length, a running total, a copy of the total, or a figure of the optimiser's."""
    own = [word for word in words(name) if not word.isdigit()]
    telling = [word for word in own if word not in _OF_TOTAL]
    if not telling or is_running_total(name) or set(telling) <= _RESTATED | _NO_REWARD:
        return False
    if (
        (is_statistic(name) or is_quartile(name)) and not is_mean(name) and _AS_A_PART.isdisjoint(own[-1:])
    ):  # such as a percentile
        return False
    if telling[-1] in _SPREAD | {"loss", "weight", "coef", "scale"} or set(words(name.rpartition("/")[2])) & {"std"}:
        return False
    if telling[0] in _SPREAD and own[-1] not in ("penalty", "bonus") and own[0] not in _AS_A_PART:
        return False
    return not (is_length(name) and own != ["length"])


def _family_of(name: str) -> tuple[Family, int, str] | None:
    """The family, where in the name the part's own starts, and that."""
    for family, pattern in _FAMILIES.items():
        if found := pattern.search(name):
            return family, found.start(1), found[1]
    return None


def _without_prefix(name: str) -> tuple[str, ...]:
    return words(name.removeprefix("ray/tune/"))


def axis_in(names: Iterable[str]) -> list[str]:
    """Those of `names` that may be the training axis, the best first."""
    preference = list(AXES)
    return sorted((name for name in names if plain(name) in AXES), key=lambda name: preference.index(plain(name)))


def axis_title(name: str | None) -> str:
    """What a chart calls the axis that is logged under `name`."""
    if name is None:
        return "Row"
    return AXES[plain(name)][0] if plain(name) in AXES else name
