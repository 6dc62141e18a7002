"""What does an agent learn from this reward?"""

from rewards.ui import session
from rewards.ui.toolbar import toolbar
from rewards.ui.train import controls as train_controls
from rewards.ui.train import jobs as train_jobs
from rewards.ui.train import results as train_view

desk = session.desk()
train_jobs.open_when_finished(desk)
toolbar.show(desk, per_agent=True)
job = train_jobs.current(desk)
if job and job.running:
    train_view.under_way(job)
else:
    train_controls.show(desk)
    if job:
        train_view.ended(desk, job)
    else:
        train_view.introduction()
