"""Two replays side by side, as data, for the user to say which did better."""

from collections.abc import Sequence

from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.views import player, replay, signals
from rewards.views.data import Payload
from rewards.views.episode_names import episode_name
from rewards.views.scenes import ReplayRequest

LETTERS = "AB"


def applies(run: Run) -> bool:
    """Whether the run's episodes have steps to play."""
    return run.has_steps and not run.one_step


def title(run: Run, letter: str, position: int) -> str:
    """The heading of one side."""
    return f"{letter}: {episode_name(run, position)}"


def payload(scores: Scores, original: Spec, pair: tuple[int, int], titles: Sequence[str] = ()) -> Payload:
    """The episodes at two positions. Each side is cut from what the Replay page would send for it."""
    titles = titles or [title(scores.run, letter, position) for letter, position in zip(LETTERS, pair, strict=True)]
    run = scores.run
    drawn, path = signals.default_signals(scores), signals.default_path(run)
    window = slice(0, signals.steps_that_fit(run, drawn, player.WINDOW_STEPS))
    sides = []
    for heading, position in zip(titles, pair, strict=True):
        scene = replay.choose(run, position)
        request = ReplayRequest(scores, scores, original, position, window=window, signals=drawn, path=path)
        data, bulk = scene.payload(request)
        _, agent = run.ids[position]
        side = scene.duel_side(bulk, agent)
        sides.append({**side, "title": heading, "lanes": bulk["lanes"], "legend": bulk["legend"]})
    return {"panel": data["panel"], "clip": [run.name, run.origin, *pair]}, {"sides": sides}
