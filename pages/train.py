"""What does an agent learn from this reward?"""

from rewards.ui import job_watch, session
from rewards.ui.toolbar import toolbar
from rewards.ui.train import controls, jobs, results

desk = session.desk()
training = jobs.current(desk)
if training and not training.job.running:
    job_watch.open_what_was_made(desk, jobs.TRAINING)
desk.view["job"] = [training.job.id] if training and training.job.is_of(desk.ref.ref) else []
toolbar.show(desk, per_agent=True)
if training and training.job.running:
    results.under_way(training.job)
else:
    controls.show(desk)
    if training:
        results.ended(desk, training)
    else:
        results.introduction()
