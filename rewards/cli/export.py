"""`rewards export`."""

from argparse import ArgumentParser, Namespace

from rewards.cli import flags

ABOUT = "print the tuned reward in the form that a trainer takes"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="S|PATH", help=f"{flags.SPEC}; or {flags.PATH}")
    parser.add_argument("--to", required=True, choices=("python", "gymnasium", "trl", "isaaclab"))
    flags.knobs(parser)
    flags.read(parser)


def run(arguments: Namespace) -> None:
    from rewards.cli import steps
    from rewards.io.export import exported

    print(exported(steps.source_spec(arguments), arguments.to), end="")
