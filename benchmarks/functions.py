"""Moving the weight of a term that is a Python function, against that of the same term as a formula."""

from collections.abc import Iterator

from numpy.typing import ArrayLike

from benchmarks.harness import Result, Trial, agree, race, timed, within
from benchmarks.terms import KNOBS, WEIGHT
from benchmarks.workload import Workload
from rewards import Run, Spec, score

CODE = f"def forward({WEIGHT}, gain=1.0):\n    return gain * {WEIGHT}\n"


def weight(work: Workload) -> Iterator[Result]:
    """The benchmarks' reward with one of its terms as a function: from a file, and given in Python."""
    (path := work.folder / "forward.py").write_text(CODE)
    in_file = Spec.parse(work.spec.to_toml(), code=path)
    assert in_file.code is not None
    in_python = Spec.parse(work.spec.to_toml(), code={"forward": in_file.code.functions["forward"].target})
    as_call = {("terms", WEIGHT): work.spec.entries("terms")[WEIGHT] | {"formula": "forward()"}}
    run = Run(work.table, work.spec)
    specs = {"from a file": in_file.with_entries(as_call), "given in Python": in_python.with_entries(as_call)}
    trials = {name: _move(run, spec) for name, spec in (specs | {"formula": work.spec}).items()}
    times = race(trials, 30 * work.size.rounds, agree)
    for name in specs:
        yield within(f"a weight move on a function {name}", times[name], "on a formula", times["formula"], 1.5)


def _move(run: Run, spec: Spec) -> Trial[ArrayLike]:
    return timed(lambda number: score(run, spec.set({WEIGHT: KNOBS[WEIGHT] + 0.013 * (number + 1)})).returns)
