"""Which episodes a scene counts: those of its own filter, or else those of the page's or the report's."""

import numpy as np

from rewards.analysis.names import percent
from rewards.analysis.search.contrast import share_over_training
from rewards.analysis.search.finding import find
from rewards.core.errors import RewardError, located
from rewards.core.run.narrowing import unnarrowed
from rewards.core.run.pooling import pooled, units
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.reports.story.model import Scene

_ENDS = 5  # a share is told for the first and the last fifth of training


def run_for(run: Run, scene: Scene) -> Run:
    """`run`, which may be narrowed already, as the scene shows it. Raises if the scene's filter finds nothing.

    That filter is read under the reward that the scene starts with. A scene without one is shown on the whole run if
    the narrowed one has lost its episode, which could not be ranked there.
    """
    if scene.where:
        spec = scene.reward.on(run)
        with located("its filter"):
            return matching(scene.where, run, spec)
    return unnarrowed(run) if leaves_out_episode(run, scene) else run


def matching(where: str, run: Run, spec: Spec) -> Run:
    """The whole of `run`, narrowed by a filter that is read under `spec`. Raises if that is faulty or finds nothing."""
    matches = find(where, unnarrowed(run), spec)
    matches.check()
    return matches.run


def share_in_training(run: Run, scene: Scene) -> str:
    """A sentence on how common the matches of the scene's filter were early and late; empty without one training."""
    if not scene.where or run.lines:
        return ""
    found = share_over_training(find(scene.where, unnarrowed(run), scene.reward.on(run)))
    tracks = [track.points for track in found.points.tracks if track.split == "training"] if found else []
    if found is None or len(tracks) != 1:
        return ""
    (track,), points = tracks, found.points
    size = (track.stop - track.start) // _ENDS
    if not size:
        return ""
    shares = []
    for start in track.start, track.stop - size:
        end = slice(start, start + size)
        shares.append(percent(float(np.average(found.shares[end], weights=points.sets.sizes[end]))))
    return f"They are {shares[0]} of the first fifth of training, and {shares[1]} of the last."


def kept_in(scene: Scene, run: Run) -> Scene:
    """`scene` with the filter that narrows `run`, unless that would find other episodes there, or leave out its own."""
    if not run.where or leaves_out_episode(run, scene):
        return scene
    try:
        kept = Scene.model_validate({**dict(scene), "where": run.where})
        return kept if np.array_equal(run_for(run, kept).picked, run.picked) else scene
    except (RewardError, ValueError):  # it reads what only another reward has, or is too long
        return scene


def leaves_out_episode(run: Run, scene: Scene) -> bool:
    """Whether the scene is about an episode that the filter on `run` doesn't find."""
    if not run.where or scene.episode is None:
        return False
    shown = pooled(run, scene.per) if scene.view != "replay" and scene.per in units(run) else run
    position = shown.position(scene.episode, scene.agent)
    return position is not None and not shown.picked[position]
