"""Writes `table/` with wandb, offline, as TRL logs its completions. The texts are model-written.

The weights are 2 and 0.5, in groups of 4, under GRPO's default rule. The last step is logged twice, as TRL does.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import wandb

rng = np.random.default_rng(0)


def batch(step):
    right, style = rng.integers(0, 2, 8).astype(float), rng.random(8).round(3)
    right[0] = np.nan
    total = (2 * np.nan_to_num(right) + 0.5 * style).reshape(2, 4)
    advantages = (total - total.mean(axis=1, keepdims=True)) / (total.std(axis=1, ddof=1, keepdims=True) + 1e-4)
    return pd.DataFrame(
        {
            "step": step,
            "prompt": [[{"role": "user", "content": f"question {row // 4}"}] for row in range(8)],
            "completion": [[{"role": "assistant", "content": f"answer {row}"}] for row in range(8)],
            "accuracy_reward": right,
            "style_reward": style,
            "advantage": advantages.ravel().astype("float32").tolist(),
        }
    )


with tempfile.TemporaryDirectory() as folder:
    run = wandb.init(dir=folder, mode="offline")
    first, second = batch(1), batch(2)
    for table in (first, second, second):
        run.log({"completions": wandb.Table(dataframe=table)})
    run.finish()
    shutil.copytree(Path(run.dir) / "media" / "table", Path(__file__).parent / "table")
