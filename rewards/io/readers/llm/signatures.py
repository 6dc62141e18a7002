"""How to tell the logs of Inspect, Tinker and verifiers, whose records are too nested to be read as tables."""

import json
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rewards.core.errors import RewardError
from rewards.io.folders import is_hidden, natural_order
from rewards.io.reader import Reader, Source, on_first_use
from rewards.io.tables.file_bytes import ZIP, first_bytes, first_text, has_signature

INSPECT_HEADERS = ("header.json", "_journal/start.json")  # the second is there while the evaluation runs
_FIRST_RECORD_BYTES = (2**16, 2**24)
# Only a file that starts with one of these fields is worth parsing a long first line for.
_TELLING_FIELD = re.compile(r'"(task|env|example_id|prompt|completion|traj_idx|final_reward|nodes|agent|answer)"\s*:')
_INSPECT_JSON = re.compile(r'\s*\{.{0,300}"eval"\s*:\s*\{.*"(run_id|task_id|created)"\s*:', re.DOTALL)
_TRACES = ("traces.jsonl", "train/*/traces.jsonl", "eval/*/traces.jsonl")
_PRIME_RL = (
    "rollouts/step_*/*/*/traces.jsonl",
    "step_*/*/*/traces.jsonl",
    "all/traces.jsonl",
    "effective/traces.jsonl",
)
_ROLLOUT_SUMMARIES = ("*_rollout_summaries.jsonl", "iteration_*/*_rollout_summaries.jsonl")


def _first_record(path: Path) -> dict[str, Any]:
    """The first object in a file of JSON Lines, if it could be one of these formats'. Else an empty one."""
    with suppress(RewardError, OSError):
        start = first_text(path).lstrip()
        if start.startswith(("{", "[")) and _TELLING_FIELD.search(start):
            for size in _FIRST_RECORD_BYTES:
                text = first_bytes(path, size).replace(b"\0", b"").decode(errors="ignore")
                with suppress(ValueError, RecursionError):
                    return dict(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
    return {}


def _is_traces(path: Path) -> bool:
    fields = _first_record(path).keys()
    return {"traces", "env", "id"} <= fields or {"nodes", "rewards", "task"} <= fields


def _is_results(path: Path) -> bool:
    """Early releases have no `example_id` or `metrics`, but every row has its `task`."""
    record = _first_record(path)
    marks = record.keys() & {"example_id", "task", "metrics", "generation_ms", "timing"}
    is_early = "task" in record and (isinstance(record.get("completion"), list) or {"id", "answer"} <= record.keys())
    return {"prompt", "completion", "reward"} <= record.keys() and (len(marks) > 1 or is_early)


def _is_rollout_summaries(path: Path) -> bool:
    return {"group_idx", "traj_idx", "total_reward", "steps"} <= _first_record(path).keys()


def _is_inspect_log(source: Source) -> bool:
    if source.path.suffix.lower() == ".eval":  # even a damaged one, which is then named as such
        return True
    with suppress(RewardError, zipfile.BadZipFile, ValueError, NotImplementedError):
        if has_signature(source.path, ZIP):
            with zipfile.ZipFile(source.path) as archive:
                names = archive.namelist()
            return "_journal/start.json" in names or {"header.json", "summaries.json"} <= set(names)
        return bool(_INSPECT_JSON.match(first_text(source.path).lstrip("\ufeff")))
    return False


def _found(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    files = (file for pattern in patterns for file in folder.glob(pattern))
    return sorted((file for file in files if file.is_file() and not is_hidden(file.name)), key=natural_order)


def traces_in(folder: Path) -> list[Path]:
    """The files of a verifiers run, or of prime-rl's output or any level of it."""
    return _found(folder, (*_TRACES, *_PRIME_RL))


def rollout_summaries_in(folder: Path) -> list[Path]:
    """The files of a Tinker run, or of one iteration."""
    return _found(folder, _ROLLOUT_SUMMARIES)


def _holds(files_in: Callable[[Path], list[Path]], is_log: Callable[[Path], bool]) -> Callable[[Source], bool]:
    return lambda source: source.path.is_dir() and any(map(is_log, files_in(source.path)[:3]))


_read_rollouts = on_first_use("rewards.io.readers.llm.tinker:read_rollouts")
_read_traces = on_first_use("rewards.io.readers.llm.verifiers_traces:read_traces")
_read_results = on_first_use("rewards.io.readers.llm.verifiers_results:read_results")

INSPECT = Reader(
    "Inspect",
    _is_inspect_log,
    on_first_use("rewards.io.readers.llm.inspect_samples:read_samples"),
    scope="file",
    joins_files=True,
    suffixes=(".eval",),
    about="Inspect AI: `.eval` or `.json` logs, or their folder",
)
TINKER = Reader(
    "Tinker",
    lambda source: _is_rollout_summaries(source.path),
    _read_rollouts,
    "file",
    joins_files=True,
    about="Tinker cookbook: `*_rollout_summaries.jsonl`, or the log folder",
)
TINKER_FOLDER = Reader("Tinker's folder", _holds(rollout_summaries_in, _is_rollout_summaries), _read_rollouts, "folder")
TRACES = Reader(
    "verifiers",
    lambda source: _is_traces(source.path),
    _read_traces,
    "file",
    joins_files=True,
    about="verifiers and prime-rl: `traces.jsonl`, or the run's folder",
)
TRACES_FOLDER = Reader("verifiers' folder", _holds(traces_in, _is_traces), _read_traces, "folder")
RESULTS = Reader(
    "verifiers 0.1",
    lambda source: _is_results(source.path),
    _read_results,
    "file",
    about="verifiers 0.1: `results.jsonl`, or its folder",
)
RESULTS_FOLDER = Reader(
    "verifiers 0.1's folder",
    lambda source: (source.path / "metadata.json").is_file() and _is_results(source.path / "results.jsonl"),
    _read_results,
    "folder",
)
