"""The one error that bad input raises, and helpers for wording it."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class RewardError(ValueError):
    """Bad input. The message names the file, the place and the cause, and is fit to show as it is."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` before the message of any input or file-system error raised inside."""
    try:
        yield
    except RewardError as error:
        error.args = (f"{place}: {error}",)
        raise error from None
    except OSError as error:
        raise RewardError(f"{place}: {error.strerror or error}") from None


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an unknown-name message: the nearest known name, or else the first few."""
    by_lower = {option.lower(): option for option in known}
    close = difflib.get_close_matches(name.lower(), by_lower, n=1)
    if close:
        return f" Did you mean '{by_lower[close[0]]}'?"
    return f" Known: {listed(by_lower.values())}." if by_lower else ""


def listed(names: Iterable[str], most: int = 10) -> str:
    """Names joined by commas, cut short after `most`."""
    items = list(names)
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def counted(count: int, noun: str) -> str:
    """'1 step', '1,200 steps'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: object, most: int = 60) -> str:
    """A user's value in quotes, short enough for a message."""
    shown = str(text)
    return repr(shown if len(shown) <= most else shown[: most - 1] + "…")
