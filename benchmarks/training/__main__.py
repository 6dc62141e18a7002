"""Run the studies of docs/train.md with `rewards train`, and print their figures."""

import argparse
import json
import shlex
import sys
import tempfile
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import rewards
from benchmarks.training.speed import step_costs
from rewards.analysis.audit import audit
from rewards.cli.main import main as command
from rewards.core.run.run import Run
from rewards.training.joining import joined

EQUITY = shlex.quote(str(Path(__file__).parent / "equity.toml"))


class Study(NamedTuple):
    arguments: str
    counted: str | None  # the signal that is not zero on each step of the loophole
    sample: str | None = None  # a recording to audit the rollouts beside, as well as alone


_NO_MONSTERS = "grid --env-arg monster_share=0 --steps 120000 --episodes 16"
_TRADING = "trading --steps 250000 --episodes 100"
STUDIES = {
    "grid-loophole": Study(_NO_MONSTERS, "created"),
    "grid-fixed": Study(f"{_NO_MONSTERS} --set create=0 --set leave=0 --set team_focus=0", "created"),
    "trading-loophole": Study(_TRADING, "trimmed", "trading"),
    "trading-fixed": Study(f"{_TRADING} --spec {EQUITY}", "trimmed", "trading"),
    "hopper": Study("Hopper-v5 --steps 40000", None),
    "grid": Study("grid --steps 80000 --episodes 16", "created"),
}


def trained(study: Study, folder: Path) -> dict[str, Any]:
    """The command's JSON. It is kept beside the run, so that a study is not trained twice."""
    kept = folder.with_suffix(".json")
    if not kept.exists():
        with redirect_stdout(StringIO()) as output:
            if code := command(["train", *shlex.split(study.arguments), "--format", "json", "-o", str(folder)]):
                sys.exit(code)
        kept.write_text(output.getvalue(), encoding="utf-8")
    found: dict[str, Any] = json.loads(kept.read_text(encoding="utf-8"))
    return found


def by_seed(run: Run, study: Study) -> pd.DataFrame:
    scores = rewards.score(run)
    table = pd.DataFrame({"return": scores.returns, "steps": run.lengths}).join(run.episodes[list(run.outcomes)])
    if study.counted and (signal := run.numbers(study.counted)) is not None:
        table[study.counted] = run.layout.sums(signal != 0)
    return table.groupby(run.episodes["training_seed"]).mean()


def show(name: str, study: Study, folder: Path) -> None:
    found, run = trained(study, folder / name), rewards.load(folder / name)
    chance = found["results"][0]
    print(f"\n## {name}: rewards train {study.arguments}")
    print(by_seed(run, study).round(2).to_string())
    print(f"random actions: return {chance['returns']['trained']:.2f}, outcome {chance['outcome']}")
    print(f"the learner's share of CPU time: {found['learner_share']:.0%}")
    audited = {"alone": run} | ({"beside the sample": joined(rewards.load(study.sample), run)} if study.sample else {})
    for how, subject in audited.items():
        for finding in audit(subject, run.spec):
            print(f"audit, {how}: {finding.rule}: {finding.message}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="STUDY", help=f"speed, {', '.join(STUDIES)}; default: all")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the runs here, and reuse those that are there")
    arguments = parser.parse_args()
    for name in set(arguments.names) - {"speed", *STUDIES}:
        parser.error(f"there is no study '{name}'.")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.names or ["speed", *STUDIES]:
            if name == "speed":
                print(step_costs().round(1).to_string())
            else:
                show(name, STUDIES[name], arguments.keep or Path(scratch))


if __name__ == "__main__":
    main()
