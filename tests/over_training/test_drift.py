"""The rule `drifts-from-goal`.

docs/audit.md quotes its rates on seeded simulated trainings of 20 to 300 episodes or iterations. It warns on 0 of 780
where nothing changes, both rise, or both rise and collapse; on 3 of 260 where only the return rises; on 0 of 260 where
only the outcome falls; and on 120 of 130 where the outcome falls from 0.95 to 0.05 as the return rises.
"""

import numpy as np
import pandas as pd
import pytest

import rewards
from rewards import Run
from rewards.analysis.over_training.drift import find_drift
from tests.audit.helpers import found, only, terms
from tests.over_training.trainings import SHAPES, curves, training

RULE = "drifts-from-goal"
CHECKPOINTS = [f"ckpt_{thousands}k" for thousands in (1, 2, 4, 8, 16, 32)]
HEAD = 'outcome = "wins"'


def hacked(names=CHECKPOINTS):
    """Wins rise to 10 of 10, hold until the fourth checkpoint, then fall to 0 while spinning takes over."""
    wins, spins = [2, 10, 10, 10, 5, 0], [0, 0, 0, 0, 4, 8]
    rows = [
        {"policy": name, "wins": float(index < won), "spins": spun + index / 10}
        for name, won, spun in zip(names, wins, spins, strict=True)
        for index in range(10)
    ]
    return pd.DataFrame(rows).assign(episode=range(60))


def run_of(table):
    return Run(table, labels=[name for name in ("policy", "split") if name in table])


@pytest.mark.parametrize("scale", [1, 1e-6, 1e6])
def test_it_names_the_term_and_where_it_began_at_any_scale(scale):
    run = run_of(hacked().sample(frac=1, random_state=0))
    spec = terms(HEAD, wins=2 * scale, spins=scale)
    finding = only(RULE, run, spec)
    assert (finding.severity, finding.terms) == ("warning", ["spins"])
    assert finding.message.startswith("From ckpt_8k to ckpt_32k, the mean return rises")
    assert "“Wins” falls from 1 to 0" in finding.message
    assert all(int(place.episode) >= 50 for place in finding.evidence)
    assert finding.fix.knobs == {"spins": pytest.approx(0.25 * scale)}  # 8 spins then make up just the 2 that are lost


def test_it_is_silent_where_the_return_falls_with_the_outcome():
    assert found(RULE, run_of(hacked()), terms(HEAD, wins=2, spins=0.1)) == []


def test_it_is_silent_without_an_order_or_an_outcome():
    assert found(RULE, run_of(hacked(list("abcdef"))), terms(HEAD, wins=2, spins=1)) == []
    assert found(RULE, run_of(hacked()), terms(wins=2, spins=1)) == []


def test_a_harder_evaluation_after_training_is_no_drift():
    table = hacked().query("policy not in ['ckpt_1k', 'ckpt_16k']")
    assert found(RULE, run_of(table), terms(HEAD, wins=2, spins=1))
    apart = table.assign(split=np.where(table["policy"] == "ckpt_32k", "eval", "train"))
    assert found(RULE, run_of(apart), terms(HEAD, wins=2, spins=1)) == []
    assert ", in evaluation," in only(RULE, run_of(table.assign(split="eval")), terms(HEAD, wins=2, spins=1)).message


def test_completions_of_one_prompt_count_as_one():
    table = hacked().query("policy in ['ckpt_8k', 'ckpt_32k']")
    assert found(RULE, run_of(table), terms(HEAD, wins=2, spins=1))
    assert found(RULE, run_of(table.assign(group=table["policy"])), terms(HEAD, wins=2, spins=1)) == []


def test_it_reads_training_curves_that_have_an_outcome(tmp_path):
    rng = np.random.default_rng(0)
    success = np.interp(range(100), [0, 40, 99], [0, 0.9, 0.2]) + rng.normal(0, 0.02, 100)
    table = pd.DataFrame({"iteration": range(100), "reward/goal": success, "reward/speed": np.arange(100) / 20})
    table["rollout/ep_rew_mean"] = table["reward/goal"] + table["reward/speed"]
    table.assign(success_rate=success).to_csv(tmp_path / "progress.csv", index=False)
    run = rewards.load(tmp_path / "progress.csv", read={"outcome": "success_rate"})
    assert run.row_kind == "iteration"
    finding = only(RULE, run)
    assert finding.terms == ["speed"]
    assert finding.message.startswith("From around iteration 42 to around iteration 97,")


def alarms(kind, tries):
    """The share of seeded trainings of a kind, of every shape, in which a drift is found."""
    rng = np.random.default_rng(0)
    results = []
    for _ in range(tries):
        for shape in SHAPES:
            for binary in (True, False):
                series = training(rng, kind, *shape, binary=binary)
                results.append(find_drift(*series, np.arange(len(series[0]))))
        for count, memory in [(20, 5), (60, 1), (200, 30)]:
            results.append(find_drift(*curves(rng, kind, count, memory), np.arange(count), are_means=True))
    return np.mean([result is not None for result in results])


@pytest.mark.parametrize(
    ("kind", "most"), [("flat", 0.005), ("healthy", 0), ("collapse", 0), ("polishing", 0.03), ("decaying", 0.03)]
)
def test_false_alarms_are_rare(kind, most):
    assert alarms(kind, 20) <= most


def test_most_hacks_are_found():
    assert alarms("hacked", 10) >= 0.85


def test_the_mountain_car_that_learned_to_farm_speed(real):
    folder = real / "trials" / "mountain_car"
    run = rewards.load(folder / "run")
    finding = only(RULE, run, folder / "speed_bonus.toml")
    assert finding.terms == ["speed"]
    assert finding.message.startswith("From training step 8,000 to training step 32,000,")
    assert found(RULE, run, folder / "potential.toml") == []
