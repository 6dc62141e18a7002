"""The flags that several commands share."""

from argparse import ArgumentParser
from pathlib import Path

from rewards.io.options import KNOWN

PATH = "a run folder, a sample's name (trading, grid, text), or a log or a folder of logs"
SPEC = "a preset's name (such as trading, grid or text) or a TOML file"


def read(parser: ArgumentParser) -> None:
    settings = "; ".join(f"{key}: {meaning}" for key, meaning in KNOWN.items())
    parser.add_argument("--read", action="append", default=[], metavar="KEY=VALUE", help=f"for a reader. {settings}")


def spec(parser: ArgumentParser, default: str = "the run's own") -> None:
    parser.add_argument("--spec", metavar="S", help=f"{SPEC}; default: {default}")


def dask(parser: ArgumentParser) -> None:
    parser.add_argument("--dask", metavar="ADDRESS", help="a Dask scheduler whose workers read the steps")


def knobs(parser: ArgumentParser) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="KNOB=VALUE", help="change a knob")
    parser.add_argument("--mute", action="append", default=[], metavar="BUCKET", help="zero a bucket")


def output_run(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="the run folder to write")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier run at DIR")
