"""Every real log gives its library's own results. Each is found by what expected.json says of it, not by name."""

import shutil

import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, load, score
from rewards.core.scoring.reconcile import match_of


def close(values):
    return pytest.approx(np.asarray(values, dtype=float), abs=1e-4)


def returns(run, knobs=None):
    return score(run, run.spec.set(knobs or {})).returns.to_numpy()


def weights(run):
    return {name: run.spec.knobs[name] for name in run.spec.model.terms}


KINDS = {
    "mujoco": lambda it: "weight_of_component" in it,
    "vector": lambda it: "n_autoreset_rows" in it,
    "highway": lambda it: "highway-env" in it.get("library", {}),
    "isaac": lambda it: "mean_reward_by_iteration" in it,
    "minari": lambda it: "minari" in it.get("library", {}),
    "objectives": lambda it: "episode_vector_returns" in it,
    "agents": lambda it: "agent_episode_returns" in it,
    "monitor": lambda truth: "stable_baselines3" in truth.get("library", {}),
    "trl": lambda it: "advantages" in it,
    "trainer_state": lambda it: "mean_reward_by_step" in it,
    "trades": lambda it: "trade_pnl" in it,
}


@pytest.fixture
def logs(real, expected, tmp_path):
    """For each log of a kind: its path, a copy that is alone and has a meaningless name, and the truth."""

    def of(kind):
        names = [name for name, truth in expected.items() if KINDS[kind](truth)]
        assert names
        for at, name in enumerate(names):
            (folder := tmp_path / str(at) / "copy").mkdir(parents=True)
            yield real / "logs" / name, shutil.copy(real / "logs" / name, folder / "upload"), expected[name]

    return of


def assert_as_logged(run, truth):
    assert returns(run) == close(truth["episode_returns"])
    assert run.episodes["steps"].tolist() == truth["episode_lengths"]
    assert match_of(run).good
    assert run.notes[0] == match_of(run).sentence


def test_every_log_is_of_one_tested_kind(expected):
    assert [name for name, truth in expected.items() if sum(test(truth) for test in KINDS.values()) != 1] == []


def test_mujoco(logs, scored):
    for _, copy, truth in logs("mujoco"):
        run = load(copy)
        assert_as_logged(run, truth)
        assert weights(run) == dict.fromkeys(truth["components"], 1)
        assert "can't be recomputed" in " ".join(run.notes)
        for rerun in truth["reweighted"]:
            knobs = [f"--set={name}={value}" for name, value in rerun["multipliers_on_logged_columns"].items()]
            assert np.array([episode["return"] for episode in scored(copy, *knobs)["episodes"]]) == close(
                rerun["episode_returns"]
            )


def test_vector_environments(logs):
    for _, copy, truth in logs("vector"):
        run = load(copy)
        ends = run.steps.take(run.layout.last_rows).select(["global_step", "env_id"]).to_pandas()
        table = ends.assign(paid=returns(run), steps=run.lengths, ranked=run.ranked)
        whole = table[table["ranked"]].sort_values(["global_step", "env_id"])
        cut = table[~table["ranked"]].sort_values("env_id")
        assert whole["paid"].to_numpy() == close(truth["episode_returns"])
        assert whole["steps"].tolist() == truth["episode_lengths"]
        assert cut["paid"].to_numpy() == close(
            [episode["partial_return"] for episode in truth["unfinished"] if episode["steps"]]
        )
        assert cut["steps"].tolist() == [episode["steps"] for episode in truth["unfinished"] if episode["steps"]]
        assert len(run.steps) == truth["n_rows"] - truth["n_autoreset_rows"]
        for term, sums in truth["episode_component_sums"].items():
            assert score(run).terms[term].to_numpy()[whole.index] == close(sums)


def test_highway(logs):
    for _, copy, truth in logs("highway"):
        run = load(copy)
        assert_as_logged(run, truth)
        assert weights(run) == {
            name: truth["weights"][name] for name in truth["components"] if name != "on_road_reward"
        }
        for rerun in truth["reweighted"]:
            knobs = {name: rerun["weights"][name] for name in weights(run)}
            knobs["normalize"] = float(rerun["weights"]["normalize_reward"])
            assert returns(run, knobs) == close(rerun["episode_returns"])


def test_highway_files_with_discrete_and_continuous_actions_are_one_run(logs):
    found = [(path, truth) for path, _, truth in logs("highway")]
    run = load([path for path, _ in found])
    assert returns(run) == close([total for _, truth in found for total in truth["episode_returns"]])
    assert run.episodes["file"].unique().tolist() == [path.name for path, _ in found]


def test_isaac_lab(logs):
    for _, copy, truth in logs("isaac"):
        run = load(copy)
        assert returns(run) == close(truth["mean_reward_by_iteration"])
        assert run.spec.knobs["episode_seconds"] == truth["max_episode_length_s"]
        assert list(weights(run)) == list(truth["weights"])
        for name in (name for name, weight in truth["weights"].items() if not weight):
            assert f"no slider brings it back: {name}" in " ".join(run.notes)
        for rerun in truth["reweighted"]:
            knobs = {name: rerun["weights"][name] / old for name, old in truth["weights"].items() if old}
            assert returns(run, knobs) == close(rerun["mean_reward_by_iteration"])


def test_minari(logs):
    for path, copy, truth in logs("minari"):
        for run in map(load, (copy, path.parent.parent, path)):
            assert_as_logged(run, truth)
        terms = run.spec.entries("terms")
        assert {term["export"]: term["recorded_with"] for term in terms.values()} == truth["weights"]
        assert {term["recorded_with"] for term in load(copy).spec.entries("terms").values()} == {"unknown"}
        for rerun in truth["reweighted"]:
            knobs = {name: rerun["weights"][term["export"]] / term["recorded_with"] for name, term in terms.items()}
            assert returns(run, knobs) == close(rerun["episode_returns"])
        with pytest.raises(RewardError, match="only describes a Minari dataset"):
            load(path.with_name("metadata.json"))


def test_vector_rewards(logs):
    for _, copy, truth in logs("objectives"):
        run = load(copy)
        assert score(run).terms.to_numpy() == close(truth["episode_vector_returns"])
        assert run.episodes["steps"].tolist() == truth["episode_lengths"]
        discounted = score(run, run.spec.set({"discount": truth["gamma"]})).terms
        assert discounted.to_numpy() == close(truth["episode_discounted_vector_returns"])
        for rerun in truth["reweighted"]:
            assert returns(run, dict(zip(weights(run), rerun["weights"], strict=True))) == close(
                rerun["episode_returns"]
            )


def test_pettingzoo(logs):
    for _, copy, truth in logs("agents"):
        run = load(copy)
        for result in (truth, *truth["reweighted"]):
            ratio = result["weights"]["local_ratio"]
            knobs = {"collisions": -ratio, "min_dists": ratio - 1}
            assert result is not truth or weights(run) == pytest.approx(knobs)
            paid = score(run, run.spec.set(knobs)).returns
            for agent, values in result["agent_episode_returns"].items():
                assert paid.xs(agent, level="agent").to_numpy() == close(values)
        assert "and so no terms: benchmark_rew" in " ".join(run.notes)


def test_a_spread_without_collisions_keeps_its_two_terms(logs):
    for path, _, truth in logs("agents"):
        table, ratio = pd.read_csv(path), truth["weights"]["local_ratio"]
        assert weights(load(table[table["collisions"] == 0])) == {"collisions": -ratio, "min_dists": ratio - 1}


def test_monitor(logs):
    for _, copy, truth in logs("monitor"):
        run = load(copy)
        if truth["max_abs_gap_between_components_and_r"] < 1e-3:
            assert_as_logged(run, truth)
            assert score(run).terms.sum().to_dict() == pytest.approx(truth["component_sums"], abs=1e-4)
        else:
            assert returns(run) == close(truth["episode_returns"])
            assert weights(run) == {"reward": 1}
            assert "can't be re-weighted" in run.notes[-1]
            assert "Log sums instead" in run.notes[-1]


def assert_advantages(run, truths):
    first = truths[0]
    assert list(weights(run)) == first["components"]
    assert len(run.groups[1]) == sum(it["n_groups"] for it in truths)
    assert score(run).advantages.to_numpy() == close(np.concatenate([it["advantages"] for it in truths]))
    for at, rerun in enumerate(first["reweighted"]):
        spec = run.spec.set(dict(zip(first["components"], rerun["reward_weights"], strict=True)))
        wanted = np.concatenate([truth["reweighted"][at]["advantages"] for truth in truths])
        assert score(run, spec).advantages.to_numpy() == close(wanted)


def test_trl_files_and_their_folder(logs):
    found = sorted(logs("trl"), key=lambda it: it[2]["step"])
    for path, copy, truth in found:
        assert_advantages(load(copy), [truth])
        assert_advantages(load(path), [truth])
        assert list(weights(load(path)).values()) == truth["reward_weights"]
    for source in (path.parent, path.parent.parent, [it[0] for it in found]):
        assert_advantages(load(source), [it[2] for it in found])
        assert list(weights(load(source)).values()) == truth["reward_weights"]


def test_a_trainers_state_opens_as_curves(logs):
    for _, copy, truth in logs("trainer_state"):
        run = load(copy)
        assert run.row_kind == "iteration"
        assert score(run).returns.to_dict() == pytest.approx(truth["mean_reward_by_step"])
        assert list(weights(run)) == truth["components"]


def test_trades(logs):
    for _, copy, truth in logs("trades"):
        steps = load(copy).steps.to_pandas()
        exits = steps[steps["exited"].astype(bool)].sort_values("trade")
        fractions = truth.get("trade_return_fraction") or np.divide(truth["trade_pnl_pct"], 100)
        assert exits["pnl"].to_numpy() == close(truth["trade_pnl"])
        assert exits["pnl_pct"].to_numpy() == close(fractions)
        final = truth["reported"].get("Equity Final [$]") or truth["reported"]["final_capital"]
        assert steps["equity"].iloc[-1] == pytest.approx(final)
