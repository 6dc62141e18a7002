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
    "capital": "a trade list's starting capital",
    "decimal": "the decimal mark, point or comma",
    "dates": "how dates are written, day-first or month-first",
}
_CHOICES = {"decimal": ("point", "comma"), "dates": ("day-first", "month-first")}

Options = Mapping[str, str]


def checked(options: Mapping[str, object]) -> dict[str, str]:
    result = {key: str(value).strip() for key, value in options.items()}
    for key, value in result.items():
        if key not in KNOWN:
            raise RewardError(f"there is no reader setting {quoted(key)}.{suggest(key, KNOWN)}")
        if value not in _CHOICES.get(key, (value,)):
            raise RewardError(f"the setting '{key}' should be {' or '.join(_CHOICES[key])}, not {quoted(value)}.")
    return result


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
