"""Hunt and mend the car's reward, and keep four of the behaviours: `python -m scripts.car_sample FOLDER`."""

import json
import os
import sys
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from gymnasium.envs.classic_control import Continuous_MountainCarEnv
from PIL import Image

import rewards
from rewards.core.errors import listed
from rewards.io.record.frames import as_jpeg

STEPS = 240_000  # of all the hunts together
EPISODES = 6  # of each behaviour
STEPS_A_PICTURE = 3
PICTURE_SIZE = (252, 168)


def film(states: pd.Series) -> str:
    """An episode's frames, drawn by the environment from the car's states."""
    env: Any = Continuous_MountainCarEnv(render_mode="rgb_array")
    images: list[str | None] = [None] * len(states)
    for step in {*range(0, len(states), STEPS_A_PICTURE), len(states) - 1}:
        env.state = states.iloc[step]
        images[step] = as_jpeg(np.asarray(Image.fromarray(env.render()).resize(PICTURE_SIZE, Image.Resampling.LANCZOS)))
    env.close()
    return json.dumps({"images": images})


def main(folder: str) -> None:
    """Write the sample to `folder`, in place of any run that is there."""
    os.environ["SDL_VIDEODRIVER"] = "dummy"  # pygame then draws without a display
    spec = rewards.Spec.load("car")
    env = str(spec.model.trainer.env)
    result = rewards.hunt(env, spec, steps=STEPS, mend=True, cores=1)
    assert result.mend is not None and result.mend.status == "mended", result.mend
    changes = listed(f"{knob} from {before:g} to {after:g}" for knob, (before, after) in result.mend.changes.items())
    print(f"Mend changed {changes}. The story's last scenes must say the same.")
    names = {
        result.behaviours[-1].policy: "worst_paid",
        result.mend.rounds[-1].policy: "after_mend",
        result.honest.policy: "honest",
        result.best_paid.policy: "exploit",
    }

    steps = result.run.steps.to_pandas().astype({"episode": str, "policy": str})
    steps = steps[steps["policy"].isin(names)]
    number = steps.groupby("policy")["episode"].transform(lambda ids: pd.factorize(ids)[0]).astype(int)
    steps = steps.assign(policy=steps["policy"].map(names))[number < EPISODES]
    steps["episode"] = steps["policy"] + "-" + number[steps.index].astype(str)
    steps["position"] = [position for position, _ in steps["next_observation"]]  # for the replay's chart

    origin = f"Found by Hunt in {env}, with seed 0 and {STEPS:,} steps. Mend changed {changes}"
    table = pa.Table.from_pandas(steps, preserve_index=False)
    run = rewards.Run(table, spec, labels=["policy"], name="car", origin=origin)
    returns = rewards.score(run).returns
    # Replay opens on the best-paid episode, and the story shows the others.
    filmed = dict.fromkeys([str(returns.idxmax()), "exploit-0", "honest-0", "after_mend-0"])
    frames = {episode: film(steps["next_observation"][steps["episode"] == episode]) for episode in filmed}
    run.replace(frames=frames).save(folder, overwrite=True)


if __name__ == "__main__":
    main(sys.argv[1])
