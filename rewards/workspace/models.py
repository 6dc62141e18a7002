"""Which reward models a viewer may have run. None runs, or is downloaded, but by `run`."""

from collections.abc import Callable
from contextlib import suppress

from rewards.core.errors import RewardError, quoted
from rewards.core.models import reward_models
from rewards.core.scoring.model_signals import model_signals
from rewards.core.spec.spec import Spec
from rewards.workspace import code_file, library, named
from rewards.workspace.hosting import server


def names_in(spec: Spec | None) -> set[str]:
    """The models that a spec reads."""
    return {item.data.name for item in model_signals(spec).values()} if spec else set()


def may_run(model: str) -> bool:
    """On a shared server, only one that the command line's spec, or the own spec of a run named there, reads."""
    if server.is_private():
        return True
    start = server.started_with()
    file = code_file.named()
    specs = []
    with suppress(RewardError):
        if start.spec:
            open_spec = named.open_file if named.is_named(start.spec) else library.open_spec
            specs.append(open_spec(start.spec, file.latest().code if file else None))
    for ref in library.offered()[: len(set(start.refs))]:
        with suppress(RewardError):
            specs.append(library.open_run(ref).spec)
    return any(model in names_in(spec) for spec in specs)


def check_may_run(model: str) -> None:
    """Raise unless `may_run`."""
    if not may_run(model):
        raise RewardError(f"this server is shared, so it does not run {quoted(model, 200)}.", code="not-allowed")


def run(model: str, action: Callable[[], object]) -> None:
    """Do `action` with leave to run `model`. Only a private server downloads it first, if it is not on disk."""
    check_may_run(model)
    if server.is_private():
        reward_models.download(model)
    with reward_models.requested(model):
        action()
