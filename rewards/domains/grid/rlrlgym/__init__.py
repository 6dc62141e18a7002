"""Read RLRLGym's replay files.

Signals are rebuilt from events and frames, so every term has its slider. There are limits:

- Replays hold no item weights, so encumbrance can't be rebuilt.
- They don't hold the reward's weights. A curriculum run pays other ones, and the difference is kept as unexplained.
- Their closing-in distance is already clipped, so `closing_clip` can only be lowered. Frontier steps are RLRLGym's own.
- From newer versions, unknown tiles are drawn by their names, unknown events are shown and not paid, and unknown
  profiles count as human.

Its step logs are plain step tables. What monsters cost is in none of their buckets, so it is unexplained.
"""
