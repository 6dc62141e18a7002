"""`rewards fit`."""

from argparse import ArgumentParser, Namespace

from rewards.cli import flags

ABOUT = "fit"


def describe(parser: ArgumentParser) -> None:
    flags.read(parser)


def run(arguments: Namespace) -> None:
    raise NotImplementedError
