"""The built-in domains. Each is a folder here, and one entry in `DOMAINS` that names its parts.

The entries stand here and not in the folders, since importing a folder may import Gymnasium.
"""

from collections.abc import Callable
from pathlib import Path

from rewards.core.domains import Domain
from rewards.core.errors import RewardError

Progress = Callable[[int, int], object]  # done, of how many

_HERE = Path(__file__).parent

DOMAINS = (
    Domain(
        name="trading",
        title="Options trading",
        about="Simulated days of same-day options, traded by seven scripted policies.",
        folder=_HERE / "trading",
        readers=("rewards.domains.trading.trade_list:READER",),
        scene="rewards.domains.trading.scene:SCENE",
        simulator="rewards.domains.trading.simulator:SIMULATOR",
        task="rewards.domains.trading.task:TradingTask",
    ),
    Domain(
        name="grid",
        title="Grid world",
        about="Four agents explore, ally and fight in a dungeon. Some of them farm the reward.",
        folder=_HERE / "grid",
        readers=("rewards.domains.grid.rlrlgym.reader:READER",),
        scene="rewards.domains.grid.scene:SCENE",
        simulator="rewards.domains.grid.simulator:SIMULATOR",
        task="rewards.domains.grid.task:GridTask",
        agent_kinds=("profile",),
        agent_alliances=("faction",),
    ),
    Domain(
        name="text",
        title="Text rewrites",
        about="Model-written rewrites for 40 prompts, in groups, measured with real models.",
        folder=_HERE / "text",
        readers=("rewards.domains.text.reader:READER",),
        scores_texts=True,
    ),
)


def check_simulation(episodes: int, seed: int, *, most: int) -> None:
    if not 1 <= episodes <= most:
        raise RewardError(f"the number of episodes must be from 1 to {most:,}, not {episodes:,}.")
    if seed < 0:
        raise RewardError(f"the seed must be 0 or more, not {seed}.")
