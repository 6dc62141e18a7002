"""The YAML files that trainers and trackers keep beside their curves."""

from pathlib import Path

_LARGEST = 2**21


def mapping_in(file: Path) -> dict[str, object]:
    """What the file holds, or nothing if it can't be read. Python tags are passed over: every value is read as text."""
    import yaml

    if not file.is_file() or file.stat().st_size > _LARGEST:
        return {}
    try:
        content = yaml.load(file.read_bytes(), Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
