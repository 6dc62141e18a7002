"""`rewards score`."""

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from rewards.cli import flags

if TYPE_CHECKING:
    import pandas as pd

    from rewards.core.run.run import Run
    from rewards.core.scoring.scoring import Scores

ABOUT = "print each episode's return, buckets and terms"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=f"{flags.PATH}. Several become one run")
    flags.spec(parser)
    flags.code(parser)
    flags.knobs(parser)
    flags.where(parser)
    parser.add_argument(
        "--advantage",
        choices=("none", "group", "batch", "gdpo", "rloo", "rloo-batch"),
        help="the rule for advantages within groups; default: the spec's, or else group",
    )
    parser.add_argument("--per", metavar="UNIT", help="add each episode's agents up: team, team_mean or a label")
    parser.add_argument("--format", choices=("table", "csv", "json"), default="table")
    flags.read(parser)
    flags.dask(parser)


def run(arguments: Namespace) -> None:
    from rewards.cli import steps
    from rewards.core.errors import RewardError
    from rewards.core.scoring.scoring import score
    from rewards.io import results

    run, spec = steps.run_and_spec(arguments.paths, arguments)
    if arguments.advantage:
        if (_pooled(run, arguments.per) if arguments.per else run).groups is None:
            raise RewardError(
                f"--advantage needs groups, and {run.name} has none. Name them: --read group=COLUMN.",
                code="missing-data",
            )
        spec = spec.with_choice("advantage", arguments.advantage)
    run = steps.graded_part(steps.narrowed(run, [spec], arguments, may_be_empty=True), spec)
    if arguments.per:
        run = _pooled(run, arguments.per)
    scores = score(run, spec)
    steps.tell(scores.notes)
    if arguments.format == "json":
        for line in results.json_lines(scores):
            print(line)
    elif arguments.format == "csv":
        sys.stdout.writelines(results.csv_lines(results.as_table(scores)))
    elif run.picked.any():
        table = _for_reading(results.as_table(scores))
        if run.lines:
            table = _along_training(table, run)
        for start in range(0, len(table), results.BATCH):
            print(results.as_text(table.iloc[start : start + results.BATCH]))
        _print_side_curves(scores)


def _pooled(run: "Run", unit: str) -> "Run":
    from rewards.core.errors import RewardError, quoted, suggest
    from rewards.core.run.pooling import pooled, units

    if unit not in units(run):
        cause = f"{run.name} has no results per {quoted(unit)}.{suggest(unit, units(run))}"
        raise RewardError(cause, code="unknown-name")
    return pooled(run, unit)


def _along_training(table: "pd.DataFrame", run: "Run") -> "pd.DataFrame":
    """A table of iterations has the training axis in place of an episode's id and length."""
    from rewards.analysis.training_curves import axis_of

    run_and_place = table["episode"].str.rpartition("/")
    table = table.drop(columns=["episode", "steps", "run", "file"], errors="ignore")
    table.insert(0, axis_of(run).lower(), run_and_place[2], allow_duplicates=True)
    if len(run.lines) > 1:
        table.insert(0, "run", run_and_place[0])
    return table


def _print_side_curves(scores: "Scores") -> None:
    """Each curve beside the rows, such as that of evaluation, as a table of its own."""
    import pandas as pd

    from rewards.analysis.training_curves import axis_of, side_curves
    from rewards.io import results

    for curve in side_curves(scores):
        columns = {axis_of(scores.run).lower(): [f"{place:.15g}" for place in curve.at]}
        scored = {} if curve.matrix is None else {"return": curve.returns(scores)}
        print(f"\nThe {curve.split} curve" + (f" of {curve.run!r}:" if curve.run else ":"))
        print(results.as_text(pd.DataFrame({**columns, **scored, "logged": curve.logged})))


def _for_reading(table: "pd.DataFrame") -> "pd.DataFrame":
    """The table made narrow enough for a terminal: without `finished` and the terms, and buckets by name alone."""
    shown = [name for name in table.columns if name != "finished" and not name.startswith("term:")]
    return table[shown].rename(columns=lambda name: name.removeprefix("bucket:"))
