"""Read TOML that may be a stranger's."""

import re
import tomllib
from typing import Any

_MAX_KEY_PARTS = 16  # our formats need five
# Each may lack its end, so that the search never starts over.
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|(?!""")[^\\])*+"{0,5}|"(?:\\.|[^"\\\n])*+"?|'''  # with escapes
    r"""'''(?:(?!''').)*+'{0,5}|'[^'\n]*+'?|#[^\n]*+""",
    re.DOTALL,
)
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{_MAX_KEY_PARTS}}}")


def parse_toml(text: str) -> dict[str, Any]:
    """`tomllib.loads`, which raises `ValueError` for all bad input.

    Left to itself, tomllib takes time and memory that grow with the square of a dotted key's length.

    >>> parse_toml("a." * 20 + "a = 1")
    Traceback (most recent call last):
    ValueError: a key has over 16 parts
    """
    if _LONG_KEY.search(_STRING_OR_COMMENT.sub("_", text)):
        raise ValueError(f"a key has over {_MAX_KEY_PARTS} parts")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
