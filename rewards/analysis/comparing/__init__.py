"""Several rewards on one run, side by side."""

from rewards.analysis.comparing.comparison import MAX_REWARDS, Comparison, compare

__all__ = ["MAX_REWARDS", "Comparison", "compare"]
