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

ABOUT = "find the smallest change to weights, thresholds and params that ranks episodes or policies as you want"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=f"{flags.PATH}. Several become one run")
    flags.spec(parser)
    flags.code(parser)
    parser.add_argument(
        "--outcome",
        metavar="NAME",
        help="the column that returns should follow; default, without --prefer or --order: the spec's",
    )
    parser.add_argument(
        "--prefer",
        action="append",
        nargs=2,
        default=[],
        metavar=("A", "B"),
        help="pay A more than B. Each is a policy, or else an episode or EPISODE/AGENT; or several, joined by commas",
    )
    parser.add_argument(
        "--order", action="append", nargs="+", default=[], metavar="A", help="the same for a whole order"
    )
    parser.add_argument("--lock", action="append", default=[], metavar="KNOB", help="leave a knob as it is")
    flags.knobs(parser)
    flags.where(parser)
    parser.add_argument("--format", choices=("toml", "json"), default="toml", help="default: the fitted spec, as toml")
    flags.read(parser)
    flags.dask(parser)


def run(arguments: Namespace) -> None:
    from rewards.analysis.fit import fit
    from rewards.cli import steps
    from rewards.core.scoring.scoring import score

    run, spec = steps.run_and_spec(arguments.paths, arguments)
    run = steps.narrowed(run, [spec], arguments)
    run_notes = score(run, spec).notes
    steps.tell(run_notes)  # first, since they may be why there is nothing to fit
    preferences = [*arguments.prefer, *arguments.order]
    fitted = fit(run, spec, outcome=arguments.outcome, prefer=preferences, lock=arguments.lock)
    if arguments.format == "json":
        output = {
            "knobs": fitted.knobs,
            "alignment": asdict(fitted.alignment),
            "changes": {knob: {"before": before, "after": after} for knob, (before, after) in fitted.changes.items()},
            "conflicts": fitted.conflicts,
            "notes": [*run_notes, *fitted.notes],
        }
        print(json.dumps(output, indent=2))
    else:
        print(fitted.spec.to_toml(), end="")
        print(_summary(fitted), file=sys.stderr)
    steps.tell(fitted.notes)


def _summary(fitted: Fit) -> str:
    """A line for each knob that changed, and one for the alignment."""
    from rewards.analysis.ranking import NEARLY_PERFECT

    lines = [f"{knob}: {before:g} -> {after:g}" for knob, (before, after) in fitted.changes.items()]
    if not lines:
        lines.append("No knob changed.")
    alignment = fitted.alignment
    figures = f"before {_figure(alignment.before)}, after {_figure(alignment.after)}"
    if alignment.ceiling is not None and alignment.ceiling < NEARLY_PERFECT:
        figures += f" (ties allow at most {_figure(alignment.ceiling)})"
    figures += f", held out {_figure(alignment.held_out)}"
    if alignment.interval:
        low, high = alignment.interval
        figures += f" (95% interval {_figure(low)} to {_figure(high)})"
    return "\n".join([*lines, f"Alignment: {figures}"])


def _figure(value: float | None) -> str:
    from rewards.analysis.names import fixed

    return "n/a" if value is None else fixed(value, 2).replace("−", "-")
