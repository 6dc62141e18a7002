"""What happens if I change this?"""

from rewards.ui import session
from rewards.ui.toolbar import toolbar
from rewards.ui.tune import mixer

desk = session.desk()
toolbar.show(desk)
mixer.show(desk)
