"""`rewards import`."""

from argparse import ArgumentParser, Namespace

from rewards.cli import flags

ABOUT = "read logs once, and store them as a run"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=flags.PATH)
    about = "a spec whose [read] table holds a mapping to reuse"
    parser.add_argument("--spec", action=flags.LastSpec, metavar="S", help=about)
    flags.code(parser)
    flags.output_run(parser)
    flags.read(parser)
    flags.dask(parser)


def run(arguments: Namespace) -> None:
    from rewards.cli import steps
    from rewards.core.run import storage

    storage.check_destination(arguments.output, overwrite=arguments.overwrite)
    if arguments.code:
        run, reward = steps.run_and_original(arguments.paths, arguments)
        steps.tell([*steps.run_notes(run, reward), "A run holds no code, so name --code again when you open it."])
    else:
        run = steps.open_run(arguments.paths, steps.chosen_spec(arguments), arguments)
        steps.tell(run.notes)
    steps.save(run, arguments)
