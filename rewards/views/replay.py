"""Choose how an episode is replayed. The Replay page, Fit's pairs and stories all ask here."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from rewards.core.domains import domains
from rewards.core.run.run import Run
from rewards.views.lineup import Lineup
from rewards.views.scenes import ReplayRequest, ReplayScene, SignalLines


class BuiltReplay(NamedTuple):
    """The name of a view in `ui/web`, and the two parts of its payload."""

    component: str
    data: dict[str, Any]
    bulk: dict[str, Any]


def choose(run: Run, episode: int) -> ReplayScene:
    """The first scene that can show the episode at a position: its domain's, the line-up of completions, or lines."""
    scenes: list[ReplayScene] = [Lineup(), SignalLines()]
    domain = domains().get(run.domain or "")
    if domain is not None and domain.scene is not None:
        scenes.insert(0, resolve_name(domain.scene))
    return next(scene for scene in scenes if scene.can_show(run, episode))


def build(request: ReplayRequest) -> BuiltReplay:
    """The replay that `request` asks for, in the scene that suits it."""
    scene = choose(request.run, request.episode)
    return BuiltReplay(scene.component, *scene.payload(request))
