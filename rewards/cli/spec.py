"""`rewards spec`."""

import json
from argparse import ArgumentParser, Namespace

from rewards.cli import flags

ABOUT = "print a preset, a spec file, or the spec of a run, a log or a file of functions"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", metavar="S|PATH", help=f"{flags.SPEC}; or {flags.PATH}")
    flags.code(parser)
    flags.knobs(parser)
    parser.add_argument("--format", choices=("toml", "json"), default="toml")
    flags.read(parser)


def run(arguments: Namespace) -> None:
    from rewards.cli import steps

    spec = steps.source_spec(arguments)
    if arguments.format == "json":
        lowest, highest = spec.bounds
        bounds = {"min": lowest, "max": highest}
        print(json.dumps({"name": spec.name, "knobs": dict(spec.knobs), "bounds": bounds}, indent=2))
    else:
        print(spec.to_toml().rstrip("\n"))
