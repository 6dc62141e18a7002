"""The built-in domains. Each is a folder with presets and a simulator, and one line in `DOMAINS`."""

from collections.abc import Callable
from dataclasses import dataclass

Progress = Callable[[int, int], object]  # done, of how many


@dataclass(frozen=True)
class Domain:
    title: str
    about: str


DOMAINS = {
    "trading": Domain("Options trading", "Simulated days of same-day options, traded by seven scripted policies."),
}
