"""What a recording keeps beside `info`: observations, actions and both end flags."""

import copy
import pickle

import gymnasium
import numpy as np
import pyarrow as pa
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import TransformObservation
from pettingzoo import ParallelEnv

import rewards
from rewards import Recorder, RewardError
from tests.record.helpers import Walk, column, finished_episodes, pushes, returns, walked

KEYS = {"episode", "step", "reward", "finished"}


def play(env, steps=2):
    env.reset(seed=0)
    for _ in range(steps):
        env.step(pushes())
    env.close()


def test_a_fall_and_a_time_out_with_what_was_seen_before_and_after_each_action(tmp_path):
    recorder = Recorder(tmp_path / "run")
    play(recorder.wrap(Walk(2)))
    play(recorder.wrap(Walk(3, falls=False)), 3)
    assert finished_episodes(tmp_path / "run") == [walked(2, True), walked(3, False)]
    assert rewards.load(tmp_path / "run").steps["observation"].type == pa.list_(pa.float32(), 2)


@pytest.mark.parametrize("outer", [lambda envs: envs, gymnasium.wrappers.vector.DictInfoToList])
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_a_vector_keeps_the_true_last_observation_in_each_autoreset_mode(tmp_path, mode, outer):
    envs = SyncVectorEnv([lambda: Walk(2), lambda: Walk(3, falls=False)], copy=False, autoreset_mode=mode)
    envs = Recorder(tmp_path / "run").wrap(outer(envs))
    envs.reset()
    for _ in range(7):
        *_, terminated, truncated, _ = envs.step(pushes(2))
        if mode is AutoresetMode.DISABLED and (terminated | truncated).any():
            envs.reset(options={"reset_mask": terminated | truncated})
    envs.close()
    short = 2 if mode is AutoresetMode.NEXT_STEP else 3  # next-step autoreset spends a step on each reset
    assert finished_episodes(tmp_path / "run") == [walked(2, True)] * short + [walked(3, False)] * 2


def test_some_of_a_vectors_environments(tmp_path):
    envs = SyncVectorEnv([lambda: Walk(2), lambda: Walk(3)])
    with pytest.raises(RewardError, match="index 2, but there are only 2"):
        Recorder(tmp_path / "too-few", envs=[2]).wrap(envs)
    envs = Recorder(tmp_path / "run", envs=[1]).wrap(envs)
    envs.reset()
    [envs.step(pushes(2)) for _ in range(3)]
    envs.close()
    assert finished_episodes(tmp_path / "run") == [walked(3, True)]


def test_the_autoreset_wrappers_reset_is_no_step(tmp_path):
    play(Recorder(tmp_path / "run").wrap(gymnasium.wrappers.Autoreset(Walk(2))), 6)
    assert finished_episodes(tmp_path / "run") == [walked(2, True)] * 2
    assert returns(tmp_path / "run") == [3, 3]


def test_closing_one_wrapped_environment_leaves_the_others_episode_whole(tmp_path):
    recorder = Recorder(tmp_path / "run")
    training = recorder.wrap(Walk(3))
    training.reset()
    training.step(pushes())
    play(recorder.wrap(Walk(2)))
    [training.step(pushes()) for _ in range(2)]
    training.close()
    assert finished_episodes(tmp_path / "run") == [walked(2, True), walked(3, True)]


def test_a_copy_of_a_wrapped_environment_records_nothing(tmp_path):
    env = Recorder(tmp_path / "run").wrap(Walk(2))
    for other in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        with pytest.warns(UserWarning, match="A copy"):
            play(other)
    play(env)
    assert returns(tmp_path / "run") == [3]


@pytest.mark.parametrize("vector", [False, True])
def test_dicts_and_tuples_go_by_path_and_a_picture_is_left_out(tmp_path, vector):
    box, picture = spaces.Box(-9, 9, (2,)), spaces.Box(0, 255, (4, 4, 3), np.uint8)
    space = spaces.Dict(
        place=box,
        camera=picture,
        pair=spaces.Tuple([spaces.Discrete(9), box]),
        cards=spaces.Tuple([spaces.Discrete(9)] * 2),
        grid=spaces.Box(-9, 9, (2, 2)),
    )

    def observed(place):
        x = int(place[0])
        return {"place": place, "camera": picture.low, "pair": (x, -place), "cards": (x, 7), "grid": np.diag(place)}

    def make():
        return TransformObservation(Walk(2), observed, space)

    env = Recorder(tmp_path / "run").wrap(SyncVectorEnv([make]) if vector else make())
    with pytest.warns(UserWarning, match="'observation/camera' is left out: it has the shape 4 × 4 × 3") as warned:
        env.reset()
        [env.step(pushes(1 if vector else None)) for _ in range(2)]
        env.close()
    assert len(warned) == 1
    last = rewards.load(tmp_path / "run").steps.to_pylist()[1]
    assert {name: value for name, value in last.items() if name.startswith("observation")} == {
        "observation/place": [1, 2],
        "observation/pair_0": 1,
        "observation/pair_1": [-1, -2],
        "observation/cards": [1, 7],
        "observation/grid": [[1, 0], [0, 2]],
    }
    assert last["next_observation/place"] == [2, 4]


def test_discrete_spaces_are_numbers_and_never_terms(tmp_path):
    env, seen = Recorder(tmp_path / "run").wrap(gymnasium.make("FrozenLake-v1", is_slippery=False)), []
    env.reset(seed=0)
    for action in (1, 1, 2, 2, 1, 2):  # the shortest safe path: down, down, right, right, down, right
        seen.append(env.step(action)[0])
    env.close()
    assert column(tmp_path / "run", "observation") == [0, 4, 8, 9, 10, 14]
    assert column(tmp_path / "run", "next_observation") == seen
    assert column(tmp_path / "run", "action") == [1, 1, 2, 2, 1, 2]
    # The reward equals `terminated` throughout.
    assert [used.name for used in rewards.load(tmp_path / "run").spec.program.uses] == ["reward"]


@pytest.mark.parametrize("keep", [(), ("action",), ["next_observation", "truncated"]])
def test_keep_picks(tmp_path, keep):
    play(Recorder(tmp_path / "run", keep=keep).wrap(Walk()))
    assert set(rewards.load(tmp_path / "run").columns) - KEYS == {"at", *keep}


def test_keep_and_envs_are_checked_before_the_folder_is_made(tmp_path):
    with pytest.raises(RewardError, match="Did you mean 'action'"):
        Recorder(tmp_path / "run", keep=["actions"])
    with pytest.raises(RewardError, match="such as range"):
        Recorder(tmp_path / "run", envs=8)
    assert not (tmp_path / "run").exists()


def test_a_key_of_info_outranks_them(tmp_path):
    with Recorder(tmp_path / "run") as recorder:
        for _ in range(2):
            info = {"action": 5, "observation": [7, 8], "terminated": 9}
            recorder.step(1.0, info, observation=[0, 0, 0], action=[1, 2], next_observation=[3], terminated=True)
    run = rewards.load(tmp_path / "run")
    spec = rewards.Spec.parse('terms.all.formula = "action + 10 * observation_1 + 100 * terminated"')
    assert rewards.score(run, spec).returns.tolist() == [985, 985]
    assert column(tmp_path / "run", "next_observation") == [[3], [3]]


def test_a_loop_of_ones_own_gives_them_to_step(tmp_path):
    env = Walk(3, falls=False)
    with Recorder(tmp_path / "run") as recorder:
        observation = env.reset()[0].copy()
        for _ in range(3):
            after, reward, terminated, truncated, info = env.step(pushes())
            seen = {"observation": observation, "action": pushes(), "next_observation": after}
            recorder.step(reward, info, terminated=terminated, truncated=truncated, **seen)
            observation = after.copy()
    assert finished_episodes(tmp_path / "run") == [walked(3, False)]


def test_wide_vectors_and_matrices_in_info_keep_their_precision(tmp_path):
    wide, forces = np.arange(37, dtype=np.float32), np.arange(12.0).reshape(4, 3)
    with Recorder(tmp_path / "run") as recorder:
        recorder.step(1.0, {"wide": wide, "forces": forces, "short": wide[:2], "widest": np.ones(1024)}, done=True)
    steps = rewards.load(tmp_path / "run").steps
    assert steps["wide"].type == pa.list_(pa.float32(), 37)
    assert steps["forces"].to_pylist() == [forces.tolist()]
    assert steps["widest"].to_pylist() == [[1] * 1024]
    assert steps.select(["short_0", "short_1"]).to_pylist() == [{"short_0": 0, "short_1": 1}]


class Race(ParallelEnv):
    """Each agent sees the step and its name's length. The hare falls on step 1, and the tortoise times out on 2."""

    def reset(self, seed=None, options=None):
        self.agents, self.at = ["hare", "tortoise"], 0
        return {agent: np.array([0, len(agent)]) for agent in self.agents}, {}

    def step(self, actions):
        self.at += 1
        agents, self.agents = self.agents, self.agents[1:]
        seen = {agent: np.array([self.at, len(agent)]) for agent in agents}
        falls = {agent: agent == "hare" for agent in agents}
        return seen, dict.fromkeys(agents, 1.0), falls, dict.fromkeys(agents, self.at == 2), {}


def test_pettingzoo_keeps_each_agents_own(tmp_path):
    env = Recorder(tmp_path / "run").wrap(Race())
    env.reset()
    while env.agents:
        env.step({agent: 10 * len(agent) for agent in env.agents})
    env.close()
    names = ["agent", "step", "observation", "action", "next_observation", "terminated", "truncated"]
    assert [list(row.values()) for row in rewards.load(tmp_path / "run").steps.select(names).to_pylist()] == [
        ["hare", 0, [0, 4], 40, [1, 4], True, False],
        ["tortoise", 0, [0, 8], 80, [1, 8], False, False],
        ["tortoise", 1, [1, 8], 80, [2, 8], False, True],
    ]


@pytest.mark.slow
def test_a_vector_in_subprocesses_tells_its_weights(tmp_path):
    envs = gymnasium.make_vec("Hopper-v5", 2, "async", healthy_reward=0.1, reset_noise_scale=0.01)
    envs = Recorder(tmp_path / "run").wrap(envs)
    envs.reset(seed=0)
    [envs.step(np.full((2, 3), push)) for push in (0.1, 0.5, -0.3)]
    envs.close()
    run = rewards.load(tmp_path / "run")
    assert run.spec.model.terms["reward_survive"].recorded_with == 0.1
    assert "made with reset_noise_scale=0.01." in run.notes[-1]
