"""A composite reward for rewritten text, after StealthRL. An episode is one completion, and a group one prompt's.

Recorded runs need no model. Measuring new texts needs the `models` extra, and only `backends.py` imports it.
"""
