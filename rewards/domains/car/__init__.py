"""A car whose reward Hunt has found a way to cheat. It has a preset and a story, and needs no code of its own.

`scripts/car_sample.py` makes its sample.
"""
