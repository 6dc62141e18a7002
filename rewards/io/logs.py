"""Choose the reader for a log, or for a folder of them."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, listed, located
from rewards.core.run.parts.workers import Cluster
from rewards.core.run.run import Run
from rewards.domains.text.reader import is_measured, is_unmeasured, read_measured
from rewards.domains.trading.trade_list import is_trade_list, read_trade_list
from rewards.io.combine import combine, file_labels, stacked
from rewards.io.infer.inferred_spec import REWARD_NAME
from rewards.io.large.parted_logs import SEPARATE, read_parts
from rewards.io.options import Options
from rewards.io.readers import completions
from rewards.io.readers.isaac import read_isaac
from rewards.io.readers.minari import read_minari
from rewards.io.readers.monitor import is_monitor, read_monitor
from rewards.io.readers.step_table import read_step_table
from rewards.io.record.parts import is_recording, read_recording
from rewards.io.sources import files_in, is_parquet, kind_of, trainer_state_near
from rewards.io.tables.sheet import Sheet, read_sheet, sheet_of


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
        raise RewardError(
            f"{shown}: a Dask cluster reads a run, or step tables in Parquet. "
            "Convert this log first, without --dask: rewards import PATH -o DIR"
        )
    if "replay" in kinds.values():
        from rewards.domains.grid.rlrlgym.reader import read_replays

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
        if len(runs) > 1 and all(map(is_parquet, runs)) and "parts" not in options:
            run = run.with_notes([*run.coded_notes, SEPARATE])
    if strays:
        run = run.with_notes(
            [*run.coded_notes, f"Left out, as no log: {listed(str(it.relative_to(path)) for it in strays)}."]
        )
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


def _with_fixed_keys(run: Run, sheet: Sheet | None = None) -> Run:
    """Offers the file's other columns for mapping."""
    run.file_columns = [it for it in run.signals if sheet is None or it in sheet.table.column_names]
    run.fixed_keys = True
    return run
