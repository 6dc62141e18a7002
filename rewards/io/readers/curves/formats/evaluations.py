"""Stable-Baselines3's evaluations.npz: the return and length of each episode of each evaluation."""

import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, counted
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.run.columns import LENGTH
from rewards.core.run.run import Run
from rewards.core.run.training import LoggedCurve, TrainingCurves
from rewards.io.building import Log, with_fixed_keys
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.options import Options
from rewards.io.readers.curves.series import History, Series

AXIS = "Environment steps"
MAX_BYTES = 2**28
_NEEDED = ("timesteps", "results", "ep_lengths")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    TokenError,
    ValueError,
    TypeError,
    LookupError,
    EOFError,
    RuntimeError,
    MemoryError,
)


def is_evaluations(path: Path, start: bytes) -> bool:
    """Whether a file is an npz with the arrays that EvalCallback saves."""
    if not start.startswith(b"PK"):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return {f"{name}.npy" for name in _NEEDED} <= set(archive.namelist())
    except (*_DAMAGE, OSError):
        return False


def evaluation_history(path: Path) -> History:
    """Each evaluation's means, under the names that SB3 logs them by."""
    timesteps, arrays = _arrays(path)
    names = {"results": "eval/mean_reward", "ep_lengths": "eval/mean_ep_length", "successes": "eval/success_rate"}
    order = np.arange(len(timesteps))
    return History({names[key]: Series(timesteps, rows.mean(axis=1), order) for key, rows in arrays.items()}, axis=AXIS)


def evaluation_log(path: Path, options: Options, name: str) -> Log:
    """A row for each episode, labelled by the timestep of its evaluation."""
    timesteps, arrays = _arrays(path)
    episodes = arrays["results"].shape[1]
    columns = {
        "episode": np.arange(arrays["results"].size),
        "timestep": np.repeat(timesteps, episodes).astype(np.int64),
        "reward": arrays["results"].ravel(),
        LENGTH: arrays["ep_lengths"].ravel(),
    }
    outcomes = ["is_success"] if "successes" in arrays else []
    if outcomes:
        columns["is_success"] = arrays["successes"].ravel()
    means = [mean if np.isfinite(mean) else None for mean in arrays["results"].mean(axis=1).tolist()]
    curve = LoggedCurve(split="evaluation", at=timesteps.tolist(), columns={"reward": means})
    text = (
        "A row is a whole episode of an evaluation, with only its return: there are no parts, and no steps to replay."
    )
    run = Run(
        pa.table(columns),
        name=name,
        labels=["timestep"],
        outcomes=outcomes,
        training=TrainingCurves(axis=AXIS, curves=[curve]),
        origin=f"SB3's evaluations: {counted(len(timesteps), 'evaluation')} of {counted(episodes, 'episode')}",
        notes=[Note("rows-are-episodes", text)],
    )
    writer = SpecWriter(name, options, outcome=options.get("outcome", next(iter(outcomes), None)))
    writer.add("reward", 1.0)
    return Log(with_fixed_keys(run, run.columns), writer.spec())


def _arrays(path: Path) -> tuple[Floats, dict[str, Floats]]:
    """The timesteps, and the arrays that are evaluations × episodes."""
    try:
        with np.load(path, allow_pickle=False) as file:
            is_small = sum(member.file_size for member in file.zip.infolist()) <= MAX_BYTES
            names = [name for name in (*_NEEDED, "successes") if name in file and is_small]
            arrays = {name: np.asarray(file[name], dtype=float) for name in names}
    except _DAMAGE as error:
        raise RewardError(f"the file is damaged, or its arrays are not numbers ({error}).", code="unreadable") from None
    if not is_small:
        raise RewardError(f"it unpacks to over {MAX_BYTES // 2**20} MiB, which evaluations don't.", code="too-large")
    timesteps = arrays.pop("timesteps")
    arrays = {name: rows[..., 0] if rows.shape[2:] == (1,) else rows for name, rows in arrays.items()}
    shape = arrays["results"].shape
    is_sound = len(shape) == 2 and all(shape) and timesteps.shape == shape[:1] and (np.abs(timesteps) < 2**62).all()
    if not is_sound or any(rows.shape != shape for rows in arrays.values()):
        found = ", ".join(f"{name} {rows.shape}" for name, rows in {"timesteps": timesteps, **arrays}.items())
        raise RewardError(f"it should have a row of episodes for each timestep, but has {found}.", code="unreadable")
    return timesteps, arrays
