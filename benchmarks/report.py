"""The table of results, and what they were measured on."""

import platform
import re
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks.harness import Result
from benchmarks.terms import TERMS
from benchmarks.workload import Size

LIBRARIES = ("numpy", "pandas", "pyarrow", "polars", "duckdb", "streamlit")


def table(results: Iterable[Result]) -> str:
    rows = [("what", "ours", "against", "baseline", "ratio", "target", "result"), ("---",) * 7]
    rows += [
        (row.what, row.ours, row.against, row.baseline, row.ratio, row.target, "met" if row.met else "**missed**")
        for row in results
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def conditions(size: Size, load_before: float) -> str:
    return (
        f"{size.steps:,} steps × {len(TERMS)} terms in {size.episodes:,} episodes, unless a row says otherwise.\n"
        f"{_processor()}, {psutil.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GB, "
        f"{platform.system()} {platform.machine()}. "
        f"Load average: {load_before:.1f} before, {psutil.getloadavg()[0]:.1f} after.\n"
        f"Python {platform.python_version()}, {', '.join(f'{name} {version(name)}' for name in LIBRARIES)}."
    )


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    return found[1] if found else platform.processor()
