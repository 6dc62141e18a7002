"""What "Add to story" captures on the Fit page: the pair that is being judged, or else the fit."""

from rewards.analysis.names import readable, signal_label
from rewards.core.errors import RewardError
from rewards.core.scoring.scoring import Scores
from rewards.reports.story import drafting
from rewards.reports.story.captions import literal
from rewards.reports.story.model import Scene
from rewards.ui.fit.preferences import POLICIES
from rewards.ui.fit.result import Proposal
from rewards.views import lineup, replay

_MOST_ORDER_LETTERS = 600


def of_page(scores: Scores, pair: tuple[int, int] | None, proposal: Proposal | str, mode: str) -> Scene:
    """The scene for what the page shows. Raises if a scene can hold none of that."""
    if pair is not None:
        return _of_pair(scores, pair)
    if isinstance(proposal, str):
        raise RewardError("there is no fit on this page yet, so nothing was added to the story.", code="missing-data")
    return _of_fit(proposal, mode)


def _of_pair(scores: Scores, pair: tuple[int, int]) -> Scene:
    run, (first, second) = scores.run, pair
    are_listed_together = lineup.applies(run) and second in lineup.members_beside(run, first)
    if not (run.has_steps and (are_listed_together or replay.choose(run, first).takes_beside)):
        cause = "a scene can't show these two episodes side by side, so nothing was added to the story."
        raise RewardError(cause, code="unsupported")
    (episode, agent), (beside_episode, beside_agent) = run.ids[first], run.ids[second]
    shown = {"episode": episode, "agent": agent, "beside_episode": beside_episode, "beside_agent": beside_agent}
    caption = "{name} earns {return}."
    other = f"episode {beside_episode}" + ("" if beside_agent is None else f", {beside_agent}")
    if other == " ".join(literal(other).split()):  # or no field can name it
        caption += f" {{name of {other}}} earns {{return of {other}}}."
    return drafting.scene_of(
        run, "replay", scores.spec, scores.spec, title="Which did better?", caption=caption, **shown
    )


def _of_fit(proposal: Proposal, mode: str) -> Scene:
    """The fitted reward against the one that it started from, whether or not it has been accepted."""
    run, request = proposal.before.run, proposal.request
    before, after = proposal.before.spec, proposal.found.spec
    if request.outcome is not None:
        before, after = (spec.with_choice("outcome", request.outcome) for spec in (before, after))
        goal = literal(signal_label(after, request.outcome)[:80])
        caption = f"The reward was fitted to {goal}. Each mark is one episode.\n\n"
        caption += "Agreement goes from {baseline alignment} to {alignment}, where 1 is perfect and 0 is chance."
        return drafting.scene_of(run, "goal", after, before, title="Does the fit rank better?", caption=caption)
    caption = "The reward was fitted to pairs of episodes that were judged."
    by = next(
        (label for label in ("policy", "file") if label in run.labels and run.episodes[label].nunique() > 1), None
    )
    if mode == POLICIES:
        order = " > ".join(", ".join(map(readable, place)) for place in request.prefer[0])
        caption = f"The reward was fitted to this order: {literal(order[:_MOST_ORDER_LETTERS])}."
    caption += f"\n\n{drafting.WINNERS}"
    return drafting.scene_of(run, "changes", after, before, title="What does the fit change?", caption=caption, by=by)
