"""What happens if I change this?"""

from rewards.ui import components, session
from rewards.ui.toolbar import toolbar
from rewards.views import mixer

desk = session.desk()
toolbar.show(desk)
components.mount("mixer", *mixer.payload(desk.scores(), desk.baseline_scores(), desk.original, desk.view))
