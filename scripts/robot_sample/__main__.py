"""Train the robot, and record it at each checkpoint: `python -m scripts.robot_sample FOLDER`."""

import sys
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
from gymnasium.envs.mujoco.ant_v5 import AntEnv

import rewards
from scripts.robot_sample.camera import Camera
from scripts.robot_sample.learning import episode_return, learn, linear_policy
from scripts.robot_sample.reward import progress, reward
from scripts.robot_sample.robot import Array, make_ant, walk

CHECKPOINTS = (0, 5, 12, 24, 36)  # updates so far
EPISODES = 20  # of each checkpoint. All get the same commands
FILMED = (0, 12, 36)  # each on one command


def record(ant: AntEnv, camera: Camera, recorder: rewards.Recorder, weights: Array, seed: int) -> None:
    """Give the recorder one episode of the policy with these weights."""
    pictures = []
    film = (lambda: pictures.append(camera.picture())) if recorder.wants_frame() else None
    signals = walk(ant, linear_policy(weights, seed), seed, film)
    paid = reward(signals)
    signals["progress"] = progress(signals)
    actions, tipped = signals.pop("action"), signals.pop("terminated").astype(bool)
    for step in range(len(paid)):
        if pictures:
            recorder.frame(pictures[step])
        info = {name: values[step] for name, values in signals.items()}
        is_last = step == len(paid) - 1
        ending = {"terminated": tipped[step], "truncated": is_last and not tipped[step]}
        recorder.step(paid[step], info, done=is_last, action=actions[step], **ending)


def main(folder: str) -> None:
    """Write the sample to `folder`, in place of any run that is there."""
    ant = make_ant()
    camera = Camera(ant)
    print(f"Training for {CHECKPOINTS[-1]} updates, which takes about a minute", flush=True)
    weights = list(islice(learn(ant, seed=0), CHECKPOINTS[-1] + 1))
    # Replay opens on the best-paid episode, so that command is the one to film.
    best_seed = max(range(EPISODES), key=lambda seed: episode_return(ant, weights[-1], seed))
    filmed = [CHECKPOINTS.index(updates) * EPISODES + best_seed for updates in FILMED]
    with tempfile.TemporaryDirectory() as scratch:
        recording = Path(scratch) / "robot"
        with rewards.Recorder(recording, spec="robot", frames=filmed, flush_seconds=np.inf) as recorder:
            for updates in CHECKPOINTS:
                recorder.labels["policy"] = f"checkpoint_{updates}"
                for seed in range(EPISODES):
                    record(ant, camera, recorder, weights[updates], seed)
        camera.close()
        run = rewards.load(recording)
        origin = f"MuJoCo's Ant at {len(CHECKPOINTS)} checkpoints of random search, with seed 0"
        sample = run.replace(labels=["policy"], outcomes=["progress"], domain="robot", origin=origin, notes=[])
        sample.save(folder, overwrite=True)


if __name__ == "__main__":
    main(sys.argv[1])
