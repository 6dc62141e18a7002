"""What happens if I change this?"""

from rewards.ui import session
from rewards.ui.tune import mixer

desk = session.desk()
mixer.show(desk)
