"""What the state machine does not try: bad files and links, the command line, views, and a full disk."""

import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rewards.workspace import actions, named
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.hosting.server import CommandLine
from rewards.workspace.library import RunRef
from rewards.workspace.saving import store

LOG = "level,lap,step,reward_a,reward_b,reward\n0,0,0,1,2,3\n0,1,1,3,1,4\n"
BY_LAP = {"episode": "lap"}


@pytest.fixture(autouse=True)
def private(monkeypatch):
    monkeypatch.setattr(server, "is_private", lambda: True)
    monkeypatch.setenv(server.START_VARIABLE, "{}")


@pytest.fixture
def log(write):
    return str(write("log.csv", LOG))


@pytest.fixture
def desk(log):
    desk = Desk.at({"run": [log], "read": ["episode=level"]}, restarted())
    desk.sync()
    return desk


def restarted():
    """The workspace as a new server finds it."""
    return store.Workspace(store.folder_of(None))


def move(desk, **knobs):
    desk.edit(desk.spec.set(knobs))


def returns(desk):
    return desk.scores().returns.tolist()


def told(desk):
    return " ".join(notice.text for notice in desk.notices)


def run_file(desk):
    (path,) = desk.folder.glob("runs/*.json")
    return path


def test_a_drag_is_saved_as_it_goes_and_is_one_undo_after_a_restart(desk):
    for value in (2, 3):
        actions.apply(desk, {"type": "set", "knobs": {"reward_a": value}, "gesture": "drag"})
        assert returns(Desk.resume(restarted())) == [4 * value + 3]
    again = Desk.resume(restarted())
    again.undo()
    assert (returns(again), again.work.past) == ([7], [])


def test_nothing_is_written_while_nothing_changes(desk, monkeypatch):
    move(desk, reward_a=2)
    monkeypatch.setattr(store, "atomic", None)
    desk.sync()
    Desk.at(desk.params, restarted()).sync()
    assert returns(Desk.resume(restarted())) == [11]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"format":1,"versions":{"main":{"now":{"ed', "damaged"),
        ("", "damaged"),
        ("[]", "damaged"),
        ('{"format":1,"versions":{"main":{"past":3}}}', "damaged"),
        ('{"format":2}', "later release"),
    ],
)
def test_a_file_that_cannot_be_used_is_set_aside_whole(desk, text, words):
    path = run_file(desk)
    path.write_text(text)
    again = Desk.resume(restarted())
    move(again, reward_a=2)
    (kept,) = path.parent.glob("*.kept")
    assert (kept.read_text(), words in told(again), kept.name in told(again)) == (text, True, True)
    assert Desk.resume(restarted()).spec.knobs["reward_a"] == 2


def test_on_a_full_disk_the_work_goes_on_and_is_saved_once_there_is_room(desk, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    move(desk, reward_a=2)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        move(desk, reward_a=3)
        assert desk.workspace.failure == "No space left on device"
        assert (returns(Desk.resume(desk.workspace)), returns(Desk.resume(restarted()))) == ([15], [11])
    desk.sync()
    assert (desk.workspace.failure, returns(Desk.resume(restarted()))) == (None, [15])


def test_a_folder_that_cannot_be_made_is_said(log, write):
    desk = Desk.at({"run": [log]}, store.Workspace(write("file", "") / "local"))
    move(desk, reward_a=2)
    assert (desk.workspace.failure, desk.spec.knobs["reward_a"]) == ("Not a directory", 2)


def test_servers_that_write_at_once_lose_nothing(write):
    names = [f"reward_{letter}" for letter in "abcd"]
    link = {"run": [str(write("wide.csv", f"{','.join(names)},reward\n1,2,4,8,15\n2,1,1,3,7\n"))]}
    desks = [Desk.at(link, restarted()) for _ in names]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda desk, name: [move(desk, **{name: it}) for it in range(2, 12)], desks, names))
    desk = Desk.at(link, restarted())
    desk.open_version()
    assert [desk.spec.knobs[name] for name in names] == [11] * 4


def test_undo_takes_back_only_this_tabs_edit_and_a_clash_keeps_both(desk):
    other = Desk.at(desk.params, desk.workspace)
    move(desk, reward_a=2)
    move(other, reward_b=5)
    desk.undo()
    assert returns(desk) == [4 + 15]
    move(desk, reward_a=3)
    move(other, reward_a=4)
    assert (returns(other), "'reward_a'" in told(other)) == ([16 + 15], True)
    other.undo()
    assert returns(other) == [12 + 15]


def test_two_tabs_verdicts_are_joined_and_each_keeps_its_place(desk):
    other = Desk.at(desk.params, desk.workspace)
    for tab, pair in ((desk, "01"), (other, "23")):
        tab.view_of("fit").update(a=[pair[0]], b=[pair[1]], verdict=["a"])
        tab.view_of("replay")["episode"] = [pair[0]]
        tab.sync()
    desk.sync()
    assert desk.view_of("fit") == other.view_of("fit") == {"a": ["0", "2"], "b": ["1", "3"], "verdict": ["a", "a"]}
    assert [tab.view_of("replay")["episode"] for tab in (desk, other)] == [["0"], ["2"]]
    assert told(desk) == told(other) == ""


def test_starting_over_can_be_undone_after_a_restart(desk):
    desk.view_of("fit")["place1"] = ["careful"]
    with desk.undoable("fit"):
        desk.view_of("fit").clear()
    again = Desk.resume(restarted())
    assert again.view_of("fit") == {}
    again.undo()
    assert again.view_of("fit") == {"place1": ["careful"]}


def test_a_link_to_fit_neither_replaces_nor_hides_saved_wishes(desk):
    desk.view_of("fit")["place1"] = ["careful"]
    desk.sync()
    assert Desk.at(desk.params, restarted(), "fit").view == {"place1": ["careful"]}
    linked = Desk.at(desk.params | {"place1": ["bold"]}, restarted(), "fit")
    linked.sync()
    assert (linked.view, linked.is_from_link) == ({"place1": ["bold"]}, True)
    assert Desk.resume(restarted()).view_of("fit") == {"place1": ["careful"]}


def test_a_links_version_can_become_the_saved_work_and_undo_takes_that_back(desk):
    move(desk, reward_a=2)
    linked = Desk.at(desk.params | {"set": ["reward_b=0"]}, restarted())
    linked.open(RunRef("trading"))
    linked.open(RunRef(desk.ref.ref))
    assert (returns(linked), linked.link_versions) == ([4], [])
    move(linked, reward_a=5)
    assert (len(desk.link_versions), returns(desk)) == (1, [11])
    linked.keep_version()
    again = Desk.resume(restarted())
    assert (returns(again), again.is_from_link, again.link_versions) == ([20], False, [])
    again.undo()
    assert returns(again) == [11]


@pytest.mark.parametrize(
    ("key", "text", "words"),
    [
        ("set", "nope=1", "nope=1"),
        ("set", "reward_b=high", "high"),
        ("set", "reward_b", "reward_b"),
        ("set", "discount=7", "discount"),
        ("set", "reward_b=1e308", "reward_b"),
        ("mute", "nope", "nope"),
        ("rows", "nope:a:>", "nope"),
        ("define", "[", "'['"),
        ("define", '["terms","t",{"formula":"absent"}]', "absent"),
        ("audit", "3", "audit"),
        ("outcome", "\ud800", "outcome"),
        ("advantage", "nope", "nope"),
        ("base_set", "nope=1", "nope=1"),
        ("base_spec", "nope", "nope"),
        ("read", "reward=nope", "reward=nope"),
        ("read", "nope", "nope"),
    ],
)
def test_a_bad_part_of_a_link_is_named_and_the_rest_applies(log, key, text, words):
    link = {"run": [log], "read": ["episode=lap"], "set": ["reward_a=2"]}
    link[key] = [text, *link.get(key, [])]
    desk = Desk.at(link, restarted())
    desk.sync()
    assert returns(desk) == returns(Desk.resume(restarted())) == [4, 7]
    assert words in told(desk) + " ".join(desk.remarks)


def test_edits_that_need_each_other_survive_a_bad_one_and_so_do_many():
    definitions = [["terms", "more", {"formula": "top"}], ["terms", "bad", {"formula": "absent"}]]
    link = {
        "run": ["trading"],
        "define": [json.dumps(it) for it in [*definitions, ["params", "top", {"value": 3}]]],
        "rows": ["pnl_tier:new:>"],
        "set": [*(f"no{it}=1" for it in range(2000)), "pnl_tier.new.threshold=4", "pnl_tier.new.value=5", "more=6"],
    }
    knobs = Desk.at(link).spec.knobs
    assert [knobs.get(it) for it in ("top", "pnl_tier.new.threshold", "pnl_tier.new.value", "more")] == [3, 4, 5, 6]


def test_a_mapping_and_its_edits_come_back_with_the_run(desk, log):
    desk.remap(BY_LAP)
    move(desk, reward_a=2, reward_b=0)
    desk.remap(BY_LAP | {"terms": "reward_a"})
    assert (desk.spec.knobs["reward_a"], "reward_b=0.0" in desk.remarks[0]) == (2, True)
    desk.open(RunRef("trading"))
    again = Desk.resume(restarted())
    again.open(RunRef(log))
    assert [title for title in again.runs().values() if "log" in title] == ["log.csv"]
    again.undo()
    assert (returns(again), again.remarks) == ([2, 6], [])
    assert again.work_on(log) == ["its mapping", "edits to 1 reward", "its undo history"]


def test_a_log_that_no_longer_fits_its_mapping_or_is_gone_keeps_its_work(desk, write):
    move(desk, reward_a=2)
    write("log.csv", LOG.replace("level", "episode"))
    again = Desk.resume(restarted())
    assert (returns(again), "saved mapping" in told(again)) == ([11], True)
    Path(desk.ref.ref).unlink()
    again = Desk.resume(restarted())
    assert (again.ref.ref, "'log.csv' can't be opened" in told(again)) == ("trading", True)


def test_edits_do_not_follow_over_a_runs_own(desk):
    twin = RunRef(data_folder.store_file("log.csv", LOG.encode()), desk.ref.read)
    first = RunRef(desk.ref.ref)
    move(desk, reward_a=2)
    desk.open(twin)
    assert returns(desk) == [11]
    move(desk, reward_a=3)
    desk.open(first)
    assert returns(desk) == [11]


def test_the_command_line_wins_once_and_destroys_nothing(desk, log, write):
    move(desk, reward_a=2)
    desk.open(RunRef("trading"))
    spec = str(write("mine.toml", 'terms.b.formula = "reward_b"'))
    server.start_with(CommandLine([log], BY_LAP, spec))
    workspace = restarted()
    started = Desk.resume(workspace)
    assert (returns(started), "saved mapping" in told(started)) == ([2, 1], True)
    started.undo()
    started.undo()
    started.sync()
    assert returns(started) == returns(Desk.resume(workspace)) == [11]


def test_saving_over_a_reward_moves_neither_the_baseline_nor_the_history(desk):
    saved = named.NamedRewards(desk.folder)
    ref = saved.add("mine", 'terms.a.formula = "reward_a"')
    desk.use(ref)
    desk.pin()
    move(desk, a=2)
    move(desk, a=3)
    saved.save(ref, desk.spec.to_toml(), desk.original)
    desk.saved_as(ref)
    again = Desk.resume(restarted())
    assert (returns(again), again.baseline_scores().returns.tolist(), again.edited_rewards) == ([12], [4], [])
    again.undo()
    again.undo()
    assert returns(again) == [4]


def test_a_late_edit_lands_on_the_run_that_it_was_meant_for(desk):
    left = desk.ref
    desk.open(RunRef("trading"))
    with desk.visiting(left, "own"):
        move(desk, reward_a=2)
    assert (desk.ref.ref, desk.work.past) == ("trading", [])
    desk.open(left)
    assert returns(desk) == [11]


def test_a_tab_on_a_deleted_run_moves_on_and_does_not_save_it_back():
    ref = data_folder.store_file("log.csv", LOG.encode())
    desk, other = (Desk.at({"run": [ref]}, restarted()) for _ in range(2))
    move(desk, reward_a=2)
    other.sync()
    desk.forget(ref)
    data_folder.discard(ref)
    move(other, reward_a=3)
    other.sync()
    assert (other.ref.ref, "deleted" in told(other)) == ("trading", True)
    assert (other.work_on(ref), other.workspace.runs()) == ([], ["trading"])


def test_compare_follows_a_renamed_reward(desk):
    saved = named.NamedRewards(desk.folder)
    old = saved.add("mine", 'terms.a.formula = "reward_a"')
    desk.view_of("compare")["reward"] = ["own", old, f"unedited:{old}"]
    new = saved.rename(old, "ours")
    desk.rename_reward(old, new)
    for one in (desk, Desk.resume(restarted())):
        assert one.view_of("compare")["reward"] == ["own", new, f"unedited:{new}"]
