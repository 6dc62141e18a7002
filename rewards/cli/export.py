"""`rewards export`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from rewards.cli import flags
from rewards.core.errors import RewardError

if TYPE_CHECKING:
    from rewards.core.run.run import Run
    from rewards.core.spec.spec import Spec

ABOUT = "print the tuned reward in the form that a trainer takes, after a check on the run's episodes"


def describe(parser: ArgumentParser) -> None:
    from rewards.io.export import TARGETS

    parser.add_argument("source", metavar="S|PATH", help=f"{flags.SPEC}; or {flags.PATH}")
    parser.add_argument("--to", required=True, choices=list(TARGETS))
    flags.spec(parser)
    flags.knobs(parser)
    flags.read(parser)


def run(arguments: Namespace) -> None:
    from rewards.cli import steps
    from rewards.io.export import export

    with redirect_stdout(sys.stderr):  # the user's own functions may print
        recorded, spec = _run_and_spec(arguments)
        result = export(spec, arguments.to, recorded)
    steps.tell([*(recorded.notes if recorded else ()), *result.notes, result.check.text])
    print(result.code, end="")


def _run_and_spec(arguments: Namespace) -> tuple[Run | None, Spec]:
    """The run, if the source is one, and the reward."""
    from rewards.cli import steps
    from rewards.io.infer.spec_writer import with_recorded_weights
    from rewards.io.options import checked, pairs

    if not arguments.spec and steps.is_spec(arguments.source):
        return None, steps.source_spec(arguments)
    if arguments.source.lower().endswith(".toml"):
        raise RewardError("this is a spec, and --spec goes with a run.", code="bad-value", place=arguments.source)
    recorded, spec = steps.run_and_spec(arguments.source, arguments)
    return recorded, with_recorded_weights(spec, checked(pairs(arguments.read)))
