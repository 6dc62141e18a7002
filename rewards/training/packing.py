"""A spec as plain data for a worker, which runs its code file again and checks that it is still the same."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from rewards.core.code import Code
from rewards.core.errors import RewardError
from rewards.core.spec.spec import Spec


def called_digests(spec: Spec) -> dict[str, str]:
    """By name, the version of each function of the user's that a spec calls."""
    return {call.data.name: call.data.function.digest for call in spec.program.calls}


def packed_spec(spec: Spec) -> dict[str, Any]:
    """A spec's text, its code file, and what the functions that it calls were when it was scored.

    The file goes along though none is called, as it may register the environment.
    """
    digests = called_digests(spec)
    path = spec.code.path if spec.code else None
    return {"text": spec.to_toml(), "source": spec.source, "path": path and str(path), "digests": digests}


def unpacked_spec(
    load: Callable[[str], Code] | None, text: str, source: str, path: str | None, digests: dict[str, str]
) -> Spec:
    """The spec that `packed_spec` gave the fields of. `load` runs its code file; without it the code is absent."""
    if load is None or path is None:
        return Spec.parse(text, source)
    code = load(path)
    if not digests.items() <= {name: function.digest for name, function in code.functions.items()}.items():
        cause = "its functions are not the ones that the page shows. Save a version that works, and start again."
        raise RewardError(cause, code="bad-code", place=Path(path).name)
    return Spec.parse(text, source, code=code)
