"""A scene that sets several rewards side by side."""

from collections.abc import Sequence

from rewards.analysis.comparing import Comparison
from rewards.analysis.comparing.request import CompareRequest
from rewards.core.run.pooling import unpooled
from rewards.core.run.run import Run
from rewards.reports.story.model import Reward, Scene
from rewards.reports.story.subjects import ScoredScene
from rewards.views.compare import cards


def scene_for(run: Run, request: CompareRequest) -> Scene:
    """The scene, without its words. Its own reward, which a caption's fields speak of, is the first."""
    rewards = {name: Reward.of(spec, run) for name, spec in request.specs}
    first = next(iter(rewards.values()))
    return Scene(view="compare", reward=first, rewards=rewards, outcome=request.outcome, by=request.by, per=request.per)


def comparison_in(scored: ScoredScene) -> Comparison:
    """Of the scene's `rewards`, or without them of its baseline and its reward. Sliders move only its own reward."""
    scene, now = scored.scene, scored.scores.spec
    run = unpooled(scored.run)
    if scene.rewards:
        specs = {name: reward.on(run) for name, reward in scene.rewards.items()}
        start = scene.reward.edited(scored.original)
        if own := next((name for name, spec in specs.items() if spec == start), None):
            specs[own] = now
    else:
        names: Sequence[str] = [scored.baseline.spec.name, now.name]
        if names[0] == names[1]:
            names = ["Baseline", "Now"]
        specs = dict(zip(names, (scored.baseline.spec, now), strict=True))
    by = None if scene.by == "episode" else scene.by
    return CompareRequest(tuple(specs.items()), scene.outcome, by, scene.per).on(run)


def figure(scored: ScoredScene) -> dict[str, str]:
    """The policies' ranks under each reward. Without policies, how far the rewards agree as well."""
    comparison = comparison_in(scored)
    parts = ["standings"] if comparison.sets else ["standings", "agreement"]
    return {"html": cards.html(comparison, cards.CardOptions(parts))}


def words(scored: ScoredScene) -> tuple[str, str]:
    """A first title and caption. They name no result, so they stay true on another run."""
    comparison = comparison_in(scored)
    caption = f"The same recorded behaviour, scored under {len(comparison.rewards)} rewards."
    if comparison.sets:
        caption += " Each line follows one behaviour, and where lines cross, the rewards disagree on which is better."
    if comparison.outcomes is not None:
        caption += "\n\nAlignment says how well a reward follows the outcome: 1 is perfect, and 0 is chance."
    return "What does each reward favour?", caption
