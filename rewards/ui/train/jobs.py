"""Training as a job of the workspace: starting it, what it saves, and which one the Train page shows."""

from functools import cached_property, partial

from pydantic import BaseModel

from rewards.core.errors import RewardError, counted
from rewards.core.run.run import Run
from rewards.training.joining import joined, left_out
from rewards.training.plan import TrainingPlan, check_installed
from rewards.training.process import TrainingProcess
from rewards.training.progress import Phase, Point, Result
from rewards.ui import env_jobs
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.jobs import Job, JobKind, JobReporter

TRAINING = JobKind("training", page="train", works_on_run=True)

SHARED_SEEDS = 5  # the most, on a server that others can reach

SUFFIX = " + trained"  # of the name of a run that rollouts have joined


class StoredRollouts(BaseModel):
    """Where a job's rollouts went."""

    ref: str  # the run that holds them
    policy: str  # the name that the learners of the plan's spec got there
    remark: str | None  # if they did not simply join all of the run that was open


class TrainingDetails(BaseModel):
    """What a training job saves as it goes."""

    plan: str  # as JSON
    omits_unexplained: bool  # whether the reward on the desk also paid the log's unexplained reward
    phase: Phase = Phase.STARTING
    points: list[Point] = []
    results: list[Result] = []
    kept: StoredRollouts | None = None


class TrainingJob(env_jobs.JobWithDetails[TrainingDetails]):
    """A training as it stood when it was read."""

    model = TrainingDetails

    @cached_property
    def plan(self) -> TrainingPlan:
        return TrainingPlan.from_json(self.details.plan, runs_code=False)


def start(desk: Desk, plan: TrainingPlan) -> Job:
    """Start a job whose rollouts will join a copy of the open run."""
    env_jobs.check_env_is_allowed(plan.env, "trains")
    most_seconds = env_jobs.SHARED_SECONDS
    if not server.is_private() and (not plan.seconds or plan.seconds > most_seconds or plan.seeds > SHARED_SEEDS):
        raise RewardError(
            f"this server is shared: up to {most_seconds} seconds and {SHARED_SEEDS} seeds.", code="not-allowed"
        )
    check_installed()
    details = TrainingDetails(plan=plan.to_json(), omits_unexplained=plan.spec.unexplained_id is not None)
    work = partial(_train, plan, details, env_jobs.run_title(desk), env_jobs.run_to_join(desk))
    return env_jobs.start(desk, TRAINING, work, details)


def current(desk: Desk) -> TrainingJob | None:
    """The training that the page shows: one under way, or else the open run's. The URL may name an earlier one."""
    return next(filter(None, map(TrainingJob.of, env_jobs.to_show(desk, TRAINING))), None)


def _train(plan: TrainingPlan, details: TrainingDetails, title: str, run: Run, reporter: JobReporter) -> str | None:
    process = TrainingProcess(plan, partial(store, title, run))

    def report() -> tuple[TrainingDetails, str, float]:
        news = {"phase": process.latest.phase, "points": process.points, "results": process.results}
        return details.model_copy(update={**news, "kept": process.kept}), _activity(plan, process), process.latest.done

    return env_jobs.follow(process, reporter, report)


def _activity(plan: TrainingPlan, process: TrainingProcess[StoredRollouts]) -> str:
    latest = process.latest  # read once, as another thread replaces it
    if latest.phase is Phase.TRAINING:
        activity = f"Training {counted(plan.seeds * len(plan.rewards), 'learner')} in {plan.where}"
        return f"{activity}: {latest.steps:,} steps each" if latest.steps else activity
    return "Recording episodes" if latest.phase is Phase.RECORDING else latest.phase.value


def store(title: str, run: Run, rollouts: Run) -> StoredRollouts:
    """Keep the rollouts in a copy of `run`, which is called `title`, or by themselves if they can't join it."""
    try:
        result = joined(run, rollouts)
        remark = left_out(run)
        name = title.removesuffix(SUFFIX)[:70] + (" (a sample)" if remark else "") + SUFFIX
    except RewardError as error:
        result = rollouts
        remark = f"The episodes are a run of their own, as they could not join this one: {error}"
        name = "Trained episodes"
    policy_of_first_rollout = result.episodes["policy"].iloc[-rollouts.layout.count]
    return StoredRollouts(ref=data_folder.store_run(name, result), policy=policy_of_first_rollout, remark=remark)
