"""Settings for what a reader can't work out: `--read KEY=VALUE`."""

import math
from collections.abc import Mapping

from rewards.core.errors import RewardError, quoted, suggest

KNOWN = {
    "episode": "the column that names the episode",
    "step": "the column that orders the steps",
    "agent": "the column that names the agent",
    "policy": "the column that names the policy",
    "reward": "the column with the logged reward",
    "outcome": "the column that returns should track",
    "group": "the column that names the group",
    "original": "the column with the original texts",
    "completion": "the column with the completions",
    "terms": "the columns that make up the reward, with commas between",
    "weight.TERM": "the weight that a term was recorded with",
    "bucket.TERM": "a term's bucket",
    "unit.COLUMN": "what to multiply a column by",
    "dt": "the time step that the logged reward is multiplied by",
    "env": "the column that tells parallel environments apart, or none",
    "autoreset": "next-step if a row after each episode is only the reset, else same-step",
    "parts": "yes if several Parquet files are parts of one log, no if each is a log of its own",
    "group_size": "TRL's num_generations",
    "seconds": "Isaac Lab's max_episode_length_s",
    "capital": "a trade list's starting capital",
    "decimal": "the decimal mark, point or comma",
    "dates": "how dates are written, day-first or month-first",
}
_CHOICES = {
    "autoreset": ("next-step", "same-step"),
    "parts": ("yes", "no"),
    "decimal": ("point", "comma"),
    "dates": ("day-first", "month-first"),
}

Options = Mapping[str, str]


def checked(options: Mapping[str, object]) -> dict[str, str]:
    result = {key: str(value).strip() for key, value in options.items()}
    for key, value in result.items():
        if key not in KNOWN and not key.startswith(("weight.", "bucket.", "unit.")):
            raise RewardError(f"there is no reader setting {quoted(key)}.{suggest(key, KNOWN)}")
        if value not in _CHOICES.get(key, (value,)):
            raise RewardError(f"the setting '{key}' should be {' or '.join(_CHOICES[key])}, not {quoted(value)}.")
    return result


def each(options: Options, family: str) -> dict[str, str]:
    """The settings written FAMILY.NAME, by name."""
    return {key.removeprefix(f"{family}."): value for key, value in options.items() if key.startswith(f"{family}.")}


def term_columns(options: Options) -> list[str]:
    """What the setting `terms` lists, as it was typed."""
    return [it.strip() for it in options.get("terms", "").split(",") if it.strip()]


def pairs(items: list[str], shape: str = "KEY=VALUE") -> dict[str, str]:
    """['a=1', …] as a dict."""
    for item in items:
        if "=" not in item:
            raise RewardError(f"{quoted(item)} should be written {shape}.")
    return {key.strip(): value.strip() for key, _, value in (item.rpartition("=") for item in items)}


def number(value: object, what: str) -> float:
    try:
        result = float(str(value))
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        raise RewardError(f"{what} needs a finite number, not {quoted(value)}.")
    return result
