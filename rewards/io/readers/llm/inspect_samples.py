"""The samples of Inspect AI's logs. Each has a value from every scorer, and no weights or total.

A row is named ID/EPOCH. `target`, the sample's metadata, SCORER_answer and SCORER_explanation are columns. A score may
be a grade, yes or no, true or false, or a number as text. A dict or a list gives a term for each part. Any other text
is missing, and a scorer that gives only such texts is no term.
"""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from rewards.core.errors import RewardError, counted, listed, located, quoted
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.io.building import Inferred, Log
from rewards.io.combine import file_labels
from rewards.io.infer.inferred_spec import chosen_terms
from rewards.io.infer.spec_writer import SpecWriter, stated_weights
from rewards.io.options import Options
from rewards.io.reader import Source
from rewards.io.readers.llm.inspect_files import opened
from rewards.io.readers.llm.json_logs import ColumnNames, Row, checked, conversation_text, given_weight, run_of_rows
from rewards.io.record.trl_columns import COMPLETION_TOKENS

_LABELS = ("file", "policy", "task", "epoch")
_FIXED = (*_LABELS, "sample", "prompt", "completion", "target", COMPLETION_TOKENS, "error")
_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}  # correct, partial, incorrect, no answer
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_ATTACHMENT = "attachment://"


class InspectTask(BaseModel):
    task: str
    model: str


class InspectResults(BaseModel):
    total_samples: int = 0  # times the epochs


class InspectHeader(BaseModel):
    status: str = "started"
    eval: InspectTask
    results: InspectResults | None = None


class InspectScore(BaseModel):
    value: Any
    answer: Any = None
    explanation: Any = None


class InspectOutput(BaseModel):
    completion: Any = None
    choices: list[dict[str, Any]] = []
    usage: dict[str, Any] | None = None


class InspectSample(BaseModel):
    id: int | str
    epoch: int
    input: Any = None
    target: Any = None
    output: InspectOutput = InspectOutput()
    scores: dict[str, InspectScore] | None = None
    score: InspectScore | None = None  # in logs from before a task could have several scorers
    metadata: dict[str, Any] | None = None
    error: Any = None
    attachments: dict[str, Any] = {}

    def text(self, value: Any) -> str:
        """A text or some messages, in which a long text may stand as a reference to an attachment."""
        if isinstance(value, list) and all(isinstance(message, dict) for message in value):
            value = [message | {"content": self._resolved(message.get("content"))} for message in value]
        return conversation_text(self._resolved(value))

    def _resolved(self, content: Any) -> Any:
        if isinstance(content, list):
            return [it | {"text": self._resolved(it.get("text"))} if isinstance(it, dict) else it for it in content]
        if isinstance(content, str) and content.startswith(_ATTACHMENT):
            return self.attachments.get(content.removeprefix(_ATTACHMENT), content)
        return content


@dataclass(frozen=True)
class _Sample:
    """What is kept of a sample. Its transcript takes most of the file."""

    row: Row
    values: Row  # by scorer, or by scorer and key
    remarks: Row  # the scorers' answers and explanations
    metadata: Row


def read_samples(source: Source, options: Options) -> Log:
    """A row for each sample and epoch. The epochs of one sample are a group, and each log's model is a policy."""
    labels = file_labels(source.files) if len(source.files) > 1 else [""]
    samples: list[_Sample] = []
    notes: list[Note] = []
    for (file, shown), label in zip(source.files.items(), labels, strict=True):
        with located(shown):
            samples += _samples_in(file, label, notes)
    if not samples:
        cause = "it has no samples: the evaluation stopped before its first, or ran with log_samples=False."
        raise RewardError(cause, code="missing-data", place=source.shown)

    names = ColumnNames(_FIXED)
    rows, unread = _rows(samples, names)
    if failed := sum(not sample.row["finished"] for sample in samples):
        notes.append(Note("samples-failed", f"Ended in an error, and so not ranked: {counted(failed, 'sample')}."))
    with located(source.shown):
        run = run_of_rows(rows, _LABELS, source, options, "Inspect")
        scorers = chosen_terms(run, options) or [name for name in names.of_kind("score") if name in run.signals]
        run = run.with_notes([*notes, *unread, *run.coded_notes])
        if not scorers:
            return Log(run)
        spec, about = _spec(run, scorers, options)
    return Log(run.with_notes([*about, *run.coded_notes]), spec)


def _samples_in(file: Path, label: str, notes: list[Note]) -> list[_Sample]:
    """One log's samples, in Inspect's own order. `label` tells it from other logs."""
    with opened(file) as log:
        header = checked(InspectHeader, log.header, "its header")
        samples: dict[tuple[int, int | str], _Sample] = {}
        for place, value in log.samples:
            sample = checked(InspectSample, value, place)
            if (sample.epoch, sample.id) in samples:
                raise RewardError(f"{place} has the id and epoch of an earlier one.", code="ambiguous")
            samples[sample.epoch, sample.id] = _kept(sample, header.eval, label)
    about = f"{label}: " if label else ""
    if header.status != "success":
        text = f"{about}The evaluation's status is {quoted(header.status)}, so samples may be missing."
        notes.append(Note("unfinished-log", text))
    elif header.results and len(samples) < (total := header.results.total_samples):
        text = f"{about}The log has only {len(samples):,} of the evaluation's {total:,} samples. The rest are missing."
        notes.append(Note("unfinished-log", text))
    if log.only_summaries:
        text = f"{about}The samples are too large to unpack, so their summaries are read, which have no completions."
        notes.append(Note("only-summaries", text))
    order = sorted(samples, key=lambda key: (key[0], isinstance(key[1], str), key[1]))
    return [samples[key] for key in order]


def _kept(sample: InspectSample, task: InspectTask, label: str) -> _Sample:
    group = f"{label}/{sample.id}" if label else str(sample.id)
    messages = [choice["message"] for choice in sample.output.choices[:1] if "message" in choice]
    target = sample.target
    row = {
        "episode": f"{group}/{sample.epoch}",
        "group": group,
        "file": label or None,
        "policy": task.model,
        "task": task.task,
        "epoch": sample.epoch,
        "sample": str(sample.id),
        "finished": not sample.error,
        "error": sample.error.get("message") if isinstance(sample.error, dict) else sample.error,
        "prompt": sample.text(sample.input),
        "completion": sample.text(sample.output.completion or messages or None),
        "target": target[0] if isinstance(target, list) and len(target) == 1 else target or None,
        COMPLETION_TOKENS: (sample.output.usage or {}).get("output_tokens"),
    }
    values: Row = {}
    remarks: Row = {}
    for scorer, score in (sample.scores or ({"score": sample.score} if sample.score else {})).items():
        if isinstance(score.value, dict | list):
            parts = score.value.items() if isinstance(score.value, dict) else enumerate(score.value)
            values |= {f"{scorer}_{key}": value for key, value in parts}
        else:
            values[scorer] = score.value
        remarks |= {f"{scorer}_answer": score.answer, f"{scorer}_explanation": score.explanation}
    return _Sample(row, values, remarks, sample.metadata or {})


def _number(value: Any) -> float | None:
    """A scorer's value as Inspect converts it; None if it can't."""
    if isinstance(value, str) and (known := _LETTERS.get(value, _WORDS.get(value.lower()))) is not None:
        return known
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _rows(samples: list[_Sample], names: ColumnNames) -> tuple[list[Row], list[Note]]:
    """A scorer that gives only words of its own is a text, and no term."""
    numeric = {name for sample in samples for name, value in sample.values.items() if _number(value) is not None}
    rows = [dict(sample.row) for sample in samples]
    unread: Counter[str] = Counter()
    example = {}
    for row, sample in zip(rows, samples, strict=True):
        for name, value in sample.values.items():
            row[names.of("score", name)] = _number(value) if name in numeric else value
            if _number(value) is None and isinstance(value, str | list | dict):
                unread[name] += 1
                example[name] = value
    for row, sample in zip(rows, samples, strict=True):
        row |= names.row("remark", sample.remarks) | names.row("dataset", sample.metadata)
    if len({row["group"] for row in rows}) == len(rows):  # one epoch
        rows = [row | {"group": None, "epoch": None} for row in rows]
    notes = []
    for name, count in unread.items():
        fate = "They count as missing." if name in numeric else "It is kept as text, and is no term."
        text = (
            f"{name} has {counted(count, 'value')} that no number stands for, such as {quoted(example[name])}. {fate}"
        )
        notes.append(Note("text-in-numbers", text))
    return rows, notes


def _spec(run: Run, scorers: list[str], options: Options) -> Inferred:
    rule = options.get("advantage") if run.groups else None
    writer = SpecWriter(run.name, options, advantage=rule, outcome=options.get("outcome"))
    for column in scorers:
        writer.add(column, given_weight(options, column, 1.0))
    given = stated_weights(options)
    assumed = [column for column in scorers if column not in given and leaf(column) not in given]
    notes = [Note("no-total", "Inspect logs no total and no weights, so there is nothing to check against.")]
    if assumed and len(scorers) > 1:
        text = f"These start at weight 1: {listed(assumed)}. Should one count for more or less?"
        notes.append(ask(text, f"weight.{leaf(assumed[0])}").note("assumed-weights"))
    if run.groups:
        notes.append(Note("groups-by-sample", "The epochs of one sample are a group."))
    return Inferred(writer.spec(), notes)
