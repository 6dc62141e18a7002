"""The one error that bad input raises, and helpers for wording it."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from rewards.core.questions import Question

ErrorCode = Literal[
    "bad-input",  # none of the others
    "bad-spec",  # a spec or a story breaks the rules of its format
    "bad-formula",
    "bad-code",  # a user's function or its file raised, or gave what can't be a reward
    "bad-value",  # an argument, a setting or a cell holds something that can't be used
    "unknown-name",  # of a column, knob, term, episode or the like
    "missing-data",  # the run or file lacks something that this needs
    "missing-code",  # a spec calls a function that was not supplied
    "model-not-run",  # in the app, a reward model waits for its button
    "ambiguous",  # it could be read in two ways, and the user has to choose
    "unreadable",  # a file is damaged, cut short or of no known kind
    "newer-format",
    "not-found",  # a file, folder, preset or model
    "already-exists",
    "file-system",
    "too-large",
    "missing-extra",  # an optional package is not installed
    "not-allowed",  # on a shared server
    "unsupported",  # well formed, but this can't be done with it
]


class RewardError(ValueError):
    """Bad input. The message names the file, the place and the cause, and is fit to show as it is.

    `code` tells the kind of fault, for programs. The wording of the message may change between releases.
    If a reader setting would settle it, `question` has that setting's `key` and `choices`.

    >>> error = RewardError("there is no such file.", code="not-found", place="steps.csv")
    >>> str(error), error.code
    ('steps.csv: there is no such file.', 'not-found')
    """

    def __init__(
        self, *args: object, code: ErrorCode = "bad-input", place: str | None = None, question: "Question | None" = None
    ) -> None:
        super().__init__(*args)
        self.code = code
        self.question = question
        self.place: str | None = None  # what the message starts with
        self.cause = str(self)  # the rest of the message
        if place is not None:
            self.put_in(place)

    def put_in(self, place: str) -> None:
        """Start the message with `place`. A place that it had before becomes part of the cause."""
        self.place, self.cause = place, str(self)
        self.args = (f"{place}: {self.cause}",)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` before the message of any input or file-system error raised inside."""
    try:
        yield
    except RewardError as error:
        error.put_in(place)
        raise error from None
    except OSError as error:
        code: ErrorCode = "not-found" if isinstance(error, FileNotFoundError) else "file-system"
        raise RewardError(error.strerror or str(error), code=code, place=place) from None


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an unknown-name message: the nearest known name, or else the first few."""
    options = list({option.lower(): option for option in known}.values())
    if not options:
        return ""
    return did_you_mean(name, options) or f" Known: {listed(options)}."


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to `name`; empty if none is near."""
    by_lower = {option.lower(): option for option in known}
    close = difflib.get_close_matches(name.lower(), by_lower, n=1)
    return f" Did you mean '{by_lower[close[0]]}'?" if close else ""


def listed(names: Iterable[str], most: int = 10) -> str:
    """Names joined by commas, cut short after `most`."""
    items = list(names)
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def counted(count: int, noun: str) -> str:
    """'1 step', '1,200 steps'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: object, most: int = 60) -> str:
    """A user's value in quotes, short enough for a message. It reads as typed: only unprintables are escaped."""
    shown = str(text)
    if len(shown) > most:
        shown = shown[: most - 1] + "…"
    mark = '"' if "'" in shown and '"' not in shown else "'"
    return mark + "".join(it if it.isprintable() else repr(it)[1:-1] for it in shown) + mark
