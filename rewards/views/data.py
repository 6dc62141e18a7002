"""What every view takes and gives: a page's URL parameters, and a payload for the browser."""

from collections.abc import Mapping
from typing import Any

Params = dict[str, list[str]]  # a key may stand in a URL several times

# First the small part, which is JSON and is sent after every change. Then the bulk, which may hold NumPy arrays, and
# which a live knob does not change.
Payload = tuple[dict[str, Any], dict[str, Any]]


def last_value(params: Mapping[str, list[str]], key: str) -> str | None:
    """The value that counts for a parameter that takes only one; None if it is not given.

    >>> last_value({"step": ["3", "5"]}, "step")
    '5'
    """
    values = params.get(key)
    return values[-1] if values else None
