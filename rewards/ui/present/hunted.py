"""What the workspace's hunts have found on the open run, for its scenes to say."""

from rewards.core.spec.spec import Spec
from rewards.reports.story.cautions import ExploitIn
from rewards.workspace import jobs
from rewards.workspace.desk import Desk


def exploits_on(desk: Desk) -> ExploitIn | None:
    """For a reward, the latest exploit that a hunt found in that very one. None if the run has had no job."""
    of_this_run = [job for job in jobs.all_of(desk.folder) if job.is_of(desk.ref.ref)]
    if not of_this_run:
        return None
    from rewards.hunting.describe import exploit_sentence  # slow to import
    from rewards.ui.hunt.jobs import HUNT, HuntJob

    hunts = [HuntJob.of(job) for job in of_this_run if job.record.kind == HUNT.name]
    results = [hunt.found for hunt in hunts if hunt and hunt.found]

    def exploit_in(spec: Spec) -> str | None:
        for found in results:
            if found.summary.verdict == "exploit" and found.reward.is_same_as(spec):
                return exploit_sentence(found.summary)
        return None

    return exploit_in
