import csv
import io
import json
import subprocess
import sys

import pytest

from rewards import Spec, load

LOG = "episode,agent,reward_a,reward_b,reward,done\n7,x,1,2,3,0\n7,x,3,0,3,1\n2,y,5,1,6,0\n"


def test_score_json(write, scored):
    first, second = scored(write("log.csv", LOG), "--set", "reward_a=2", "--set", "discount=0.5", "--mute", "reward_b")[
        "episodes"
    ]
    parts = {"reward_a": 5, "reward_b": 0}
    assert first == {
        **{"episode": "7", "agent": "x", "steps": 2, "finished": True, "return": 5, "logged": 4.5},
        **{"advantage": None, "group": None, "buckets": parts, "terms": parts, "labels": {}, "outcome": None},
    }
    assert (second["episode"], second["finished"]) == ("2", False)


def test_results_go_to_standard_output_and_notes_to_standard_error(write, cli):
    code, out, err = cli("score", write("log.csv", LOG))
    assert code == 0
    assert out.split("\n")[1].split() == ["7", "x", "2", "6.0000", "6.0000", "4.0000", "2.0000"]
    assert err.splitlines() == [
        "note: The run's own spec reproduces the logged reward on all 3 steps.",
        "note: Cut off before its end, and so not ranked in the dashboard: 1 episode.",
    ]


def test_csv_keeps_text_from_running_as_a_formula(write, cli):
    _, out, _ = cli("score", write("log.csv", "episode,policy,reward\n-1,=1+1,-2\n"), "--format", "csv")
    (row,) = csv.DictReader(io.StringIO(out))
    assert (row["episode"], row["policy"], row["return"]) == ("-1", "'=1+1", "-2.0")


def test_spec_prints_a_preset_a_file_or_an_inferred_spec(write, cli):
    _, out, _ = cli("spec", "trading", "--set", "pnl_tier.loss_15.value=-0.3")
    assert "value = -0.3 },  # costs more than a 20% loss" in out
    _, out, _ = cli("spec", write("log.csv", LOG))
    assert Spec.parse(out).knobs == {"reward_a": 1, "reward_b": 1, "discount": 1}
    bounded = write("b.toml", 'signals.x = { min = 0, max = 2 }\nterms.t.formula = "x"\nterms.u.formula = "-abs(y)"')
    _, out, _ = cli("spec", bounded, "--set", "t=3", "--format", "json")
    assert json.loads(out)["bounds"] == {"min": None, "max": 6}


def test_simulate_is_seeded_and_keeps_what_exists(cli, tmp_path):
    for name, seed in [("a", 5), ("b", 5), ("c", 6)]:
        assert cli("simulate", "trading", "--episodes", 3, "--seed", seed, "-o", tmp_path / name)[:2] == (0, "")
    a, b, c = (load(tmp_path / name).steps for name in "abc")
    assert a.equals(b) and not a.equals(c)
    code, _, err = cli("simulate", "trading", "-o", tmp_path / "a")
    assert code == 2 and "already exists" in err


def test_simulate_on_your_own_bars(cli, write, tmp_path):
    bars = write("bars.csv", "close,vix\n" + "".join(f"{50 + minute / 100},20\n" for minute in range(60)))
    assert cli("simulate", "trading", "--bars", bars, "--episodes", 2, "-o", tmp_path / "run")[0] == 0
    assert load(tmp_path / "run").steps["price"].to_pylist()[58:62] == [50.58, 50.59, 50, 50.01]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("score tradng", "no such file, folder or sample. Did you mean 'trading'"),
        ("score trading --set entri=1", "no knob 'entri'. Did you mean 'entry'"),
        ("score trading --set entry", "should be written KNOB=VALUE"),
        ("score trading --set entry=much", "--set entry needs a finite number, not 'much'"),
        ("score trading --mute rsk", "no bucket 'rsk'. Did you mean 'risk'"),
        ("score trading --spec trading-as-writen", "Did you mean 'trading-as-written'"),
        ("score trading --read capitol=1", "Did you mean 'capital'"),
        ("spec trading-as-writen", "Did you mean 'trading-as-written'"),
        ("spec absent.toml", "absent.toml: there is no such file"),
        ("simulate trading --episodes 0 -o new", "must be from 1 to"),
        ("simulate trading --spread -1 -o new", "spread must be 0 or more"),
        ("absent.csv", "absent.csv: there is no such file"),
        ("--port 99999", "port must be from 1 to 65535"),
    ],
)
def test_bad_input_exits_2_with_one_line(cli, words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, err = cli(*words.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_scoring_loads_neither_the_dashboard_nor_the_simulators():
    script = "import sys; from rewards.cli.main import main; main(['score', 'trading']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "pyarrow" in loaded
    assert not {"streamlit", "plotly", "gymnasium", "scipy", "torch"} & set(loaded)


def test_the_advantage_rule_can_be_chosen(write, scored, cli):
    log = write("log.csv", "group,reward\na,0\na,4\n,9\n")
    for options, wanted in [([], 2 / 8**0.5), (["--advantage", "none"], 2)]:
        result = scored(log, *options)
        assert [it["advantage"] for it in result["episodes"]] == pytest.approx([-wanted, wanted, None], abs=1e-4)
    assert sum("The group is blank in 1 episode, first in episode 2." in note for note in result["notes"]) == 1
    code, _, err = cli("score", write("plain.csv", LOG), "--advantage", "batch")
    assert code == 2 and "needs groups" in err


def test_a_signal_outside_its_declared_range_is_noted(write, scored):
    result = scored(write("texts.csv", "p_ai,similarity,perplexity\n0,1.0000001,30\n85,0.95,30\n,0.95,0.5\n"))
    assert result["episodes"][1]["return"] == pytest.approx(1 - 85 + 0.5 + 0.5)
    p_ai, perplexity = (note for note in result["notes"] if "declared range" in note)
    assert (
        "'p_ai' is outside its declared range (0 to 1) on 1 step, first at episode 1, step 0, where it is 85." in p_ai
    )
    assert "'perplexity' is outside its declared range (from 1)" in perplexity
