"""Cycles of actions: how to name them, how to find them in episodes, and when one is farming."""
