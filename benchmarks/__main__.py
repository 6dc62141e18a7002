"""Run the benchmarks, each beside its baseline, and print one Markdown table."""

import argparse
import sys
import tempfile
import time
import traceback
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name

import psutil

from benchmarks import report
from benchmarks.harness import Result, empty_home
from benchmarks.workload import FULL, QUICK, Workload

# To add a row, name a function that takes a Workload and yields Results. It is imported only if it runs.
ROWS = {
    "drag": "benchmarks.sliders:drag",
    "frames": "benchmarks.frames:on_each_run",
    "weight": "benchmarks.moves:weight",
    "function": "benchmarks.functions:weight",
    "threshold": "benchmarks.moves:threshold",
    "parquet": "benchmarks.starts:parquet",
    "parts": "benchmarks.scale:against_duckdb",
    "arrays": "benchmarks.arrays:first_score",
    "wide": "benchmarks.wide:growth",
    "command": "benchmarks.starts:command",
    "pages": "benchmarks.pages:second_opening",
    "measure": "benchmarks.texts:measure",
    "viewers": "benchmarks.viewers:memory",
    "recorder": "benchmarks.recorder:overhead",
    "scale": "benchmarks.scale:scoring",
    "large": "benchmarks.large_pages:first_opening",
    "hunt": "benchmarks.hunt.race:first_exploit",
}


def main(words: Sequence[str] | None = None) -> int:
    """A missed target is a result. The exit code is 1 only if a row fails or disagrees with its baseline."""
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(ROWS)}")
    parser.add_argument("--quick", action="store_true", help="a small workload, to try the benchmarks themselves")
    arguments = parser.parse_args(words)
    for name in set(arguments.names) - ROWS.keys():
        parser.error(f"there is no benchmark {name!r}. There are: {', '.join(ROWS)}")
    size, load = QUICK if arguments.quick else FULL, psutil.getloadavg()[0]
    results: list[Result] = []
    failed = []
    with tempfile.TemporaryDirectory() as folder, empty_home():
        work = Workload(size, Path(folder))
        for name in arguments.names or ROWS:
            start = time.monotonic()
            print(f"{name}…", file=sys.stderr)
            try:
                for result in resolve_name(ROWS[name])(work):
                    print(f"  {result.what}: {result.ours} {result.ratio}", file=sys.stderr)
                    results.append(result)
            except Exception:  # the other rows are still worth their minutes
                traceback.print_exc()
                failed.append(name)
            print(f"  took {time.monotonic() - start:.0f} s", file=sys.stderr)
    print(report.table(results), report.conditions(size, load), sep="\n\n")
    if arguments.quick:
        print("The targets are meant for the full workload, not for --quick.")
    if failed:
        print(f"Failed: {', '.join(failed)}.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
