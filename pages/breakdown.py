"""Where does the reward come from?"""

from rewards.ui import session
from rewards.ui.breakdown import view

view.show(session.desk())
