"""The gate, given what a browser would send. tests/browser/test_races.py tries it with a real one."""

import pytest
import streamlit as st
from streamlit.runtime.scriptrunner import StopException

from rewards.ui import acting, session
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef


class Tab:
    """Stands in for Streamlit's widgets and session state, and for the browser's outbox."""

    def __init__(self, state):
        self.state, self.entries, self.done = state, [], []
        self.desk = state["desk"] = Desk(RunRef("trading"))

    def button(self, label="Do", *args, **options):
        """Draws a button that notes its label and `args` in `done`, and gives its key."""
        keys = []
        options["widget"] = lambda _, key, **style: keys.append(key)
        acting.button(label, self.done.append, (label, *args), **options)
        return keys[0]

    def field(self, kind, value, accept=None, **options):
        keys = []

        def widget(_, key, **style):
            keys.append(key)
            return self.state.setdefault(key, value)

        widget.__name__ = kind
        acting.field(widget, "Field", value, accept or self.done.append, **options)
        return keys[0]

    def send(self, *keys, session_id=None):
        """As the browser does, it sends the earlier entries again too."""
        for key in keys:
            self.entries.append({"number": len(self.entries) + 1, "offer": key.rpartition("--")[2]})
        sent = {"session": session_id or acting.receipt()["session"], "entries": self.entries}
        self.state[acting.OUTBOX] = {"sent": sent}
        acting.catch_up()


@pytest.fixture
def tab(monkeypatch):
    monkeypatch.setattr(st, "session_state", {})
    return Tab(st.session_state)


def test_a_press_counts_once_until_its_button_is_drawn_again(tab):
    key = tab.button()
    tab.send(key, key)
    tab.send()
    assert tab.done == [("Do",)]
    tab.send(tab.button())
    assert (len(tab.done), acting.receipt()["done"], session.take_problems()) == (2, 3, [])


def test_each_press_of_a_button_that_repeats_counts_while_it_is_enabled(tab):
    key = tab.button(repeats=True, disabled=lambda: len(tab.done) == 3)
    tab.send(*[key] * 5)
    assert len(tab.done) == 3


def test_a_late_press_acts_on_the_item_that_it_was_drawn_for(tab):
    first = tab.button("Remove", "a", about="a")
    tab.button("Remove", "b", about="b")
    tab.send(first)
    assert tab.done == [("Remove", "a")]


@pytest.mark.parametrize(
    "change",
    [lambda desk: desk.edit(desk.spec.set({"exit": 2})), lambda desk: desk.open(RunRef("text"))],
    ids=["state", "run"],
)
def test_a_press_that_saw_something_else_is_refused_with_a_word(tab, change):
    key = tab.button("Apply fix", saw=lambda: tab.desk.spec)
    change(tab.desk)
    tab.send(key)
    [problem] = session.take_problems()
    assert tab.done == [] and "Apply fix" in problem and "not applied" in problem


def test_values_and_presses_are_applied_in_the_users_order(tab):
    field, first, second = tab.field("text_input", ""), tab.button("First"), tab.button("Second")
    tab.state[field] = "typed"
    tab.send(first, field, second)
    assert tab.done == [("First",), "typed", ("Second",)]


def test_an_old_value_that_is_sent_again_is_no_choice(tab):
    old = tab.field("selectbox", "a", options="abc")
    tab.state[old] = "b"
    tab.send()
    assert tab.field("selectbox", "b", options="abc") == old  # so it keeps the focus
    assert tab.field("selectbox", "a", options="abc") != old  # as after an undo
    tab.send()
    assert tab.done == ["b"]


def test_a_choice_by_a_text_that_has_changed_since_is_understood(tab):
    key = tab.field("selectbox", 1, options=[1, 2], format_func="Return {}".format)
    tab.field("selectbox", 1, options=[1, 2], format_func="Return {}.5".format)
    for sent in ("Return 1", "Gone", "Return 2"):
        tab.state[key] = sent
        tab.send()
    assert tab.done == [2]


@pytest.mark.parametrize(("kind", "stays"), [("text_input", True), ("number_input", False)])
def test_only_refused_text_stays_in_its_box(tab, kind, stays):
    key = tab.field(kind, 1, lambda value: tab.desk.spec.set({"discount": value}))
    tab.state[key] = 3
    tab.send()
    assert "from 0 to 1" in session.take_problems()[0]
    assert (tab.field(kind, 1) == key) == stays


def test_text_that_is_undone_before_it_is_drawn_leaves_its_box(tab):
    key = tab.field("text_input", "old")
    tab.state[key] = "new"
    tab.send()
    assert tab.done == ["new"] and tab.field("text_input", "old") != key


def test_a_late_value_lands_on_the_run_that_it_was_typed_for(tab):
    desk = tab.desk
    key = tab.field("number_input", 1.0, lambda value: desk.edit(desk.spec.set({"exit": value})))
    desk.open(RunRef("text"))
    tab.state[key] = 2.0
    tab.send()
    assert desk.params == {"run": ["text"]}
    desk.open(RunRef("trading"))
    assert desk.spec.knobs["exit"] == 2


def test_interrupted_work_is_taken_up_again_but_a_fault_is_not(tab):
    endings = [StopException, ZeroDivisionError]

    def work(_):
        raise endings.pop(0)

    tab.state[tab.field("text_input", "", work)] = "typed"
    for ending in list(endings):
        with pytest.raises(ending):
            tab.send()
    tab.send(tab.button())
    assert tab.done == [("Do",)]


def test_after_a_restart_nothing_is_applied_twice_or_dropped_without_a_word(tab):
    tab.send(tab.button(), session_id="earlier")
    assert (tab.done, acting.lost()) == ([], {})
    tab.entries.clear()
    tab.send("Do--press-0000")
    assert list(acting.lost().values()) == ["the press of a button"]


def test_edits_on_a_page_from_before_a_restart_are_named_by_their_last_values(tab):
    for number, knobs in enumerate([{"exit": 2}, {"entry": 0.5}, {"exit": -33}], 1):
        tab.entries.append({"number": number, "offer": "view-0ld", "action": {"type": "set", "knobs": knobs}})
    tab.send("Do--press-0ld")
    assert list(acting.lost().values()) == ["exit = -33", "entry = 0.5", "the press of a button"]
    assert tab.desk.spec == tab.desk.original


def test_only_an_offer_for_any_page_keeps_its_key_and_it_acts_on_the_page_that_is_open(tab):
    pages = []

    def draw():
        return tab.button(), tab.field("number_input", 1, lambda _: pages.append(tab.desk.page), any_page=True)

    own, shared = draw()
    tab.desk.page = "replay"
    other, still_shared = draw()
    assert other != own and still_shared == shared
    tab.state[shared] = 2
    tab.send()
    assert pages == ["replay"]


def test_a_kept_result_is_made_again_when_what_it_works_from_changes(tab):
    desk, made = tab.desk, []

    def times_made(inputs=0):
        return session.kept("name", inputs, lambda: made.append(None) or len(made))

    assert [times_made(), times_made(), times_made(inputs=1), times_made()] == [1, 1, 2, 3]
    changes = [
        lambda: desk.edit(desk.spec.set({"exit": 2})),
        desk.pin,
        lambda: setattr(desk, "where", "pnl > 0"),
        lambda: setattr(desk, "per", "team"),
        lambda: desk.open(RunRef("text")),
    ]
    for count, change in enumerate(changes, 4):
        change()
        assert [times_made(), times_made()] == [count, count]
