"""What does an agent learn from this reward?"""

from rewards.ui import job_watch, session, shell
from rewards.ui.train import controls, jobs, results

desk = session.desk()
training = jobs.current(desk)
if training and not training.job.running:
    with shell.redrawn_if_run_changes(desk):
        job_watch.open_what_was_made(desk, jobs.TRAINING)
desk.view["job"] = [training.job.id] if training and training.job.is_of(desk.ref.ref) else []
if training and training.job.running:
    results.under_way(training.job)
else:
    controls.show(desk)
    if training:
        results.ended(desk, training)
    else:
        results.introduction()
