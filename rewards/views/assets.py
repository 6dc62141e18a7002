"""The code and styles of the browser's views, and the form in which their data travels.

The app and the offline report both take them from here. The files are in `rewards/ui/web`.
"""

import base64
import json
import struct
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rewards.views.drag.following import RowSource, source_of

if TYPE_CHECKING:
    import jinja2

WEB = Path(__file__).parent.parent / "ui" / "web"
_IN_A_SLIDE = ("mixer", "player", "arena", "lineup", "slide", "bars", "comparison")
_BUILT_ON = {
    "arena": ("player",),
    "breakdown": ("mixer",),
    "deck": _IN_A_SLIDE,
    "notebook": ("theme", "mixer", "player", "arena", "lineup"),
    "offline": _IN_A_SLIDE,
}


def bundle(name: str) -> str:
    """`web/entries/NAME.js` with all that it imports, as one ES module. `make bundles` builds it."""
    return (WEB / "bundles" / f"{name}.js").read_text(encoding="utf-8")


def style_sheet(name: str) -> str:
    """The text of `web/NAME.css`."""
    return (WEB / f"{name}.css").read_text(encoding="utf-8")


def styles(view: str) -> str:
    """All the CSS that a view needs: the common sheets, those of the views that it is built on, then its own."""
    return "\n".join(style_sheet(name) for name in ("palette", "base", "panel", *_BUILT_ON.get(view, ()), view))


@cache
def template(path: Path) -> "jinja2.Template":
    """A Jinja template of HTML. It escapes every value, and a name that it isn't given is an error."""
    import jinja2

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(path.read_text(encoding="utf-8"))


def font() -> str | None:
    """The app's typeface, which the charts' labels are measured for, as base64 of a WOFF2 file.

    It is found among Streamlit's installed files, without importing Streamlit. None if it isn't there.
    """
    installed = Path(str(distribution("streamlit").locate_file("streamlit")))
    found = next(installed.glob("static/**/SourceSans*Upright*.woff2"), None)
    return base64.b64encode(found.read_bytes()).decode() if found else None


def pack(bulk: dict[str, Any], sources: list[RowSource] | None = None) -> bytes:
    """JSON data with NumPy arrays anywhere in it, as the bytes that `web/unpack.js` reads.

    They are the header's length in four bytes, the JSON header, then the arrays as float64. In the header, an array
    is the range of those numbers that it takes. Equal arrays are sent once. A matrix from `views/drag/following.py`
    keeps its source, which is also added to `sources`.

    >>> packed = pack({"a": np.array([1, 2]), "b": np.array([1, 2])})
    >>> packed[4:-16]  # two numbers of 8 bytes follow
    b'{"a":{"$floats":[0,2]},"b":{"$floats":[0,2]}}'
    """
    ranges: dict[bytes, tuple[int, int]] = {}

    def stand_in(array: ArrayLike) -> dict[str, Any]:
        numbers = np.ascontiguousarray(array, "<f8")
        _, start = next(reversed(ranges.values()), (0, 0))
        floats = {"$floats": ranges.setdefault(numbers.tobytes(), (start, start + numbers.size))}
        source = source_of(array)
        if source and sources is not None:
            sources.append(source)
        return {**floats, "source": source.declaration()} if source else floats

    header = json.dumps(bulk, default=stand_in, allow_nan=False, separators=(",", ":")).encode()
    return b"".join([struct.pack("<I", len(header)), header, *ranges])
