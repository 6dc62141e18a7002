"""`rewards fit`."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from rewards.cli import flags

if TYPE_CHECKING:
    from rewards.analysis.fit import Fit

ABOUT = "find the smallest change to the weights that ranks episodes or policies as you want"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=f"{flags.PATH}. Several become one run")
    flags.spec(parser)
    outcome = "the column that returns should follow; default, without --prefer or --order: the spec's"
    parser.add_argument("--outcome", metavar="NAME", help=outcome)
    prefer = "pay A more than B. Each is a policy, or else an episode or EPISODE/AGENT; or several, joined by commas"
    parser.add_argument("--prefer", action="append", nargs=2, default=[], metavar=("A", "B"), help=prefer)
    parser.add_argument(
        "--order", action="append", nargs="+", default=[], metavar="A", help="the same for a whole order"
    )
    parser.add_argument("--lock", action="append", default=[], metavar="KNOB", help="leave a knob as it is")
    flags.knobs(parser)
    parser.add_argument("--format", choices=("toml", "json"), default="toml", help="default: the fitted spec, as toml")
    flags.read(parser)
    flags.dask(parser)


def run(arguments: Namespace) -> None:
    from rewards.analysis.fit import fit
    from rewards.cli import steps
    from rewards.core.scoring.scoring import score

    run, reward = steps.run_and_spec(arguments.paths, arguments)
    prefer = [*arguments.prefer, *arguments.order]
    found = fit(run, reward, outcome=arguments.outcome, prefer=prefer, lock=arguments.lock)
    notes = [*score(run, reward).notes, *found.notes]
    if arguments.format == "json":
        changes = {name: {"before": before, "after": after} for name, (before, after) in found.changes.items()}
        result = {"knobs": found.knobs, "alignment": asdict(found.alignment), "changes": changes}
        print(json.dumps({**result, "conflicts": found.conflicts, "notes": notes}, indent=2))
    else:
        print(found.spec.to_toml(), end="")
        print(_summary(found), file=sys.stderr)
    steps.tell(notes)


def _summary(found: Fit) -> str:
    aligned = found.alignment
    figures = {"before": aligned.before, "after": aligned.after, "held out": aligned.held_out}
    shown = ", ".join(f"{name} {'n/a' if value is None else f'{value:.2f}'}" for name, value in figures.items())
    interval = " (95% interval {:.2f} to {:.2f})".format(*aligned.interval) if aligned.interval else ""
    lines = [f"{name}: {before:g} -> {after:g}" for name, (before, after) in found.changes.items()]
    return "\n".join([*(lines or ["No knob changed."]), f"Alignment: {shown}{interval}"])
