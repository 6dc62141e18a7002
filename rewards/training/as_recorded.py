"""Make a run's environment again with the arguments that it was recorded with, and say where that falls short.

Numbers, switches and the step limit are safe to repeat, as are words that an installed environment is registered with,
such as `map_name=8x8`. The rest, such as `xml_file`, could name a file or a module, so the user must type them.
"""

import json
from collections.abc import Mapping
from typing import Any

from rewards.core.errors import listed
from rewards.core.run.run import Run
from rewards.io.env_arguments import repeatable
from rewards.training.catalog import trainable_domains


def environment_of(run: Run) -> str | None:
    """The domain or the Gymnasium id that a run's own reward is for."""
    return run.domain if run.domain in trainable_domains() else _named_by_its_spec(run)


def recorded_settings(run: Run | None, env: str | None = None) -> dict[str, Any]:
    """The run's arguments that are safe to repeat. There are none if `env` is another environment than its own."""
    return {name: value for name, value in _arguments(run, env).items() if value is not None}


def unlike_recording(run: Run | None, env: str | None, settings: Mapping[str, Any]) -> str | None:
    """Sentences on those of the run's arguments that `settings` lack or change. None if there are none."""
    recorded, given = _arguments(run, env), repeatable(settings)
    sentences = []
    if lacking := [name[:40] for name, value in recorded.items() if value is None and name not in settings]:
        sentences.append(
            f"The recording's environment was also given {listed(lacking)}, which can't be repeated from a file. "
            "Until you give the same (in Arguments, --env-arg or env_args), this is another environment."
        )
    if changed := [name for name, value in recorded.items() if value is not None and given.get(name) != value]:
        written = listed(f"{name}={json.dumps(recorded[name])}" for name in changed)
        sentences.append(f"The recording was made with {written}, and this environment is not.")
    return " ".join(sentences) or None


def _arguments(run: Run | None, env: str | None) -> dict[str, Any]:
    """They are sifted again here, since anyone may have written the run's files."""
    if run is None:
        return {}
    own = run.env_id or _named_by_its_spec(run)  # the arguments were given to the one that made the recording
    is_elsewhere = own and env and own.rpartition(":")[2] != env.rpartition(":")[2]
    return {} if is_elsewhere else repeatable(run.env_arguments)


def _named_by_its_spec(run: Run) -> str | None:
    return run.own_spec.model.trainer.env if run.own_spec else None
