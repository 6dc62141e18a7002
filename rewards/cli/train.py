"""`rewards train`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from rewards.cli import flags
from rewards.cli.interrupts import first_interrupt_caught

if TYPE_CHECKING:
    from rewards.training.plan import TrainingPlan

ABOUT = "train small policies with PPO, and record what they do"


def describe(parser: ArgumentParser) -> None:
    from rewards.training.catalog import trainable_domains

    environments = "|".join([*trainable_domains(), "ENV_ID"])
    parser.add_argument("env", metavar=environments, help="MODULE:ID imports a module that registers ID")
    flags.spec(parser, "the domain's, or the environment's own reward")
    flags.code(parser)
    flags.knobs(parser)
    parser.add_argument(
        "--baseline",
        nargs="?",
        const="",
        metavar="S",
        help="also train under this preset or file, with the same seeds; alone, the spec before --set and --mute",
    )
    parser.add_argument("--seconds", type=float, metavar="N", help="of training, for all learners; default: 120")
    parser.add_argument("--steps", type=int, metavar="N", help="for each learner, instead: the same result every time")
    parser.add_argument("--seeds", type=int, default=3, metavar="N", help="learners for each reward; default: 3")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the first of them; default: 0")
    parser.add_argument("--episodes", type=int, metavar="N", help="to record of each learner")
    flags.env_arg(parser)
    parser.add_argument("--format", choices=("table", "json"), default="table", help="json has the curves too")
    flags.output_run(parser)


def run(arguments: Namespace) -> None:
    from rewards.cli import steps
    from rewards.core.progress import ProgressPrinter
    from rewards.core.run import storage
    from rewards.training import summary
    from rewards.training.plan import check_installed
    from rewards.training.trainer import train

    check_installed()
    storage.check_destination(arguments.output, overwrite=arguments.overwrite)
    show_progress = ProgressPrinter()
    with redirect_stdout(sys.stderr), first_interrupt_caught("learned") as was_interrupted:  # an environment may print
        plan = _plan(arguments)
        training = train(
            plan, report=lambda update: show_progress(update.phase.value, int(100 * update.done)), stop=was_interrupted
        )
    steps.save(training.run, arguments)
    steps.tell([f"{training.run.origin}. {summary.verdict(training.results)}.", summary.caution(training.results)])
    if arguments.format == "json":
        output = {"results": training.results, "curves": training.points, "learner_share": training.learner_share}
        print(json.dumps(output, indent=2, default=dict))
    else:
        print(summary.results_table(training.results, plan).to_string(index=False))


def _plan(arguments: Namespace) -> "TrainingPlan":
    """The plan that the arguments describe. It prints a note on anything that may surprise the user."""
    from rewards.cli import steps
    from rewards.training.plan import DEFAULT_SECONDS, TrainingPlan
    from rewards.training.typed_settings import settings_from

    settings = settings_from(arguments.env_arg)
    original = steps.environment_spec(arguments.env, settings, arguments)

    baseline = None
    if arguments.baseline is not None:  # it is empty when the flag stands alone
        baseline = steps.load_spec(arguments.baseline, arguments) if arguments.baseline else original
    spec = steps.edited(original, arguments)
    if baseline == spec:
        steps.tell(["The baseline is the same reward, so it will learn the same. Change one with --set or --mute."])

    has_budget = arguments.seconds is not None or arguments.steps is not None
    return TrainingPlan(
        arguments.env,
        spec,
        baseline,
        seeds=arguments.seeds,
        first_seed=arguments.seed,
        seconds=arguments.seconds if has_budget else DEFAULT_SECONDS,
        steps=arguments.steps,
        episodes=arguments.episodes,
        settings=settings,
    )
