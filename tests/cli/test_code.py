"""--code on each command."""

import json

import pandas as pd
import pytest

import rewards
from rewards.training.plan import TrainingPlan
from tests.code_file import BARE_LOG, CALLING_SPEC, CODE, LOG, RAISES
from tests.present.helpers import embedded


@pytest.fixture
def files(write):
    return write("log.csv", LOG), "--code", write("walk.py", CODE)


def returns(result):
    return [episode["return"] for episode in result["episodes"]]


def test_score_says_how_far_the_code_is_from_the_log(files, scored):
    right = scored(*files)
    assert (returns(right), right["match"]) == ([3, -5], "exact")
    wrong = scored(*files, "--set", "pace.limit=1", "--set", "effort=-100")
    assert (returns(wrong), wrong["match"]) == ([4 - 500, 2 - 900], "partial")
    assert "The term 'effort' pays 100 times the logged rew_effort." in wrong["notes"]
    assert not any("reproduces" in note for note in wrong["notes"])


def test_a_log_needs_no_reward_and_a_spec_may_call_the_code(files, scored, write):
    result = scored(write("bare.csv", BARE_LOG), *files[1:], "--spec", write("mine.toml", CALLING_SPEC))
    assert (returns(result), result["match"]) == ([25, 15], "unchecked")


def test_spec_takes_code_alone_or_with_a_run_or_a_spec(files, cli, write):
    def knobs(*words):
        return json.loads(cli("spec", *words, "--format", "json")[1])["knobs"]

    assert knobs(*files) == knobs(*files[1:]) == {"pace": 2, "effort": -1, "pace.limit": 3, "discount": 1}
    assert knobs(write("mine.toml", CALLING_SPEC), *files[1:]) == {"slow": 10, "top": 1.5, "discount": 1}
    assert "reproduces" not in cli("spec", files[0], "--set", "rew_pace=2")[2]
    assert cli("spec")[0] == 2


def test_audit_and_fit(files, cli):
    code, out, err = cli("audit", *files, "--set", "effort=1", "--format", "json")
    assert code in (0, 1)
    assert "findings" in json.loads(out)
    assert "'effort' has the opposite sign of the logged rew_effort" in err
    knobs = json.loads(cli("fit", *files, "--prefer", 1, 0, "--set", "pace=-1", "--format", "json")[1])["knobs"]
    assert 2 * knobs["pace"] + 9 * knobs["effort"] > 4 * knobs["pace"] + 5 * knobs["effort"]


def test_a_reports_command_names_the_code_and_its_source_stays_out(files, cli, tmp_path):
    assert cli("report", *files, "--set", "pace=3", "-o", tmp_path / "report.html")[0] == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert " --code walk.py --set pace=3.0</code>" in page
    assert "pays 1.5 times the logged rew_pace" in page
    assert "np.minimum" not in page
    assert str(tmp_path) not in page + embedded(page)


def test_import_stores_no_code(files, cli, tmp_path):
    code, _, err = cli("import", *files, "-o", tmp_path / "run")
    assert code == 0
    assert err.endswith(f"rewards {tmp_path / 'run'} --code {files[2]}\n")
    assert list(rewards.load(tmp_path / "run").spec.model.terms) == ["rew_pace", "rew_effort"]


def test_simulate_pays_the_code_and_its_run_says_what_it_needs(cli, scored, write, tmp_path):
    file, run = write("flat.py", "def flat(price, fee=0.5):\n    return 0 * price - fee\n"), tmp_path / "run"
    code, _, err = cli("simulate", "trading", "--episodes", 1, "--code", file, "--set", "flat.fee=2", "-o", run)
    assert code == 0, err
    result = scored(*err.rpartition("with: rewards ")[2].split())
    assert result["match"] == "exact"
    assert all(episode["logged"] == -2 * episode["steps"] for episode in result["episodes"])
    code, _, err = cli("score", run)
    assert (code, "flat()" in err, "--code" in err) == (2, True, True)


@pytest.mark.parametrize("command", ["score", "spec", "audit", "fit"])
def test_an_exception_is_one_line_with_its_place(command, files, cli, write):
    write("walk.py", RAISES)
    code, out, err = cli(command, *files)
    assert (code, out) == (2, "")
    assert err.startswith("rewards: walk.py, line 12: effort() failed on episode 1")


def test_a_training_plan_takes_its_code_to_the_worker_unless_that_has_changed(files, write):
    spec = rewards.Spec.from_code(files[2]).set({"pace.limit": 1})
    sent = TrainingPlan("trading", spec).to_json()
    assert rewards.score(rewards.load(files[0]), TrainingPlan.from_json(sent).spec).returns.tolist() == [-1, -7]
    write("walk.py", RAISES)
    with pytest.raises(rewards.RewardError, match="not the ones that the page shows"):
        TrainingPlan.from_json(sent)


def test_code_alone_takes_the_runs_advantage_rule(scored, write, tmp_path):
    steps = pd.DataFrame({"episode": ["a", "b"], "group": "g", "speed": [1.0, 5.0]})
    rewards.Run(steps, rewards.Spec.parse('advantage = "none"\nterms.a.formula = "speed"')).save(tmp_path / "run")
    result = scored(tmp_path / "run", "--code", write("walk.py", "def pace(speed):\n    return 2 * speed\n"))
    assert [episode["advantage"] for episode in result["episodes"]] == [-4, 4]
