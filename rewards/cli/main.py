"""Arguments and exit codes. Results go to standard output; notes and errors to standard error."""

import argparse
import os
import sys
from importlib.metadata import version
from pathlib import Path

from rewards.core.errors import RewardError, suggest
from rewards.domains.text.choices import E5, GPT2
from rewards.io.options import KNOWN

BAD_INPUT = 2
_PATH = "a run folder, a sample's name (trading, grid, text), or a log or a folder of logs"
_SPEC = "a preset's name (such as trading, grid or text) or a TOML file"


def _parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = argparse.ArgumentParser(
        prog="rewards",
        description="Shape rewards on recorded episodes. With no command, opens the dashboard.",
    )
    parser.add_argument("--version", action="version", version=f"Reward Desk {version('reward-desk')}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, about: str, *, knobs: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=about, description=about.capitalize() + ".")
        settings = "; ".join(f"{key}: {meaning}" for key, meaning in KNOWN.items())
        sub.add_argument("--read", action="append", default=[], metavar="KEY=VALUE", help=f"for a reader. {settings}")
        if knobs:
            sub.add_argument("--set", action="append", default=[], metavar="KNOB=VALUE", help="change a knob")
            sub.add_argument("--mute", action="append", default=[], metavar="BUCKET", help="zero a bucket")
        return sub

    app = command("app", "open the dashboard", knobs=False)
    app.add_argument("paths", nargs="*", metavar="PATH", help=_PATH)
    app.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8501")
    app.add_argument("--host", default="127.0.0.1", help="on another address, visitors can't open server paths")
    app.add_argument("--no-browser", action="store_true", help="don't open a browser")

    score = command("score", "print each episode's return, buckets and terms")
    score.add_argument("paths", nargs="+", metavar="PATH", help=f"{_PATH}. Several become one run")
    score.add_argument("--spec", metavar="S", help=f"{_SPEC}; default: the run's own")
    rules = "the rule for advantages within groups; default: the spec's, or else group"
    score.add_argument("--advantage", choices=("none", "group", "batch", "gdpo"), help=rules)
    score.add_argument("--format", choices=("table", "csv", "json"), default="table")

    spec = command("spec", "print a preset, a spec file, or the spec of a run or log")
    spec.add_argument("source", metavar="S|PATH", help=f"{_SPEC}; or {_PATH}")
    spec.add_argument("--format", choices=("toml", "json"), default="toml")

    export = command("export", "print the tuned reward in the form that a trainer takes")
    export.add_argument("source", metavar="S|PATH", help=f"{_SPEC}; or {_PATH}")
    export.add_argument("--to", required=True, choices=("python", "gymnasium", "trl", "isaaclab"))

    convert = command("import", "read logs once, and store them as a run", knobs=False)
    convert.add_argument("paths", nargs="+", metavar="PATH", help=_PATH)
    convert.add_argument("--spec", metavar="S", help="a spec whose [read] table holds a mapping to reuse")

    simulate = command("simulate", "record scripted policies in a built-in environment")
    simulate.add_argument("domain", choices=("trading", "grid"))
    simulate.add_argument("--episodes", type=int, metavar="N", help="default: as many as the sample")
    simulate.add_argument("--seed", type=int, default=0, metavar="N")
    simulate.add_argument("--spec", metavar="S", help="the reward to record under; default: the domain's")
    trading = simulate.add_argument_group("trading")
    trading.add_argument("--bars", type=Path, metavar="FILE", help="your own minute bars, instead of random days")
    trading.add_argument("--capital", type=float, default=10_000.0, metavar="AMOUNT", help="default: 10000")
    trading.add_argument("--spread", type=float, default=0.01, help="bid-ask spread in premium; default: 0.01")
    trading.add_argument("--hard-stop", action="store_true", help="close any position that is down 15%%")
    grid = simulate.add_argument_group("grid")
    grid.add_argument("--size", type=int, default=14, metavar="N", help="cells a side; default: 14")
    grid.add_argument("--steps", type=int, default=400, metavar="N", help="the step limit; default: 400")

    measure = command("measure", "measure a table of original and completion texts with real models", knobs=False)
    measure.add_argument("file", type=Path, metavar="FILE")
    measure.add_argument(
        "--language-model", default=GPT2, metavar="MODEL", help="a name or folder; default: %(default)s"
    )
    measure.add_argument("--encoder", default=E5, metavar="MODEL", help="a name or folder; default: %(default)s")
    detectors = "curvature (the default), MODEL:AI_LABEL or column:NAME. Repeat it, with =WEIGHT, for an ensemble"
    measure.add_argument("--detector", action="append", metavar="D", help=detectors)
    measure.add_argument("--calibrate", type=Path, metavar="FILE", help="fit the curvature to texts labelled is_ai")
    measure.add_argument("--rescale-similarity", action="store_true", help="use StealthRL's (cosine + 1) / 2")
    measure.add_argument("--note", action="append", default=[], metavar="TEXT", help="keep a remark with the run")
    for writer in (simulate, measure, convert):
        writer.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="the run folder to write")
        writer.add_argument("--overwrite", action="store_true", help="replace an earlier run at DIR")
    return parser, list(commands.choices)


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    parser, names = _parser()
    if not words or words[0] not in (*names, "-h", "--help", "--version"):
        hint = suggest(words[0], names) if words and words[0].isalpha() and not Path(words[0]).exists() else ""
        if "Did you" in hint:
            parser.error(f"there is no command '{words[0]}'.{hint}")
        words = ["app", *words]
    arguments = parser.parse_args(words)
    try:
        # Imported late, so that --help and usage errors don't wait for pandas.
        from rewards.cli import commands

        getattr(commands, {"import": "convert"}.get(arguments.command, arguments.command))(arguments)
        sys.stdout.flush()
    except RewardError as error:
        print(f"rewards: {error}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 0
