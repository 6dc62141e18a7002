import asyncio
import base64
import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from PIL import Image

import rewards
from rewards import Recorder, RewardError, score
from rewards.domains.grid import GridEnv, Settings

pytestmark = pytest.mark.filterwarnings("ignore:Recording run")


class Corridor(gymnasium.Env):
    """Step k pays k - 0.5. It reuses its info, as real environments do."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, length=3, render_mode="rgb_array"):
        self.length, self.render_mode, self.info = length, render_mode, {"parts": {}}

    def reset(self, *, seed=None, options=None):
        self.at = 0
        return 0, {}

    def step(self, action):
        self.at += 1
        self.info["parts"] |= {"reward_ahead": float(self.at), "reward_time": -0.5}
        return 0, self.at - 0.5, self.at == self.length, False, self.info

    def render(self):
        return np.full((8, 8, 3), 50 * self.at, np.uint8) if self.render_mode else None


def returns(path, **knobs):
    run = rewards.load(path)
    return score(run, run.spec.set(knobs)).returns.tolist()


def test_any_loop_with_labels_and_an_unfinished_episode(tmp_path):
    with Recorder(tmp_path / "run", labels={"policy": "first"}) as recorder:
        for a, b, done in [(1, 2, False), (3, 5, True), (4, 1, True), (2, 7, False)]:
            recorder.step(a + b, {"reward_a": a, "reward_b": b, "picture": np.zeros((4, 4))}, done=done)
            recorder.labels["policy"] = "second" if a == 3 else recorder.labels["policy"]
    assert returns(tmp_path / "run", reward_b=10) == [74, 14, 72]
    episodes = rewards.load(tmp_path / "run").episodes
    assert episodes["policy"].tolist() == ["first", "second", "second"]
    assert episodes["finished"].tolist() == [True, True, False]
    assert sum("reproduces" in note for note in rewards.load(tmp_path / "run").notes) == 1


@pytest.mark.parametrize("outer", [lambda envs: envs, gymnasium.wrappers.vector.DictInfoToList])
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_each_autoreset_mode(tmp_path, mode, outer):
    envs = SyncVectorEnv([lambda: Corridor(2), lambda: Corridor(3)], autoreset_mode=mode)
    envs = Recorder(tmp_path / "run").wrap(outer(envs))
    envs.reset()
    for _ in range(7):
        *_, terminated, _, _ = envs.step(np.zeros(2, int))
        if mode is AutoresetMode.DISABLED and terminated.any():
            envs.reset(options={"reset_mask": terminated})
    envs.close()
    # With time free, episodes of 1, 2 and 3 steps pay 1, 3 and 6. Next-step autoreset spends a step on each reset.
    wanted = [1, 3, 3, 6, 6] if mode is AutoresetMode.NEXT_STEP else [1, 1, 3, 3, 3, 6, 6]
    assert sorted(returns(tmp_path / "run", reward_time=0)) == wanted


def test_frames_are_kept_for_the_chosen_episodes(tmp_path):
    env = Recorder(tmp_path / "run", frames=[1]).wrap(Corridor())
    for _ in range(3):
        env.reset()
        [env.step(0) for _ in range(3)]
    env.close()
    frames = rewards.load(tmp_path / "run").frames
    assert list(frames) == ["1"]
    images = [Image.open(io.BytesIO(base64.b64decode(data))) for data in json.loads(frames["1"])["images"]]
    assert [it.getpixel((0, 0))[0] for it in images] == pytest.approx([50, 100, 150], abs=2)


def test_frames_need_a_render_mode(tmp_path):
    env = Recorder(tmp_path / "run", frames=[0]).wrap(Corridor(render_mode=None))
    env.reset()
    with pytest.warns(UserWarning, match='render_mode="rgb_array"') as warned:
        [env.step(0) for _ in range(3)]
    assert len(warned) == 1
    assert returns(tmp_path / "run") == [4.5]


def test_pettingzoo(tmp_path):
    env, paid = Recorder(tmp_path / "run").wrap(GridEnv(settings=Settings(max_steps=12))), {}
    env.reset(seed=1)
    for agent in env.agents:
        env.action_space(agent).seed(0)
    while env.agents:
        for agent, reward in env.step({name: env.action_space(name).sample() for name in env.agents})[1].items():
            paid["0", agent] = paid.get(("0", agent), 0) + reward
    env.close()
    assert score(rewards.load(tmp_path / "run")).returns.to_dict() == pytest.approx(paid)


def test_trl_reward_functions(tmp_path):
    def length(completions, **_):
        return [len(it[0]["content"]) for it in completions]

    async def correct(answer, **_):
        return answer

    with Recorder(tmp_path / "run") as recorder:
        first, second = recorder.wrap_rewards([length, correct], weights=[0.5, 2], group_size=2)
        batch = {
            "prompts": [[{"role": "user", "content": "Say it"}]] * 4,
            "completions": [[{"role": "assistant", "content": text}] for text in ("ab", "abcd", "a", "abc")],
            "answer": [1, 0, None, 1],
        }
        assert first(**batch) == [2, 4, 1, 3]
        with ThreadPoolExecutor() as thread:  # the browser tests keep an event loop running on this one
            assert thread.submit(asyncio.run, second(**batch)).result() == [1, 0, None, 1]
    assert (first.__name__, second.__name__) == ("length", "correct")
    scores = score(rewards.load(tmp_path / "run"))
    assert scores.returns.tolist() == [3, 2, 0.5, 3.5]
    assert scores.advantages.tolist() == pytest.approx(np.array([1, -1, -1, 1]) / 2**0.5, abs=2e-4)


def test_a_growing_run_opens_and_a_killed_one_keeps_what_was_flushed(tmp_path):
    script = """
import sys, rewards
recorder = rewards.Recorder(sys.argv[1], flush_seconds=1e9)
for line in sys.stdin:
    recorder.flush() if line == "flush\\n" else recorder.step(float(line), done=True)
    print(flush=True)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "run"], **pipes) as process:

        def send(*lines):
            for line in lines:
                print(line, file=process.stdin, flush=True)
                process.stdout.readline()

        send(1, "flush")
        assert returns(tmp_path / "run") == [1]
        send(2, 3, "flush", 4)
        process.kill()
    assert returns(tmp_path / "run") == [1, 2, 3]


def test_a_recording_is_never_overwritten_and_an_empty_one_says_so(tmp_path):
    Recorder(tmp_path / "run").close()
    with pytest.raises(RewardError, match="already exists"):
        Recorder(tmp_path / "run")
    with pytest.raises(RewardError, match="no episode has been recorded yet"):
        rewards.load(tmp_path / "run")


def test_a_recording_is_stored_as_a_run_with_its_frames(tmp_path, cli):
    env = Recorder(tmp_path / "run", frames=[0]).wrap(Corridor())
    env.reset()
    [env.step(0) for _ in range(3)]
    env.close()
    assert cli("import", tmp_path / "run", "-o", tmp_path / "stored")[0] == 0
    assert returns(tmp_path / "stored") == [4.5]
    assert dict(rewards.load(tmp_path / "stored").frames) == dict(rewards.load(tmp_path / "run").frames)


def test_nothing_in_an_info_stops_the_training(tmp_path):
    odd = [None, np.str_("a"), b"b", 1j, np.complex64(1), np.datetime64("2020"), object(), [1, "a"], np.array(["c"])]
    with Recorder(tmp_path / "run", flush_seconds=0) as recorder:
        for _ in range(2):
            for at, value in enumerate(odd):
                recorder.step(1.0, {"odd": value, at: value, "step": "late", "terminated": "no"})
            recorder.end()
    assert returns(tmp_path / "run") == [9, 9]


@pytest.mark.parametrize("steps", [1, 3])
def test_an_episode_of_several_agents_ends_when_all_are_done(tmp_path, steps):
    with Recorder(tmp_path / "run") as recorder:
        for step in [*range(steps)] * 2:
            for agent in "xy":
                recorder.step(1.0, {"agent": agent}, done=step == steps - 1)
    run = rewards.load(tmp_path / "run")
    assert score(run).returns.to_dict() == {(episode, agent): steps for episode in "01" for agent in "xy"}
    assert run.episodes["finished"].all()


def test_a_reward_that_is_no_number_is_left_out_and_tuples_are_kept(tmp_path):
    with Recorder(tmp_path / "run") as recorder:
        recorder.step(3, {"data": (1, 2.0)}, done=True)
        with pytest.warns(UserWarning, match="a number or a vector"):
            recorder.step({"a": 1})
    steps = rewards.load(tmp_path / "run").steps
    assert steps.select(["reward", "data_0", "data_1"]).to_pylist()[0] == {"reward": 3, "data_0": 1, "data_1": 2}


def test_highways_config_gives_the_scale_that_its_log_lacks(tmp_path):
    class Highway(Corridor):
        __module__ = "highway_env.envs.highway_env"
        config = {"collision_reward": -2, "high_speed_reward": 0.4, "right_lane_reward": 0.1, "lane_change_reward": 0}  # noqa: RUF012

        def step(self, action):
            parts = {"collision_reward": 0, "high_speed_reward": action, "right_lane_reward": 1, "on_road_reward": 1}
            return 0, (0.4 * action + 0.1 + 2) / 2.5, False, False, {"rewards": parts}

    env = Recorder(tmp_path / "run").wrap(Highway())
    env.reset()
    [env.step(it) for it in (0, 1)]
    env.close()
    assert rewards.load(tmp_path / "run").spec.knobs["collision_reward"] == -2
    assert returns(tmp_path / "run", normalize=0) == pytest.approx([0.6])
