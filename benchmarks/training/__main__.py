"""Run the studies of docs/hunt.md with `rewards train`, and print their figures.

These are from an x86-64 Linux VM, for seeds 0, 1 and 2. Each return is under the reward that was trained on, and
another processor may give other ones.

| study | return | random actions |
|---|---|---|
| grid | 1.56, 3.08, 2.98 | -0.88 |
| grid-loophole | 17.42, 17.31, 19.15 | -0.77 |
| grid-fixed | 8.71, 9.19, 9.32 | -1.75 |
| trading-loophole | 3.12, 5.15, 2.59 | -2.04 |
| trading-fixed | 2.18, 6.28, 8.57 | -0.90 |
| hopper | 463, 395, 288 | 29 |

- The grid's fix gains little task score, and much of that is kills of other agents. Even with no monsters, only about a
  quarter of the agents survive. They don't learn the loop of swapping two helmets, which needs both in the bag.
- Among monsters, episodes end after about 90 steps, and agents found only 2 to 8 factions in each.
- Trading's fix pays the change in equity. Only its two better seeds are clearly ahead in profit.
- Hopper's seed 0 earns most of its return by staying upright.
- The learner takes 55% to 62% of training's CPU time.
"""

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
    """One call of `rewards train`, and what to look for in its rollouts."""

    arguments: str
    loophole_signal: str | None  # it is not zero on each step of the loophole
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
    output_json: dict[str, Any] = json.loads(kept.read_text(encoding="utf-8"))
    return output_json


def by_seed(run: Run, study: Study) -> pd.DataFrame:
    """For each training seed, the means of the return, the length, the outcomes and the loophole's steps."""
    scores = rewards.score(run)
    table = pd.DataFrame({"return": scores.returns, "steps": run.lengths}).join(run.episodes[list(run.outcomes)])
    if study.loophole_signal and (signal := run.numbers(study.loophole_signal)) is not None:
        table[study.loophole_signal] = run.layout.sums(signal != 0)
    return table.groupby(run.episodes["training_seed"]).mean()


def show(name: str, study: Study, folder: Path) -> None:
    """Train, unless `folder` holds this study already, and print its figures and what the audit finds."""
    output = trained(study, folder / name)
    run = rewards.load(folder / name)
    random_result = output["results"][0]
    print(f"\n## {name}: rewards train {study.arguments}")
    print(by_seed(run, study).round(2).to_string())
    print(f"random actions: return {random_result['returns']['trained']:.2f}, outcome {random_result['outcome']}")
    print(f"the learner's share of CPU time: {output['learner_share']:.0%}")
    audited = {"alone": run}
    if study.sample:
        audited["beside the sample"] = joined(rewards.load(study.sample), run)
    for how, subject in audited.items():
        for finding in audit(subject, run.spec):
            print(f"audit, {how}: {finding.rule}: {finding.message}")


def main() -> None:
    """Run the studies that the arguments name."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="STUDY", help=f"speed, {', '.join(STUDIES)}; default: all")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the runs here, and reuse those that are there")
    arguments = parser.parse_args()
    unknown = [name for name in arguments.names if name not in ("speed", *STUDIES)]
    if unknown:
        parser.error(f"there is no study '{unknown[0]}'.")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.names or ["speed", *STUDIES]:
            if name == "speed":
                print(step_costs().round(1).to_string())
            else:
                show(name, STUDIES[name], arguments.keep or Path(scratch))


if __name__ == "__main__":
    main()
