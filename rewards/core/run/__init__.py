"""Recorded episodes, in memory or on disk, and per-episode sums over them."""
