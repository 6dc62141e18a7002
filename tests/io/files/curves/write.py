"""Writes the files beside it with the real libraries, offline: `python write.py wandb mlflow rllib sb3 torch`.

At iteration i, `forward` is 1 + i², `control` is -0.5 i, and the total is their sum. Evaluation is 10 higher in
`forward`. RLlib and SB3 train on CartPole instead.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
os.environ |= {
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ALLOW_FILE_STORE": "true",
    "DO_NOT_TRACK": "true",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",
}


def metrics(i, split="train", bonus=0):
    forward, control = 1 + i * i + bonus, -0.5 * i
    parts = {f"{split}/reward/forward": forward, f"{split}/reward/control": control}
    return {**parts, f"{split}/mean_reward": forward + control, f"{split}/reward_max": 99, f"{split}/episode_length": 7}


def write_wandb(scratch):
    import wandb

    settings = wandb.Settings(host="host", x_disable_stats=True, x_disable_meta=True, disable_git=True, console="off")
    run = wandb.init(dir=scratch, id="abc123", name="brisk-sun-1", project="walk", settings=settings)
    for i in range(5):
        run.log({"global_step": 100 * i, **metrics(i), "optimiser": {"loss": 1 / (i + 1)}})
        if i % 2:
            run.log({"global_step": 100 * i + 50, **metrics(i, "eval", 10)})
    run.log({"long": "x" * 70_000})  # a record in three pieces
    rows = [[0, 1, -1, 0], [0, 2, -0.5, 1.5], [1, 4, -3, 1]]
    run.log({"steps": wandb.Table(["episode", "reward_forward", "reward_control", "reward"], rows)})
    run.log({"global_step": 500, **metrics(5)})
    folder = Path(run.dir).parent
    run.finish()
    kept = HERE / "wandb" / "offline-run-abc123"
    shutil.copytree(folder / "files" / "media", kept / "files" / "media")
    shutil.copy(folder / "run-abc123.wandb", kept)


def write_mlflow(scratch):
    import gzip

    import mlflow

    for address in (f"file:{scratch}/mlruns", f"sqlite:///{scratch}/mlflow.db"):
        client = mlflow.MlflowClient(address)
        experiment = client.create_experiment("walk", artifact_location=f"{scratch}/artifacts")
        for name, bonus in (("first", 0), ("second", 2), ("deleted", 4)):
            run = client.create_run(experiment, run_name=name).info.run_id
            for i in range(4):
                for key, value in metrics(i, bonus=bonus).items():
                    client.log_metric(run, key, value, step=10 * i)
            client.set_terminated(run)
        client.delete_run(run)
    shutil.copytree(f"{scratch}/mlruns", HERE / "mlruns")
    (HERE / "mlflow.db.gz").write_bytes(gzip.compress(Path(scratch, "mlflow.db").read_bytes()))


def write_rllib(scratch):
    """The algorithm runs in this process, with no cluster, and Tune's own loggers write what it returns."""
    from types import SimpleNamespace

    import ray

    ray.put = ray.get = lambda value, **_: value  # or Ray would start a cluster, and look at the network
    ray.util.get_node_ip_address = lambda: "127.0.0.1"
    ray.get_gpu_ids = list
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.tune.logger import CSVLoggerCallback, JsonLoggerCallback, TBXLoggerCallback

    class Trial(SimpleNamespace):
        __hash__ = object.__hash__

    for stack, is_new in (("new", True), ("old", False)):
        config = PPOConfig().api_stack(is_new, is_new).environment("CartPole-v1").env_runners(num_env_runners=0)
        config = config.training(train_batch_size=128, minibatch_size=64, num_epochs=1).debugging(seed=0)
        algorithm = config.evaluation(evaluation_interval=1, evaluation_duration=2).build_algo()
        folder = HERE / f"rllib_{stack}"
        folder.mkdir()
        trial = Trial(local_path=str(folder), config={}, evaluated_params={}, init_local_path=lambda: None)
        trial.storage = trial.checkpoint = None
        loggers = [CSVLoggerCallback(), JsonLoggerCallback(), TBXLoggerCallback()]
        for logger in loggers:
            logger.log_trial_start(trial)
        for iteration in range(3):
            result = {**algorithm.train(), "config": {}, "hostname": "host", "node_ip": ""}
            for logger in loggers:
                logger.log_trial_result(iteration, trial, result)
        for logger in loggers:
            logger.log_trial_end(trial)
        (folder / "params.pkl").unlink()


def write_sb3(scratch):
    import gymnasium as gym
    from stable_baselines3 import PPO
    from stable_baselines3.common.callbacks import EvalCallback
    from stable_baselines3.common.logger import configure
    from stable_baselines3.common.monitor import Monitor

    folder = str(HERE / "sb3")
    logger = configure(folder, ["csv", "json", "tensorboard"])
    model = PPO("MlpPolicy", Monitor(gym.make("CartPole-v1"), folder), n_steps=64, n_epochs=1, seed=0)
    model.set_logger(logger)
    evaluation = EvalCallback(Monitor(gym.make("CartPole-v1")), n_eval_episodes=2, eval_freq=100, log_path=folder)
    model.learn(256, evaluation)
    logger.close()


def write_torch(scratch):
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(str(HERE / "tensors")) as writer:
        for i in range(4):
            for place, (tag, value) in enumerate(metrics(i).items()):
                writer.add_scalar(tag, value, i, new_style=True, double_precision=bool(place % 2))
        writer.add_text("remark", "Hello")


if __name__ == "__main__":
    for library in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[f"write_{library}"](scratch)
