"""Which rewards the Compare page shows."""

from rewards.workspace.compare_choice import choice_on
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

AS_WRITTEN = "trading-as-written"


def exits(choice):
    return [(name, spec.knobs["exit"]) for name, spec in choice.request.specs]


def test_a_first_visit_shows_the_reward_the_baseline_and_the_presets_that_fit():
    desk = Desk(RunRef("trading"))
    assert choice_on(desk).chosen == ["own", AS_WRITTEN]
    desk.edit(desk.spec.set({"exit": 2}))
    assert choice_on(desk).chosen == ["own", "unedited:own", AS_WRITTEN]
    desk.pin()
    desk.edit(desk.spec.set({"exit": 3}))
    assert exits(choice_on(desk)) == [
        ("Options trading, edited", 3),
        ("Baseline", 2),
        ("Options trading", 1),
        ("Options trading, as written", 1),
    ]


def test_a_reward_that_is_not_in_use_comes_with_its_edits():
    desk = Desk(RunRef("trading"))
    desk.use(AS_WRITTEN)
    desk.edit(desk.spec.set({"exit": 5}))
    desk.use("own")
    desk.view_of("compare")["reward"] = [AS_WRITTEN, f"unedited:{AS_WRITTEN}"]
    assert exits(choice_on(desk)) == [("Options trading, as written, edited", 5), ("Options trading, as written", 1)]


def test_what_a_link_names_in_vain_is_said_and_the_rest_is_compared():
    desk = Desk(RunRef("trading"))
    desk.view_of("compare").update(reward=["own", "grid", "named:gone", "own", AS_WRITTEN], by=["hat"])
    choice = choice_on(desk)
    assert [name for name, _ in choice.request.specs] == ["Options trading", "Options trading, as written"]
    assert ["is left out" in problem for problem in choice.problems] == [True, True]
    assert choice.request.by is None and set(choice.chosen) <= set(choice.titles)


def test_a_ninth_reward_in_a_link_is_refused():
    desk = Desk(RunRef("trading"))
    desk.view_of("compare")["reward"] = ["own", *(f"named:{number}" for number in range(7)), AS_WRITTEN]
    choice = choice_on(desk)
    assert (choice.request, len(choice.chosen)) == (None, 8)
    assert choice.problems[0] == "The link names 9 rewards. Only the first 8 can be compared."


def test_a_choice_of_none_is_no_first_visit():
    desk = Desk(RunRef("trading"))
    desk.view_of("compare")["reward"] = [""]
    assert choice_on(desk).chosen == []
