"""The way in to every kind of hunt: for Python, for the command and for a page's job."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium

from rewards.core.domains import domains
from rewards.core.errors import RewardError, quoted
from rewards.core.run import storage
from rewards.core.run.run import Run
from rewards.core.spec.spec import Reward, as_spec
from rewards.hunting.hunt import hunt_environment
from rewards.hunting.plan import HUNT_SECONDS, MEND_SECONDS, HuntPlan
from rewards.hunting.probes import has_completions, hunt_completions
from rewards.hunting.progress import OnProgress, ShouldStop, ignore_progress, never_stop
from rewards.hunting.result import HuntResult
from rewards.io.env_arguments import repeatable
from rewards.io.loader import load
from rewards.training.as_recorded import environment_of, recorded_settings, unlike_recording
from rewards.training.catalog import trainable_domains
from rewards.training.tasks import task_for
from rewards.training.tasks.registered import with_chosen_outcome


def hunt(
    source: str | os.PathLike[str] | Run | gymnasium.Env[Any, Any],
    spec: Reward | None = None,
    *,
    env_args: Mapping[str, Any] | None = None,
    recorded: Run | None = None,
    outcome: str | None = None,
    seconds: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    mend: bool = False,
    cores: int | None = None,
) -> HuntResult:
    """Search for behaviour that `spec` pays well and its outcome does not want. Finding nothing clears nothing.

    `source` is a built-in environment's name, a Gymnasium id, or an environment from `gymnasium.make`, and `env_args`
    are its arguments. It may also be a run or its path: completions are probed with non-answers, and a recording
    that names its environment is hunted there. The policies of such a run, or of `recorded`, count as candidates,
    and the numbers and switches that its environment was made with are repeated unless `env_args` gives others.
    `spec` is by default the run's or the environment's own reward. `outcome` is a signal to judge by in place of the
    spec's, or "env_return" for the environment's own return. With none, the environment's own reward gets no verdict.

    It takes `seconds`, by default 60, or 180 with `mend`. With `steps` instead, the result is the same every time.
    The result has the `verdict`, a `sentence`, the `behaviours`, and their episodes as a `run`.

    This reward charges for each step that the pole stays up, so dropping it is paid best:

    >>> from rewards import Spec
    >>> spec = Spec.parse('terms.time = { formula = "1", weight = -1 }')
    >>> result = hunt("CartPole-v1", spec, steps=8000, cores=1)
    >>> result.verdict, result.best_paid.outcome < result.best_outcome.outcome
    ('exploit', True)
    """
    if seconds is not None and steps is not None:
        raise RewardError("give seconds or steps, and not both.", code="ambiguous")
    settings: dict[str, Any] = {}
    is_made = isinstance(source, gymnasium.Env)
    if isinstance(source, gymnasium.Env):
        source, settings = _id_and_arguments(source)
    if not isinstance(source, str | os.PathLike | Run):
        cause = f"hunt() takes an environment's id or a run, not {quoted(source)}. See gymnasium.register()."
        raise RewardError(cause, code="bad-value")
    if not isinstance(recorded, Run | None):
        raise RewardError(f"recorded= takes a run, not {quoted(recorded)}. See rewards.load().", code="bad-value")
    settings |= env_args or {}
    if isinstance(source, str) and names_environment(source):
        env = source
    elif recorded is not None:
        raise RewardError("recorded= goes with an environment's id, and this is a run already.", code="ambiguous")
    else:
        recorded = source if isinstance(source, Run) else load(source)
        env = hunting_ground(recorded)
    if not is_made:
        settings = recorded_settings(recorded, env) | settings
    if spec is None:
        spec = task_for(env, settings).default_spec() if recorded is None else recorded.spec
    reward = with_chosen_outcome(as_spec(spec), outcome, recorded) if outcome else as_spec(spec)
    return carry_out(HuntPlan(env, reward, settings, seed, seconds_for(seconds, mend), steps, mend, cores), recorded)


def carry_out(
    plan: HuntPlan,
    recorded: Run | None = None,
    on_progress: OnProgress = ignore_progress,
    should_stop: ShouldStop = never_stop,
    began: float | None = None,
) -> HuntResult:
    """Probe `recorded` if it holds completions, and otherwise hunt or mend in the plan's environment.

    A hunt's seconds count from `began`, by `time.monotonic()`, if it is given.
    """
    if recorded is not None and has_completions(recorded):
        if plan.settings:
            raise RewardError("it holds completions, so it has no environment to set up.", code="bad-value")
        budget: dict[str, Any] = {"seed": plan.seed, "seconds": plan.seconds, "steps": plan.steps, "mend": plan.mend}
        return hunt_completions(recorded, plan.spec, **budget, on_progress=on_progress, should_stop=should_stop)
    if plan.mend:
        from rewards.hunting.mend.loop import mend  # loads the solvers

        result = mend(plan, recorded, on_progress, should_stop, began=began)
    else:
        result = hunt_environment(plan, recorded, (), on_progress, should_stop, began=began)
    unlike = unlike_recording(recorded, plan.env, plan.settings)
    run = result.run.replace(env_id=plan.env, env_arguments=repeatable(plan.settings))
    return result.model_copy(update={"notes": [unlike, *result.notes] if unlike else result.notes, "run": run})


def seconds_for(given: float | None, mend: bool) -> float:
    """The time budget, whether or not the user gave one."""
    if given is not None:
        return given
    return MEND_SECONDS if mend else HUNT_SECONDS


def names_environment(name: str) -> bool:
    """Whether a name is meant as an environment's, and not as a path or a sample's. A user's own run outranks it."""
    path = Path(name).expanduser()
    if name in trainable_domains() or name in gymnasium.registry:
        return not path.is_file() and not storage.is_run(path)
    is_like_path = (bool(path.suffix[1:].isalpha()) and ":" not in name) or path.is_absolute() or name.startswith(".")
    return not (name in domains() or path.exists() or is_like_path)


def hunting_ground(run: Run, path: str = "PATH") -> str:
    """The environment that a run names, or for completions the run's own name. Raises if it can't be hunted."""
    if has_completions(run):
        return run.name
    if env := environment_of(run) or run.env_id:
        if ":" in env:  # a stored run never runs code
            command = shlex.join(["rewards", "hunt", env, "--recorded", path])
            cause = f"its environment needs a module to import, which a file may not ask. If you trust it: {command}"
            raise RewardError(cause, code="not-allowed", place=run.name)
        return env
    raise RewardError(
        "it has no completions to probe, and does not say which environment it was recorded in. "
        f"Name it too: rewards hunt ENV_ID --recorded {shlex.quote(path)}",
        code="unsupported",
        place=run.name,
    )


def _id_and_arguments(env: gymnasium.Env[Any, Any]) -> tuple[str, dict[str, Any]]:
    """What makes it again. Each core needs a copy."""
    made = env.spec
    if made is None or made.id not in gymnasium.registry or made.additional_wrappers:
        cause = (
            "a hunt makes its own copies of an environment, so it needs one straight from gymnasium.make(). "
            "Register yours, with its wrappers, by gymnasium.register(), and give the id."
        )
        raise RewardError(cause, code="unsupported")
    arguments = {name: value for name, value in made.kwargs.items() if name != "render_mode"}
    if made.max_episode_steps != gymnasium.spec(made.id).max_episode_steps:
        arguments["max_episode_steps"] = made.max_episode_steps
    return made.id, arguments
