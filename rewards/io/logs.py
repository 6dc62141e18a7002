"""Choose the reader for a log, or for a folder of them."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, listed, located
from rewards.core.layout import RepeatedStep
from rewards.core.parts.workers import Cluster
from rewards.core.run import Run
from rewards.io import completions
from rewards.io.combine import combine, file_labels, stacked
from rewards.io.inferred_spec import REWARD_NAME
from rewards.io.isaac import read_isaac
from rewards.io.large_text import converted, head_of_large
from rewards.io.minari import read_minari
from rewards.io.monitor import is_monitor, read_monitor
from rewards.io.options import Options
from rewards.io.parts import Files, NeedsMemory
from rewards.io.record.parts import is_recording, read_recording
from rewards.io.sources import files_in, is_parquet, kind_of, trainer_state_near
from rewards.io.step_table import read_step_table
from rewards.io.tables import Sheet, read_sheet, sheet_of
from rewards.io.text_table import is_measured, is_unmeasured, read_measured
from rewards.io.trade_list import is_trade_list, read_trade_list


def read_frame(frame: pd.DataFrame, options: Options) -> Run:
    with located("the table"):
        return _read(sheet_of(frame), options, "the table")


def read_logs(path: Path, options: Options, shown: str, cluster: Cluster | None) -> Run:
    name = path.resolve().name
    if is_recording(path):
        with located(shown):
            return read_recording(path, options, name, cluster)
    with located(shown):
        files = {it: shown if it == path else str(it) for it in files_in(path)}
        kinds = {it: kind_of(it) for it in files}
    if set(kinds.values()) == {"table"} and (run := read_parts(files, options, name, shown, cluster)):
        return run
    if cluster:
        raise RewardError(f"{shown}: a Dask cluster reads a run, or step tables in Parquet. First: rewards import")
    if "replay" in kinds.values():
        from rewards.io.rlrlgym import read_replays

        return read_replays(files, name)
    sheets, runs = {}, {}
    for file, called in files.items():
        with located(called):
            if kinds[file] == "events":
                runs[file] = _with_fixed_keys(read_isaac(file, options, name))
            else:
                sheets[file] = read_minari(file) if kinds[file] == "hdf5" else read_sheet(file, options)
    strays = [file for file, sheet in sheets.items() if file.suffix.lower() == ".json" and _is_stray(sheet, options)]
    if len(strays) == len(files):
        strays = []
    sheets = {file: sheet for file, sheet in sheets.items() if file not in strays}
    if not runs and any(all(map(test, sheets.values())) for test in (completions.is_trl, completions.is_verl)):
        # A trainer writes a file for each step, and they are one log.
        with located(shown):
            run = _read(_stacked(list(sheets.values())), options, name, trainer_state_near(next(iter(sheets))))
    else:
        for file, sheet in sheets.items():
            with located(files[file]):
                runs[file] = _read(sheet, options, name if kinds[file] == "hdf5" else file.name)
        with located(shown):
            run = together(runs, name)
    if strays:
        run.notes = (*run.notes, f"Left out, as no log: {listed(str(it.relative_to(path)) for it in strays)}.")
    return run


def read_parts(files: dict[Path, str], options: Options, name: str, shown: str, cluster: Cluster | None) -> Run | None:
    """A step table in several parts, or too large to read whole. None for any other log."""
    first = next(iter(files))
    if all(map(is_parquet, files)):
        parts = Files(files)
        if not parts.rows or not (cluster or parts.is_large or len(files) > 1):
            return None
        head = parts.head()
    else:
        with located(files[first]):
            found = head_of_large(first, options) if len(files) == 1 and not cluster else None
            if found is None or not _is_step_table(found, options):
                return None
            paths, head = converted(first, options), found
        parts = Files(dict.fromkeys(paths, files[first]))
    if not _is_step_table(head, options):
        return None
    separate = not parts.are_parts(options)
    try:
        if separate and not (cluster or parts.is_large):
            return None
        run = parts.run(head, options, name, cluster, separate=separate)
    except RewardError as error:
        if separate and isinstance(error, NeedsMemory) and not cluster:
            return None
        if isinstance(error, RepeatedStep) and len(files) > 1 and "parts" not in options and not separate:
            return read_parts(files, {**options, "parts": "no"}, name, shown, cluster)
        raise RewardError(
            str(error) if str(error).startswith((shown, *files.values())) else f"{shown}: {error}"
        ) from None
    if len(files) > 1 and not separate and "parts" not in options:
        run.notes += (f"The {len(files):,} files are read as parts of one log. If they are not: --read parts=no.",)
    return run


def _is_stray(sheet: Sheet, options: Options) -> bool:
    """Settings or a summary, saved beside the logs."""
    names = sheet.table.column_names
    if sheet.column(["reward", "rewards", "rew", "completion", "output"]) or options.get("reward") in names:
        return False
    if is_measured(sheet) or is_trade_list(sheet, {}):
        return False
    return len(sheet.table) == 1 or not (sheet.column(["episode", "step"]) or any(map(REWARD_NAME.search, names)))


def _stacked(sheets: list[Sheet]) -> Sheet:
    tables = [
        it.table if it.column(["step"]) else it.table.append_column("step", pa.repeat(at, len(it.table)))
        for at, it in enumerate(sheets)
    ]
    return Sheet(stacked(tables))


def together(runs: dict[Path, Run], name: str) -> Run:
    if len(runs) == 1:
        return next(iter(runs.values()))
    return combine(dict(zip(file_labels(runs), runs.values(), strict=True)), name)


def _read(sheet: Sheet, options: Options, name: str, trainer_state: Path | None = None) -> Run:
    if "global_step" in sheet.beside and "max_steps" in sheet.beside:
        raise RewardError(
            "a trainer's state has only means for each step, so nothing can be re-weighted. Open the folder of "
            "completions beside it, which TRL writes with log_completions=True."
        )
    if sheet.column(["minari_version"]) and sheet.column(["total_episodes"]):
        raise RewardError("this only describes a Minari dataset. Open its folder, or the main_data.hdf5 beside it.")
    if completions.is_trl(sheet):
        return _with_fixed_keys(completions.read_trl(sheet, options, name, trainer_state), sheet)
    if completions.is_verl(sheet):
        return _with_fixed_keys(completions.read_verl(sheet, options, name), sheet)
    if is_measured(sheet):
        return read_measured(sheet, options, name)
    if is_unmeasured(sheet) and "reward" not in options:
        raise RewardError(
            "these texts are not measured yet. Use “Measure texts” on the Runs page, or: rewards measure FILE -o DIR"
        )
    if is_monitor(sheet):
        return _with_fixed_keys(read_monitor(sheet, options, name), sheet)
    return (read_trade_list if is_trade_list(sheet, options) else read_step_table)(sheet, options, name)


def _is_step_table(sheet: Sheet, options: Options) -> bool:
    others = completions.is_trl, completions.is_verl, is_measured, is_unmeasured, is_monitor
    return not any(test(sheet) for test in others) and not is_trade_list(sheet, options)


def _with_fixed_keys(run: Run, sheet: Sheet | None = None) -> Run:
    """Offers the file's other columns for mapping."""
    run.file_columns = [it for it in run.signals if sheet is None or it in sheet.table.column_names]
    run.fixed_keys = True
    return run
