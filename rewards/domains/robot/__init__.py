"""A four-legged robot that follows a velocity command. It has a preset and a story, and needs no code of its own.

`scripts/robot_sample` makes its sample.
"""
