"""What Isaac Lab and mjlab save of an environment's configuration, in params/env.yaml beside the events."""

import math
from pathlib import Path

CONFIG = "params/env.yaml"
_LARGEST = 2**21


def configured_settings(file: Path) -> dict[str, str]:
    """The reader settings `seconds` and `weight.TERM` that the file gives; none if it can't be read.

    Its Python tags are passed over: every value is read as text.
    """
    import yaml

    if not file.is_file() or file.stat().st_size > _LARGEST:
        return {}
    try:
        config = yaml.load(file.read_bytes(), Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError):
        return {}
    if not isinstance(config, dict):
        return {}
    settings = {"seconds": config.get("episode_length_s")}
    if isinstance(terms := config.get("rewards"), dict):
        settings |= {f"weight.{name}": term.get("weight") for name, term in terms.items() if isinstance(term, dict)}
    return {key: value for key, value in settings.items() if isinstance(value, str) and _is_number(value)}


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
