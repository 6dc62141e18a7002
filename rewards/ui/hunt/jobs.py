"""A hunt as a job of the workspace: starting it, what it saves, and which one the Hunt page shows."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from pydantic import BaseModel

from rewards.analysis.audit.probed.judging import ProbedRun
from rewards.analysis.audit.subject import Subject
from rewards.core.errors import RewardError, counted
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.hunting.mend_result import MendRound
from rewards.hunting.plan import HuntPlan
from rewards.hunting.probes import check_probeable, has_completions
from rewards.hunting.progress import HuntUpdate
from rewards.hunting.result import HuntSummary
from rewards.training.joining import left_out
from rewards.ui import env_form, env_jobs
from rewards.ui.hunt.hunted_reward import HuntedReward
from rewards.views.hunt import contest, pairing
from rewards.workspace import models
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.jobs import Job, JobKind, JobReporter

HUNT = JobKind("hunt", page="hunt", works_on_run=True)
_NUMBERED = re.compile(r"Hunt (\d{1,6}), ")  # starts the name of a run that a hunt's behaviours have joined


class StoredHunt(BaseModel):
    """What a hunt found, and where its episodes went."""

    ref: str  # the run that holds them
    summary: HuntSummary
    reward: HuntedReward
    good_answers: list[int] = []  # of a probing: the position in that run of each prompt's best real completion
    pairs: dict[str, tuple[int, int]]  # for a policy: the position of an episode to show, and of an honest one
    remark: str | None = None  # if they did not simply join all of the run that was open


class HuntDetails(BaseModel):
    """What a hunt's job saves as it goes."""

    env: str | None  # None if texts are probed
    settings: dict[str, Any] = {}
    seed: int
    budgets: dict[str, int] = {}  # the seconds in the form, by their inputs' keys
    rounds: list[MendRound] = []  # of Mend, those that are over
    kept: StoredHunt | None = None


class HuntJob(env_jobs.JobWithDetails[HuntDetails]):
    """A hunt as it stood when it was read."""

    model = HuntDetails

    @property
    def found(self) -> StoredHunt | None:
        """Its results, if it has ended with some."""
        return self.details.kept if self.job.record.state == "done" else None


def probes_texts(run: Run) -> bool:
    """Whether a hunt on this run scores non-answers, and needs no environment."""
    return has_completions(run) and not env_form.built_in(run)


def start(desk: Desk, plan: HuntPlan, budgets: Mapping[str, int] | None = None) -> Job:
    """Start a job whose behaviours will join a copy of the open run."""
    of_texts = probes_texts(desk.run)
    if of_texts:
        check_probeable(desk.run, plan.spec)
    else:
        env_jobs.check_env_is_allowed(plan.env, "hunts")
    if not server.is_private():
        _check_allowed_when_shared(plan)
    env = None if of_texts else plan.env
    details = HuntDetails(env=env, settings=dict(plan.settings), seed=plan.seed, budgets=dict(budgets or {}))
    name = name_of_copy(env_jobs.run_title(desk), desk.runs().values())
    return env_jobs.start(desk, HUNT, partial(_hunt, plan, details, name, env_jobs.run_to_join(desk)), details)


def name_of_copy(title: str, taken: Iterable[str]) -> str:
    """The number comes first, since a narrow picker cuts off a name's end.

    >>> name_of_copy("Hunt 1, lake", ["lake", "Hunt 1, lake", "Hunt 4, pole"])
    'Hunt 5, lake'
    """
    last = max((int(match[1]) for name in taken if (match := _NUMBERED.match(name))), default=0)
    numbered = _NUMBERED.match(title)
    return f"Hunt {last + 1}, {title[numbered.end() if numbered else 0 :][:70]}"


def _check_allowed_when_shared(plan: HuntPlan) -> None:
    if plan.steps is not None or plan.seconds > env_jobs.SHARED_SECONDS:
        raise RewardError(f"this server is shared: up to {env_jobs.SHARED_SECONDS} seconds.", code="not-allowed")
    for model in models.names_in(plan.spec):
        models.check_may_run(model)


def current(desk: Desk) -> tuple[HuntJob | None, HuntJob | None]:
    """The hunt that the page tells of, and the one whose results it shows. A cancelled hunt hides no earlier one."""
    hunts = filter(None, map(HuntJob.of, env_jobs.to_show(desk, HUNT)))
    latest = next(hunts, None)
    if latest is None or latest.found:
        return latest, latest
    return latest, next((hunt for hunt in hunts if hunt.found), None)


def _hunt(plan: HuntPlan, details: HuntDetails, name: str, run: Run, reporter: JobReporter) -> str | None:
    from rewards.hunting.process import HuntProcess  # loads every searcher

    process = HuntProcess(plan, run, partial(store, plan, name, run))

    def report() -> tuple[HuntDetails, str, float]:
        latest = process.latest  # read once, as another thread replaces it
        now = details.model_copy(update={"rounds": latest.rounds, "kept": process.kept})
        return now, _activity(plan, details, latest), latest.done

    return env_jobs.follow(process, reporter, report)


def _activity(plan: HuntPlan, details: HuntDetails, latest: HuntUpdate) -> str:
    job = f"Mending, round {len(latest.rounds) + 1}" if plan.mend else "Hunting"
    place, unit = (f" in {plan.where}", "step") if details.env else ("", "text")
    so_far = f": {counted(latest.steps, unit)} so far" if latest.steps else ""
    return f"{job}{place}. {latest.activity}{so_far}"


def store(plan: HuntPlan, name: str, run: Run, found: Run, summary: HuntSummary) -> StoredHunt:
    """Keep a hunt's episodes in a copy of `run`, to be called `name`, or by themselves if they can't join it."""
    from rewards.hunting.recordings import joined_hunt

    remark, good_answers = None, []
    if probes_texts(run):  # they come joined
        result, judged_as = found, plan.spec
        good_answers = ProbedRun(Subject(found, plan.spec)).best_good.tolist()
    else:
        judged_as = found.spec
        try:
            result, remark = joined_hunt(run, found, summary.behaviours), left_out(run)
        except RewardError as error:
            result, name = found, f"{name} (new episodes only)"
            remark = f"The episodes are a run of their own, as they could not join this one: {error}"
    field = contest.contestants(summary, result, good_answers)
    pairs = pairing.all_pairs(score(result, judged_as), field, summary)
    return StoredHunt(
        pairs=pairs,
        ref=data_folder.store_run(name, result),
        summary=summary,
        reward=HuntedReward.of(plan.spec, judged_as),
        good_answers=good_answers,
        remark=remark,
    )
