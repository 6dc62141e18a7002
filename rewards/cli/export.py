"""`rewards export`."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout

from rewards.cli import flags

ABOUT = "print the tuned reward in the form that a trainer takes, after a check on the run's episodes"


def describe(parser: ArgumentParser) -> None:
    from rewards.io.export import TARGETS

    parser.add_argument("source", metavar="S|PATH", nargs="?", help=f"{flags.SPEC}; or {flags.PATH}")
    parser.add_argument("--to", required=True, choices=list(TARGETS))
    flags.spec(parser)
    flags.code(parser)
    flags.knobs(parser)
    flags.read(parser)


def run(arguments: Namespace) -> None:
    from rewards.cli import steps
    from rewards.io.export import export
    from rewards.io.options import checked, pairs

    with redirect_stdout(sys.stderr):  # the user's own functions may print
        recorded, spec = steps.source_run_and_spec(arguments)
        units = {key: value for key, value in checked(pairs(arguments.read)).items() if key.startswith("unit.")}
        result = export(spec.with_read(units), arguments.to, recorded)
    steps.tell([*result.notes, result.check.text])
    print(result.code, end="")
