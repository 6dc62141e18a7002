"""The replay on the page, in whichever scene suits the episode."""

from rewards.ui import components, session
from rewards.views import replay
from rewards.views.scenes import ReplayRequest


def show(request: ReplayRequest) -> None:
    """Fill the rest of the window with the replay."""
    shown = request.episode, request.beside, request.window, request.signals, request.arrays, request.path
    components.mount(*session.kept("replay", (shown, repr(request.view)), lambda: replay.build(request)))
