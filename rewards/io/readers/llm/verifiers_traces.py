"""The traces of verifiers from 0.2 on, and of prime-rl. Each has its scores and their weights, and no total.

prime-rl writes them under rollouts/step_N/{train,eval}/{all,effective}. The match is unchecked unless they hold
advantages. A null reward adds 0. A trace that failed or is not trainable is in no group, and one with no rewards, such
as a judge's, is left out. Several traces of an episode are the rows ID/0, ID/1 and so on. The rewards of 0.2 are
weighted already, so their knobs are multipliers.

The labels are `trainer_step`, `split`, `subset`, `env`, `agent_name` and `stop_condition`.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, field_validator

from rewards.core.errors import RewardError, counted, listed
from rewards.core.notes import Note
from rewards.core.run.run import Run
from rewards.core.scoring.match.stored_advantages import LOGGED_ADVANTAGE
from rewards.io.building import Inferred, Log
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.options import Options
from rewards.io.reader import Source
from rewards.io.readers.llm.json_logs import (
    ColumnNames,
    Row,
    checked,
    conversation_text,
    files_of,
    given_weight,
    records_in,
    run_of_rows,
    with_numbers,
    within,
)
from rewards.io.readers.llm.signatures import traces_in
from rewards.io.record.trl_columns import COMPLETION_TOKENS, PROMPT_TOKENS, SPLIT, TRAINER_STEP

_LABELS = (TRAINER_STEP, SPLIT, "subset", "env", "agent_name", "stop_condition")
_FIXED = (*_LABELS, "prompt", "completion", PROMPT_TOKENS, COMPLETION_TOKENS, "error")
_PRIME_RL_PATH = re.compile(r"(?:^|/)step_(\d{1,15})/(train|eval)/(all|effective)/[^/]+$")
# What a task says of its sandbox, and its prompts, which the messages have.
_NOT_DATA = re.compile(
    r"(system_)?prompt|image|workdir|agent_user|skills|network_(allow|block)|artifact(s|_max_bytes)|timeout|resources"
)


class TraceScore(BaseModel):
    score: float | None
    weight: float = 1.0
    is_weighted: bool = False  # already


class TraceNode(BaseModel):
    parent: int | None = None
    message: dict[str, Any]
    sampled: bool = False
    advantages: list[float] | None = None


class TraceAgent(BaseModel):
    name: str = "agent"
    trainable: bool = True


class TraceWork(BaseModel):
    type: str | None = None
    step: int | None = None
    work: "TraceWork | None" = None


class VerifiersTrace(BaseModel):
    task: dict[str, Any] = {}  # before 0.4, these two were the trace's alone
    run: TraceWork | None = None
    agent: TraceAgent = TraceAgent()
    nodes: list[TraceNode] = []
    rewards: dict[str, TraceScore | None]
    metrics: dict[str, float | None] = {}
    ok: bool | None = None
    errors: list[dict[str, Any]] = []
    stop_condition: str | None = None
    num_input_tokens: int | None = None
    num_output_tokens: int | None = None

    @field_validator("rewards", mode="before")
    @classmethod
    def _as_scores(cls, rewards: Any) -> Any:
        """Before 0.3, a reward was a number with its weight in it."""
        if not isinstance(rewards, dict):
            return rewards
        numbers = {name: it for name, it in rewards.items() if isinstance(it, int | float)}
        return rewards | {name: {"score": it, "is_weighted": True} for name, it in numbers.items()}

    @property
    def failed(self) -> bool:
        return bool(self.errors) if self.ok is None else not self.ok


class TraceSource(BaseModel):
    """An environment or a group."""

    id: str = ""
    name: str | None = None


class VerifiersEpisode(BaseModel):
    id: str
    env: TraceSource = TraceSource()
    task: dict[str, Any] = {}
    group: TraceSource | None = None
    run: TraceWork | None = None
    traces: list[VerifiersTrace]

    @field_validator("env", "group", mode="before")
    @classmethod
    def _named(cls, value: Any) -> Any:
        return {"id": value} if isinstance(value, str) else value


@dataclass(frozen=True)
class _Trace:
    """A trace without its tokens, which take most of the file."""

    row: Row
    rewards: dict[str, TraceScore | None]
    metrics: dict[str, float | None]
    data: Row
    task: str  # the same for traces of one task
    learns: bool  # whether the trainer would put it in a group


def read_traces(source: Source, options: Options) -> Log:
    """A row for each scored trace. prime-rl writes an episode that it trained on twice, and it counts once."""
    files, notes = files_of(source, traces_in)
    episodes: dict[str, list[_Trace]] = {}
    counts: Counter[str] = Counter()
    for file, shown in files.items():
        with within(shown):
            for place, value in records_in(file):
                is_bare = isinstance(value, dict) and "nodes" in value  # early files have a trace a line
                episode = checked(VerifiersEpisode, {**value, "traces": [value]} if is_bare else value, place)
                counts["twice"] += episode.id in episodes
                if episode.id not in episodes or file.parent.name != "all":
                    episodes[episode.id] = _traces_of(episode, file, place)
    found = [trace for of_episode in episodes.values() for trace in of_episode]
    traces = [trace for trace in found if trace.rewards or trace.row.get("finished") is False]
    if not traces:
        raise RewardError("no episode in it has a trace that was scored.", code="missing-data")
    counts["empty"] = sum(not of_episode for of_episode in episodes.values())
    counts["unscored"] = len(found) - len(traces)
    counts["failed"] = sum(not trace.row["finished"] for trace in traces)
    counts["shared"] = sum(len(of_episode) > 1 for of_episode in episodes.values())

    names = ColumnNames(_FIXED)
    rows = _rows(traces, names)
    notes = [*_with_groups(rows, traces), *_count_notes(counts), *notes]
    run = run_of_rows(rows, _LABELS, source, options, "verifiers")
    run, inferred = _with_spec(run, traces, names, options)
    if inferred is None:
        return Log(run.with_notes([*notes, *run.coded_notes]))
    return Log(run.with_notes([*inferred.notes, *notes, *run.coded_notes]), inferred.spec)


def _traces_of(episode: VerifiersEpisode, file: Path, place: str) -> list[_Trace]:
    by_path = _PRIME_RL_PATH.search(file.resolve().as_posix())
    step, split, subset = (int(by_path[1]), by_path[2], by_path[3]) if by_path else (None, None, None)
    traces = []
    for position, trace in enumerate(episode.traces):
        run = episode.run or trace.run or TraceWork()
        work = run.work or run
        data = _data_of(trace.task or episode.task)
        task = json.dumps(_data_of(episode.task or episode.traces[0].task), sort_keys=True)
        prompt, completion = _conversation(trace.nodes, place)
        advantages = {advantage for node in trace.nodes for advantage in node.advantages or ()}
        row = {
            "episode": episode.id if len(episode.traces) == 1 else f"{episode.id}/{position}",
            "group": episode.group.id if episode.group else None,
            TRAINER_STEP: step if work.step is None else work.step,
            SPLIT: work.type or split,
            "subset": subset,
            "env": episode.env.name or episode.env.id or None,
            "agent_name": trace.agent.name,
            "stop_condition": trace.stop_condition,
            "finished": not trace.failed,
            "error": trace.errors[-1].get("message") if trace.failed and trace.errors else None,
            "prompt": conversation_text(prompt or data.get("prompt")),
            "completion": conversation_text(completion or None),
            PROMPT_TOKENS: trace.num_input_tokens or None,
            COMPLETION_TOKENS: trace.num_output_tokens or None,
            LOGGED_ADVANTAGE: advantages.pop() if len(advantages) == 1 else None,
        }
        own_data = {name: value for name, value in data.items() if not _NOT_DATA.fullmatch(name)}
        learns = trace.agent.trainable and not trace.failed
        traces.append(_Trace(row, trace.rewards, trace.metrics, own_data, task, learns))
    return traces


def _data_of(task: Row) -> Row:
    """The row of the dataset that was to be solved."""
    data = task.get("data", task)
    return data if isinstance(data, dict) else {}


def _conversation(nodes: list[TraceNode], place: str) -> tuple[list[Row], list[Row]]:
    """The messages that lead to the last one: those before the model first spoke, and the rest."""
    path = []
    position = len(nodes) - 1 if nodes else None
    while position is not None:
        path.append(node := nodes[position])
        if node.parent is not None and not 0 <= node.parent < position:
            message = f"in {place}, the parent of message {position} should be an earlier one, not {node.parent}."
            raise RewardError(message, code="bad-value")
        position = node.parent
    path.reverse()
    start = next((position for position, node in enumerate(path) if node.sampled), len(path))
    return [node.message for node in path[:start]], [node.message for node in path[start:]]


def _rows(traces: list[_Trace], names: ColumnNames) -> list[Row]:
    """Rewards have the first pick of names, then metrics, then the task's data."""
    rows = [dict(trace.row) for trace in traces]
    for row, trace in zip(rows, traces, strict=True):
        row |= names.row("score", {name: it and it.score for name, it in trace.rewards.items()})
    for row, trace in zip(rows, traces, strict=True):
        row |= names.row("metric", trace.metrics)
    for row, trace in zip(rows, traces, strict=True):
        row |= names.row("dataset", trace.data)
    if len({row["agent_name"] for row in rows}) == 1:
        for row in rows:
            del row["agent_name"]
    return rows


def _with_groups(rows: list[Row], traces: list[_Trace]) -> list[Note]:
    """Put each row in its group and batch. An evaluation names no groups, and there a task's traces are one."""
    keys = [(row["env"], row[SPLIT], row[TRAINER_STEP], trace.task) for row, trace in zip(rows, traces, strict=True)]
    sizes = Counter(keys)
    by_task = all(row["group"] is None for row in rows) and max(sizes.values()) > 1
    numbers = {key: str(number) for number, key in enumerate(sizes)}
    for row, trace, key in zip(rows, traces, keys, strict=True):
        row["group"] = (numbers[key] if by_task else row["group"]) if trace.learns else None
        if row[TRAINER_STEP] is not None:
            row["batch"] = f"{row[SPLIT]} {row[TRAINER_STEP]}"
    return [Note("groups-by-task", "The log names no groups, so the traces of one task are one.")] if by_task else []


def _count_notes(counts: Counter[str]) -> list[Note]:
    texts = {
        "twice": ("episode", "Written twice, as in prime-rl's all and effective, and counted once: {}."),
        "empty": ("episode", "Left out, as they have no trace: {}."),
        "unscored": ("trace", "Left out, as they have no rewards, like a judge's: {}."),
        "failed": ("trace", "Ended in an error, and so in no group and not ranked: {}."),
        "shared": ("episode", "With several traces, each of which is a row of its own: {}."),
    }
    return [
        Note(f"traces-{kind}", text.format(counted(counts[kind], noun)))
        for kind, (noun, text) in texts.items()
        if counts[kind]
    ]


def _with_spec(run: Run, traces: list[_Trace], names: ColumnNames, options: Options) -> tuple[Run, Inferred | None]:
    """A term for each reward. One whose weight changes from trace to trace gets that weight as a column."""
    writer = SpecWriter(
        run.name,
        options,
        advantage=options.get("advantage", "none") if run.groups else None,
        outcome=options.get("outcome"),
    )
    varying, unscored = [], []
    for name in dict.fromkeys(name for trace in traces for name in trace.rewards):
        column = names.of("score", name)
        if column not in run.columns:
            unscored.append(column)
            continue
        scores = [trace.rewards.get(name) for trace in traces]
        if all(it.is_weighted for it in scores if it):
            writer.add_logged(column)
            continue
        weights = np.array([it.weight if it else np.nan for it in scores])
        distinct = np.unique(weights[np.isfinite(weights)])
        if len(distinct) == 1:
            writer.add(column, given_weight(options, column, float(distinct[0])))
            continue
        factor = names.of("weight", f"{column}_weight")
        run = with_numbers(run, factor, weights)
        writer.add(column, 1.0, factor=writer.signal(factor), recorded_with="unknown")
        varying.append(column)
    if not writer.terms:
        return run, None
    notes = [Note("logged-weights", "The log gives each reward's part, and no total to check their sum against.")]
    if varying:
        text = f"The weight differs between traces for {listed(varying)}. Its slider multiplies each trace's own."
        notes.append(Note("weights-vary", text))
    if unscored:
        notes.append(Note("never-scored", f"Never scored, and so no terms: {listed(unscored)}."))
    return run, Inferred(writer.spec(), notes)
