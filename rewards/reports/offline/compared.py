"""The report's section that sets several rewards side by side."""

from dataclasses import dataclass, replace

from rewards.analysis.comparing.request import CompareRequest
from rewards.core.run.pooling import members_of
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.reports.offline import constants
from rewards.reports.offline.commands import CommandWriter, ScoreCommand
from rewards.reports.story.model import Reward, Scene
from rewards.views.compare import cards

MOST_DISPUTES = 5  # each brings its replay


@dataclass(frozen=True)
class ComparedSection:
    html: str
    replays: dict[str, Scene]  # by the name on its tab
    commands: dict[str, ScoreCommand]  # that gives each reward's returns, by its name


def section(
    run: Run, spec: Spec, request: CompareRequest, writer: CommandWriter, *, texts: bool = False
) -> ComparedSection:
    """The section for `run`, which has lost its texts unless `texts`. Disputes are replayed under `spec`."""
    if request.by in writer.run.labels and request.by not in run.labels:  # it holds texts
        request = replace(request, by=None)
    comparison = request.on(run)
    replays, tabs = {}, {}
    for dispute in comparison.disputes[:MOST_DISPUTES] if run.has_steps else []:
        episode, agent = run.ids[members_of(comparison.run, dispute.position)[0]]
        tab = tabs[dispute.position] = f"Disputed: {episode}" + (f" · {dispute.agent}" if dispute.agent else "")
        title = "{name} earns {return}"
        replays[tab] = Scene(view="replay", title=title, episode=episode, agent=agent, reward=Reward.of(spec, run))
    shown = constants.blanked if writer.hides_constants else str
    options = cards.CardOptions(most_disputes=MOST_DISPUTES, replays=tabs, shown=shown, texts=texts)
    return ComparedSection(cards.html(comparison, options), replays, commands(request, writer))


def commands(request: CompareRequest, writer: CommandWriter) -> dict[str, ScoreCommand]:
    """For each reward by name, the command that gives its returns."""
    return {name: writer.command(spec, request.per) for name, spec in request.specs}
