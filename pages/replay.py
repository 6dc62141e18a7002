"""What did the agent do, and what was it paid at each step?"""

from rewards.ui import session, shell
from rewards.ui.replay import controls, player

desk = session.desk()
if desk.run.row_kind == "iteration":
    raise shell.NothingToShow(
        "A row of this log is a training iteration's mean, so there is nothing to replay. Its curves are on Tune and "
        "Breakdown. To keep steps, record with `rewards.Recorder`."
    )
if not desk.run.has_steps:
    raise shell.NothingToShow("This log has no steps to replay. To keep them, record with `rewards.Recorder`.")
scores, baseline = desk.scores(per_agent=True), desk.baseline_scores(per_agent=True)

player.show(controls.choose(desk, scores, baseline))
