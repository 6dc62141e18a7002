"""The flags that several commands share. Each function adds one or two to a parser; `steps` acts on them."""

import shlex
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rewards.core.domains import domains
from rewards.core.errors import quoted

# Each domain has a sample and a preset of its own name.
*_EARLIER_DOMAINS, _LAST_DOMAIN = domains()
PATH = f"a run folder, a sample's name ({', '.join(domains())}), or a log or a folder of logs"
SPEC = f"a preset's name (such as {', '.join(_EARLIER_DOMAINS)} or {_LAST_DOMAIN}) or a TOML file"


class _ReaderSettingsHelp:
    """Lists the reader settings only when help is printed, since finding them imports every reader."""

    def __str__(self) -> str:
        from rewards.io.options import known_settings

        return "; ".join(f"{key}: {setting.about}" for key, setting in known_settings().items())


class LastSpec(Action):
    """The action of a --spec that takes one reward. It keeps the last, and lists them all for `unused_specs_note`."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, option: str | None = None) -> None:
        namespace.spec = values
        namespace.specs_given = [*getattr(namespace, "specs_given", []), values]


def unused_specs_note(arguments: Namespace) -> str | None:
    """What to tell a user who gave several --spec to a command that takes one."""
    given = getattr(arguments, "specs_given", [])
    if len(given) < 2:
        return None
    return (
        f"--spec was given {len(given)} times, and this command uses only the last: {given[-1]}. "
        "To see them side by side, use rewards compare."
    )


def read(parser: ArgumentParser) -> None:
    """--read KEY=VALUE, any number of times."""
    action = parser.add_argument(
        "--read", action="append", default=[], metavar="KEY=VALUE", help="for a reader. %(settings)s"
    )
    vars(action)["settings"] = _ReaderSettingsHelp()  # argparse fills a help text in from the action's attributes


def spec(parser: ArgumentParser, default: str = "the run's own") -> None:
    """--spec S. `default` says, for the help, which reward is used without it."""
    parser.add_argument("--spec", action=LastSpec, metavar="S", help=f"{SPEC}; default: {default}")


def code(parser: ArgumentParser) -> None:
    """--code FILE.py and --download: what a reward may need that no spec can ask for."""
    about = "run the functions in this file: each is a term, or with --spec, its formulas may call them"
    parser.add_argument("--code", metavar="FILE.py", help=about)
    parser.add_argument("--download", action="store_true", help="fetch the spec's reward models, unless on disk")


def dask(parser: ArgumentParser) -> None:
    """--dask ADDRESS."""
    parser.add_argument("--dask", metavar="ADDRESS", help="a Dask scheduler whose workers read the steps")


def knobs(parser: ArgumentParser) -> None:
    """--set KNOB=VALUE and --mute BUCKET, each any number of times."""
    parser.add_argument("--set", action="append", default=[], metavar="KNOB=VALUE", help="change a knob")
    parser.add_argument("--mute", action="append", default=[], metavar="BUCKET", help="zero a bucket")


def setting_knobs(values: Mapping[str, float]) -> str:
    """The flags that give knobs these values, for a shell.

    >>> setting_knobs({"exit": 2.0, "time left": 0.5})
    "--set exit=2.0 --set 'time left=0.5'"
    """
    return " ".join(f"--set {shlex.quote(f'{knob}={value!r}')}" for knob, value in values.items())


def where(parser: ArgumentParser) -> None:
    """--where FORMULA."""
    about = "only the episodes with a step where this holds, picked after scoring; or plain words to find in the texts"
    parser.add_argument("--where", action="append", default=[], metavar="FORMULA", help=about)


def env_arg(parser: ArgumentParser) -> None:
    """--env-arg KEY=VALUE, any number of times."""
    parser.add_argument(
        "--env-arg", action="append", default=[], type=_setting, metavar="KEY=VALUE", help="set up the environment"
    )


def _setting(word: str) -> str:
    """A list that the shell has split at a space would otherwise be refused only for its second half."""
    value = word.partition("=")[2]
    if value.startswith(("[", "{", "(")) and value.endswith((",", ":", "[", "{", "(")):
        raise ArgumentTypeError(f"{quoted(word)} stops at a space. Put single quotes around it all: 'size=[2, 5]'.")
    return word


def output_run(parser: ArgumentParser, *, required: bool = True) -> None:
    """-o DIR and --overwrite."""
    parser.add_argument("-o", "--output", required=required, type=Path, metavar="DIR", help="the run folder to write")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier run at DIR")
