"""Settings for what a reader can't work out: `--read KEY=VALUE`. Each reader declares those that it takes."""

import math
from collections.abc import Mapping
from typing import get_args

from rewards.core.errors import RewardError, quoted, suggest
from rewards.io.reader import ReaderSetting, Topic, all_readers

Options = Mapping[str, str]


def known_settings() -> dict[str, ReaderSetting]:
    """Every reader's settings by key, in the order in which help lists them. It imports all the readers."""
    *special, step_table = all_readers()
    settings = {key: setting for reader in (step_table, *special) for key, setting in reader.settings.items()}
    return {key: setting for topic in get_args(Topic) for key, setting in settings.items() if setting.topic == topic}


def checked(options: Mapping[str, object]) -> dict[str, str]:
    """A user's settings with their values as text. A key or a choice that no reader knows is an error."""
    if not options:
        return {}
    known = known_settings()
    families = tuple(key[: key.index(".") + 1] for key in known if "." in key)
    texts = {key: str(value).strip() for key, value in options.items()}
    for key, value in texts.items():
        if key.startswith(families):
            continue
        if key not in known:
            raise RewardError(f"there is no reader setting {quoted(key)}.{suggest(key, known)}", code="unknown-name")
        choices = known[key].choices
        if choices and value not in choices:
            raise RewardError(
                f"the setting '{key}' should be {' or '.join(choices)}, not {quoted(value)}.", code="bad-value"
            )
    return texts


def refuse_join(options: Mapping[str, object], origin: str) -> None:
    """Raise if settings that came with `origin`, such as "a link", name a file to read."""
    if any(key.strip() == "join" for key in options):
        raise RewardError(
            f"{origin} can't join a file. Give it on the command line: --read join=FILE.", code="unsupported"
        )


def each(options: Options, family: str) -> dict[str, str]:
    """The settings written FAMILY.NAME, by name.

    >>> each({"unit.speed": "0.01", "dt": "0.02"}, "unit")
    {'speed': '0.01'}
    """
    return {key.removeprefix(f"{family}."): value for key, value in options.items() if key.startswith(f"{family}.")}


def term_columns(options: Options) -> list[str]:
    """What the setting `terms` lists, as it was typed."""
    return [name.strip() for name in options.get("terms", "").split(",") if name.strip()]


def pairs(items: list[str], shape: str = "KEY=VALUE") -> dict[str, str]:
    """Words such as 'a=1' as a dict. `shape` is how the error for any other word spells the form.

    >>> pairs(["capital=25000", "reward = r"])
    {'capital': '25000', 'reward': 'r'}
    """
    values = {}
    for item in items:
        key, equals, value = item.rpartition("=")
        if not equals:
            raise RewardError(f"{quoted(item)} should be written {shape}.", code="bad-value")
        values[key.strip()] = value.strip()
    return values


def number(value: object, what: str) -> float:
    """A user's value as a finite number. `what` names it in the error."""
    try:
        result = float(str(value))
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        raise RewardError(f"{what} needs a finite number, not {quoted(value)}.", code="bad-value")
    return result
