"""A dungeon in which agents explore, eat, loot, fight and form factions. The reward is RLRLGym's."""

from typing import TYPE_CHECKING, Any

from rewards.domains.grid.settings import Settings

if TYPE_CHECKING:
    from rewards.domains.grid.env import GridEnv

__all__ = ["GridEnv", "Settings"]


def __getattr__(name: str) -> Any:
    """The environment loads on first use, so that reading a replay does not import PettingZoo."""
    if name != "GridEnv":
        raise AttributeError(name)
    from rewards.domains.grid.env import GridEnv

    return GridEnv
