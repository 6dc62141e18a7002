"""`rewards compare`, and what the other commands say of several --spec."""

import json

import pytest

LOG = "episode,policy,reward_x,reward_y,reward,won\n1,a,1,0,1,0\n2,a,3,0,3,1\n3,b,1,4,5,0\n4,b,0,2,2,0\n"


@pytest.fixture
def log(write):
    return write("log.csv", LOG)


@pytest.fixture
def spec(write):
    def spec(name, head="", **weights):
        terms = (f'terms.{term} = {{ formula = "reward_{term}", weight = {it} }}' for term, it in weights.items())
        return "--spec", write(f"{name}.toml", "\n".join([head, *terms]))

    return spec


@pytest.fixture
def compared(cli):
    def run(*words):
        code, out, err = cli("compare", *words, "--format", "json")
        assert code == 0, err
        return json.loads(out), err

    return run


def means(result):
    return [list(reward["policies"].values()) for reward in result["rewards"]]


def test_the_json(log, spec, compared):
    result, _ = compared(log, *spec("p", 'outcome = "won"', x=1), *spec("q", x=2), *spec("r", y=1))
    first = result["rewards"][0]
    assert (first["name"], first["policies"], first["ranks"]) == ("p", {"a": 2, "b": 0.5}, {"a": 1, "b": 2})
    assert first["alignment"] == pytest.approx(3 / (5 * 3) ** 0.5)  # 3 pairs agree; 5 and 3 are not tied
    assert (first["errors"], result["rewards"][1]["alignment"]) == (0, None)
    assert result["pairs"][0]["rescaling"] == {"kind": "scale", "factor": 2, "offset": 0}
    assert result["differences"][0] == {"what": "X", "values": ["1", "2", None], "knob": "x"}
    assert "only in scale" in result["notes"][0]


def test_the_table(log, spec, cli):
    code, out, _ = cli("compare", log, *spec("p", 'name = "p\\u001b[2J"', x=1), *spec("q", x=2), *spec("r", y=1))
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert (code, lines[:3]) == (0, ["A p [2J", "B q", "C r"])
    assert "b 0.5000 (2) 1.0000 (2) 3.0000 (1)" in lines
    assert "only in scale: every return on this run is 2 times as large" in out


def test_set_and_mute_change_each_reward_that_has_the_name(log, spec, compared, cli):
    specs = *spec("p", x=1), *spec("q", x=1, y=1)
    result, err = compared(log, *specs, "--set", "y=10", "--set", "x=2")
    assert means(result) == [[4, 1], [4, 31]]
    assert "no knob 'y' to change in" in err
    assert means(compared(log, *specs, "--mute", "y")[0]) == [[2, 0.5], [2, 0.5]]
    code, _, err = cli("compare", log, *specs, "--set", "yy=1")
    assert code == 2 and "Did you mean 'y'" in err


def test_one_reward_is_compared_with_the_runs_own(log, spec, compared, write):
    code = write("mine.py", "def triple(reward_x):\n    return 3 * reward_x\n")
    calls = write("calls.toml", 'terms.t = { formula = "triple()", weight = 2 }')
    assert means(compared(log, *spec("p", x=1))[0]) == [[2, 3.5], [2, 0.5]]
    assert means(compared(log, "--set", "reward_y=0")[0]) == [[2, 3.5], [2, 0.5]]
    assert means(compared(log, "--code", code)[0]) == [[2, 3.5], [6, 1.5]]
    result, _ = compared(log, "--code", code, "--spec", "code", "--spec", calls, "--spec", "own")
    assert means(result) == [[6, 1.5], [12, 3], [2, 3.5]]


def test_the_run_is_read_in_one_way(write, spec, compared, cli):
    log = write("kinds.csv", "episode,hat,coat,reward_x,reward\n1,a,c,1,1\n2,b,c,3,3\n")
    hat, coat = spec("p", 'read.policy = "hat"', x=1), spec("q", 'read.policy = "coat"', x=2)
    result, err = compared(log, *spec("r", x=3), *hat)
    assert means(result) == [[3, 9], [1, 3]]
    assert "read with policy=hat for every reward" in err
    code, _, err = cli("compare", log, *hat, *coat)
    assert code == 2 and "--read policy=VALUE" in err
    assert means(compared(log, *hat, *coat, "--read", "policy=coat")[0]) == [[2], [4]]


def test_a_ninth_reward_is_refused_before_anything_is_read(cli):
    code, out, err = cli("compare", "absent.csv", *["--spec", "absent.toml"] * 9)
    assert (code, out, err) == (2, "", "rewards: up to 8 rewards can be compared, and 9 were given.\n")


def test_a_reward_that_cant_score_the_run_is_named(log, spec, cli):
    code, out, err = cli("compare", log, *spec("p", x=1), *spec("far", z=1))
    assert (code, out) == (2, "")
    assert "far.toml" in err and "reward_z" in err


@pytest.mark.parametrize("command", ["score", "audit"])
def test_other_commands_say_that_they_use_the_last_spec(log, spec, cli, command):
    first, last = spec("p", x=1), spec("q", y=2)
    _, alone, quiet = cli(command, log, *last, "--format", "json")
    _, out, err = cli(command, log, *first, *last, "--format", "json")
    assert json.loads(out) == json.loads(alone)
    assert f"uses only the last: {last[1]}" in err and "only the last" not in quiet


def test_import_says_so_too(log, spec, cli, tmp_path):
    assert "only the last" in cli("import", log, *spec("p", x=1), *spec("q", y=2), "-o", tmp_path / "run")[2]
