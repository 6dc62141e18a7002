"""What is known of particular environment libraries, one module each. General code asks `libraries()`."""

from functools import cache
from pkgutil import resolve_name

from rewards.io.libraries.library import Library

# Imported on first use, since a library writes its spec with the general code that asks this list.
_LIBRARIES = (
    "rewards.io.libraries.highway:Highway",
    "rewards.io.libraries.mo_gymnasium:MoGymnasium",
    "rewards.io.libraries.mujoco:MuJoCo",
    "rewards.io.libraries.simple_spread:SimpleSpread",
)


@cache
def libraries() -> tuple[Library, ...]:
    """Every library that is known."""
    return tuple(resolve_name(entry)() for entry in _LIBRARIES)


@cache
def weight_arguments() -> dict[str, str]:
    """The terms that some library logs with their weight in them, each with the argument of gym.make that sets it."""
    return {term: argument for library in libraries() for term, argument in library.weight_arguments.items()}
