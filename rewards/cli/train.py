"""`rewards train`."""

import json
import signal
import sys
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING

from rewards.cli import flags

if TYPE_CHECKING:
    from rewards.training.plan import TrainingPlan

ABOUT = "train small policies with PPO, and record what they do"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("env", metavar="trading|grid|ENV_ID", help="MODULE:ID imports a module that registers ID")
    flags.spec(parser, "the domain's, or the environment's own reward")
    flags.knobs(parser)
    baseline = "also train under this preset or file, with the same seeds; alone, the spec before --set and --mute"
    parser.add_argument("--baseline", nargs="?", const="", metavar="S", help=baseline)
    parser.add_argument("--seconds", type=float, metavar="N", help="of training, for all learners; default: 120")
    parser.add_argument("--steps", type=int, metavar="N", help="for each learner, instead: the same result every time")
    parser.add_argument("--seeds", type=int, default=3, metavar="N", help="learners for each reward; default: 3")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the first of them; default: 0")
    parser.add_argument("--episodes", type=int, metavar="N", help="to record of each learner")
    parser.add_argument("--env-arg", action="append", default=[], metavar="KEY=VALUE", help="set up the environment")
    parser.add_argument("--format", choices=("table", "json"), default="table", help="json has the curves too")
    flags.output_run(parser)


def run(arguments: Namespace) -> None:
    from rewards.cli import steps
    from rewards.core.run import storage
    from rewards.training import summary
    from rewards.training.plan import check_installed
    from rewards.training.trainer import train

    check_installed()
    storage.check_destination(arguments.output, overwrite=arguments.overwrite)
    progress = steps.Progress()
    with redirect_stdout(sys.stderr), _interruption() as interrupted:  # an environment may print
        plan = _plan(arguments)
        training = train(plan, lambda it: progress(it.stage, int(100 * it.done)), interrupted)
    steps.save(training.run, arguments)
    steps.tell([f"{training.run.origin}. {summary.verdict(training.results)}.", summary.caution(training.results)])
    if arguments.format == "json":
        found = {"results": training.results, "curves": training.points, "learner_share": training.learner_share}
        print(json.dumps(found, indent=2, default=dict))
    else:
        print(summary.results_table(training.results, plan).to_string(index=False))


def _plan(arguments: Namespace) -> "TrainingPlan":
    from rewards.cli import steps
    from rewards.core.errors import listed
    from rewards.core.spec.spec import Spec
    from rewards.io.options import pairs
    from rewards.training.plan import BUILT_IN, DEFAULT_SECONDS, TrainingPlan, settings_from
    from rewards.training.tasks import task_for

    settings = settings_from(pairs(arguments.env_arg))
    original = Spec.load(arguments.spec) if arguments.spec else task_for(arguments.env, settings).default_spec()
    if not arguments.spec and arguments.env not in BUILT_IN:
        steps.tell([f"With no --spec, the reward is the environment's own, as: {listed(original.model.terms)}."])
    baseline = Spec.load(arguments.baseline) if arguments.baseline else original
    spec = steps.edited(original, arguments)
    if arguments.baseline is not None and baseline == spec:
        steps.tell(["The baseline is the same reward, so it will learn the same. Change one with --set or --mute."])
    return TrainingPlan(
        arguments.env,
        spec,
        None if arguments.baseline is None else baseline,
        seeds=arguments.seeds,
        first_seed=arguments.seed,
        seconds=DEFAULT_SECONDS if arguments.seconds is None and arguments.steps is None else arguments.seconds,
        steps=arguments.steps,
        episodes=arguments.episodes,
        settings=settings,
    )


@contextmanager
def _interruption() -> Iterator[Callable[[], bool]]:
    """Tells whether Ctrl-C was pressed. A second one interrupts as usual."""
    pressed, usual = threading.Event(), signal.getsignal(signal.SIGINT)

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, usual)
        print("\nStopping, and recording what was learned. Press Ctrl-C again to drop it.", file=sys.stderr)

    signal.signal(signal.SIGINT, note)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, usual)
