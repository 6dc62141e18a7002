"""The Compare page's cards, and what a click on them does."""

import json
from functools import partial

from rewards.analysis.comparing.request import CompareRequest
from rewards.ui import acting, components, session
from rewards.views.compare import cards
from rewards.workspace.compare_choice import PAGE
from rewards.workspace.desk import Desk


def show(desk: Desk, request: CompareRequest, pair: str) -> None:
    """Show the comparison, with a plot of the `pair`. A disputed episode opens its replay, if the run has steps."""
    html = session.kept("comparison", (request, pair, repr(desk.view)), lambda: _html(desk, request, pair))
    components.mount("comparison", {}, {"html": html}, apply=partial(_apply, desk))


def _html(desk: Desk, request: CompareRequest, pair: str) -> str:
    comparison = request.on(desk.shown_run)
    disputes = comparison.disputes if desk.run.has_steps else []
    replays = {dispute.position: json.dumps([dispute.episode, dispute.agent]) for dispute in disputes}
    options = cards.CardOptions(pair=pair, picks_pair=True, replays=replays, texts=True)
    return cards.html(comparison, options)


def _apply(desk: Desk, action: acting.Action) -> None:
    if action["type"] == "replay":
        session.open_replay(*action["ids"])
    elif action["type"] == "pair":
        desk.view_of(PAGE)["pair"] = [str(action["pair"])]
