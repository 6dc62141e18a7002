"""The replay on the page, in whichever scene suits the episode."""

from rewards.ui import components
from rewards.views import replay
from rewards.views.scenes import ReplayRequest


def show(request: ReplayRequest) -> None:
    """Fill the rest of the window with the replay."""
    components.mount(*replay.build(request))
