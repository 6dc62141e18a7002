"""Named rewards on a desk, with no browser. Returns are worked out by hand from the small logs."""

from hashlib import sha256
from pathlib import Path

import pytest

import rewards
from rewards import RewardError
from rewards.core.files import stamp
from rewards.reports.offline import summary
from rewards.reports.story import catalog, slides
from rewards.workspace import library, named, named_actions
from rewards.workspace.desk import Desk
from rewards.workspace.drafts import OWN
from rewards.workspace.hosting import server
from rewards.workspace.library import RunRef
from rewards.workspace.named import NamedRewards
from rewards.workspace.reward_list import broken_rewards, usable_rewards
from rewards.workspace.saving.store import Workspace, folder_of

# Episode 0 has forward 5 and ctrl -1.5; episode 1 has 9 and -2.25.
LOG = "episode,reward_forward,reward_ctrl,reward\n0,1,-0.5,0.5\n0,4,-1,3\n1,6,-2,4\n1,3,-0.25,2.75\n"
# The same, with 1 more on every step, which no column explains.
LOG_WITH_GAP = "episode,reward_forward,reward_ctrl,reward\n0,1,-0.5,1.5\n0,4,-1,4\n1,6,-2,5\n1,3,-0.25,3.75\n"
PACE = """# Ours.

[terms.pace]   # the main one
formula = "reward_forward"
weight  = 2    # per metre

[terms.effort]
formula = "reward_ctrl"
weight  = 1
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.setenv(server.START_VARIABLE, "{}")
    monkeypatch.setattr(server, "_server_address", "127.0.0.1")
    server.start_with(server.CommandLine(project=str(folder)))
    return folder


@pytest.fixture
def log(write):
    return str(write("log.csv", LOG))


@pytest.fixture
def desk(project, log):
    return Desk(RunRef(log), workspace=Workspace(folder_of(None)))


@pytest.fixture
def pace(project, desk):
    """The file of the reward that the desk uses."""
    (project / "pace.toml").write_text(PACE)
    desk.use("project:pace")
    named_actions.follow(desk)
    return project / "pace.toml"


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


def returns(desk):
    return desk.scores().returns.tolist()


def move(desk, **knobs):
    desk.edit(desk.spec.set(knobs))


def restarted(log):
    desk = Desk(library.first_sample(), workspace=Workspace(folder_of(None)))
    desk.open(RunRef(log))
    return desk


def told(desk):
    return " ".join(notice.text for notice in desk.notices)


def test_save_as_writes_one_plain_file_that_spec_reads(desk, project, log, scored):
    move(desk, reward_ctrl=2)
    assert named_actions.has_unsaved_changes(desk)
    named_actions.save_as(desk, "low effort")
    assert not named_actions.has_unsaved_changes(desk)
    assert files_in(project) == ["low effort.toml"]
    assert str(Path(log).parent) not in (project / "low effort.toml").read_text()
    assert returns(desk) == [5 - 3, 9 - 4.5]
    assert [it["return"] for it in scored(log, "--spec", project / "low effort.toml")["episodes"]] == [2, 4.5]
    assert usable_rewards(desk)["project:low effort"] == "low effort"
    assert desk.baseline_scores().returns.tolist() == [3.5, 6.75]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_save_changes_only_the_number_and_undo_still_has_the_old_one(desk, pace, ending):
    pace.write_bytes(PACE.replace("\n", ending).encode())
    pace.chmod(0o640)
    desk.pin()
    move(desk, pace=2.5)
    named_actions.save(desk, desk.original)
    assert pace.read_bytes() == PACE.replace("= 2 ", "= 2.5 ").replace("\n", ending).encode()
    assert pace.stat().st_mode & 0o777 == 0o640
    assert desk.setting.baseline.spec.knobs["pace"] == 2
    while desk.spec.knobs["pace"] == 2.5:
        desk.undo()
    assert desk.spec.knobs["pace"] == 2


def test_a_saved_reward_keeps_the_unexplained_reward_and_the_mapping(project, write, scored):
    log = write("gap.csv", LOG_WITH_GAP.replace("episode", "trial").replace("reward\n", "pay\n"))
    desk = Desk(RunRef(str(log), (("episode", "trial"), ("reward", "pay"))))
    move(desk, reward_ctrl=2)
    named_actions.save_as(desk, "mine")
    expected = [5 - 3 + 2, 9 - 4.5 + 2]
    assert returns(desk) == pytest.approx(expected)
    assert [it["return"] for it in scored(log, "--spec", project / "mine.toml")["episodes"]] == pytest.approx(expected)

    fresh = Desk(RunRef(str(log)))
    fresh.use("project:mine")
    assert returns(fresh) == pytest.approx(expected)
    fresh.edit(fresh.spec.mute(["unexplained"]))
    named_actions.save(fresh, fresh.original)
    assert returns(fresh) == [2, 4.5]


@pytest.mark.parametrize("start", ["", 'read.reward = "reward"\n', 'read = { reward = "reward" }\n'])
@pytest.mark.parametrize("fields", [{"value": 8}, {"value": 8, "max": 9}])
def test_a_file_of_dotted_keys_takes_a_name_a_mapping_and_an_edited_param(desk, project, log, scored, start, fields):
    text = 'params.limit = 3  # m/s\nterms.over.formula = "max(0, reward_forward - limit)"\n[bands]\ngood = 1\n'
    (project / "dots.toml").write_text(start + text)
    desk.use("project:dots")
    desk.remap({"unit.reward_forward": "2"})
    desk.edit(desk.spec.with_entries({("params", "limit"): fields}))
    named_actions.save_as(desk, "more dots")
    assert "# m/s" in (project / "more dots.toml").read_text()
    assert [it["return"] for it in scored(log, "--spec", project / "more dots.toml")["episodes"]] == [0, 2 * 6 - 8]


def test_the_unexplained_reward_of_a_log_with_other_terms_is_left_out_with_a_note(project, write):
    named_actions.save_as(Desk(RunRef(str(write("gap.csv", LOG_WITH_GAP)))), "mine")
    other = (
        "episode,reward_forward,reward_ctrl,reward_alive,reward\n0,1,-0.5,2,3.5\n0,4,-1,0,4\n1,6,-2,1,6\n1,3,0,7,11\n"
    )
    scores = rewards.score(rewards.load(write("other.csv", other)), project / "mine.toml")
    assert scores.returns.tolist() == [3.5, 7]
    assert "other-unexplained" in [note.code for note in scores.coded_notes]


def test_a_reward_of_functions_is_saved_with_its_knobs(project, log, write, scored):
    code = write("mine.py", "def pace(reward_forward, cap=5.0):\n    return reward_forward.clip(max=cap)\n")
    server.start_with(server.CommandLine([log], code=str(code), project=str(project)))
    desk = Desk(RunRef(log))
    desk.edit(desk.spec.set({"pace": 2, "pace.cap": 3}))
    named_actions.save_as(desk, "capped")
    assert returns(desk) == [2 * (1 + 3), 2 * (3 + 3)]
    assert not named_actions.has_unsaved_changes(desk)
    assert str(code.parent) not in (project / "capped.toml").read_text()
    result = scored(log, "--spec", project / "capped.toml", "--code", code)
    assert [it["return"] for it in result["episodes"]] == [8, 12]


AWKWARD = [
    "../../up",
    "a/b",
    "a\\b",
    "a:b",
    ".hidden",
    "NUL",
    "x.toml",
    "end.",
    '"q" *#<b>',
    "é" * 120,
    "報酬 🎯",
    "own",
]


def test_any_name_comes_back_as_typed_and_its_file_stays_in_the_folder(desk, project):
    for name in AWKWARD:
        named_actions.save_as(desk, name)
        assert usable_rewards(desk)[desk.setting.current.ref] == name
    assert sorted(map(named.name_of, NamedRewards(desk.folder).refs)) == sorted(AWKWARD)
    files = files_in(project)
    assert len(files) == len(AWKWARD)
    assert not [
        file for file in files if file.startswith(".") or set(file) & set('\\:*"<>') or len(file.encode()) > 200
    ]


@pytest.mark.parametrize(
    ("name", "code"),
    [("CAFÉ", "already-exists"), (" cafe\u0301 ", "already-exists"), (" \n", "bad-value"), ("x" * 121, "too-large")],
)
def test_a_twin_an_empty_name_and_a_very_long_one_are_refused(desk, project, name, code):
    named_actions.save_as(desk, "café")
    with pytest.raises(RewardError) as raised:
        named_actions.save_as(desk, name)
    assert (raised.value.code, files_in(project)) == (code, ["café.toml"])


def test_other_toml_files_are_neither_listed_nor_written_over(desk, project):
    (project / "pyproject.toml").write_text('[project]\nname = "robot"\n')
    assert NamedRewards(desk.folder).refs == []
    named_actions.save_as(desk, "PyProject")
    assert (project / "pyproject.toml").read_text() == '[project]\nname = "robot"\n'
    assert [named.name_of(ref) for ref in NamedRewards(desk.folder).refs] == ["PyProject (2)"]


def test_a_rename_takes_the_edits_and_the_baseline_along_and_a_duplicate_is_as_saved(desk, pace, project, log):
    desk.pin()
    move(desk, pace=3)
    named_actions.rename(desk, "project:pace", "Pace")
    copy = named_actions.duplicate(desk, "project:Pace")
    assert files_in(project) == ["Pace copy.toml", "Pace.toml"]
    assert "weight  = 2    # per metre" in (project / "Pace copy.toml").read_text()
    again = restarted(log)
    assert (again.setting.current.ref, again.setting.baseline.ref) == ("project:Pace", "project:Pace")
    assert (again.spec.knobs["pace"], again.unedited(copy).spec.knobs["pace"]) == (3, 2)


def test_undo_and_save_take_back_a_delete_with_its_edits(desk, pace):
    move(desk, pace=3)
    named_actions.delete(desk, "project:pace", stamp(pace))
    assert (pace.exists(), desk.setting.current.ref) == (False, OWN)
    desk.undo()
    assert returns(desk) == [15 - 1.5, 27 - 2.25]
    named_actions.save(desk, desk.original)
    assert pace.read_text() == PACE.replace("= 2 ", "= 3.0 ")


def test_a_change_on_disk_is_not_saved_over_or_deleted_until_it_has_been_shown(desk, pace):
    move(desk, pace=3)
    before, theirs = stamp(pace), PACE.replace("weight  = 1", "weight  = 4")
    pace.write_text(theirs + "# more\n")
    with pytest.raises(RewardError, match="changed on disk"):
        named_actions.save(desk, desk.original)
    with pytest.raises(RewardError, match="changed on disk"):
        named_actions.delete(desk, "project:pace", before)
    named_actions.follow(desk)
    assert "from 1 to 4" in told(desk)
    assert returns(desk) == [15 - 6, 27 - 9]
    named_actions.save(desk, desk.original)
    assert pace.read_text() == theirs.replace("= 2 ", "= 3.0 ") + "# more\n"


def test_a_change_made_while_the_server_was_off_is_told_though_an_edit_hides_it(desk, pace, log):
    move(desk, pace=3)
    pace.write_text(PACE.replace("= 2 ", "= 70 "))
    again = restarted(log)
    named_actions.follow(again)
    assert "from 2 to 70" in told(again)
    assert again.spec.knobs["pace"] == 3


@pytest.mark.parametrize("text", ["<<<<<<< HEAD\n", "", PACE.replace("reward_ctrl", "no_such_column"), None])
def test_edits_outlast_a_broken_or_removed_file_and_a_restart(desk, pace, log, text):
    move(desk, pace=3)
    pace.unlink() if text is None else pace.write_text(text)
    again = restarted(log)
    named_actions.follow(again)
    assert returns(again) == [15 - 1.5, 27 - 2.25]
    assert named.fault_of("project:pace", again.run)
    if text is not None:
        with pytest.raises(RewardError, match="changed on disk"):
            named_actions.save(again, again.original)
        assert pace.read_text() == text


def test_files_that_are_not_in_use_are_told_of_too(desk, project):
    saved = NamedRewards(desk.folder)
    for name in ("kept", "gone", "hurt"):
        (project / f"{name}.toml").write_text(PACE)
    before = saved.stamps
    (project / "gone.toml").rename(project / "moved.toml")
    (project / "hurt.toml").write_text(PACE.replace("formula", "formulla"))
    named_actions.tell_of_other_files(desk, before, saved.stamps)
    gone, hurt, moved = (notice.text for notice in desk.notices)
    assert (gone, moved) == ("gone.toml was removed on disk.", "moved.toml was added on disk.")
    assert "hurt.toml, line 4" in hurt
    assert broken_rewards(desk) == {"project:hurt": "hurt"}
    assert list(usable_rewards(desk)) == [OWN, "project:kept", "project:moved"]


def test_visitors_read_the_project_and_save_in_their_own_workspaces(project, log):
    (project / "pace.toml").write_text(PACE)
    NamedRewards(folder_of(None)).workspace.joinpath("rewards").mkdir(parents=True)
    (folder_of(None) / "rewards" / "private.toml").write_text(PACE)
    server.start_with(server.CommandLine([log], project=str(project)))
    server.set_server_address("0.0.0.0")
    ann, bob = (Desk(RunRef(log), workspace=Workspace(folder_of(secret))) for secret in ("ann", "bob"))
    ann.use("project:pace")
    move(ann, pace=3)
    with pytest.raises(RewardError, match="only read"):
        named_actions.save(ann, ann.original)
    named_actions.save_as(ann, "faster")
    hers = ann.setting.current.ref
    assert hers not in usable_rewards(bob)
    bob.use(hers)  # as by a link that she sent
    assert returns(bob) == [15 - 1.5, 27 - 2.25]
    for ref in ("project:pace", hers):
        with pytest.raises(RewardError, match="only read"):
            named_actions.rename(bob, ref, "his")
        with pytest.raises(RewardError, match="only read"):
            named_actions.delete(bob, ref, stamp(named.path_of(ref)))
    for ref in ("named:local/private", "project:../project/pace", "named:../pace", "project:"):
        with pytest.raises(RewardError):
            bob.use(ref)
    assert (files_in(project), (project / "pace.toml").read_text()) == (["pace.toml"], PACE)


def test_without_a_project_rewards_live_in_the_workspace(desk, project, log):
    server.start_with(server.CommandLine())
    move(desk, reward_ctrl=2)
    named_actions.save_as(desk, "mine")
    assert (files_in(project), files_in(desk.folder / "rewards")) == ([], ["mine.toml"])
    assert returns(restarted(log)) == [2, 4.5]


def test_a_file_as_the_project_is_refused(cli, log):
    code, _, err = cli("--project", log, "--no-browser")
    assert code == 2
    assert "--project takes a folder" in err


def test_an_edit_that_a_file_has_outdated_is_called_set_aside_and_not_unsaved(desk, pace):
    desk.edit(desk.spec.set({"effort": 7}))
    pace.write_text(PACE.replace("terms.effort", "terms.strain"))
    named_actions.follow(desk)
    told = desk.notices[-1].text
    assert told.startswith("'pace' has changed on disk. Your changes that no longer fit are set aside.")
    assert "Effort removed" in told and "Strain added" in told
    assert not named_actions.has_unsaved_changes(desk)
    desk.edit(desk.spec.set({"pace": 3}))
    assert named_actions.has_unsaved_changes(desk)
    named_actions.save(desk, desk.original)
    assert "What is set aside is not in it" in desk.notices[-1].text
    assert desk.remarks and not named_actions.has_unsaved_changes(desk)


def test_a_scene_and_a_report_say_that_a_named_reward_has_edits(desk, pace):
    def said():
        story = catalog.story_at(desk, catalog.DRAFT)
        footer = slides.payload(desk.run, story, 0)[0]["reward"]
        return footer, summary.source(desk.run, desk.spec, desk.original, desk.original)["Reward"]

    assert said() == ("pace", f"pace (pace.toml, SHA-256 {sha256(pace.read_bytes()).hexdigest()[:12]}…)")
    desk.edit(desk.spec.set({"pace": 3}))
    edited = sha256(desk.spec.to_toml().encode()).hexdigest()[:12]
    assert said() == ("pace, adjusted", f"pace (pace.toml, with edits; as edited, SHA-256 {edited}…)")
