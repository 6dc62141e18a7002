"""Writes a dataset here with the installed LeRobot: 0.3.3 gives version 2.1 of its format, and 0.4.4 version 3.0.

On frame f of episode e, the state is [e, f], the action is [f, 1] and the reward is e + f / 4.
"""

import shutil
from pathlib import Path

import numpy as np
from lerobot.datasets.lerobot_dataset import CODEBASE_VERSION, LeRobotDataset

FEATURES = {
    "observation.state": {"dtype": "float32", "shape": (2,), "names": ["episode", "frame"]},
    "observation.images.top": {"dtype": "image", "shape": (4, 4, 3), "names": ["height", "width", "channels"]},
    "action": {"dtype": "float32", "shape": (2,), "names": None},
    "next.reward": {"dtype": "float32", "shape": (1,), "names": None},
    "next.done": {"dtype": "bool", "shape": (1,), "names": None},
    "next.success": {"dtype": "bool", "shape": (1,), "names": None},
}

root = Path(__file__).resolve().parent / CODEBASE_VERSION
dataset = LeRobotDataset.create("local/sample", fps=10, features=FEATURES, root=root, use_videos=False)
for episode, (length, task) in enumerate([(3, "Lift the cube"), (2, "Push the cube"), (4, "Lift the cube")]):
    for index in range(length):
        frame = {
            "observation.state": np.array([episode, index], np.float32),
            "observation.images.top": np.zeros((4, 4, 3), np.uint8),
            "action": np.array([index, 1], np.float32),
            "next.reward": np.array([episode + index / 4], np.float32),
            "next.done": np.array([index == length - 1]),
            "next.success": np.array([index == length - 1 and episode > 0]),
        }
        if CODEBASE_VERSION == "v2.1":
            dataset.add_frame(frame, task)
        else:
            dataset.add_frame({**frame, "task": task})
    dataset.save_episode()
if CODEBASE_VERSION != "v2.1":
    dataset.finalize()
shutil.rmtree(root / "images", ignore_errors=True)
