"""What a recorder keeps of each step besides `info`."""

from rewards.core.run.transitions import TRANSITION, is_transition

__all__ = ["TRANSITION", "is_transition"]
