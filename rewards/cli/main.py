"""Arguments and exit codes. Results go to standard output; notes and errors to standard error."""

import argparse
import os
import sys
from importlib.metadata import version
from pathlib import Path

from rewards.cli import app, audit, convert, export, fit, measure, report, score, simulate, spec, train
from rewards.core.errors import RewardError, did_you_mean

BAD_INPUT = 2
COMMANDS = {
    "app": app,
    "score": score,
    "spec": spec,
    "audit": audit,
    "fit": fit,
    "export": export,
    "report": report,
    "import": convert,
    "simulate": simulate,
    "measure": measure,
    "train": train,
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rewards",
        description="Shape rewards on recorded episodes. With no command, opens the dashboard.",
    )
    parser.add_argument("--version", action="version", version=f"Reward Desk {version('reward-desk')}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        about = module.ABOUT
        module.describe(commands.add_parser(name, help=about, description=f"{about[0].upper()}{about[1:]}."))
    return parser


def main(argv: list[str] | None = None) -> int:
    # Our matrices are thin. On a busy machine, waiting for BLAS threads makes them several times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    words = sys.argv[1:] if argv is None else argv
    parser, names = build_parser(), list(COMMANDS)
    if not words or words[0] not in (*names, "-h", "--help", "--version"):
        hint = did_you_mean(words[0], names) if words and words[0].isalpha() and not Path(words[0]).exists() else ""
        if hint:
            parser.error(f"there is no command '{words[0]}'.{hint}")
        words = ["app", *words]
    arguments = parser.parse_args(words)
    try:
        status: int = COMMANDS[arguments.command].run(arguments) or 0
        sys.stdout.flush()
    except RewardError as error:
        print(f"rewards: {error}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    return status
