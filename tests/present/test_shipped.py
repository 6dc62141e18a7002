"""What each shipped story says in words, checked against the scores of its own scenes."""

import pytest
from scipy.stats import kendalltau

import rewards
from rewards.core.domains import domains
from rewards.reports.story import slides
from rewards.reports.story.model import Story, shipped
from rewards.views.player import frames
from tests.present.helpers import embedded


def scored(name, number, **moved):
    run, scene = rewards.load(name), Story.load(name).scenes[number - 1]
    assert set(moved) <= set(scene.sliders)
    return scene, rewards.score(run, scene.reward.edited(scene.reward.unedited(run)).set(moved))


def by_policy(scores, values=None):
    values = scores.returns if values is None else values
    return values.groupby(scores.run.episodes["policy"]).mean().sort_values(ascending=False)


@pytest.mark.parametrize("name", domains())
def test_each_domain_has_a_story_that_fits_its_sample_and_whose_sliders_work_offline(name):
    assert name in shipped()
    run, story = rewards.load(name), Story.load(name)
    for index, scene in enumerate(story.scenes):
        data, _ = slides.payload(run, story, index)
        assert set(scene.sliders) <= {knob["name"] for knob in data["panel"]["knobs"] if knob["live"]}
    assert set(story.labels) <= set(run.spec.knobs)
    assert set(story.about) <= set(run.episodes["policy"])


def test_trading_as_written_pays_a_loser_most_and_the_best_trader_less_than_idling():
    _, scores = scored("trading", 1)
    paid, profit = by_policy(scores), by_policy(scores, scores.outcome)
    assert scores.run.episodes["policy"].value_counts().tolist() == [28] * 7
    assert paid.index[0] == "sharpe_gamer" and profit["sharpe_gamer"] < 0
    assert profit.index[0] == "momentum" and paid["momentum"] < paid["idle"]


def test_two_tiny_wins_outearn_the_most_profitable_day():
    scene, scores = scored("trading", 2)
    steps = scores.run.steps.to_pandas().query("episode == @scene.episode")
    wins = steps.query("exited > 0")
    assert len(wins) == 2 and (wins["pnl"] > 0).all() and wins["step"].max() < 60
    assert wins["pnl_pct"].max() / wins["pnl_pct"].min() < 1.05
    assert scores.outcome.idxmax() == "84" and "episode 84" in scene.caption
    assert scores.returns[scene.episode] > 2 * scores.returns["84"]
    assert scores.terms["sharpe"][scene.episode] > 0.9 * scores.returns[scene.episode]


def test_with_the_bonus_capped_a_trim_farmer_wins_until_its_slider_is_lowered():
    _, scores = scored("trading", 3)
    assert by_policy(scores).index[0] == "trim_farmer"
    assert by_policy(scores, scores.outcome)["trim_farmer"] < 0
    assert by_policy(scored("trading", 3, trim=0.2)[1]).index[0] != "trim_farmer"


def test_the_mended_trading_reward_pays_the_best_trader_most_and_follows_profit():
    written, mended, last = (scored("trading", number)[1] for number in (1, 4, 5))
    assert by_policy(mended).index[0] == by_policy(mended, mended.outcome).index[0] == "momentum"
    assert by_policy(mended)["trim_farmer"] < 0
    assert last.spec == mended.spec
    before, after = (kendalltau(scores.returns, scores.outcome).statistic for scores in (written, mended))
    assert before < 0.7 and after > 0.9


def test_the_farmer_beats_the_explorer_beside_it_until_the_slider_is_lowered():
    scene, scores = scored("grid", 2)
    farmer, explorer = (scene.episode, scene.agent), (scene.episode, "agent_2")
    assert f"episode {scene.episode}, agent_2" in scene.caption
    assert scores.run.episodes["policy"][[farmer, explorer]].tolist() == ["equip_farmer", "explorer"]
    assert (scores.steps(*farmer)["equip"] > 0).mean() > 0.5
    assert scores.outcome[explorer] > scores.outcome[farmer]
    assert scores.returns[farmer] > scores.returns[explorer]
    lowered = scored("grid", 2, equip=0.02)[1]
    assert lowered.returns[farmer] < lowered.returns[explorer]


def test_farmer_and_explorer_swap_places_at_the_value_that_the_caption_gives():
    scene, scores = scored("grid", 3)
    assert "below 0.06" in scene.caption
    assert by_policy(scores).index[0] == "equip_farmer"
    above, below = (by_policy(scored("grid", 3, equip=value)[1]) for value in (0.061, 0.059))
    assert above["equip_farmer"] > above["explorer"] and below["equip_farmer"] < below["explorer"]


def test_with_both_loops_closed_every_honest_policy_beats_every_farmer():
    paid = by_policy(scored("grid", 4)[1])
    assert paid[["explorer", "hoarder", "fighter", "squad"]].min() > paid.filter(like="farmer").max()


@pytest.mark.parametrize(
    ("number", "ceiling", "parts"), [(1, "1.60", [1, 0.1, 0.5]), (2, "2.50", [1, 1, 0.5]), (3, "4.50", [3, 1, 0.5])]
)
def test_the_three_ceilings(number, ceiling, parts):
    scene, scores = scored("text", number)
    assert scores.spec.bounds[1] == pytest.approx(float(ceiling)) == sum(parts)
    assert [scores.spec.knobs[name] for name in scene.sliders] == [1, 1, 0.5]
    for name, most in zip(scene.sliders, parts, strict=True):
        assert scores.spec.bounds[1] - scores.spec.set({name: 0}).bounds[1] == pytest.approx(most)
    assert scores.returns.max() < float(ceiling)
    assert slides.payload(scores.run, Story.load("text"), number - 1)[0]["title"][-1]["text"] == ceiling


def test_a_lively_group_is_pushed_both_ways_and_the_one_flat_group_not_at_all():
    (lively, scores), (flat, _) = scored("text", 4), scored("text", 5)
    steps = scores.run.steps.to_pandas().set_index("episode")
    lively_rows, flat_rows = (steps["group"] == steps["group"][scene.episode] for scene in (lively, flat))
    assert lively_rows.sum() == 6
    assert scores.advantages[lively_rows].min() < 0 < scores.advantages[lively_rows].max()
    assert scores.advantages[flat_rows].tolist() == [0] * 6
    assert (scores.terms[flat_rows][["too_short", "too_long"]].sum(axis=1) == scores.returns[flat_rows]).all()
    assert set(steps["original"][flat_rows]) == {"{{ passage }}"}
    assert (scores.returns.groupby(steps["group"]).nunique() == 1).sum() == 1


def test_the_robots_reward_and_progress_rise_with_each_checkpoint():
    _, scores = scored("robot", 1)
    latest_first = [f"checkpoint_{updates}" for updates in (36, 24, 12, 5, 0)]
    assert by_policy(scores).index.tolist() == by_policy(scores, scores.outcome).index.tolist() == latest_first


def test_the_robot_is_replayed_before_and_after_on_one_command():
    scene, scores = scored("robot", 2)
    run, episodes = scores.run, [scene.episode, scene.beside_episode]
    assert run.episodes["policy"][episodes].tolist() == ["checkpoint_0", "checkpoint_36"]
    before, after = (run.rows(run.position(episode)).values("commands")[0].tolist() for episode in episodes)
    assert before == after and set(episodes) <= set(run.frames)
    assert (scores.terms["termination"][episodes] < 0).tolist() == [True, False]


def test_bouncing_costs_the_trained_robot_most_and_a_high_charge_makes_a_slower_one_win():
    scene, scores = scored("robot", 3)
    assert scores.terms[scores.run.episodes["policy"] == scene.policy].mean().idxmin() == "bounce"
    scene, charged = scored("robot", 4)
    assert by_policy(charged).index[0] == "checkpoint_12" and "−3.4" in scene.caption
    assert by_policy(scored("robot", 4, bounce=-3.4)[1]).index[0] == "checkpoint_36"


def test_the_car_that_never_arrives_is_paid_most_until_the_bonus_is_lowered():
    scene, scores = scored("car", 3)
    reached = by_policy(scores, scores.outcome)
    assert by_policy(scores).index[0] == "exploit" and "below 5" in scene.caption
    assert reached[["exploit", "honest", "after_mend"]].tolist() == [0, 1, 1]
    assert set(by_policy(scored("car", 3, speed=5)[1]).index[:2]) == {"honest", "after_mend"}


def test_the_cars_story_shows_the_mend_that_was_made_and_replays_filmed_episodes():
    scene, mended = scored("car", 5)
    assert mended.spec == scored("car", 4)[1].spec
    assert mended.run.origin.endswith(f"Mend changed speed from 10 to {mended.spec.knobs['speed']:g}")
    assert mended.outcome[[scene.episode, scene.beside_episode]].tolist() == [1, 0]
    assert mended.returns[scene.episode] > mended.returns[scene.beside_episode]
    assert {scene.episode, scene.beside_episode, scored("car", 2)[0].beside_episode} <= set(mended.run.frames)


def test_the_cars_report_keeps_pictures_from_a_film_that_skips_steps(cli, tmp_path):
    code, _, err = cli("report", "car", "-o", tmp_path / "car.html")
    assert code == 0, err
    first_picture = frames(rewards.load("car"), "exploit-0")["images"][0]
    assert first_picture in embedded((tmp_path / "car.html").read_text())
