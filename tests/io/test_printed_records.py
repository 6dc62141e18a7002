"""What training loops print, a record on one line or over several. The values are worked out here."""

import pytest

from rewards import RewardError, load, score

RETURNS = [12.5, -3.0, 40.0, 7.25]
LENGTHS = [31, 12, 55, 20]


@pytest.fixture
def opened(tmp_path):
    def open_text(text, **read):
        (tmp_path / "train.log").write_text(text, encoding="utf-8")
        return load(tmp_path / "train.log", read)

    return open_text


def records(form):
    rows = enumerate(zip(RETURNS, LENGTHS, strict=True), 1)
    return "".join(form.format(n=number, r=value, steps=length) + "\n" for number, (value, length) in rows)


def returns(run):
    return score(run).returns.tolist()


@pytest.mark.parametrize(
    "form",
    [
        "Episode {n}\nTotal reward: {r}\nSteps: {steps}\n-----",
        "=== Episode {n} ===\n  Steps: {steps}\n  Reward: {r}\n",
        "Episode {n}: reward {r}\n  steps: {steps}",
        "\x1b[32mEpisode {n}\x1b[0m -> Reward -> \x1b[1m{r}\x1b[0m, steps {steps}",
        "Ep {n} | R: {r} | steps: {steps}",
        "episode={n}, return=[{r}], steps={steps}",
        "回合\uff1a{n}\uff0c奖励\uff1a{r}\uff0csteps\uff1a{steps}",
    ],
)
def test_an_episodes_figures_stay_together(opened, form):
    run = opened("Training started\n" + records(form))
    assert (run.row_kind, returns(run)) == ("episode", RETURNS)
    assert (
        run.steps[run.steps.column_names[[name.lower() for name in run.columns].index("steps")]].to_pylist() == LENGTHS
    )


def test_a_title_is_no_header(opened):
    assert returns(opened("Training DQN, on CPU\n" + records("Episode {n}, Reward: {r}"))) == RETURNS


def test_a_line_that_comes_before_its_counter_joins_no_record(opened):
    run = opened(records("fuel: {steps}\nEpisode {n} reward {r}"))
    assert (returns(run), "fuel" in run.columns) == (RETURNS, False)


def test_steps_take_the_episode_above_them_and_the_parts_below(opened):
    step = "Step {}\n  speed_reward: {}\n  fuel_penalty: {}\n  reward: {}\n"
    first, second = [(1, 4, -1, 3), (2, 7, -2, 5)], [(3, 1, -5, -4), (4, 9, -3, 6), (5, 2, 0, 2)]
    text = "".join(
        f"Episode {episode}\n" + "".join(step.format(*row) for row in rows)
        for episode, rows in ((7, first), (8, second))
    )
    run = opened(text)
    assert score(run).returns.to_dict() == {"7": 8, "8": 4}
    assert score(run, run.spec.set({"fuel_penalty": 0})).returns.tolist() == [11, 12]


def test_a_best_reward_that_is_printed_now_and_then_is_not_the_curve(opened):
    lines = records("Step {n}000 | Avg Reward (last 10): {r}\n  saved (avg reward: {r})").splitlines()
    del lines[3]
    assert returns(opened("\n".join(lines))) == RETURNS


def test_boxes_are_a_curve_with_their_sections_in_the_names(opened):
    rule = "-" * 30
    unpaid = f"Using cpu device\n{rule}\n| time/ |  |\n|    total_timesteps | 500 |\n{rule}\n"
    box = "| rollout/ |  |\n|    ep_rew_mean | {r} |\n| time/ |  |\n|    total_timesteps | {n}000 |"
    run = opened(unpaid + records(f"{rule}\n{box}\n{rule}"))
    assert run.row_kind == "iteration"
    assert score(run).returns.to_dict() == {"1000": 12.5, "2000": -3, "3000": 40, "4000": 7.25}


@pytest.mark.parametrize("start", ["2025-11-06 17:39:05.868 | INFO | main:22 - ", "2025-11-06 17:39:05,868 - INFO - "])
def test_a_loggers_first_line_is_no_header(opened, start):
    text = f"{start}Logger ready\n{start}Config ready | seed is fixed\n" + records(start + "episode={n} reward={r}")
    assert returns(opened(text)) == RETURNS


def test_a_box_that_is_cut_off_is_named(opened):
    rule = "-" * 30
    box = "| rollout/ |  |\n|    ep_rew_mean | {r} |\n| time/ |  |\n|    total_timesteps | {n}000 |"
    text = records(f"{rule}\n{box}\n{rule}")
    assert "Left out" not in " ".join(opened(text).notes)
    for cut, kept in ((text.split("\n", 2)[2], RETURNS[1:]), (text.rstrip("-\n"), RETURNS[:-1])):
        assert returns(opened(cut)) == kept
        assert "Left out: 2 figures, in a box that is cut off" in " ".join(opened(cut).notes)


def test_a_table_drawn_with_rules_is_no_box(opened):
    rule = "-" * 20 + "\n"
    with pytest.raises(RewardError, match="fields where the header has"):
        opened(f"{rule}| episode | reward |\n{rule}" + records("| {n} | {r} |") + rule)


def test_rsl_rls_iterations_have_their_terms(opened):
    form = (
        "####\n Learning iteration {n}/50\n\n Mean reward: {r}\n Episode_Reward/pace: {r}\n Episode_Reward/alive: 0.0\n"
        "----\n Total timesteps: {n}000"
    )
    run = opened(records(form))
    assert (run.row_kind, returns(run), list(run.spec.model.terms)) == ("iteration", RETURNS, ["pace", "alive"])


def test_sb3s_evaluations_are_means(opened):
    run = opened(records("Eval num_timesteps={n}000, episode_reward={r} +/- 3.20\nEpisode length: {steps}.00 +/- 0.00"))
    assert (run.row_kind, returns(run)) == ("iteration", RETURNS)


def test_a_number_with_no_name_is_the_reward_and_a_note_says_so(opened):
    run = opened(records("Episode {n}: {r}"))
    assert returns(run) == RETURNS
    assert "last number is taken as the reward" in " ".join(score(run).notes)


def test_figures_that_name_no_reward_are_offered(opened):
    text = records("Episode {n} | Points: {r} | Secs: {steps}")
    with pytest.raises(RewardError, match="It may be: Points, Secs"):
        score(opened(text))
    assert returns(opened(text, reward="Points")) == RETURNS
