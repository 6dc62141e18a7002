"""What a way of replaying an episode must provide, and the plainest one: the run's signals as charts.

A domain's `scene` names an instance of `ReplayScene`. `replay.choose` picks among them.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.views import player, signals
from rewards.views.data import Params, Payload
from rewards.views.lanes import ArrayLane, ArrayStyle, Lane, Line, PathChart, Timeline

_MOST_LINES_BY_DEFAULT = 6


@dataclass(frozen=True)
class ReplayRequest:
    """What to replay, and under which rewards. A scene ignores the choices that it does not take."""

    scores: Scores  # per agent, never pooled
    baseline: Scores
    original: Spec  # the spec as it was opened, which sets the sliders' ranges
    episode: int  # a position in `run.ids`, and so one agent's part in an episode
    beside: int | None = None  # the position of a second episode
    window: slice = field(default_factory=lambda: slice(0, player.WINDOW_STEPS))
    signals: Sequence[str] = ()
    arrays: ArrayStyle | None = None  # by default, lines for a small array and heat for a large one
    path: tuple[str, str] | None = None  # the signals across and up
    view: Params = field(default_factory=dict)  # the URL's parameters, such as the step to start at

    @property
    def run(self) -> Run:
        return self.scores.run


class ReplayScene(ABC):
    """A way to replay an episode. Its attributes tell a page or a story which choices to offer and pass on."""

    component: ClassVar[str]  # the view in `ui/web` that draws the payload
    plays_steps: ClassVar[bool] = True  # if so, the payload has a "start", and its bulk "tracks", "lanes" and "legend"
    takes_beside: ClassVar[bool] = False
    takes_window: ClassVar[bool] = False
    takes_signals: ClassVar[bool] = False  # and with them, `arrays` and `path`

    @abstractmethod
    def can_show(self, run: Run, episode: int) -> bool:
        """Whether the run has what this scene needs for the episode at a position."""

    @abstractmethod
    def payload(self, request: ReplayRequest) -> Payload:
        """The data for `component`."""

    def duel_side(self, bulk: dict[str, Any], agent: str | None) -> dict[str, Any]:
        """From a payload's bulk, what the Fit page plays of `agent` beside another: its pictures, path and track."""
        return {"images": bulk["images"], "path": bulk["path"], "track": bulk["tracks"][0]}


class TimelineScene(ReplayScene):
    """A scene of charts in the player. It needs no browser code of its own."""

    component = "player"
    takes_window = True

    @abstractmethod
    def timeline(self, request: ReplayRequest) -> Timeline:
        """The charts of the steps in the request's window."""

    def payload(self, request: ReplayRequest) -> Payload:
        """The timeline, above what each step was paid."""
        episodes = [request.episode]
        if self.takes_beside and request.beside is not None:
            episodes.append(request.beside)
        panes = [player.Pane(episode, self.timeline(replace(request, episode=episode))) for episode in episodes]
        return player.payload(request.scores, request.baseline, request.original, panes, request.window, request.view)


class SignalLines(TimelineScene):
    """The scene for any run: a lane for each of the chosen signals, and perhaps a path."""

    takes_beside = True
    takes_signals = True

    def can_show(self, run: Run, episode: int) -> bool:
        return True

    def timeline(self, request: ReplayRequest) -> Timeline:
        lanes = [_lane(request, name) for name in request.signals]
        if request.path is None:
            return Timeline(lanes)
        return Timeline(lanes, path=PathChart(*(_line(request, name) for name in request.path)))


def _line(request: ReplayRequest, name: str) -> Line:
    """A signal's title, and its values in the request's window."""
    title = signals.title(request.run, name, request.scores.spec)
    return Line(title, signals.read(request.run, request.episode, name)[request.window])


def _lane(request: ReplayRequest, name: str) -> Lane | ArrayLane:
    line = _line(request, name)
    shape = line.values.shape[1:]
    if not shape:
        known = line.values[np.isfinite(line.values)]
        return Lane(line.label, [Line("", line.values)], whole=bool((known == known.round()).all()))
    style = request.arrays or ("lines" if math.prod(shape) <= _MOST_LINES_BY_DEFAULT else "heat")
    return ArrayLane(line.label, line.values, shape, style)
