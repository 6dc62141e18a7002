"""Long work says how far it is, to whoever listens."""

import sys
from collections.abc import Callable

Listener = Callable[[str, int, int], None]  # the stage, how much is done, and of how much
_listener: Listener | None = None


def listen(listener: Listener | None) -> None:
    """Set the process's one listener, or remove it with None. It is called on the thread that asked for the work."""
    global _listener
    _listener = listener


def report(stage: str, done: int, total: int) -> None:
    """Tell the listener, if there is one, that `done` of `total` units of a stage of work are finished."""
    if _listener is not None:
        _listener(stage, done, total)


class ProgressPrinter:
    """Shows progress on standard error. On a terminal, one line that is rewritten. Elsewhere, a line for each tenth."""

    def __init__(self) -> None:
        self._last_tenth: tuple[str, int] | None = None

    def __call__(self, activity: str, done: int, count: int | None = None) -> None:
        """With no `count`, `done` is a percentage."""
        total = count or 100
        line = f"{activity}: {done:,} of {count:,}" if count else f"{activity}: {done:,}%"
        tenth = (activity, done * 10 // total)
        if sys.stderr.isatty():
            print(f"\r{line}\x1b[K", end="\n" if done == total else "", file=sys.stderr)
        elif tenth != self._last_tenth:
            print(line, file=sys.stderr)
        self._last_tenth = tenth

    def end_line(self) -> None:
        """Clear a terminal's line, after work that never reported its last unit."""
        if self._last_tenth and sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr)
