"""What does an agent learn from this reward?"""

from rewards.ui import session
from rewards.ui.toolbar import toolbar
from rewards.ui.train import controls, jobs, results

desk = session.desk()
jobs.open_when_finished(desk)
toolbar.show(desk, per_agent=True)
job = jobs.current(desk)
if job and job.running:
    results.under_way(job)
else:
    controls.show(desk)
    if job:
        results.ended(desk, job)
    else:
        results.introduction()
