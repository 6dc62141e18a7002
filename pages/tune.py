"""What happens if I change this?"""

from rewards.ui import session
from rewards.ui.tune import mixer, welcome

desk = session.desk()
welcome.show(desk)
mixer.show(desk)
