"""The built-in domains. Each is a folder with presets and a simulator, and one line in `DOMAINS`."""

from collections.abc import Callable
from dataclasses import dataclass

from rewards.core.errors import RewardError

Progress = Callable[[int, int], object]  # done, of how many


@dataclass(frozen=True)
class Domain:
    title: str
    about: str


DOMAINS = {
    "trading": Domain("Options trading", "Simulated days of same-day options, traded by seven scripted policies."),
    "grid": Domain("Grid world", "Four agents explore, ally and fight in a dungeon. Some of them farm the reward."),
    "text": Domain("Text rewrites", "Model-written rewrites for 40 prompts, in groups, measured with real models."),
}


def check_simulation(episodes: int, seed: int, *, most: int) -> None:
    if not 1 <= episodes <= most:
        raise RewardError(f"the number of episodes must be from 1 to {most:,}, not {episodes:,}.")
    if seed < 0:
        raise RewardError(f"the seed must be 0 or more, not {seed}.")
