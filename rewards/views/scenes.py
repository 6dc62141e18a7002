"""What a way of replaying an episode must provide, and the plainest one: the run's signals as lines.

A domain's `scene` names an instance of `ReplayScene`. `replay.choose` picks among them.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from rewards.analysis.names import readable
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.views import player
from rewards.views.data import Params, Payload
from rewards.views.lanes import Lane, Line, Timeline

_COUNTERS = ("global_step", "env_id", "env", "env_index", "seed")
_STEPS_TO_JUDGE_BY, _DEFAULT_SIGNALS = 5000, 3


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
    takes_signals: ClassVar[bool] = False

    @abstractmethod
    def can_show(self, run: Run, episode: int) -> bool:
        """Whether the run has what this scene needs for the episode at a position."""

    @abstractmethod
    def payload(self, request: ReplayRequest) -> Payload:
        """The data for `component`."""

    def duel_side(self, bulk: dict[str, Any], agent: str | None) -> dict[str, Any]:
        """From a payload's bulk, the pictures and the track of `agent`, to play beside another's on the Fit page."""
        return {"images": bulk["images"], "track": bulk["tracks"][0]}


class TimelineScene(ReplayScene):
    """A scene of charts in the player. It needs no browser code of its own."""

    component = "player"
    takes_window = True

    @abstractmethod
    def timeline(self, request: ReplayRequest) -> Timeline:
        """The charts of the steps in the request's window."""

    def payload(self, request: ReplayRequest) -> Payload:
        """The timeline, above what each step was paid."""
        rewards = request.scores, request.baseline, request.original
        return player.payload(*rewards, request.episode, request.window, self.timeline(request), request.view)


class SignalLines(TimelineScene):
    """The scene for any run: a lane for each of the chosen signals."""

    takes_signals = True

    def can_show(self, run: Run, episode: int) -> bool:
        return True

    def timeline(self, request: ReplayRequest) -> Timeline:
        return signal_lines(request.run, request.episode, request.window, request.signals)


def signal_lines(run: Run, episode: int, window: slice, signals: Sequence[str]) -> Timeline:
    """A lane for each of `signals` that the run has, over a window of the episode at a position."""
    rows = run.rows(episode)
    columns = {name: values for name in signals if (values := rows.numbers(name)) is not None}
    return Timeline([Lane(_title(name), [Line("", values[window])]) for name, values in columns.items()])


def _title(column: str) -> str:
    """An environment's own info/reward must not pass for the reward that is being tuned."""
    return readable(column if leaf(column) == "reward" else leaf(column))


def default_signals(scores: Scores) -> list[str]:
    """The three signals to draw if the viewer has chosen none.

    Of those that change during an episode: the outcome, then state that the bucket strip does not show already.
    """
    run = scores.run
    used_by_terms = {run.find(column.name) for column in scores.spec.program.uses}
    head = run.store.slice(0, _STEPS_TO_JUDGE_BY, [*run.keys, *run.signals]).to_pandas()
    varies = head.groupby(list(run.keys)).nunique().max() > 1

    def dullness(name: str) -> tuple[bool, bool, bool, bool]:
        is_flag_or_counter = head[name].nunique() <= 2 or name in _COUNTERS
        return not varies[name], name != scores.spec.model.outcome, is_flag_or_counter, name in used_by_terms

    return sorted(run.signals, key=dullness)[:_DEFAULT_SIGNALS]
