"""`rewards score`."""

import sys
from argparse import ArgumentParser, Namespace

from rewards.cli import flags

ABOUT = "print each episode's return, buckets and terms"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=f"{flags.PATH}. Several become one run")
    flags.spec(parser)
    flags.knobs(parser)
    rules = "the rule for advantages within groups; default: the spec's, or else group"
    parser.add_argument("--advantage", choices=("none", "group", "batch", "gdpo"), help=rules)
    parser.add_argument("--format", choices=("table", "csv", "json"), default="table")
    flags.read(parser)
    flags.dask(parser)


def run(arguments: Namespace) -> None:
    from rewards.cli import steps
    from rewards.core.errors import RewardError
    from rewards.core.scoring.scoring import score
    from rewards.io import results

    run, reward = steps.run_and_spec(arguments.paths, arguments)
    if arguments.advantage:
        if run.groups is None:
            raise RewardError(f"--advantage needs groups, and {run.name} has none. Name them: --read group=COLUMN.")
        reward = reward.with_choice("advantage", arguments.advantage)
    scores = score(run, reward)
    steps.tell(scores.notes)
    if arguments.format == "json":
        for line in results.json_lines(scores):
            print(line)
        return
    table = results.as_table(scores)
    if arguments.format == "csv":
        sys.stdout.writelines(results.csv_lines(table))
        return
    table = table[[name for name in table.columns if name != "finished" and not name.startswith("term:")]]
    table.columns = [name.removeprefix("bucket:") for name in table.columns]
    for start in range(0, len(table), results.BATCH):
        print(results.as_text(table.iloc[start : start + results.BATCH]))
