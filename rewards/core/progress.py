"""Long work says how far it is, to whoever listens."""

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
