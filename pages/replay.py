"""What did the agent do, and what was it paid at each step?"""

from rewards.ui import session, shell
from rewards.ui.replay import controls, player
from rewards.ui.toolbar import toolbar

desk = session.desk()
toolbar.show(desk, per_agent=True)
if not desk.run.has_steps:
    raise shell.NothingToShow("This log has no steps to replay. To keep them, record with `rewards.Recorder`.")
scores, baseline = desk.scores(per_agent=True), desk.baseline_scores(per_agent=True)

player.show(controls.choose(desk, scores, baseline))
