"""`rewards audit`."""

from argparse import ArgumentParser, Namespace

from rewards.cli import flags

ABOUT = "audit"


def describe(parser: ArgumentParser) -> None:
    flags.read(parser)


def run(arguments: Namespace) -> None:
    raise NotImplementedError
