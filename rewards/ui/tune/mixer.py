"""The mixer on the page: the sliders, and the charts that follow them."""

from rewards.ui import components, session
from rewards.ui.toolbar import editor
from rewards.views import mixer
from rewards.views.data import Payload
from rewards.workspace.desk import Desk


def show(desk: Desk) -> None:
    """Fill the rest of the window with the mixer of the desk's run and reward."""
    components.mount("mixer", *session.kept("mixer", repr(desk.view), lambda: _payload(desk)))


def _payload(desk: Desk) -> Payload:
    scores = desk.scores()
    data, bulk = mixer.payload(scores, desk.baseline_scores(), desk.original, desk.view)
    return {**data, "lacksTerms": editor.lacks_terms(scores)}, bulk
