"""What Isaac Lab and mjlab save of an environment's configuration, in params/env.yaml beside the events."""

import math
from pathlib import Path

from rewards.io.readers.curves.formats.yaml_file import mapping_in

CONFIG = "params/env.yaml"


def configured_settings(file: Path) -> dict[str, str]:
    """The reader settings `seconds` and `weight.TERM` that the file gives; none if it can't be read."""
    config = mapping_in(file)
    settings = {"seconds": config.get("episode_length_s")}
    if isinstance(terms := config.get("rewards"), dict):
        settings |= {f"weight.{name}": term.get("weight") for name, term in terms.items() if isinstance(term, dict)}
    return {key: value for key, value in settings.items() if isinstance(value, str) and _is_number(value)}


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
