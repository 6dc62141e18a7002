"""Arguments and exit codes. Results go to standard output; notes and errors to standard error."""

import argparse
import errno
import os
import sys
from importlib.metadata import version
from pathlib import Path

from rewards.cli import (
    app,
    audit,
    compare,
    convert,
    export,
    fit,
    flags,
    hunt,
    measure,
    report,
    score,
    simulate,
    spec,
    train,
)
from rewards.core.domains import domains
from rewards.core.errors import RewardError, did_you_mean

BAD_INPUT = 2
INTERRUPTED = 130
COMMANDS = {
    "app": app,
    "score": score,
    "spec": spec,
    "audit": audit,
    "hunt": hunt,
    "fit": fit,
    "compare": compare,
    "export": export,
    "report": report,
    "import": convert,
    "simulate": simulate,
    "measure": measure,
    "train": train,
}
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_OWN_FLAGS = ("-h", "--help", "--version")


def main(argv: list[str] | None = None) -> int:
    """Run the command in `argv`, or else in the program's own arguments. Gives the exit code."""
    # Our matrices are thin. On a busy machine, waiting for BLAS threads makes them several times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = _parse(sys.argv[1:] if argv is None else argv)
    if note := flags.unused_specs_note(arguments):
        print(f"note: {note}", file=sys.stderr)
    try:
        status: int = COMMANDS[arguments.command].run(arguments) or 0
        sys.stdout.flush()
    except RewardError as error:
        print(f"rewards: {error}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        _drop_output()  # the reader has had enough, as `head` does
        return 0
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        print(f"rewards: {error.filename or 'the output'} could not be written: {error.strerror}.", file=sys.stderr)
        _drop_output()
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def _drop_output() -> None:
    """Python flushes standard output again at exit, which must not fail too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _parse(words: list[str]) -> argparse.Namespace:
    """Words that name no command are for `app`, unless the first looks like a misspelt command."""
    first = words[0] if words else ""
    if first in COMMANDS or first in _OWN_FLAGS:
        return _parser_for(first).parse_args(words)
    parser = _parser_for("app")
    is_a_run = first in domains() or Path(first).exists()
    if first.isalpha() and not is_a_run and (hint := did_you_mean(first, COMMANDS)):
        parser.error(f"there is no command '{first}'.{hint}")
    return parser.parse_args(["app", *words])


def _parser_for(command: str) -> argparse.ArgumentParser:
    """A parser that lists every command, and knows the arguments of this one alone: some take time to find."""
    parser = argparse.ArgumentParser(
        prog="rewards",
        description="Shape rewards on recorded episodes. With no command, opens the dashboard.",
    )
    parser.add_argument("--version", action="version", version=f"Reward Desk {version('reward-desk')}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        about = module.ABOUT
        subparser = subparsers.add_parser(name, help=about, description=f"{about[0].upper()}{about[1:]}.")
        if name == command:
            module.describe(subparser)
    return parser
