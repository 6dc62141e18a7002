"""Functions of an episode's arrays: what they get, what they may return, and that every path agrees."""

import gymnasium
import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, Run, Spec, SpecReward, load, score
from rewards.core.run.pooling import pooled
from rewards.core.scoring.online import OnlineReward
from tests.helpers import run_of

HOPPER = """
    import numpy as np
    WEIGHTS = {"tracking_lin_vel": 1.5, "torques": -1e-5, "orientation": -1, "dof_pos_limits": -1}

    def tracking_lin_vel(commands, base_lin_vel, sigma=0.25):
        return np.exp(-((commands[:, :2] - base_lin_vel[:, :2]) ** 2).sum(1) / sigma)
    def torques(torques): return (torques**2).sum(1)
    def orientation(pitch): return pitch**2
    def dof_pos_limits(dof_pos, limit=0.6): return (np.abs(dof_pos) - limit).clip(min=0).sum(1)
"""


def steps(function, **columns):
    return score(run_of(**columns), function).steps("0").iloc[:, 0].tolist()


def online(function, rows):
    reward = OnlineReward(Spec.from_functions(function))
    return [reward.pay(row, last=row is rows[-1]).reward for row in rows]


def test_hoppers_terms_as_functions_equal_the_logged_ones(real, code):
    run = load(real / "trials" / "hopper" / "run")
    scores = score(run, Spec.from_code(code(HOPPER)))
    paid = pd.concat(scores.steps(episode) for episode, _ in run.ids)
    assert len(paid.columns) == 4
    for term in paid:
        assert paid[term].to_numpy() == pytest.approx(run.numbers(f"rew_{term}"), rel=1e-9, abs=1e-15)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: x[:, None], [1, 2, 4]),
        (lambda x: x > 1, [0, 1, 1]),
        (lambda x: [1, None, 2], [1, 0, 2]),
        (lambda x: pd.Series(x).diff(), [0, 1, 2]),
        (lambda x: x.sum(), [0, 0, 7]),
        (lambda x, last: x * last, [0, 0, 4]),
        (lambda x, bonus=None: x if bonus is None else bonus, [1, 2, 4]),
        (lambda x, y=None: x if y is None else y, [5, 6, 7]),
        (lambda said: [len(text) for text in said], [1, 0, 3]),
    ],
)
def test_results_and_arguments(function, expected):
    assert steps(function, x=[1.0, 2.0, 4.0], y=[5, 6, 7], said=["a", "", "abc"]) == expected


def test_a_one_step_episode_is_paid_the_same_either_way():
    def length(said: str):
        return len(said)

    run = run_of(episode=["a", "b"], x=[3.0, 4.0], said=["one", "three"])
    terms = score(run, {"each": lambda x: x, "whole": lambda x: x.sum(), "length": length}).terms
    assert terms.to_dict("list") == {"each": [3, 4], "whole": [3, 4], "length": [3, 5]}


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: np.diff(x), r"the shape \(2,\) on episode 0, which has 3 steps"),
        (lambda x: np.stack([x, x], 1), r"the shape \(3, 2\).*sum\(axis=1\)"),
        (lambda x: None, "returned nothing"),
        (lambda x: "1.5", "returned the str"),
        (lambda x: {"a": x}, "a function for each"),
        (lambda x: x * 1j, "should return numbers"),
    ],
)
def test_a_result_that_is_no_reward_is_refused(function, message):
    with pytest.raises(RewardError, match=message):
        steps(function, x=[1.0, 2.0, 4.0])


@pytest.mark.parametrize("fault", ["raise ValueError('too fast')", "raise SystemExit(1)", "x[99]"])
def test_an_exception_names_the_function_its_line_and_the_episode(code, fault):
    path = code(f"def _check(x):\n    if x[0] > 1:\n        {fault}\n\ndef pace(x):\n    _check(x)\n    return x")
    run = run_of(episode=["a", "b"], agent=["red", "blue"], x=[1.0, 2.0])
    with pytest.raises(RewardError, match=r"^my_reward\.py, line 3: pace\(\) failed on episode b, agent blue: "):
        score(run, Spec.from_code(path))


def test_a_function_that_writes_to_its_arguments_spoils_nothing():
    def doubled(x, v):
        x *= 2
        v[:] = 0
        return x

    run = run_of(x=[1.0, 2.0], v=[[1.0, 2.0], [3.0, 4.0]])
    assert score(run, [doubled, lambda x, v: x + v.sum(1)]).terms.iloc[0].tolist() == [6, 13]
    assert run.numbers("x").tolist() == [1, 2]


@pytest.mark.parametrize("kind", [bool, int, float])
def test_flags_and_ids_work_however_they_were_logged(kind):
    def survived(x, fallen, touching):
        return x * (~fallen & (touching | touching))

    def masked(x, done):
        x[done] = -1
        return x

    flags = {"fallen": [0, 0, 1], "touching": [0, 1, 1], "done": [0, 0, 1]}
    columns = {name: np.array(values, kind) for name, values in flags.items()} | {"x": [1.5, 2.5, 3.5]}
    assert steps(survived, **columns) == [0, 2.5, 0]
    assert steps(masked, **columns) == [1.5, 2.5, -1]
    action = np.array([2, 0, 1], float if kind is float else int)
    assert steps(lambda action: np.array([10, 20, 30])[action], action=action) == [30, 10, 20]


@pytest.mark.model
@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_torch_functions_get_tensors(code):
    path = code("""
        import torch
        _LAYER = torch.nn.Linear(2, 1, bias=False)
        torch.nn.init.ones_(_LAYER.weight)

        def exact(v: torch.Tensor): return torch.sum(torch.square(v), dim=1) + 1e-12
        def as_text(v: "torch.Tensor", fallen): return torch.where(fallen, 0, v[:, 0])
        def learned(v) -> torch.Tensor: return _LAYER(v)
        @torch.jit.script
        def scripted(v: torch.Tensor, gain: float = 10.0) -> torch.Tensor:
            return gain * v[:, 1]
    """)
    run = run_of(v=[[1.0, 2.0], [3.0, 4.0]], fallen=[False, True])
    terms = score(run, Spec.from_code(path).set({"scripted.gain": 100})).terms.iloc[0].to_dict()
    assert terms == pytest.approx({"exact": 30 + 2e-12, "as_text": 1, "learned": 10, "scripted": 600}, rel=1e-15)


def smoothed(v, fallen, keep=0.5):
    level, levels = 0.0, []
    for value in v.sum(1) * ~fallen:
        level = keep * level + value
        levels.append(level)
    return levels


def spread(x):
    return x.max() - x.min()


def shuffled_log():
    """Two agents in each of three episodes that overlap in time."""
    random = np.random.default_rng(0)
    rows = [
        {"episode": f"e{episode}", "agent": agent, "step": step, "x": random.normal(), "v": random.normal(size=2)}
        for step in range(7)
        for episode in range(3)
        for agent in ("red", "blue")
        if step < 3 + 2 * episode
    ]
    return pd.DataFrame(rows).assign(fallen=lambda frame: frame["x"] > 1, reward=0.0)


PATHS = """
discount = 0.9
terms.smoothed.formula = "smoothed(keep=0.25)"
terms.spread.formula = "spread()"
terms.change.formula = "smoothed() - prev(smoothed())"
terms.nested.formula = "spread(smoothed(v=2 * v))"
"""


def by_hand(episode):
    v, fallen = np.stack(episode["v"]), episode["fallen"].to_numpy()
    last = np.arange(len(v)) == len(v) - 1
    levels = np.array(smoothed(v, fallen))
    return np.column_stack(
        [
            smoothed(v, fallen, 0.25),
            last * np.ptp(episode["x"]),
            np.diff(levels, prepend=levels[0]),
            last * 2 * np.ptp(levels),
        ]
    )


@pytest.mark.parametrize("place", ["in memory", "on disk"])
def test_scores_replays_samples_and_teams_agree_with_a_loop(place, request, cut):
    frame, spec = shuffled_log(), Spec.parse(PATHS, code=[smoothed, spread])
    if place == "on disk":
        request.getfixturevalue("on_disk")
    run = load(cut(frame, 7))
    assert run.in_memory == (place == "in memory")
    scores = score(run, spec)
    for key, episode in frame.groupby(["episode", "agent"]):
        wanted = by_hand(episode)
        assert scores.steps(*key).to_numpy() == pytest.approx(wanted)
        assert scores.terms.loc[key].to_numpy() == pytest.approx(0.9 ** np.arange(len(wanted)) @ wanted)
    assert score(run.sample(), spec).returns.to_dict() == pytest.approx(scores.returns.to_dict())
    teams = score(pooled(run, "team"), spec).returns
    assert teams.to_dict() == pytest.approx(scores.returns.groupby("episode").sum().to_dict())
    assert spec.bounds == (None, None)


def test_a_statistic_of_the_run_reaches_a_function_on_disk(on_disk, cut):
    frame, spec = shuffled_log(), Spec.parse('terms.t.formula = "spread(zscore(x))"', code=[spread])
    wanted = score(Run(frame), spec).returns.to_dict()
    assert score(load(cut(frame, 7)), spec).returns.to_dict() == pytest.approx(wanted)


def test_online_pay_agrees_with_a_loop():
    reward = OnlineReward(Spec.parse(PATHS, code=[smoothed, spread]))
    for _, both in shuffled_log().groupby("episode"):
        reward.reset()
        paid = {"red": [], "blue": []}
        for row in both.to_dict("records"):
            payment = reward.pay(row, last=row["step"] == both["step"].max(), agent=row["agent"])
            paid[row["agent"]].append(list(payment.terms.values()))
        for agent, episode in both.groupby("agent"):
            assert np.array(paid[agent]) == pytest.approx(by_hand(episode))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: x.squeeze(), [1, 2, 4]),
        (lambda x: x[2] - x[0], [0, 0, 3]),
        (lambda x: np.append(0, np.diff(x)), [0, 1, 2]),
        (lambda x, y=None, z=None: y + (z is None), [2, 3, 5]),
        (lambda x: np.array([0, 10, 20, 30, 40])[x], [10, 20, 40]),
    ],
)
def test_online_pay_is_not_fooled_by_a_short_episode(function, expected):
    assert online(function, [{"x": x, "y": x} for x in (1, 2, 4)]) == expected


def test_online_pay_refuses_what_reads_later_steps_and_passes_a_fault_on():
    rows = [{"x": 1.0}, {"x": 3.0}, {"x": 0.0}]
    with pytest.raises(RewardError, match="can't be paid step by step: it gave 0 for step 0, and gives -1"):
        online(lambda x: x - x.mean(), rows)
    with pytest.raises(RewardError, match="failed on step 0 of this episode: ZeroDivisionError"):
        online(lambda x: 1 / 0, rows)


def test_online_steps_after_the_last_start_afresh():
    reward = OnlineReward(Spec.from_functions(spread))
    assert [reward.pay({"x": x}, last=x > 4).reward for x in (1, 5, 2, 9)] == [0, 4, 0, 7]


def test_spec_reward_offers_an_optional_signal():
    spec = Spec.from_functions(lambda reward, action=None: reward + 10 * action)
    env = SpecReward(gymnasium.make("CartPole-v1"), spec)
    env.reset(seed=0)
    assert [env.step(action)[1] for action in (0, 1)] == [1, 11]


def test_spec_reward_pays_a_function():
    env = SpecReward(gymnasium.make("CartPole-v1"), lambda reward, step: np.cumsum(reward) * 10 + step)
    for _ in range(2):
        env.reset(seed=0)
        assert [env.step(0)[1] for _ in range(3)] == [10, 21, 32]


def test_a_function_written_for_one_step_is_told_what_it_was_given():
    run = run_of(v=[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])

    def summed(v):
        return np.sum(v[:2])

    def branching(v):
        return 1.0 if v[0] > 0 else 0.0

    assert [note.code for note in score(run, summed).coded_notes] == ["paid-once"]
    with pytest.raises(RewardError, match=r"with the step as the first axis: v \(3, 2\)"):
        score(run, branching)


def test_torch_without_an_annotation_is_told_to_add_one():
    torch = pytest.importorskip("torch")

    def effort(x):
        return torch.square(x)

    with pytest.raises(RewardError, match=r"annotate an argument as torch\.Tensor"):
        score(run_of(x=[1.0, 2.0]), effort)
