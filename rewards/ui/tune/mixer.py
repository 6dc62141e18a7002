"""The mixer on the page: the sliders, and the charts that follow them."""

from rewards.ui import components
from rewards.ui.toolbar import editor
from rewards.views import mixer
from rewards.workspace.desk import Desk


def show(desk: Desk) -> None:
    """Fill the rest of the window with the mixer of the desk's run and reward."""
    scores = desk.scores()
    data, bulk = mixer.payload(scores, desk.baseline_scores(), desk.original, desk.view)
    components.mount("mixer", {**data, "lacksTerms": editor.lacks_terms(scores)}, bulk)
