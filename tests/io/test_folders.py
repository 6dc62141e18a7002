"""A folder's logs are found at any depth, and whatever is left out is named."""

import json
import sys

import pandas as pd
import pytest

from rewards import RewardError, Spec, load, score
from rewards.io import folders
from rewards.io.large import parts


def steps(*rewards):
    """A log with an episode of one step for each reward, of which `reward_b` is always -1."""
    rows = (f"{episode},0,{paid + 1},-1,{paid}\n" for episode, paid in enumerate(rewards))
    return "episode,step,reward_a,reward_b,reward\n" + "".join(rows)


@pytest.fixture
def folder(tmp_path):
    """Makes a folder from {path: text}."""

    def make(files):
        for name, content in files.items():
            path = tmp_path / "logs" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "logs"

    return make


def returns(run):
    return score(run).returns.to_dict()


def left_out(run):
    return " ".join(note.text for note in run.coded_notes if note.code == "files-left-out")


@pytest.mark.parametrize("name", ["folder_with_subfolder", "folder_with_feather", "folder_header_case"])
def test_the_shared_folders_give_each_episodes_sum(real, name):
    path = real.parent / "faults" / "tables" / name
    files = sorted(file for file in path.rglob("*") if file.is_file())
    tables = [(pd.read_csv if file.suffix == ".csv" else pd.read_feather)(file) for file in files]
    by_episode = [table.rename(columns=str.lower).groupby("episode") for table in tables]
    scores = score(load(path))
    for term in ("reward_speed", "reward_ctrl", "reward_goal"):
        assert scores.terms[term].tolist() == pytest.approx([x for it in by_episode for x in it[term].sum()])
    assert scores.outcome.tolist() == [x for it in by_episode for x in it["success"].last()]
    assert len(scores.returns) == 6


def test_logs_at_every_depth_are_one_run(folder):
    run = load(folder({"a.csv": steps(1, 2), "s10/b.csv": steps(4), "s9/b.csv": steps(3), "x/y/z/c.csv": steps(5)}))
    assert returns(run) == {"a.csv/0": 1, "a.csv/1": 2, "s9/b.csv/0": 3, "s10/b.csv/0": 4, "x/y/z/c.csv/0": 5}
    assert left_out(run) == ""


def test_all_else_is_named_in_one_note(folder):
    files = {"a.csv": steps(1), "README.md": "x", "b.txt": steps(2), "videos/1.mp4": "x", "videos/old/2.mp4": "x"}
    files |= {"config.json": '{"lr": 3}', ".DS_Store": "x", "metadata.json": "{}", "model.zip": "x"}
    files |= {"more/trades.csv": "cost,pnl\n1,1\n", "more/cut.parquet": b"PAR1..."}
    run = load(folder(files))
    assert returns(run) == {"0": 1}
    assert [note.code for note in run.coded_notes].count("files-left-out") == 1
    assert "as no log: README.md, b.txt, config.json, metadata.json, videos/." in left_out(run)
    assert "as an archive, which opens by itself: model.zip." in left_out(run)
    assert "more/cut.parquet: the Parquet file is cut short" in left_out(run)
    assert "more/trades.csv" in left_out(run)


def test_a_damaged_log_among_the_nearest_is_an_error(folder):
    with pytest.raises(RewardError, match=r"logs/s2/b\.parquet: the Parquet file is cut short"):
        load(folder({"s1/a.csv": steps(1), "s2/b.parquet": b"PAR1..."}))


def test_settings_or_a_table_without_rewards_at_the_top_hide_nothing_below(folder):
    run = load(folder({"config.json": '{"lr": 3}', "hosts.csv": "host,cores\na,2\nb,4\n", "s1/a.csv": steps(1, 2)}))
    assert returns(run) == {"0": 1, "1": 2}
    assert "config.json" in left_out(run)
    assert "hosts.csv" in left_out(run)


def test_what_lies_past_a_limit_is_named(folder, monkeypatch):
    path = folder({"a.csv": steps(1), "1/2/b.csv": steps(2), "1/2/c.csv": steps(3), "1/2/d.csv": steps(4)})
    for limit, value in (("MAX_LEVELS", 2), ("MAX_FILES", 4)):
        with monkeypatch.context() as patch:
            patch.setattr(folders, limit, value)
            assert left_out(load(path)) == "Left out, as not searched: 1/2/."


def test_a_folder_of_stored_runs(folder, write):
    path = folder({"notes.md": "x"})
    for name, paid in (("early", 1), ("late", 2)):
        load(write(f"{name}.csv", steps(paid))).save(path / name)
    assert returns(load(path)) == {"early/0": 1, "late/0": 2}


def test_each_trainers_output_folder_is_a_log_of_its_own(folder):
    def step(*scores):
        return "".join(json.dumps({"input": "q", "output": f"a{it}", "score": it}) + "\n" for it in scores)

    files = {f"{name}/{n}.jsonl": step(paid, 0) for name, paid in (("big", 1), ("small", 2)) for n in (1, 2)}
    run = load(folder(files | {"big/trades.csv": "cost,pnl\n1,1\n"}))
    assert score(run).returns.groupby(run.episodes["file"].to_numpy()).sum().to_dict() == {"big": 2, "small": 4}
    assert "big/trades.csv" in left_out(run)


@pytest.mark.parametrize(("folders", "by_file"), [(("seed1", "seed2"), True), (("step_1", "step_2"), False)])
def test_one_dump_in_each_folder_is_a_run_each_unless_the_folders_are_steps(folder, folders, by_file):
    rows = "".join(json.dumps({"input": "q", "output": f"a{it}", "score": it}) + "\n" for it in (0, 1))
    run = load(folder({f"{name}/dump.jsonl": rows for name in folders}))
    assert ("file" in run.labels) == by_file
    assert len(run.groups[1]) == 2


@pytest.mark.parametrize("kind", ["parquet", "feather"])
@pytest.mark.parametrize("is_large", [False, True])
def test_parts_are_joined_although_settings_lie_beside_them(folder, monkeypatch, kind, is_large):
    monkeypatch.setattr(parts, "is_large", lambda *_: is_large)
    path = folder({"config.json": '{"lr": 3}'})
    for part in (0, 1):
        table = pd.DataFrame({"episode": [0], "step": [part], "reward_a": [part + 1.0], "reward": [part + 1.0]})
        getattr(table, f"to_{kind}")(path / f"part-{part}.{kind}")
    for run in (load(path), load(sorted(path.glob("part-*")))):
        assert score(run, Spec.parse('terms.t.formula = "reward_a ** 2"')).returns.to_dict() == {"0": 5}
    assert list(returns(load(path, {"parts": "no"})).values()) == [1, 2]


def test_the_users_own_links_are_followed_once(folder, write, tmp_path):
    path = folder({"a.csv": steps(1)})
    (tmp_path / "scratch").mkdir()
    write("scratch/c.csv", steps(3))
    (path / "b.csv").symlink_to(write("far.csv", steps(2)))
    (path / "cluster").symlink_to(tmp_path / "scratch")
    (path / "0-latest.csv").symlink_to("a.csv")
    (path / "circle").symlink_to(path)
    (path / "gone.csv").symlink_to("nowhere")
    run = load(path)
    assert returns(run) == {"a.csv/0": 1, "b.csv/0": 2, "cluster/c.csv/0": 3}
    assert left_out(run) == "Left out, as no log: gone.csv."


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take only names that are text")
def test_names_that_are_not_utf8(folder, tmp_path):
    load(folder({"a.csv": steps(1), "caf\udce9.csv": steps(2), "\udcff.md": "x"})).save(tmp_path / "run")
    run = load(tmp_path / "run")
    assert returns(run) == {"a.csv/0": 1, r"caf\xe9.csv/0": 2}
    assert left_out(run) == r"Left out, as no log: \xff.md."


def test_a_column_spelt_otherwise_is_the_same_column(folder):
    path = folder({"a.csv": steps(1, 2), "b.csv": steps(3, 5).replace("reward_a", "Reward A")})
    for run in (load(path), load([path / "a.csv", path / "b.csv"])):
        assert score(run).terms.to_dict("list") == {"reward_a": [2, 3, 4, 6], "reward_b": [-1, -1, -1, -1]}
        assert "files-paid-differently" not in [note.code for note in run.coded_notes]


def test_two_columns_that_differ_only_in_case_stay_two(folder):
    run = load(folder({"a.csv": "x,X,reward\n1,10,1\n", "b.csv": "X,reward\n20,2\n"}))
    assert run.steps.select(["x", "X"]).to_pydict() == {"x": [1, None], "X": [10, 20]}


def test_a_folder_without_logs_says_what_it_holds(folder):
    with pytest.raises(RewardError, match=r"no log that can be read\. It holds model\.pt, videos/\."):
        load(folder({"model.pt": "x", "videos/a.mp4": "x"}))


STEPS = "episode,step,reward_a,reward_b,reward\n0,0,2,-1,1\n0,1,3,-1,2\n1,0,6,-2,4\n1,1,1,0,1\n"
EPISODES = "episode,reward\n0,3\n1,5\n"


@pytest.mark.parametrize(
    ("of_steps", "summary"),
    [("steps.csv", "episodes.csv"), ("raw/steps.csv", "episodes.csv"), ("steps.csv", "out/episodes.csv")],
)
def test_a_summary_does_not_count_its_steps_twice(folder, of_steps, summary):
    run = load(folder({of_steps: STEPS, summary: EPISODES}))
    assert (returns(run), list(run.spec.model.terms)) == ({"0": 3, "1": 5}, ["reward_a", "reward_b"])
    assert f"beside a log of their steps: {summary.replace('out/episodes.csv', 'out/')}" in left_out(run)


def test_a_few_traced_episodes_do_not_displace_the_table_above_them(folder):
    run = load(folder({"debug/steps.csv": STEPS, "episodes.csv": EPISODES + "2,9\n"}))
    assert returns(run) == {"0": 3, "1": 5, "2": 9}
    assert "debug/" in left_out(run)


def test_a_log_in_two_formats_counts_once_and_namesakes_count_each(folder):
    path = folder({"log.csv": STEPS})
    table = pd.read_csv(path / "log.csv")
    table.to_parquet(path / "log.parquet")
    run = load(path)
    assert returns(run) == {"0": 3, "1": 5}
    assert "copy in another format: log.parquet" in left_out(run)
    table.assign(reward_a=table["reward_a"] + 1, reward=table["reward"] + 1).to_parquet(path / "log.parquet")
    assert list(returns(load(path)).values()) == [3, 5, 5, 7]


@pytest.mark.parametrize("part", ["reward_goal", "Reward Goal", "reward/goal"])
def test_a_part_that_only_a_later_file_has_is_counted(folder, part):
    first = "episode,step,reward_a,reward_b\n0,0,2,-1\n0,1,3,-1\n"
    later = f"episode,step,reward_a,reward_b,{part}\n0,0,2,-1,0\n0,1,3,-1,10\n"
    run = load(folder({"a.csv": first, "b.csv": later, "c.csv": later}))
    assert list(returns(run).values()) == [3, 13, 13]
    assert any(note.code == "terms-added" and "b.csv" in note.text for note in run.coded_notes)
