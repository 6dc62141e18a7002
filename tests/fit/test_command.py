import json

import pandas as pd
import pytest
from scipy.stats import kendalltau

import rewards
from rewards import Spec

HONEST, FARMERS = ["explorer", "fighter", "hoarder", "squad"], ["equip_farmer", "faction_farmer", "gift_farmer"]


@pytest.fixture
def fitted(cli):
    def run(*words):
        code, out, err = cli("fit", *words, "--format", "json")
        assert code == 0, err
        return json.loads(out)

    return run


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--prefer", ",".join(HONEST), ",".join(FARMERS)],
        [word for honest in HONEST for farmer in FARMERS for word in ("--prefer", honest, farmer)],
    ],
    ids=["by the outcome", "by one preference", "by twelve"],
)
def test_on_the_grid_every_honest_policy_ends_above_every_farmer(fitted, words):
    result, run = fitted("grid", *words), rewards.load("grid")
    before, after = (
        rewards.score(run, spec).returns.groupby(run.episodes["policy"]).mean()
        for spec in (run.spec, run.spec.set(result["knobs"]))
    )
    assert before[HONEST].min() < before[FARMERS].max()
    assert after[HONEST].min() > after[FARMERS].max()
    assert result["alignment"]["after"] > result["alignment"]["before"] + 0.25
    assert {"equip", "create"} <= set(result["changes"]) and len(result["changes"]) <= (5 if words else 30)
    assert all(value * run.spec.knobs[name] >= 0 for name, value in result["knobs"].items())


def test_the_default_output_is_the_fitted_spec_with_its_comments(cli, fitted):
    words = ["trading", "--order", "momentum", "idle", "trim_farmer", "--lock", "trim", "--set", "entry=0.01"]
    code, out, err = cli("fit", *words)
    knobs = dict(Spec.parse(out).knobs)
    assert code == 0 and "# The first matching row wins." in out
    assert knobs == fitted(*words)["knobs"] and knobs["trim"] == 1
    assert "Alignment: before -0.33, after 1.00" in err  # one of the three pairs was in order


def test_a_conflict_is_a_result_and_a_typo_is_an_error(cli, fitted):
    result = fitted("text", "--prefer", "faithful", "copy")
    assert (result["conflicts"], result["changes"]) == ([[["faithful", "copy"]]], {})
    assert "held-out ones are not" in result["notes"][-1]  # a least length would do it, by picking texts out
    code, out, err = cli("fit", "trading", "--prefer", "momentm", "idle")
    assert (code, out) == (2, "") and "Did you mean 'momentum'?" in err


def test_a_real_log_is_fitted_to_one_of_its_columns(fitted, real):
    path = real / "logs" / "mujoco" / "ant_steps.csv"
    result, steps = fitted(path, "--outcome", "x_position"), pd.read_csv(path).groupby("episode")
    names = [name for name in result["knobs"] if name != "discount"]
    paid = steps[names].sum() @ [result["knobs"][name] for name in names]
    assert result["alignment"]["after"] == pytest.approx(kendalltau(paid, steps["x_position"].last()).statistic)
    assert result["alignment"]["after"] > 0.8 > result["alignment"]["before"]
