import pytest

from rewards import RewardError, Spec, score
from rewards.views import lineup, mixer, panel, player
from rewards.views.lanes import Timeline
from rewards.views.ranges import slider_ranges
from rewards.workspace import actions, library
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.library import RunRef

LOG = "episode,reward_a,reward_b,reward\n0,1,2,3.5\n1,3,1,4\n"


@pytest.fixture(autouse=True)
def private(monkeypatch):
    monkeypatch.setattr(server, "is_private", lambda: True)


@pytest.fixture
def desk():
    return Desk(RunRef("trading"))


def rows(desk, edit, **more):
    actions.apply(desk, {"type": "rows", "table": "pnl_tier", "edit": edit, **more})


def test_one_drag_is_one_undo(desk):
    for value, gesture in [(2, "a"), (3, "a"), (4, "b")]:
        actions.apply(desk, {"type": "set", "knobs": {"exit": value}, "gesture": gesture})
    seen = []
    for move in (desk.undo, desk.undo, desk.undo, desk.redo):
        move()
        seen.append(desk.spec.knobs["exit"])
    assert seen == [3, 1, 1, 3]


def test_pin_and_reset_can_be_undone(desk):
    desk.edit(desk.spec.set({"exit": 2}))
    desk.pin()
    desk.use("trading-as-written")
    desk.reset()
    assert (desk.spec.name, desk.spec.knobs["exit"]) == ("Options trading", 2)
    desk.undo()
    assert desk.spec.name == "Options trading, as written"


def test_the_url_reproduces_every_kind_of_edit(desk):
    desk.use(data_folder.store_file("mine.toml", Spec.load("trading").set({"hold": 0.001}).to_toml().encode()))
    desk.edit(desk.spec.set({"entry": 1 / 3}).mute(["risk"]))
    desk.pin()
    rows(desk, "add")
    rows(desk, "remove", row="loss_any")
    rows(desk, "move", row="loss_15", to=0)
    rows(desk, "compare", row="gain_20", op=">")
    desk.edit(desk.spec.set({"pnl_tier.tier_1.value": 9}).mute([]).with_choice("outcome", "sharpe"))
    again = Desk.at(desk.params)
    assert again.params == desk.params
    assert again.scores().returns.equals(desk.scores().returns)
    assert again.baseline_scores().returns.equals(desk.baseline_scores().returns)
    assert again.scores().outcome.name == "sharpe"


def test_a_new_row_can_match_and_changes_no_return(desk):
    before = desk.scores().returns.tolist()
    for _ in range(6):
        rows(desk, "add")
    (table,) = mixer.payload(desk.scores(), desk.baseline_scores(), desk.original, {})[0]["panel"]["tables"]
    assert [row["reachable"] for row in table["rows"]] == [True] * 17
    assert desk.scores().returns.tolist() == pytest.approx(before)


def test_bad_input_leaves_the_edits_intact(desk, write):
    desk.edit(desk.spec.set({"exit": 2}))
    before = desk.params
    for attempt in (
        lambda: desk.use(data_folder.store_file("x.toml", b'terms.t.formula = "absent"')),
        lambda: desk.open(RunRef(str(write("empty.csv", "")))),
        lambda: actions.apply(desk, {"type": "set", "knobs": {"discount": 7}}),
        lambda: actions.apply(desk, {"type": "set", "knobs": {"exit": 1e308}}),
    ):
        with pytest.raises(RewardError):
            attempt()
        assert desk.params == before


def test_edits_follow_to_a_run_with_the_same_reward_and_wait_otherwise(desk, write):
    desk.edit(desk.spec.set({"exit": 2}))
    desk.open(RunRef(str(write("log.csv", LOG))))
    assert "exit" not in desk.spec.knobs
    assert desk.scores().buckets["unexplained"].tolist() == [0.5, 0]
    desk.open(RunRef("trading"))
    assert desk.spec.knobs["exit"] == 2
    desk.open(RunRef(str(write("trades.csv", "pnl,cost\n50,100\n"))))
    assert desk.scores().terms["exit"].tolist() == [1.4]


def test_a_changed_file_is_read_again(write):
    ref = RunRef(str(write("log.csv", LOG)))
    assert len(library.open_run(ref).steps) == 2
    write("log.csv", LOG + "2,1,1,2\n")
    assert len(library.open_run(ref).steps) == 3


def test_a_shared_server_opens_only_samples_uploads_and_named_paths(write, monkeypatch):
    named, other, spec = write("named.csv", LOG), write("other.csv", LOG), write("s.toml", "[terms.t]")
    monkeypatch.setattr(server, "is_private", lambda: False)
    monkeypatch.setenv(server.START_VARIABLE, f'{{"refs": ["{named}"]}}')
    for ref in ("trading", str(named), data_folder.store_file("../up.csv", LOG.encode())):
        assert Desk(RunRef(ref)).scores().returns.size
    for params in ({"run": [str(other)]}, {"run": ["stored:../other.csv"]}):
        with pytest.raises(RewardError, match="this server is shared"):
            Desk.at(params)
    desk = Desk.at({"spec": [str(spec)]})
    assert (list(desk.spec.model.terms), "this server is shared" in desk.remarks[0]) == (["reward_a", "reward_b"], True)


def test_a_large_run_is_sampled_but_its_policy_means_are_exact(sample, monkeypatch):
    monkeypatch.setattr(mixer, "MAX_EPISODES", 10)
    scores = score(sample.replace(steps=sample.steps))  # with no charts cached
    _, bulk = mixer.payload(scores, scores, sample.spec, {})
    assert len(bulk["ids"]) == 10
    exact = scores.logged.groupby(sample.episodes["policy"], sort=False).mean()
    assert bulk["matrixMeans"] @ scores.coefficients == pytest.approx(exact.to_numpy())


def test_a_later_part_of_a_long_episode_carries_the_return_so_far(write):
    scores = Desk(RunRef(str(write("log.csv", "reward\n1\n2\n4\n")))).scores()
    window = player.windows(3, 2)[1]
    _, bulk = player.payload(scores, scores, scores.spec, [player.Pane(0, Timeline([]))], window, {})
    assert (bulk["tracks"][0]["earlier"].tolist(), bulk["tracks"][0]["matrix"].tolist()) == ([3], [[4]])


@pytest.mark.parametrize(
    ("term", "span"),
    [
        ("", (0, 5)),
        ("weight = -0.02", (-0.1, 0)),
        ("weight = 0", (-1, 1)),
        ("min = 9", (9, 14)),
        ("max = -1", (-6, -1)),
    ],
)
def test_slider_ranges(term, span):
    spec = Spec.parse(f"[terms.t]\n{term}")
    found = slider_ranges(spec.set({"t": 1000}), spec)["t"]
    assert (found["min"], found["max"]) == span


def test_a_chosen_advantage_rule_follows_to_another_preset():
    desk = Desk.at({"run": ["text"], "advantage": ["gdpo"]})
    desk.use("text-raw")
    assert (desk.spec.name, desk.params["advantage"]) == ("Text, raw", ["gdpo"])
    assert "there is no advantage rule 'foo'" in Desk.at({"run": ["text"], "advantage": ["foo"]}).remarks[0]


def test_the_text_panel_has_guards_with_guards_and_no_two_labels_alike():
    desk = Desk.at({"run": ["text"], "spec": ["text-zscore"]})
    data = panel.payload(desk.scores(), desk.baseline_scores(), desk.original)
    entries = [entry for section in data["sections"] for entry in section["terms"]]
    homes = {data["terms"][entry["term"]]["name"]: entry["params"] for entry in entries}
    assert [homes[term] for term in ("detector", "too_short", "too_long")] == [
        ["z_clip"],
        ["min_words"],
        ["max_growth"],
    ]
    assert len({it["label"] for it in data["knobs"]}) == len(data["knobs"])
    assert data["sections"][-1]["params"] == []  # one step has nothing to discount
    assert max(data["terms"][2]["curve"]["y"]) == 1


def test_a_group_keeps_the_sliders_of_terms_that_it_was_not_paid():
    desk = Desk(RunRef("text"))
    data, _ = lineup.payload(desk.scores(), desk.baseline_scores(), desk.original, 239)
    assert sum(len(section["terms"]) for section in data["panel"]["sections"]) == 7


def test_a_long_episode_says_how_it_is_pushed(write):
    rows = "0,g,1,0,1\n0,g,2,0,2\n1,g,0,1,1\n1,g,0,0,0\n2,,1,1,2\n"
    log = write("log.csv", f"episode,group,reward_a,reward_b,reward\n{rows}")
    desk = Desk.at({"run": [str(log)], "advantage": ["none"], "base_advantage": ["none"], "set": ["reward_b=7"]})
    said = [lineup.push_sentence(desk.scores(), desk.baseline_scores(), episode) for episode in range(3)]
    assert said == ["↓ Pushed down: −2.00, was +1.00", "↑ Pushed up: +2.00, was −1.00", "In no group"]
