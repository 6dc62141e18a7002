"""Run a user's code so that it can't spoil a command's output or end the process, and word what it raises."""

import inspect
import os
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import cache
from typing import Any

import numpy as np

from rewards.core.code.fingerprint import is_library
from rewards.core.code.function import Function, place_in
from rewards.core.errors import RewardError

FAULTS = (Exception, SystemExit)  # of user code. An interrupt is passed on
_MOST_CHARACTERS = 400  # of an exception's own message
_lock = threading.RLock()


@contextmanager
def user_code() -> Iterator[None]:
    """One thread at a time may run it, since it is seldom written for more. What it prints goes to standard error."""
    with _lock, redirect_stdout(sys.stderr), np.errstate(all="ignore"):
        yield


class Invoker:
    """Calls a function by keywords, and awaits it if it is async. `seconds` is the time spent in it so far."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.seconds = 0.0

    def __call__(self, keywords: Mapping[str, Any]) -> Any:
        start = time.perf_counter()
        try:
            return _result(self.function, keywords)
        finally:
            self.seconds += time.perf_counter() - start


def _result(function: Function, keywords: Mapping[str, Any]) -> Any:
    named = dict(keywords)
    arguments = function.signature.arguments
    positional = [named.pop(argument.name, argument.default) for argument in arguments if argument.positional_only]
    result = function.target(*positional, **named)
    if not inspect.isawaitable(result):
        return result
    import asyncio  # slow to load, and seldom needed

    result, error = asyncio.run_coroutine_threadsafe(_outcome(result), _event_loop(os.getpid())).result()
    if error is not None:
        raise error
    return result


async def _outcome(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await awaitable, None
    except FAULTS as error:  # an exit would stop the loop
        return None, error


@cache
def _event_loop(process: int) -> Any:
    """One loop for each process, as TRL has: a client stays bound to its first, and a notebook's own is busy."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=f"reward functions of {process}", daemon=True).start()
    return loop


def failure(function: Function, error: BaseException, where: str, hint: str = "") -> RewardError:
    """The error to show for what a function raised on `where`, such as "episode 3"."""
    cause = f"{function.name}() failed on {where}: {in_words(error)}{hint}"
    return RewardError(cause, code="bad-code", place=place_of(error, function.filename) or function.place)


def place_of(error: BaseException, filename: str | None) -> str | None:
    """The last line of the user's own, or of `filename`, that an exception passed."""
    if isinstance(error, SyntaxError) and error.filename and not error.filename.startswith("<"):
        return place_in(error.filename, error.lineno)
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    own = [
        (name, line)
        for name, line in frames
        if name == filename or not (is_library(name) or name == "<string>" or name.endswith((".pyx", ".pxi")))
    ]
    return place_in(*own[-1]) if own else None


def in_words(error: BaseException) -> str:
    """An exception as one sentence."""
    if isinstance(error, SystemExit):
        return f"it called exit({'' if error.code is None else repr(error.code)})."
    text = " ".join((error.msg if isinstance(error, SyntaxError) else str(error)).split())
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]} … {text[-_MOST_CHARACTERS // 2 :]}"
    if not isinstance(error, RewardError):
        text = f"{type(error).__name__}: {text}" if text else type(error).__name__
    return text if text.endswith((".", "?", "!")) else f"{text}."
