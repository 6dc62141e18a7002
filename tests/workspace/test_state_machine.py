"""Two tabs do thousands of random things to one workspace, and a model of plain dicts says what each must show.

An edit is a fact, such as ("weight", "reward_a"): 17. No value is used twice, so none can pass for another.
"""

import json
import os
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from rewards.analysis.audit.section import with_audit
from rewards.workspace import named
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.library import RunRef
from rewards.workspace.saving import store

LOGS = {  # the first two have one reward, so edits may follow from one to the other
    "log.csv": "episode,reward_a,reward_b,reward_c,reward\n0,1,2,4,7\n1,3,1,1,5\n",
    "again/log.csv": "episode,reward_a,reward_b,reward_c,reward\n0,2,2,1,5\n1,1,5,2,8\n",
    "other.csv": "episode,reward_a,reward_b,reward_c,reward\n0,1,3,4,8\n1,3,1,2,6\n",
}
MAPPINGS = ["", "reward_a,reward_b", "reward_a,reward_c"]
UPLOAD = {("weight", "reward_a"): 0.5, ("weight", "reward_b"): 0.25, ("mute", "reward_b"): True}
DONE = Counter()

TABS, PICKS = st.integers(0, 1), st.integers(0, 11)


def pick(options, number):
    options = list(options)
    return options[number % len(options)]


def facts_of(spec):
    facts = {("weight", name): spec.knobs[name] for name in spec.model.terms if name != "added"}
    facts |= {("mute", bucket): True for bucket in spec.model.mute}
    facts |= {("expect", text): True for text in spec.model.audit.expect}
    return facts | ({("formula", "added"): spec.model.terms["added"].formula} if "added" in spec.model.terms else {})


def toml_of(facts):
    def names(kind):
        return json.dumps([name for it, name in facts if it == kind])

    lines = [f"mute = {names('mute')}", f"audit.expect = {names('expect')}"]
    for (kind, name), value in facts.items():
        if kind == "weight":
            lines.append(f'terms.{name} = {{ formula = "{name.replace("_z", "_a")}", weight = {value} }}')
        elif kind == "formula":
            lines.append(f'terms.{name}.formula = "{value}"')
    return "\n".join(lines)


@dataclass
class Line:
    """One version of a run's work. `work` has "mapping", "baseline", and (reward, kind, name) for each edit."""

    work: dict
    is_saved: bool = True
    is_own: bool = False  # the user has done something in it
    trail: list = field(default_factory=list)  # what Undo must lead to, while only one tab acts
    actor: int | None = None


@dataclass
class Tab:
    desk: Desk
    line: Line
    seen: dict  # the line's work when this tab last ran
    reward: str


class Tabs(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = tempfile.TemporaryDirectory()
        os.environ["REWARD_DESK_HOME"] = self.home.name
        self.workspace = store.Workspace(store.folder_of(None))
        self.runs = [str(Path(os.environ["LOGS"]) / name) for name in LOGS]
        self.numbers = count(2)
        self.files = {data_folder.store_file("mine.toml", toml_of(UPLOAD).encode()): UPLOAD}
        self.lines = {}
        self.tabs = [None, None]
        for at in (0, 1):
            self.follow_link(at, {"run": [self.runs[0]]}, "own", self.fresh())

    def teardown(self):
        """After one more restart, every saved edit is in its file."""
        for (run, name), line in self.lines.items():
            if line.is_saved:
                desk = Desk.at({"run": [run]}, store.Workspace(self.workspace.folder))
                desk.open_version(name)
                for reward in ["own", *self.files]:
                    assert facts_of(desk.draft_of(reward).spec) == self.expected(line.work, reward)[0]
        self.home.cleanup()

    # The model

    def fresh(self):
        return {"mapping": "", "baseline": ("own", {})}

    def unedited(self, mapping, reward):
        if reward != "own":
            return self.files[reward]
        return {("weight", name): 1 for name in (mapping or "reward_a,reward_b,reward_c").split(",")}

    def applied(self, facts, edits):
        """The facts after the edits that fit, and those that don't."""
        fits = {key: it for key, it in edits.items() if key[0] in ("formula", "expect") or ("weight", key[1]) in facts}
        return {key: it for key, it in (facts | fits).items() if it}, {key: edits[key] for key in edits.keys() - fits}

    def edits(self, work, reward):
        return {key[1:]: value for key, value in work.items() if key[0] == reward}

    def with_edits(self, work, reward, edits):
        others = {key: value for key, value in work.items() if key[0] != reward}
        return others | {(reward, *key): value for key, value in edits.items()}

    def expected(self, work, reward):
        return self.applied(self.unedited(work["mapping"], reward), self.edits(work, reward))

    def shown(self, tab):
        return self.expected(tab.seen, tab.reward)

    def fitting(self, tab):
        set_aside = self.shown(tab)[1]
        return {key: value for key, value in self.edits(tab.seen, tab.reward).items() if key not in set_aside}

    def did(self, at, what, work, reward=None, *, is_undo=False):
        """A tab has made `work` of what it saw. Only the difference may reach the line, and a clash must be told."""
        DONE[what] += 1
        tab = self.tabs[at]
        line, reward = tab.line, reward or tab.reward
        changed = [key for key in {**tab.seen, **work} if work.get(key) != tab.seen.get(key)]
        if any(line.work.get(key) not in (tab.seen.get(key), work.get(key)) for key in changed):
            DONE["clash"] += 1
            assert any("Another tab" in notice.text for notice in tab.desk.notices)
        if line.actor != at or line.work != tab.seen:
            line.trail, line.actor = [], at
        elif not is_undo:  # what may have changed nothing leaves the next Undo open
            line.trail = [*line.trail, (tab.seen, tab.reward)] if changed or reward != tab.reward else []
        line.work = {
            key: it for key, it in (line.work | {key: work.get(key) for key in changed}).items() if it is not None
        }
        line.is_own |= bool(changed)
        line.is_saved |= bool(changed)
        tab.reward = reward
        self.rerun(at)

    def arrived(self, at, desk, reward, work):
        """A tab is now on some version of a run. One that the model has not met starts as `work`."""
        desk.sync()
        key = desk.ref.ref, desk.work.name
        line = self.lines.setdefault(key, Line(work, is_saved=not desk.is_from_link))
        if line.actor != at or (self.tabs[1 - at] and self.tabs[1 - at].line is line) or not line.is_saved:
            line.trail = []
        self.tabs[at] = Tab(desk, line, line.work, reward)
        return line

    def follow_link(self, at, params, reward, work):
        """`work` is what the link says. It is shown, and no edit that was saved is the worse for it."""
        desk = Desk.at(params, self.workspace)
        main = self.lines.get((desk.ref.ref, "main"), Line(self.fresh()))
        beside_others = self.with_edits(
            main.work | {key: work[key] for key in self.fresh()}, reward, self.edits(work, reward)
        )
        line = self.arrived(at, desk, reward, beside_others)
        if not line.is_own and len(line.work) == len(self.fresh()):
            line.work = self.tabs[at].seen = beside_others
        assert [self.edits(line.work, reward), *map(line.work.get, self.fresh())] == [
            self.edits(work, reward),
            *map(work.get, self.fresh()),
        ]
        line.is_own |= len(line.work) > len(self.fresh())

    @invariant()
    def each_tab_shows_its_work_and_names_what_does_not_fit(self):
        for tab in self.tabs:
            desk = tab.desk
            facts, set_aside = self.shown(tab)
            assert (desk.setting.current.ref, facts_of(desk.spec)) == (tab.reward, facts)
            assert dict(desk.ref.read).get("terms", "") == tab.seen["mapping"]
            assert [name for _, name in set_aside if name not in " ".join(desk.remarks)] == []
            DONE["set aside"] += bool(set_aside)
            reward, edits = tab.seen["baseline"]
            facts, _ = self.applied(self.unedited(tab.seen["mapping"], reward), edits)
            assert facts_of(desk.setting.baseline.spec) == facts

    # What a user does

    @initialize(number=PICKS, run=PICKS, has_a_file=st.booleans())
    def begin_with_a_clash(self, number, run, has_a_file):
        if has_a_file:  # or else the rules on files would seldom be reached
            self.save_as(0)
            self.rerun(1)
        self.move_sliders(0, number, [])
        self.move_sliders(1, number, [])
        self.switch_run(1, run)

    @rule(at=TABS)
    def rerun(self, at):
        tab = self.tabs[at]
        tab.desk.sync()
        tab.desk.notices.clear()
        tab.seen = tab.line.work

    @rule(at=TABS, number=PICKS, more=st.lists(PICKS, max_size=2))
    def move_sliders(self, at, number, more):
        for one in [number, *more]:
            tab = self.tabs[at]
            name = pick((name for kind, name in self.shown(tab)[0] if kind == "weight"), one)
            value = next(self.numbers)
            tab.desk.edit(tab.desk.spec.set({name: value}))
            self.did(at, "edit", tab.seen | {(tab.reward, "weight", name): value})

    @rule(at=TABS, number=PICKS)
    def toggle_mute(self, at, number):
        tab = self.tabs[at]
        facts = self.shown(tab)[0]
        name = pick((name for kind, name in facts if kind == "weight" and name != "reward_z"), number)
        tab.desk.edit(tab.desk.spec.mute({*tab.desk.spec.model.mute} ^ {name}))
        key, is_muted = (tab.reward, "mute", name), ("mute", name) not in facts
        work = {other: value for other, value in tab.seen.items() if other != key}
        self.did(at, "edit", work if key in tab.seen else work | {key: is_muted})

    @rule(at=TABS)
    def write_a_term(self, at):
        tab, formula = self.tabs[at], f"reward_a + {next(self.numbers)}"
        tab.desk.edit(tab.desk.spec.with_entries({("terms", "added"): {"formula": formula}}))
        self.did(at, "edit", tab.seen | {(tab.reward, "formula", "added"): formula})

    @rule(at=TABS)
    def expect_an_order(self, at):
        tab, text = self.tabs[at], f"p{next(self.numbers)} > q"
        tab.desk.edit(with_audit(tab.desk.spec, {"expect": [*tab.desk.spec.model.audit.expect, text]}))
        self.did(at, "edit", tab.seen | {(tab.reward, "expect", text): True})

    @rule(at=TABS, number=PICKS)
    def choose_a_reward(self, at, number):
        tab, reward = self.tabs[at], pick(["own", *self.files], number)
        before = tab.desk.spec
        carried = {}
        if reward == "own" and not self.edits(tab.seen, "own"):  # it takes over the weights on which the two agree
            own, left = (self.unedited(tab.seen["mapping"], it) for it in ("own", tab.reward))
            agreed = [key for key in own if left.get(key) == 1 != before.knobs[key[1]]]
            carried = {("own", *key): before.knobs[key[1]] for key in agreed}
        tab.desk.use(reward)
        self.did(at, "reward", tab.seen | carried, reward)

    @rule(at=TABS, mapping=st.sampled_from(MAPPINGS))
    def map_the_log(self, at, mapping):
        tab = self.tabs[at]
        tab.desk.remap({"terms": mapping} if mapping else {})
        self.did(at, "mapping", tab.seen | {"mapping": mapping})

    @rule(at=TABS)
    def pin(self, at):
        tab = self.tabs[at]
        tab.desk.pin()
        self.did(at, "pin", tab.seen | {"baseline": (tab.reward, self.fitting(tab))})

    @rule(at=TABS)
    def reset(self, at):
        tab = self.tabs[at]
        reward, edits = tab.seen["baseline"]
        _, set_aside = self.applied(self.unedited(tab.seen["mapping"], reward), edits)
        tab.desk.reset()
        assert tab.desk.notices or reward == tab.reward or not self.edits(tab.seen, reward)
        fitting = {key: value for key, value in edits.items() if key not in set_aside}
        self.did(at, "reset", self.with_edits(tab.seen, reward, fitting), reward)

    @rule(at=TABS)
    def undo(self, at):
        tab = self.tabs[at]
        if tab.line.actor == at and tab.line.trail:
            tab.desk.undo()
            self.did(at, "undo", *tab.line.trail.pop(), is_undo=True)
            return
        self.rerun(at)
        if tab.desk.work.past:  # wherever that leads, Redo comes back
            tab.desk.undo()
            tab.desk.redo()
            tab.line.is_saved |= not tab.desk.work.is_visit
            tab.line.actor, tab.line.trail = at, []
            DONE["undo"] += 1

    @rule(at=TABS, number=PICKS)
    def switch_run(self, at, number):
        self.rerun(at)
        tab, run = self.tabs[at], pick(self.runs, number)
        if run == tab.desk.ref.ref:
            return
        DONE["run"] += 1
        tab.desk.open(RunRef(run))
        line = self.arrived(at, tab.desk, tab.desk.setting.current.ref, self.fresh())
        if tab.desk.work.borrowed and self.has_rewards_of(tab):
            assert not line.is_own
            DONE["follow"] += 1
            line.work = self.tabs[at].seen = tab.seen | {"mapping": line.work["mapping"]}
            line.trail = []

    def has_rewards_of(self, left):
        """Whether the desk's edits are now those that it had on the run that it has left."""
        desk = left.desk
        work = left.seen | {"mapping": dict(desk.ref.read).get("terms", "")}
        rewards = ["own", *self.files]
        reward, edits = work["baseline"]
        baseline = self.applied(self.unedited(work["mapping"], reward), edits)[0]
        return (desk.setting.baseline.ref, facts_of(desk.setting.baseline.spec)) == (reward, baseline) and all(
            facts_of(desk.draft_of(it).spec) == self.expected(work, it)[0] for it in rewards
        )

    @rule(at=TABS)
    def reload(self, at):
        DONE["reload"] += 1
        tab = self.tabs[at]
        self.follow_link(at, tab.desk.params, tab.reward, tab.seen)

    @precondition(lambda self: self.workspace.started or any(tab.desk.work.past for tab in self.tabs))
    @rule(number=PICKS)
    def restart(self, number):
        DONE["restart"] += 1
        self.workspace = store.Workspace(self.workspace.folder)
        self.reload(number % 2)
        self.reload(1 - number % 2)

    @rule(at=TABS, number=PICKS, with_bad_part=st.booleans())
    def open_a_link(self, at, number, with_bad_part):
        DONE["link"] += 1
        edits = {name: next(self.numbers) for name in ["reward_a", "unknown"][: 1 + with_bad_part]}
        params = {"run": [pick(self.runs, number)], "set": [f"{name}={value}" for name, value in edits.items()]}
        self.follow_link(at, params, "own", self.fresh() | {("own", "weight", name): it for name, it in edits.items()})

    @rule(at=TABS)
    def open_the_start_address(self, at):
        DONE["start"] += 1
        desk = Desk.resume(self.workspace)
        assert self.lines[desk.ref.ref, desk.work.name].is_saved
        self.arrived(at, desk, desk.setting.current.ref, None).trail = []

    @rule(at=TABS)
    def go_back_to_saved_work(self, at):
        desk = self.tabs[at].desk
        if desk.is_from_link:
            DONE["back"] += 1
            desk.open_version()
            self.arrived(at, desk, desk.setting.current.ref, None).trail = []

    @precondition(lambda self: len(self.files) < 4)
    @rule(at=TABS)
    def save_as(self, at):
        tab = self.tabs[at]
        facts, set_aside = self.shown(tab)
        ref = named.NamedRewards(tab.desk.folder).add(f"r{next(self.numbers)}", toml_of(facts))
        self.files[ref] = facts
        tab.desk.saved_as(ref)
        self.did(at, "save as", self.with_edits(self.with_edits(tab.seen, tab.reward, {}), ref, set_aside), ref)

    @precondition(lambda self: len(self.files) > 1)
    @rule(at=TABS, number=PICKS)
    def rename(self, at, number):
        DONE["rename"] += 1
        desk, old = self.tabs[at].desk, pick(list(self.files)[1:], number)
        new = named.NamedRewards(desk.folder).rename(old, f"r{next(self.numbers)}")
        desk.rename_reward(old, new)
        self.files[new] = self.files.pop(old)
        for line in self.lines.values():
            line.work = self.with_edits(self.with_edits(line.work, new, self.edits(line.work, old)), old, {})
            if line.work["baseline"][0] == old:
                line.work["baseline"] = new, line.work["baseline"][1]
            line.trail = []
        for other, tab in enumerate(self.tabs):
            tab.reward = new if tab.reward == old else tab.reward
            self.rerun(other)

    @precondition(lambda self: len(self.files) > 1)
    @rule(number=PICKS)
    def change_a_file_on_disk(self, number):
        DONE["file"] += 1
        ref, term = pick(list(self.files)[1:], number), ("weight", "reward_z")
        facts = self.files[ref]
        self.files[ref] = (
            {key: it for key, it in facts.items() if key != term} if term in facts else facts | {term: 0.125}
        )
        named.path_of(ref).write_text(toml_of(self.files[ref]))
        for tab in self.tabs:
            tab.desk.try_again()


def test_no_edit_is_lost_without_a_message(write, tmp_path, monkeypatch):
    monkeypatch.setattr(server, "is_private", lambda: True)
    monkeypatch.setenv("LOGS", str(tmp_path))
    (tmp_path / "again").mkdir()
    for name, text in LOGS.items():
        write(name, text)
    DONE.clear()
    amount = settings(max_examples=40, stateful_step_count=60, phases=[Phase.generate])
    for number in range(5):  # Hypothesis switches rules off at random, so one seed may miss some
        run_state_machine_as_test(seed(number)(Tabs), settings=amount)
        if len(DONE) == 18 and min(DONE.values()) > 2:
            break
    assert DONE.total() - DONE["set aside"] - DONE["clash"] > 2000
    assert (len(DONE), min(DONE.values()) > 2) == (18, True)
