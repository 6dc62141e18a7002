"""A desk on a server that was started with --code."""

import pytest

from rewards import RewardError
from rewards.analysis.changes import changes
from rewards.analysis.shares import payments
from rewards.core.scoring.match.in_use import match_under
from rewards.reports.story import catalog, drafting, slides
from rewards.views import panel, reference
from rewards.views.colors import bucket_colors
from rewards.workspace import code_file, drafts
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.hosting.server import CommandLine
from rewards.workspace.library import RunRef
from tests.code_file import BARE_LOG, CALLING_SPEC, CODE, LOG, RAISES


@pytest.fixture
def serve(write, monkeypatch):
    """Start as a shared server would, and give a function that saves the code file."""
    monkeypatch.setattr(server, "is_private", lambda: False)
    monkeypatch.setenv(server.START_VARIABLE, "{}")

    def serve(log=LOG, code=CODE, spec=None):
        spec = spec and str(write("mine.toml", spec))
        server.start_with(CommandLine([str(write("log.csv", log))], {}, spec, str(write("walk.py", code))))
        return Desk.at({})

    return serve


@pytest.fixture
def save(write):
    def save(desk, text, name="walk.py"):
        write(name, text)
        assert desk.is_behind
        desk.try_again()

    return save


def returns(desk):
    return desk.scores().returns.tolist()


def move(desk, knobs):
    desk.edit(desk.spec.set(knobs))


@pytest.mark.parametrize("log", [LOG, BARE_LOG])
def test_it_opens_on_the_functions_and_its_link_keeps_the_edits(serve, log):
    desk = serve(log)
    assert returns(desk) == [3, -5]
    assert match_under(desk.scores()).level == ("exact" if log == LOG else "unchecked")
    move(desk, {"pace.limit": 1})
    desk.pin()
    move(desk, {"effort": 0})
    again = Desk.at(desk.params)
    assert (returns(again), again.baseline_scores().returns.tolist()) == ([4, 2], [-1, -7])
    assert [vars(change) for change in changes(desk.original, desk.setting.baseline.spec)] == [
        {"what": "Pace: limit", "before": "3", "after": "1"}
    ]


def test_the_runs_own_reward_can_be_chosen_and_can_call_a_function(serve):
    desk = serve()
    desk.use(drafts.OWN)
    assert list(Desk.at(desk.params).spec.model.terms) == ["rew_pace", "rew_effort"]
    desk.edit(drafts.with_definitions(desk.spec, {("terms", "more"): {"formula": "pace()"}}, desk.code))
    assert desk.params["set"] == ["more=1.0"]  # and not the default, which is to follow the file
    assert returns(Desk.at(desk.params)) == [3 + 4, -5 + 2]


def test_a_spec_calls_the_functions_whether_named_or_uploaded(serve, save):
    assert returns(serve(spec=CALLING_SPEC)) == [25, 15]
    desk = serve()
    desk.use(data_folder.store_file("mine.toml", CALLING_SPEC.encode()))
    save(desk, CODE.replace("np.minimum", "np.maximum"))
    assert returns(desk) == returns(Desk.at(desk.params)) == [55, 20]


def test_a_default_is_a_slider_under_its_term(serve):
    desk = serve(code=CODE.replace("effort(torque)", "effort(torque, window=20, target=0)"))
    data = panel.payload(desk.scores(), desk.baseline_scores(), desk.original)
    knobs = {knob["name"]: (knob["label"], knob["min"], knob["max"], knob["step"]) for knob in data["knobs"]}
    assert knobs["pace.limit"] == ("Limit", 0.02, 10, 0.02)
    assert knobs["effort.window"] == ("Window", 1, 100, 1)
    assert knobs["effort.target"] == ("Target", -1, 1, 0.005)
    assert [term["params"] for section in data["sections"] for term in section["terms"]] == [
        ["pace.limit"],
        ["effort.window", "effort.target"],
    ]


def test_a_save_keeps_the_edits_and_a_default_follows_unless_it_was_moved(serve, save):
    desk = serve()
    move(desk, {"effort": -2})
    save(desk, CODE.replace("3.0", "4.0"))
    assert returns(desk) == [2 * 5 - 2 * 5, 2 * 2 - 2 * 9]
    move(desk, {"pace.limit": 1})
    save(desk, CODE.replace("3.0", "0.5").replace("torque**2", "torque"))
    assert returns(desk) == [2 * 2 - 2 * 3, 2 * 1 - 2 * 3]
    desk.undo()  # the slider, and not the save
    assert returns(desk) == [2 * 1 - 2 * 3, 2 * 0.5 - 2 * 3]


def baseline_returns(desk):
    return desk.baseline_scores().returns.tolist()


def changed(desk):
    return [change.what for change in changes(desk.setting.baseline.spec, desk.spec)]


TENFOLD = CODE.replace("torque**2", "10 * torque**2")


@pytest.mark.parametrize("log", [LOG, BARE_LOG])
def test_the_baseline_keeps_the_code_that_it_was_taken_with(serve, save, log):
    desk = serve(log)
    move(desk, {"pace": 3})
    desk.pin()
    save(desk, TENFOLD)
    for one in (desk, Desk.at(desk.params)):
        assert (returns(one), baseline_returns(one)) == ([12 - 50, 6 - 90], [12 - 5, 6 - 9])
        assert (changed(one), one.remarks) == (["Code: effort()"], [])
    desk.pin()
    assert (baseline_returns(desk), changed(desk)) == ([12 - 50, 6 - 90], [])
    desk.undo()
    assert (returns(desk), baseline_returns(desk)) == ([12 - 50, 6 - 90], [12 - 5, 6 - 9])
    desk.open(RunRef(data_folder.store_file("more.csv", b"speed,torque\n5,1\n")))
    assert (returns(desk), baseline_returns(desk)) == ([9 - 10], [9 - 1])


def test_reset_takes_the_baselines_numbers_and_leaves_the_code_as_saved(serve, save):
    desk = serve()
    move(desk, {"effort": -2})
    save(desk, TENFOLD.replace('"pace": 2', '"pace": 5'))
    assert changed(desk) == ["Pace", "Effort", "Code: effort()"]
    desk.reset()
    assert (returns(desk), baseline_returns(desk), changed(desk)) == ([8 - 50, 4 - 90], [3, -5], ["Code: effort()"])


def test_after_a_restart_a_link_says_if_its_baselines_code_is_gone(serve, save):
    desk = serve()
    save(desk, TENFOLD)
    link = desk.params
    desk.pin()
    pinned = desk.params
    code_file._code_file.cache_clear()
    moved = Desk.at(link)
    assert baseline_returns(moved) == [8 - 50, 4 - 90]
    assert "earlier version of your code" in moved.notices[0].text
    code_file._code_file.cache_clear()
    assert Desk.at(pinned).notices == []


def test_a_spec_and_its_code_may_be_rewritten_together(serve, save, write):
    desk = serve(spec=CALLING_SPEC)
    write("mine.toml", CALLING_SPEC.replace("pace(", "gait(").replace("1.5", "1.0"))
    save(desk, CODE.replace("pace", "gait"))
    assert (desk.work.problem, returns(desk), baseline_returns(desk)) == (None, [20, 10], [25, 15])


def test_a_term_that_a_save_adds_repaints_no_other(serve, save):
    desk = serve(BARE_LOG)
    before = bucket_colors(desk.scores(), desk.baseline_scores())
    save(desk, CODE.replace('{"pace"', '{"alive": 1, "pace"') + "def alive(speed):\n    return speed\n")
    after = bucket_colors(desk.scores(), desk.baseline_scores())
    assert before.items() < after.items()
    assert after["alive"] not in before.values()


def test_a_term_from_edit_that_calls_a_renamed_function_is_set_aside_and_the_file_is_not_blamed(serve, save):
    desk = serve()
    entries = {
        ("params", "top"): {"value": 1.0},
        ("terms", "slip"): {"formula": "pace(limit=top)", "weight": 10},
        ("terms", "more"): {"formula": "top * speed"},
    }
    desk.edit(drafts.with_definitions(desk.spec, entries, desk.code))
    link = desk.params
    save(desk, CODE.replace("pace", "gait"))
    for one in (desk, Desk.at(link)):
        assert (one.work.problem, returns(one)) == (None, [3 + 5, -5 + 2])
        (remark,) = one.remarks
        assert "'slip', 'pace(limit=top)', is set aside: there is no function or tier table 'pace'" in remark
        assert "line" not in remark
    save(desk, CODE)
    assert (returns(desk), desk.remarks) == ([3 + 5 + 20, -5 + 2 + 10], [])


def test_edits_preview_and_tune_count_the_same_steps(serve):
    desk = serve(code="import numpy as np\ndef near(speed):\n    return np.exp(-10 * speed)\n")  # e^-40 is rounding
    move(desk, {"near": 1e6})
    (term,) = panel.payload(desk.scores(), desk.baseline_scores(), desk.original)["terms"]
    assert term["fired"] == 2
    assert payments(desk.run, desk.spec, "near") == pytest.approx([45.39993, 0.002061154])


def test_an_edit_of_a_knob_that_is_gone_is_said_and_comes_back_with_it(serve, save):
    desk = serve()
    desk.edit(desk.spec.set({"pace.limit": 1, "pace": 3}).mute(["effort"]))
    link = desk.params
    save(desk, "def pace(speed):\n    return speed\n")
    for one in (desk, Desk.at(link)):
        assert returns(one) == [15, 6]
        assert "pace.limit=1.0, effort" in one.remarks[0]
    save(desk, CODE)
    assert (desk.params, desk.remarks) == (link, [])


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        (RAISES, ["walk.py, line 12", "effort()", "episode 1", "ZeroDivisionError"]),
        (CODE.replace("(torque):", "(torque)"), ["walk.py, line 11", "SyntaxError"]),
        (CODE.replace("torque", "torgue"), ["torgue"]),
        ("", ["no public function"]),
    ],
)
def test_a_broken_save_costs_nothing_even_across_a_reload(serve, save, broken, words):
    desk = serve()
    move(desk, {"pace": 3})
    save(desk, broken)
    reloaded = Desk.at(desk.params)
    for one in (desk, reloaded):
        assert [word for word in words if word not in str(one.work.problem)] == []
        move(one, {"pace.limit": 4})
        assert returns(one) == [15 - 5, 6 - 9]
    save(desk, CODE.replace("torque**2", "torque"))
    reloaded.try_again()
    for one in (desk, reloaded):
        assert (one.work.problem, returns(one)) == (None, [15 - 3, 6 - 3])


def test_a_link_waits_for_a_file_that_has_never_worked(serve, save):
    link = serve(code=RAISES).params | {"set": ["pace=3.0"]}
    desk = Desk.at(link)
    assert desk.params == link
    with pytest.raises(RewardError, match="episode 1"):
        desk.scores()
    desk.open(RunRef("trading"))
    assert (desk.work.problem, desk.spec.name) == (None, "Options trading")
    desk.open(RunRef(link["run"][0]))
    save(desk, CODE)
    assert returns(desk) == [12 - 5, 6 - 9]


def test_a_module_that_the_file_imports_is_followed_too(serve, save, write):
    write("walk_scale.py", "SCALE = 1\n")
    desk = serve(code="from walk_scale import SCALE\ndef pace(speed):\n    return SCALE * speed\n")
    save(desk, "SCALE = 10\n", "walk_scale.py")
    assert returns(desk) == [50, 20]


def test_the_reward_and_its_edits_follow_to_another_run_with_its_signals(serve):
    desk = serve()
    move(desk, {"pace": 3})
    desk.open(RunRef(data_folder.store_file("more.csv", b"speed,torque\n5,1\n")))
    assert returns(desk) == [9 - 1]


def test_a_stored_story_is_shown_with_the_code(serve):
    desk = serve()
    move(desk, {"pace.limit": 1})
    catalog.keep(desk, drafting.draft(desk.run, desk.spec, desk.setting.baseline.spec))
    story = catalog.story_at(desk, catalog.chosen(desk))
    data, _ = slides.payload(desk.run, story, 0)
    assert data["reward"] == "walk, adjusted"
    assert {knob["name"]: knob["value"] for knob in data["panel"]["knobs"]}["pace.limit"] == 1


def test_edit_lists_each_signal_once_with_its_shape_and_the_functions(serve):
    desk = serve("episode,speed,torque,joint_0,joint_1,joint_2,remark\n0,1,1,0,0,0,fine\n0,1,1,0,0,0,slow\n")
    shapes = dict(reference.signals(desk.run, desk.spec)[["Signal", "Shape"]].to_numpy())
    assert (shapes["joint"], shapes["speed"], shapes["remark"]) == ("array of 3", "number", "text")
    assert "joint_0" not in shapes
    about = dict(reference.signals(desk.run, desk.spec)[["Signal", "About"]].to_numpy())
    assert [about[name] for name in ("joint", "speed", "remark")] == [
        f"First step: {it}" for it in ("0, 0, 0", 1, "'fine'")
    ]
    functions = reference.functions(desk.spec, desk.code)
    assert functions.iloc[0].tolist() == ["pace(speed, limit=3)", "Speed, up to a limit. (walk.py, line 6)"]
    assert functions["About"].all()
    assert reference.found(functions, "UP TO a limit.")["Function"].tolist() == ["pace(speed, limit=3)"]
