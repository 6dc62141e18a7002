"""Users' own reward functions: loading them, telling when they change, and calling them by their convention."""

from rewards.core.code.function import Call, Function
from rewards.core.code.loading import load_code
from rewards.core.code.supplied import Code

__all__ = ["Call", "Code", "Function", "load_code"]
