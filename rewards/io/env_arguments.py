"""Which arguments of `gymnasium.make` a log may keep and have repeated. They are data, from anyone."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

# A number under such a name could be a file descriptor or a port, and a switch could start a download.
_REACHES_OUT = re.compile(r"(^|_)(file|filename|path|dir|folder|fd|url|host|port|socket|module|download)s?(_|$)", re.I)


def repeatable(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments, with None for the value of each that is left for the user to give.

    Numbers, switches and lists of them are kept. A text could name a file or a module, so it is kept only if it is a
    value that an installed environment is registered with, and one plain word.

    >>> repeatable({"is_slippery": False, "map_name": "8x8", "xml_file": "ant.xml"})
    {'is_slippery': False, 'map_name': '8x8', 'xml_file': None}
    """
    return {name: _kept(name, value) for name, value in arguments.items() if name != "render_mode"}


def shared_arguments(of_each: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Those of several logs together. One that they disagree on has no value to repeat.

    >>> shared_arguments([{"g": 9.8, "windy": True}, {"g": 1.6, "windy": True}])
    {'g': None, 'windy': True}
    """
    every = {name: value for arguments in of_each for name, value in arguments.items()}
    return {name: value if all(it.get(name) == value for it in of_each) else None for name, value in every.items()}


def _kept(name: str, value: Any) -> Any:
    if not name.isidentifier() or _REACHES_OUT.search(name):
        return None
    if isinstance(value, list | tuple):
        return list(value) if all(isinstance(item, int | float) for item in value) else None
    if isinstance(value, str):
        return value if value.isalnum() and _is_registered(name, value) else None
    return value if isinstance(value, int | float) else None


def _is_registered(name: str, text: str) -> bool:
    import gymnasium

    known = (spec.kwargs.get(name) for spec in gymnasium.registry.values())
    return any(isinstance(value, str) and value == text for value in known)
