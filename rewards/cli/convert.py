"""`rewards import`."""

from argparse import ArgumentParser, Namespace

from rewards.cli import flags

ABOUT = "read logs once, and store them as a run"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=flags.PATH)
    parser.add_argument("--spec", metavar="S", help="a spec whose [read] table holds a mapping to reuse")
    flags.output_run(parser)
    flags.read(parser)
    flags.dask(parser)


def run(arguments: Namespace) -> None:
    from rewards.cli import steps
    from rewards.core.run import storage
    from rewards.core.spec.spec import Spec

    storage.check_destination(arguments.output, overwrite=arguments.overwrite)
    spec_with_mapping = Spec.load(arguments.spec) if arguments.spec else None
    run = steps.open_run(arguments.paths, spec_with_mapping, arguments)
    steps.tell(run.notes)
    steps.save(run, arguments)
