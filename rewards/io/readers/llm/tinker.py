"""The rollout summaries of the Tinker cookbook. A trajectory is paid on each step, and once more as a whole.

An episode is a trajectory, named SPLIT/ITERATION/GROUP/TRAJECTORY, with the labels `trainer_step`, `split` and `tags`.
A `response` in a step's logs is read as `completion`. `metrics.jsonl` is a separate log.
"""

import math
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from pydantic import BaseModel

from rewards.core.errors import RewardError, listed
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.core.run.run import Run
from rewards.io.building import Inferred, Log
from rewards.io.infer.exact_weights import only_exact_weights
from rewards.io.infer.inferred_spec import chosen_terms
from rewards.io.infer.spec_writer import SpecWriter, stated_weights
from rewards.io.options import Options
from rewards.io.reader import Source
from rewards.io.readers.llm.json_logs import ColumnNames, Row, checked, files_of, records_in, run_of_rows, within
from rewards.io.readers.llm.signatures import rollout_summaries_in
from rewards.io.record.trl_columns import SPLIT, TRAINER_STEP

_LABELS = (TRAINER_STEP, SPLIT, "tags")
_STEP_REWARD, _FINAL_REWARD, _CONSTANT = "step_reward", "final_reward", "constant"
_FIXED = (*_LABELS, _STEP_REWARD, _FINAL_REWARD, _CONSTANT, "ob_len", "ac_len", "episode_done", "sampling_client_step")
_FORMAT_COEF = 0.1  # the stock environment's default
_COMPLETION_LOGS = ("completion", "response")


class TinkerStep(BaseModel):
    reward: float
    ob_len: int | None = None
    ac_len: int | None = None
    episode_done: bool | None = None
    metrics: dict[str, Any] | None = None
    logs: dict[str, Any] | None = None


class TinkerTrajectory(BaseModel):
    split: str = "train"
    iteration: int
    group_idx: int
    traj_idx: int
    tags: list[str] = []
    sampling_client_step: int | None = None
    total_reward: float
    final_reward: float
    trajectory_metrics: dict[str, Any] | None = None
    steps: list[TinkerStep]

    @property
    def group(self) -> str:
        """`group_idx` starts again in each file."""
        return f"{self.split}/{self.iteration}/{self.group_idx}"

    @property
    def name(self) -> str:
        return f"{self.group}/{self.traj_idx}"


def read_rollouts(source: Source, options: Options) -> Log:
    """A row for each step. The final reward, which is on no step, is paid on the last."""
    files, notes = files_of(source, rollout_summaries_in)
    by_file = []
    for file, shown in files.items():
        with within(shown):
            trajectories = [checked(TinkerTrajectory, value, place) for place, value in records_in(file)]
            if twice := [name for name, count in Counter(it.name for it in trajectories).items() if count > 1]:
                message = f"the trajectory {twice[0]} is in it twice. Keep each run in a file of its own."
                raise RewardError(message, code="ambiguous")
        by_file.append(trajectories)
    every = [trajectory for trajectories in by_file for trajectory in trajectories]
    if not every:
        raise RewardError("there are no trajectories.", code="missing-data")
    several_runs = len({trajectory.name for trajectory in every}) < len(every)
    names = ColumnNames(_FIXED)
    rows = [
        row
        for position, trajectories in enumerate(by_file, 1)
        for trajectory in trajectories
        for row in _rows(trajectory, f"file {position}/" if several_runs else "", names)
    ]
    run = run_of_rows(rows, _LABELS, source, options, "Tinker")
    if "completion" not in run.columns:
        text = "Tinker's summaries hold no texts, unless the environment puts a prompt and a response in its logs."
        notes.insert(0, Note("no-texts", text))
    return Log(run, infer=partial(_infer, names=names, options=options), closing_notes=notes)


def _rows(trajectory: TinkerTrajectory, prefix: str, names: ColumnNames) -> list[Row]:
    shared = {
        "episode": prefix + trajectory.name,
        "group": prefix + trajectory.group,
        "batch": f"{prefix}{trajectory.split} {trajectory.iteration}",
        TRAINER_STEP: trajectory.iteration,
        SPLIT: trajectory.split,
        "tags": ", ".join(trajectory.tags) or None,
        "sampling_client_step": trajectory.sampling_client_step,
    }
    rows: list[Row] = []
    for position, step in enumerate(trajectory.steps or [TinkerStep(reward=0)]):
        paid = {"step": position, "reward": step.reward, _STEP_REWARD: step.reward, _FINAL_REWARD: 0.0}
        sizes = step.model_dump(include={"ob_len", "ac_len", "episode_done"})
        rows.append(shared | paid | sizes | names.row("metric", step.metrics or {}) | names.row("log", _logs(step)))
    last = rows[-1]
    last |= names.row("trajectory", trajectory.trajectory_metrics or {})
    last[_FINAL_REWARD] = trajectory.final_reward
    last["reward"] += trajectory.final_reward
    rest = trajectory.total_reward - sum(row["reward"] for row in rows[:-1] if math.isfinite(row["reward"]))
    if math.isfinite(rest) and not math.isclose(rest, last["reward"], abs_tol=1e-9):
        last["reward"] = rest  # the total is what was trained on
    return rows


def _logs(step: TinkerStep) -> Row:
    """A step's logs, with the model's reply under the name that rewards read it by."""
    logs = dict(step.logs or {})
    if reply := next((name for name in _COMPLETION_LOGS if isinstance(logs.get(name), str)), None):
        logs["completion"] = logs.pop(reply)
    return logs


@np.errstate(all="ignore")
def _infer(run: Run, names: ColumnNames, options: Options) -> Inferred:
    """The steps' reward and the final one are each split into the metrics that prove to be its parts, or kept whole."""
    writer = SpecWriter(run.name, options, advantage=options.get("advantage", "none"), outcome=options.get("outcome"))
    chosen = chosen_terms(run, options)
    notes, whole = [], []
    for paid, kind in ((_STEP_REWARD, "metric"), (_FINAL_REWARD, "trajectory")):
        total = np.asarray(run.numbers(paid))
        metrics = [name for name in names.of_kind(kind) if name in run.signals and (name in chosen or not chosen)]
        columns = {name: np.asarray(run.numbers(name)) for name in metrics}
        if paid == _STEP_REWARD and (coefficient := _stock_coefficient(columns, total)) is not None:
            notes += _add_stock_terms(writer, columns, coefficient)
        elif total.any() and not _add_parts(writer, columns, total, may_hold_constant=paid == _STEP_REWARD):
            whole.append(paid)
    if not writer.terms and len(whole) < 2:
        writer.add("reward", 1.0)
    elif whole:
        notes.append(Note("not-split", f"No metrics prove to be the parts of {listed(whole)}, so each is one term."))
        for paid in whole:
            writer.add_logged(paid)
    return Inferred(writer.spec(), notes)


def _stock_coefficient(columns: dict[str, Floats], total: Floats) -> float | None:
    """If the steps pay `format_coef × (format − 1) + correct`, that coefficient: NaN if the format never fails."""
    if not {"format", "correct"} <= columns.keys():
        return None
    failure = np.nan_to_num(columns["format"] - 1)
    rest = total - np.nan_to_num(columns["correct"])
    coefficient = float(f"{rest @ failure / (failure @ failure):.9g}")
    return coefficient if np.allclose(np.nan_to_num(coefficient) * failure, rest, atol=1e-9) else None


def _add_stock_terms(writer: SpecWriter, columns: dict[str, Floats], coefficient: float) -> list[Note]:
    notes = []
    if np.isnan(coefficient):
        given = stated_weights(writer.options)
        coefficient = given.get("format", _FORMAT_COEF)
        if "format" not in given:
            text = f"No step fails the format, so its weight is not proved. The default is {_FORMAT_COEF}. What was it?"
            notes.append(ask(text, "weight.format").note("assumed-weights"))
    _add_metric(writer, "correct", columns["correct"], 1.0)
    term = _add_metric(writer, "format", columns["format"], coefficient, default=1.0)
    writer.terms[term]["formula"] += " - 1"
    return notes


def _add_parts(writer: SpecWriter, columns: dict[str, Floats], total: Floats, *, may_hold_constant: bool) -> bool:
    """Add a term for each metric that proves to be a part of `total`. False if there are none."""
    varying = {name: values for name, values in columns.items() if np.ptp(np.nan_to_num(values))}
    constant = {_CONSTANT: np.ones(len(total))} if may_hold_constant else {}
    weights = only_exact_weights(varying, total, spare=1) or only_exact_weights(varying | constant, total, spare=1)
    if not weights or list(weights) == [_CONSTANT]:
        return False
    for name, weight in weights.items():
        if name == _CONSTANT:
            writer.terms[name] = {"weight": weight, "formula": "1"}
        else:
            _add_metric(writer, name, columns[name], weight)
    return True


def _add_metric(writer: SpecWriter, column: str, values: Floats, weight: float, default: float = 0.0) -> str:
    """A step that doesn't report the metric is paid as if it were `default`. Gives the term's name."""
    term = writer.add(column, weight)
    if np.isnan(values).any():
        signal: dict[str, Any] = writer.signals.setdefault(writer.terms[term]["formula"], {})
        signal["default"] = default
    return term
