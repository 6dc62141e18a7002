"""Ctrl-C as a request to stop early and keep the result."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def first_interrupt_caught(gained: str) -> Iterator[Callable[[], bool]]:
    """Gives a function that tells whether Ctrl-C was pressed. A second one interrupts as usual."""
    pressed = threading.Event()
    usual_handler = signal.getsignal(signal.SIGINT)

    def on_interrupt(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, usual_handler)
        print(f"\nStopping, and recording what was {gained}. Press Ctrl-C again to drop it.", file=sys.stderr)

    signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, usual_handler)
