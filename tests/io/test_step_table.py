import json

import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, Spec, load, score

LOG = "episode,step,policy,reward_a,reward_b,reward\n0,0,slow,1.25,-0.5,0.75\n0,1,slow,2.5,0,2.5\n1,0,fast,4,-1.5,2.5\n"


def weights(run):
    return {name: run.spec.knobs[name] for name in run.spec.model.terms}


@pytest.fixture
def noise():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(300, 4)), columns=["speed", "effort", "height", "tilt"])


@pytest.fixture
def opened(tmp_path):
    def open_table(table, **read):
        table.to_csv(tmp_path / "log.csv", index=False)
        return load(tmp_path / "log.csv", read)

    return open_table


@pytest.mark.parametrize(
    "content",
    [
        LOG,
        LOG.replace(",", "\t"),
        LOG.replace(",", ";").replace(".", ","),
        LOG.replace(",", ", ").replace("\n", "\r\n\r\n"),
        LOG.replace("-0.5", "0.5-") + "Total,,,7.75,-2,5.75\n",
        LOG.encode("utf-16"),
        LOG.encode("utf-8-sig"),
        "My run,,,,,\n,,,,,\n" + LOG + ",,,,,\n",
        '#{"t_start": 1, "env": "x"}\n' + LOG,
        LOG.replace("episode,step,policy", "Episode,STEP,Policy").replace("-", "−"),
    ],
    ids=["plain", "tabs", "decimal-comma", "spaced", "ledger", "utf-16", "bom", "title", "comment", "case"],
)
def test_text_tables_as_people_save_them(write, content):
    scores = score(load(write("log.txt", content)))
    assert scores.terms.to_dict("index") == {
        "0": {"reward_a": 3.75, "reward_b": -0.5},
        "1": {"reward_a": 4, "reward_b": -1.5},
    }
    assert scores.run.episodes["policy"].tolist() == ["slow", "fast"]


def test_nested_fields_in_json_lines_and_parquet(write, tmp_path):
    rows = [
        {"reward": a + b, "done": a == 2, "info": {"rewards": {"a": a, "b (x)": b}}}
        for a, b in [(1, 0.5), (2, 0), (4, 1)]
    ]
    pd.DataFrame(rows).to_parquet(tmp_path / "log.parquet")
    for path in (write("log.jsonl", "\n".join(map(json.dumps, rows))), tmp_path / "log.parquet"):
        scores = score(load(path))
        assert scores.terms.to_dict("list") == {"a": [3, 4], "b (x)": [0.5, 1]}
        assert scores.run.episodes["finished"].tolist() == [True, False]


def test_raw_columns_get_the_weights_that_reproduce_the_log(noise, opened):
    noise["reward"] = 1.5 * noise["speed"] - 0.001 * noise["effort"]
    assert weights(opened(noise)) == {"speed": 1.5, "effort": -0.001}
    assert weights(opened(noise.astype("float32"))) == {"speed": 1.5, "effort": -0.001}
    assert weights(opened(noise.round(6))) == {"speed": 1.5, "effort": -0.001}


def test_a_reward_named_column_beats_its_duplicate_and_a_copy_of_the_total(noise, opened):
    noise["reward_forward"], noise["total"] = noise["speed"], 2 * noise["speed"] + noise["tilt"]
    assert weights(opened(noise.assign(reward=noise["total"]))) == {"tilt": 1, "reward_forward": 2}


def test_a_rare_payment_that_was_not_logged_does_not_bend_the_weights(noise, opened):
    noise["reward"] = 2 * noise["speed"] - 0.1 + 10 * (noise.index % 50 == 49)
    run = opened(noise)
    assert weights(run) == {"speed": 2}
    assert score(run).buckets["unexplained"].tolist() == pytest.approx([60 - 30])


def test_the_gap_belongs_to_the_logs_own_spec_only(write):
    run = load(write("log.csv", "forward,survive,ctrl,reward\n1.0,1,-0.1,1.4\n0.5,1,-0.1,1.2\n0.0,1,-0.2,0.5\n"))
    exported = run.spec.mute(["unexplained"]).to_toml()
    assert "unexplained" not in exported
    assert "leave that unexplained gap out" in score(run, Spec.parse(exported)).notes[-1]
    assert score(run, Spec.parse(exported)).buckets.columns.tolist() == ["forward", "survive", "ctrl"]


def test_where_several_sets_of_columns_fit_it_is_said_and_parts_beat_their_subtotal(noise, opened):
    noise.insert(0, "shaping_reward", noise["speed"] + noise["effort"])
    table = noise.assign(reward=2 * noise["shaping_reward"] - noise["tilt"])
    run = opened(table)
    assert weights(run) == {"speed": 2, "effort": 2, "tilt": -1}
    assert "'shaping_reward' would fit as well as speed, effort" in " ".join(run.notes)
    assert weights(opened(table, terms="shaping_reward, Tilt")) == {"shaping_reward": 2, "tilt": -1}


def test_a_duplicate_of_a_term_is_named_even_where_the_terms_add_up(noise, opened):
    table = noise.assign(reward_forward=noise["speed"], reward_ctrl=-(noise["effort"] ** 2))
    run = opened(table.assign(reward=table["reward_forward"] + table["reward_ctrl"]))
    assert weights(run) == {"reward_forward": 1, "reward_ctrl": 1}
    assert "'speed' would fit as well as reward_forward" in " ".join(run.notes)


def test_a_term_logged_at_weight_zero_is_kept_and_explained(write):
    run = load(write("log.csv", "reward_a,reward_b,reward_c,reward\n1,0,2,3\n2,0,2,4\n"))
    assert weights(run) == {"reward_a": 1, "reward_b": 1, "reward_c": 1}
    assert "no slider can bring it back: reward_b" in run.notes[1]


def test_a_reward_that_nothing_explains_is_one_term(noise, opened):
    run = opened(noise.rename(columns={"tilt": "reward"}))
    assert weights(run) == {"reward": 1}
    assert "No set of columns adds up" in " ".join(run.notes)


def test_reader_settings_name_the_columns(noise, opened):
    table = noise.assign(r=noise["speed"] * 3, trial=noise.index // 100)
    with pytest.raises(RewardError, match="--read reward=COLUMN"):
        score(opened(table))
    run = opened(table, reward="r", episode="trial", outcome="height")
    assert weights(run) == {"speed": 3}
    assert score(run).outcome.tolist() == pytest.approx(noise["height"][99::100].tolist())


@pytest.mark.parametrize("owner", ["policy", "seed", "group", "env_id"])
def test_episode_ids_that_start_again_are_kept_apart(write, owner):
    run = load(write("log.csv", f"{owner},episode,reward\na,0,1\na,0,2\na,1,3\nb,0,10\nb,1,30\n"))
    assert score(run).returns.to_dict() == {"a/0": 3, "a/1": 3, "b/0": 10, "b/1": 30}


def test_ids_that_start_again_in_each_group_keep_their_groups(write):
    run = load(write("log.csv", "group,episode,step,reward\n0,0,0,1\n0,0,1,1\n0,1,0,0\n1,0,0,5\n1,1,0,5\n"))
    assert score(run).advantages.to_dict() == pytest.approx({"0/0": 0.707, "0/1": -0.707, "1/0": 0, "1/1": 0}, abs=1e-3)


def test_the_files_own_column_names_outlast_reconciling(write):
    run = load(write("log.csv", "Ep,rew\n0,1\n"))
    assert list(run.with_steps(run.steps, None).file_columns) == ["Ep", "rew"]


def test_a_dataframe_opens_like_a_file(noise):
    assert weights(load(noise.assign(reward=noise["tilt"] * -2 + noise["speed"]))) == {"speed": 1, "tilt": -2}


def test_ids_stay_as_written(write):
    assert [key[0] for key in load(write("log.csv", "episode,reward\n007,1\n7,1\nNA,1\n")).ids] == ["007", "7", "NA"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("episode,reward\n", "a header but no rows"),
        (LOG[:-10] + "\n", "line 4 has 4 fields where the header has 6"),
        (LOG.replace("0,1,slow", "0,1,slow,9"), "line 3 has 7 fields"),
        (LOG.replace("0,1,slow", "0,0,slow"), "data rows 1 and 2 are both step 0 of episode 0"),
        (LOG.replace("1,0,fast", ",0,fast"), "data row 3 has no episode"),
        (LOG.replace("0.75", "oops"), "'reward' should hold numbers, but data row 1 has 'oops'"),
        (LOG.replace("1.25", "1.2.5"), "'reward_a' should hold numbers, but data row 1 has '1.2.5'"),
        ('// exported\n{"reward": 1}', "line 1, column 1 is not valid JSON"),
        (LOG.replace("reward_b", "reward_a"), "two columns are named 'reward_a'"),
        ("episode,reward,done\n0,1,1\n0,1,0\n", "episode 0 goes on in data row 2, after a done flag"),
        ("1,2,a\nx,y,b\n", "line 1 should be a header"),
        ("a;reward\n2;1,250\n", "'1,250' in the column 'reward' could be a decimal or have a thousands mark"),
        ('{"reward": ', "line 1, column 12 is not valid JSON.*cut short"),
        ('{"reward": 1}\n[1]', "record 2 should be an object"),
        ("[" * 100_000, "nested too deeply"),
        (b"PAR1 and no more", "Parquet file is cut short"),
        (b"\x1f\x8b\x08", "gzip"),
    ],
    ids=lambda text: str(text[:20]),
)
def test_bad_files_name_the_place_and_cause(write, content, message):
    with pytest.raises(RewardError, match=f"log.csv: .*{message}"):
        load(write("log.csv", content))


def test_a_column_called_logged_keeps_that_name_for_formulas(write):
    run = load(write("fees.csv", "episode,fee,logged\n0,0.001,0.002\n1,0.005,0.01\n"))
    assert score(run, Spec.parse('[terms.t]\nformula = "2 * logged"')).returns.tolist() == [0.004, 0.02]
