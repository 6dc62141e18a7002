"""What a column's name says that it holds. Statistics, lengths and running totals are never parts of a reward."""

import re
from functools import lru_cache
from itertools import pairwise

REWARD_NAME = re.compile(r"reward|(?<![bcd])rew(?![ior])|penalt|bonus|(^|[/.])r_", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")


def word_set(text: str) -> frozenset[str]:
    """The words between the spaces."""
    return frozenset(text.split())


REWARD_WORDS = word_set(
    "reward rewards rew rews rwd r return returns ret score scores recompensa recompensas recompense ricompensa "
    "belohnung gesamtbelohnung beloning nagroda награда 奖励 总奖励 回合奖励 報酬 보상"
)
EPISODE_WORDS = word_set("episode episodes episodic ep eps epi game games trial rollout")
# What an id column may call an episode. There `eps` is more often an epsilon.
EPISODE_NOUNS = EPISODE_WORDS - {"eps"} | {"traj", "trajectory", "match"}
EPISODE_COLUMNS = (
    *("episode", "episode_id", "ep", "episode_index", "episode_idx", "episode_number", "episode_num", "episode_no"),
    *("episodio", "episódio", "épisode", "эпизод", "回合", "轮次", "回合数", "エピソード", "에피소드"),
)
END_FLAGS = (
    *("terminated", "truncated", "done", "terminations", "truncations"),
    *("dones", "terminals", "timeouts", "is_done"),
)
_ID_WORDS = word_set("id idx index num number no nr i n count")
_STATISTICS = word_set(
    "mean means avg ave average averages averaged median min minimum max maximum std stdev stddev sd sem stderr var "
    "variance best worst highest lowest ema ewma ma sma smooth smoothed moving rolling percentile quantile iqm ci "
    "percentiles quantiles quartile pctl iqr"
)
# As in p90, q25, pct_95 and 75%. p1 and p2 may be players, and q1 a joint.
_PERCENTILE = re.compile(
    r"(?<![a-z\d])([pq](0?\.\d+|0?5|01|[1-9][05]|9[789]\.?\d?)|\d\d?%|pct_?\d\d)(?![a-z\d])", re.IGNORECASE
)
# After the reward's name these are as likely to name a part of it, as in reward_smooth.
_ALSO_PARTS = word_set("smooth moving rolling variance var")
_RUNNING = word_set("cumulative cumul cum cumsum cumulated accumulated accum running sofar acumulada")
_LENGTHS = word_set(
    "length lengths len l steps timesteps nsteps frames moves turns duration pasos passos schritte 步数"
)
_FILLERS = word_set(
    "total sum of the per last over all n num number count taken train training eval evaluation test so far to date "
    "window k w in overall global step env info charts current recent discounted totale history list undiscounted"
)
# Beside the reward's name, these say that a column is the whole reward in another form, or a guess at it.
_WHOLE = word_set(
    "scaled rescaled unscaled norm normed normalized normalised unnormalized standardized clipped clip unclipped "
    "full summed rate second sec s dt x pct percent scale copy column logged immediate instant "
    "prev previous next predicted pred expected estimated estimate togo go"
)
_OF_TOTALS = word_set(
    "total totale sum of the per overall step current train training eval evaluation test info charts discounted "
    "history list undiscounted"
)
_AS_PAID = word_set("scalar observed actual received combined composite aggregate net")
_WHOLE_OR_PART = word_set("raw orig original true env shaped final")
_COSTS = word_set("penalty penalties pen cost costs punishment")
_WEIGHTED = word_set("weighted scaled")
_UNWEIGHTED = word_set("raw unweighted unscaled unclipped unnormalized")
_SETTINGS = word_set("weight weights coef coeff coefficient scale factor multiplier threshold")


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    """A name's words in lower case, however they are joined.

    >>> words("eval/AvgReward_100")
    ('eval', 'avg', 'reward', '100')
    """
    return tuple(word.lower() for word in _WORD.findall(name))


def telling_words(name: str) -> list[str]:
    """A name's words, less numbers and those that only say over what or when it was taken.

    >>> telling_words("Total Episode Reward (last 100)")
    ['reward']
    """
    return [word for word in words(name) if not (word.isdigit() or word in _FILLERS or word in EPISODE_WORDS)]


def is_episode_id(name: str) -> bool:
    """Whether it names a column that tells episodes apart.

    >>> [is_episode_id(name) for name in ("game_id", "Trajectory", "episode_reward", "eps")]
    [True, True, False, False]
    """
    own_words = set(words(name))
    return bool(own_words & EPISODE_NOUNS) and own_words <= EPISODE_NOUNS | _ID_WORDS


def is_key_or_reward(name: str) -> bool:
    """Whether returns may depend on it: it names an episode, a step, an agent, an ending or some form of reward.

    >>> [is_key_or_reward(name) for name in ("Episode", "done", "speed_bonus", "Score", "steps", "loss")]
    [True, True, True, True, False, False]
    """
    is_key = is_episode_id(name) or name.lower() in END_FLAGS or bool({"step", "timestep", "agent"} & {*words(name)})
    return is_key or is_part(name) or is_total(name) or is_running_reward(name)


def is_statistic(name: str) -> bool:
    """Whether it names a mean, an extreme, a spread or a smoothed copy of something.

    >>> [is_statistic(name) for name in ("Average Score", "reward_ctrl_std", "reward_max_speed", "reward/smooth")]
    [True, True, False, False]
    >>> [is_statistic(name) for name in ("reward/p10", "reward_q0.25", "p95_return", "reward 75%", "reward_p1")]
    [True, True, True, True, False]
    """
    name = _PERCENTILE.sub(" percentile ", name)
    telling = telling_words(name)
    if not telling:
        return False
    if telling[-1] in _STATISTICS - _ALSO_PARTS:
        return True
    if set(telling) <= _STATISTICS | REWARD_WORDS:
        has_window = telling[-1] in _STATISTICS and any(word.isdigit() for word in words(name))
        is_counted = not {"count", "num", "number"}.isdisjoint(words(name))
        if has_window or is_counted or words(name)[-2:] == ("per", "step"):
            return True
    of_what = REWARD_WORDS | _LENGTHS
    leads = telling[0] in _STATISTICS
    pairs = pairwise(telling)
    return any(word in _STATISTICS and after in of_what and (leads or word not in _ALSO_PARTS) for word, after in pairs)


def is_quartile(name: str) -> bool:
    """Whether it could name a quartile, as reward_q1 does unless the parts are numbered so."""
    return not {("q", "1"), ("q", "3")}.isdisjoint(pairwise(words(name)))


def is_length(name: str) -> bool:
    """Whether it names how long an episode was. A reward for length is not one.

    >>> [is_length(name) for name in ("n_steps", "Episode Length", "ep_len_mean", "length_penalty", "reward/length")]
    [True, True, True, False, False]
    """
    own_words = words(name.rpartition("/")[2])
    of_episode = not EPISODE_WORDS.isdisjoint(own_words)
    rest = set(telling_words(name.rpartition("/")[2] if of_episode else name)) - _STATISTICS
    counts_steps = "step" in own_words and not {"count", "num", "n", "total"}.isdisjoint(own_words)
    return rest <= _LENGTHS and (bool(rest) or counts_steps)


def is_running_total(name: str) -> bool:
    """Whether it names a sum so far.

    >>> [is_running_total(name) for name in ("cum_reward", "reward_so_far", "running_return", "reward_running")]
    [True, True, True, False]
    """
    all_words = words(name)
    if not (_RUNNING - {"running"}).isdisjoint(all_words) or all_words[-2:] in (("so", "far"), ("to", "date")):
        return True
    telling = telling_words(name)
    return telling[:1] == ["running"] and set(telling) <= {"running", *REWARD_WORDS, *_STATISTICS}


@lru_cache(maxsize=8192)
def is_never_a_term(name: str) -> bool:
    """Whether it names a statistic, a length or a running total.

    >>> [is_never_a_term(name) for name in ("episode_reward_min", "episode_len", "cumulative_reward", "reward_ctrl")]
    [True, True, True, False]
    """
    return is_statistic(name) or is_length(name) or is_running_total(name)


def is_total(name: str) -> bool:
    """Whether it names the reward itself, of a step or of an episode, and no part or other form of it.

    >>> [is_total(name) for name in ("Total Reward", "ep_ret", "Score", "reward_0", "reward/step", "avg_reward")]
    [True, True, True, False, False, False]
    """
    telling = [word for word in telling_words(name) if word not in _AS_PAID]
    if len(set(telling)) != 1 or telling[0] not in REWARD_WORDS:
        return False
    others = set(words(name.removeprefix("env/"))) - {*telling, *EPISODE_WORDS, *_AS_PAID}
    return others <= _OF_TOTALS and words(name)[-1] != "step"


def is_running_reward(name: str) -> bool:
    """Whether it names the whole reward's sum so far.

    >>> [is_running_reward(name) for name in ("cumulative_reward", "cum_reward_ctrl", "cum_distance")]
    [True, False, False]
    """
    rest = set(telling_words(name)) - _RUNNING
    return is_running_total(name) and bool(rest) and rest <= REWARD_WORDS


def may_be_total(name: str) -> bool:
    """Whether it could name the reward, as it is or in another form.

    >>> [may_be_total(name) for name in ("total_reward_rate", "reward_x100", "raw_reward", "total", "reward_speed")]
    [True, True, True, True, False]
    """
    telling = set(telling_words(name))
    says_so = not {"total", "sum"}.isdisjoint(words(name)) or bool(telling - {"x", "s", "raw", "go"})
    return says_so and telling <= REWARD_WORDS | _WHOLE | _WHOLE_OR_PART | _AS_PAID


def may_be_smoothed(name: str) -> bool:
    """Whether it could name a moving average of the reward as well as a part. Only other parts beside it tell.

    >>> [may_be_smoothed(name) for name in ("reward_100", "reward_smooth", "running_reward_x", "reward_1")]
    [True, True, False, False]
    """
    has_window = any(word.isdigit() and int(word) >= 5 for word in words(name))
    rest = set(telling_words(name)) - REWARD_WORDS
    return rest <= {*_ALSO_PARTS, "running"} and (has_window or bool(rest))


def is_setting(name: str) -> bool:
    """Whether it names a weight or the like, and not an amount that was paid.

    >>> [is_setting(name) for name in ("reward_weights_0", "weight/speed", "reward_scale", "reward_speed")]
    [True, True, True, False]
    """
    telling = telling_words(name)
    is_of_reward = bool(REWARD_NAME.search(name)) and bool(telling) and telling[-1] in _SETTINGS
    return is_of_reward or not {"weight", "weights"}.isdisjoint(telling)


def is_cost(name: str) -> bool:
    """Whether it names something that is charged.

    >>> [is_cost(name) for name in ("energy_penalty", "reward/ctrl_cost", "no_penalty_bonus", "cost_weight")]
    [True, True, False, False]
    """
    own = set(words(name))
    return bool(own & _COSTS) and own.isdisjoint({"no", "bonus", "saving", "savings", *_SETTINGS})


def stem_of_part(name: str) -> tuple[str, ...]:
    """What the raw and the weighted form of a part have in common. Empty for a form of the whole reward.

    >>> stem_of_part("reward_dist_raw") == stem_of_part("weighted_rewards/dist") == ("dist",)
    True
    """
    return tuple(word for word in words(name) if word not in _WEIGHTED | _UNWEIGHTED and word not in REWARD_WORDS)


def distance_from_paid(name: str) -> int:
    """0 for a part that is named as weighted, 2 for one named as raw, and 1 for any other."""
    return 0 if _WEIGHTED & set(words(name)) else 2 if _UNWEIGHTED & set(words(name)) else 1


def as_in_file(name: str) -> str:
    """For a note. Where another column is chosen as the reward, the file's `reward` has to make way for it."""
    return "the file's 'reward' (reward_column in formulas)" if name == "reward_column" else name


@lru_cache(maxsize=8192)
def is_part(name: str) -> bool:
    """Whether it plainly names a part of the reward.

    >>> [is_part(name) for name in ("rew_speed", "env_reward", "reward_1", "episode_reward", "reward_norm", "crew")]
    [True, True, True, False, False, False]
    """
    if not REWARD_NAME.search(name) or is_never_a_term(name) or is_setting(name) or is_total(name):
        return False
    telling = set(telling_words(name))
    is_other_form = telling <= REWARD_WORDS | _WHOLE and not telling.isdisjoint(_WHOLE - {"x", "s", "rate", "go"})
    is_of_total = telling <= REWARD_WORDS | _WHOLE and not {"total", "sum", "last"}.isdisjoint(words(name))
    return not is_other_form and not is_of_total


def names_a_return(name: str) -> bool:
    """Whether a column's name says that it holds whole episodes' rewards.

    >>> [names_a_return(name) for name in ("episodic_return", "Episode Reward", "Score", "total_reward", "reward")]
    [True, True, True, False, False]
    """
    return is_total(name) and not {*EPISODE_WORDS, "return", "returns", "score", "scores"}.isdisjoint(words(name))
