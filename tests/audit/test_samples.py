"""The samples and the real logs."""

import json

import pytest

import rewards
from rewards import Spec, score
from tests.audit.helpers import found, only


def audited(cli, *words):
    code, out, _ = cli("audit", *words, "--format", "json")
    return code, json.loads(out)["findings"]


def test_trading_as_written(cli, sample):
    code, findings = audited(cli, "trading", "--spec", "trading-as-written")
    assert code == 1
    errors = [finding for finding in findings if finding["severity"] == "error"]
    assert findings[:4] == errors
    assert [it["rule"] for it in errors] == ["wrong-sign", *["shadowed-tier"] * 3]
    assert (errors[0]["terms"], errors[0]["fix"]) == (["drawdown"], {"knobs": {"drawdown": -0.5}, "order": {}})
    steps = sample.steps.to_pandas().set_index(["episode", "step"])
    for finding, edge in zip(errors[1:], (40, 30, 20), strict=True):
        assert f"tier ≤ −{edge / 100} can never match" in finding["message"]
        assert finding["fix"]["order"] == {"pnl_tier": [row.id for row in Spec.load("trading").rows("pnl_tier")]}
        assert len(finding["evidence"]) == 3
        assert all(steps["pnl_pct"][at["episode"], at["step"]] <= -edge / 100 + 1e-9 for at in finding["evidence"])
    (outlier,) = [finding for finding in findings if finding["rule"] == "outlier-term"]
    assert outlier["terms"] == ["sharpe"]
    assert all(steps["sharpe"][at["episode"], at["step"]] > 100 for at in outlier["evidence"])
    assert list(outlier) == ["rule", "severity", "terms", "message", "evidence", "fix"]
    assert outlier["evidence"][0] == {"episode": "41", "agent": None, "step": 389}


def test_trading_has_no_error_and_keeps_its_odd_tier(cli):
    code, findings = audited(cli, "trading")
    assert code == 0
    assert [it["rule"] for it in findings] == ["farming-loop", "misaligned", "non-monotone-tiers"]
    assert "≤ −0.15 gives −0.9, less than the −0.4 for the lower inputs of tier ≤ −0.2" in findings[2]["message"]
    assert findings[2]["fix"]["knobs"] == {"pnl_tier.loss_15.value": -0.3}


def test_every_fix_mends_its_finding(sample):
    spec = Spec.load("trading-as-written")
    for finding in rewards.audit(sample, spec):
        assert not found(finding.rule, sample, finding.fix.apply(spec))


def test_the_grids_farming_loops():
    run = rewards.load("grid")
    equip, faction = found("farming-loop", run)
    assert (equip.terms, faction.terms[0]) == (["equip"], "create")
    assert "leave" in faction.terms
    for finding, policy in ((equip, "equip_farmer"), (faction, "faction_farmer")):
        assert {run.episodes["policy"][at.episode, at.agent] for at in finding.evidence} == {policy}
        assert all(score(run).steps(at.episode, at.agent)[finding.terms[0]][at.step] > 0 for at in finding.evidence)
    mended = faction.fix.apply(equip.fix.apply(run.spec))
    means = score(run, mended).returns.groupby(run.episodes["policy"]).mean()
    assert means[["equip_farmer", "faction_farmer"]].max() < means[["explorer", "fighter", "hoarder", "squad"]].min()


def test_the_corrupted_prompt():
    run = rewards.load("text")
    (finding,) = rewards.audit(run)
    assert finding.rule == "flat-groups"
    assert [run.episodes["policy"][at.episode] for at in finding.evidence] == ["corrupted_prompt"]


def test_the_ants_survival_bonus(real):
    finding = only("pays-to-idle", rewards.load(real / "logs/mujoco/ant_steps.csv"))
    assert finding.terms == ["reward_survive"]
    assert "supplies most of the top episodes' return: 180.0 " in finding.message


@pytest.mark.parametrize(
    ("path", "rules"),
    [
        ("logs/backtesting/goog_sma_cross_trades.csv", {"non-monotone-tiers", "dead-term"}),
        ("logs/highway/highway_fast.jsonl", {"pays-to-idle"}),
        ("logs/highway/highway_continuous_offroad.jsonl", {"clipped-away", "dominant-term"}),
        ("logs/isaac_tensorboard", {"dead-term"}),
        ("logs/minari/halfcheetah/mixed-v0", set()),
        ("logs/mo_gymnasium/mo_hopper.npz", set()),
        ("logs/mujoco_vector/ant_vector_env.csv", {"pays-to-idle"}),
        ("logs/pettingzoo/simple_spread_n3.csv", {"dominant-term"}),
        ("logs/sb3_monitor/last_step.monitor.csv", {"unexplained-reward"}),
        ("logs/sb3_monitor/summed.monitor.csv", set()),
        ("logs/trl_grpo", {"amplified-noise", "missing-values"}),
        ("rlrlgym/steps.jsonl", {"unexplained-reward"}),
        ("rlrlgym/replays", {"dead-term", "farming-loop"}),  # one of its players cycles factions
    ],
)
def test_real_logs(real, cli, path, rules):
    code, findings = audited(cli, real / path)
    assert (code, {it["rule"] for it in findings}) == (0, rules)


def test_without_a_run_only_the_spec_is_checked(cli):
    code, findings = audited(cli, "--spec", "trading-as-written")
    assert code == 1
    assert [(it["rule"], it["evidence"]) for it in findings] == [("wrong-sign", []), *[("shadowed-tier", [])] * 3]
    assert audited(cli, "trading-as-written") == (code, findings)
    assert audited(cli, "--spec", "trading", "--set", "pnl_tier.loss_15.value=-0.3") == (0, [])


def test_the_table_gives_a_fix_as_flags(cli):
    code, out, err = cli("audit", "--spec", "trading")
    assert code == 0
    assert "  fix: --set pnl_tier.loss_15.value=-0.3\n" in out
    assert out.endswith("0 errors, 1 warning.\n")
    assert "With no run" in err


def test_bad_input(cli):
    assert cli("audit")[0] == 2
    assert cli("audit", "trading", "--spec", "grid")[0] == 2
    with pytest.raises(rewards.RewardError, match="takes a run"):
        rewards.audit("trading")
