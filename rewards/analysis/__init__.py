"""Questions asked of scores: rankings, shares, differences."""
