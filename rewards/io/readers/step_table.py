"""A table with one row per step, as a run whose spec is inferred from its logged reward."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.analysis.sharing import shared_reward_notes
from rewards.core.errors import RewardError, counted
from rewards.core.run.columns import KEYS, as_numbers, is_numeric, is_text, leaf
from rewards.core.run.layout import Layout
from rewards.core.run.run import Run
from rewards.core.run.steps import Steps, TableSteps
from rewards.core.scoring.reconcile import reconciled
from rewards.core.spec.spec import Spec
from rewards.io.infer.inferred_spec import REWARD_NAME, SILENT, SPREAD, infer_spec, objectives_spec
from rewards.io.infer.spec_writer import MUJOCO
from rewards.io.libraries.highway import HIGHWAY_TERMS, highway_spec
from rewards.io.options import Options
from rewards.io.readers.vector_steps import autoreset_rows, env_column, with_env_found, with_episodes
from rewards.io.tables.arrays_file import split_vector_reward
from rewards.io.tables.cells import is_mostly_numbers
from rewards.io.tables.sheet import Sheet, plain

ROLES = {
    "episode": ("episode", "episode_id", "ep", "episode_index", "episode_idx", "episode_number"),
    "step": ("step", "timestep", "step_id", "step_index", "step_idx"),
    "agent": ("agent", "agent_id"),
    "group": ("group", "group_id"),
    "policy": ("policy", "policy_name", "policy_id"),
    "reward": ("reward", "rewards", "rew", "step_reward", "total_reward", "reward_total", "logged"),
}
_ENDINGS = ("terminated", "truncated", "done", "terminations", "truncations", "dones")
QUICK_STEPS = 10_000
_OUTCOMES = ("outcome", "success", "is_success", "info/success", "info/is_success")


def read_step_table(sheet: Sheet, options: Options, name: str) -> Run:
    table, notes = shaped(sheet, options)
    return step_run(TableSteps(table), sheet, options, name, notes)


def named(sheet: Sheet, options: Options) -> tuple[Sheet, list[str]]:
    """The sheet with its key columns, and libraries' terms, under their usual names."""
    return Sheet(_in_library_case(sheet.table)).with_roles(ROLES, options)


def endings_of(sheet: Sheet) -> list[str]:
    return [column for alias in _ENDINGS if (column := sheet.column([alias]))]


def shaped(sheet: Sheet, options: Options) -> tuple[pa.Table, list[str]]:
    """The rows that are steps, each with its episode, and notes on what was assumed."""
    sheet, notes = named(Sheet(split_vector_reward(sheet.table)).in_units(options), options)
    table, endings = sheet.table, endings_of(sheet)
    ended = np.zeros(len(table), dtype=bool)
    for column in endings:
        ended |= np.nan_to_num(as_numbers(table[column], column)) != 0
    if endings and "finished" not in table.column_names:
        table = table.append_column("finished", pa.array(ended))
    lanes = with_env_found(Sheet(table), ended, options, notes)
    if "episode" not in table.column_names:
        return with_episodes(Sheet(table), ended, lanes, notes), notes
    kept = ~autoreset_rows(Sheet(table), ended, lanes, notes)
    return _with_unique_episodes(Sheet(table if kept.all() else table.filter(kept)), ended[kept], lanes, notes), notes


def step_run(steps: Steps, source: Sheet, options: Options, name: str, notes: list[str]) -> Run:
    """Shaped steps with their labels, outcome and spec. `source` is the file's sheet, or its first rows."""
    bare, columns = Run(steps, name=name), Sheet(steps.schema.empty_table())
    outcome = columns.column(_OUTCOMES, options.get("outcome"))
    if outcome and "outcome" not in options and not is_numeric(steps.schema.field(outcome).type):
        outcome = None
    elif outcome:
        bare.has_numbers(outcome)
    details: dict[str, Any] = {"labels": _labels(bare.sample()), "outcomes": [outcome] if outcome else []}
    run = Run(steps, **details, name=name, origin=f"Step table: {counted(len(steps), 'row')}")
    if unfinished := int((~run.ranked).sum()):
        notes.append(f"Cut off before its end, and so not ranked in the dashboard: {counted(unfinished, 'episode')}.")
    if "reward" in run.columns:
        run.has_numbers("reward")
        others = [it for it in run.columns if it not in (*KEYS, *run.labels) and is_text(steps.schema.field(it).type)]
        notes += filter(None, (_stray_text(run, bare.sample(), it) for it in others))
    run = run.with_notes(notes)
    endings = endings_of(columns)
    signals = [it for it in run.signals if it not in endings]
    run = _with_spec(run, lambda sample: _spec(sample, signals, outcome, options, source.beside))
    run = run.with_notes([*run.coded_notes, *shared_reward_notes(run)])
    run.file_columns = source.table.column_names
    return run


def _with_spec(run: Run, infer: Callable[[Run], tuple[Spec, list[str]] | None]) -> Run:
    if run.in_memory and len(run.store) > 10 * QUICK_STEPS and "reward" in run.columns:
        # Most logs give their spec away in a few steps. It stands if it is exact on all, with no term unseen.
        with suppress(RewardError):
            found = infer(few := run.sample(QUICK_STEPS))
            seen = found and all(np.nan_to_num(np.asarray(few.numbers(it.name))).any() for it in found[0].program.uses)
            if found and seen and (quick := reconciled(run, *found)).store.unexplained is None:
                return quick
    found = infer(sample := run.sample())
    if found is None:
        return run
    spec, notes = found
    if len(sample.store) < len(run.store):
        kept = [it for it in notes if not it.startswith(SILENT)]  # the audit knows if that holds for all steps
        notes = [f"In the {len(sample.store):,} steps that the spec was inferred from: {it}" for it in kept]
    return reconciled(run, spec, notes)


def _spec(
    run: Run, signals: list[str], outcome: str | None, options: Options, source: dict[str, Any]
) -> tuple[Spec, list[str]] | None:
    """`source` may tell the environment's id and the weights that it had."""
    if "reward" not in run.columns:
        return objectives_spec(run, outcome, options)
    if "terms" not in options and (highway := highway_spec(run, options, outcome)):
        return highway
    trainer = {"env": source["env_id"]} if isinstance(source.get("env_id"), str) else None
    spec, notes = infer_spec(run, signals, outcome, options, trainer=trainer, known=source.get("recorded_with"))
    return _with_defaults(run, spec), notes


def _with_defaults(run: Run, spec: Spec) -> Spec:
    """An environment may leave a key out of `info` on some steps, and the exports must pay 0 there too."""
    signals = spec.entries("signals")
    names = {it.get("column", name): name for name, it in signals.items()}
    entries: dict[tuple[str, str], Any] = {}
    for column in spec.program.uses:
        if (values := run.numbers(column.name)) is not None and np.isnan(values).any():
            name = names.get(column.name, column.name)
            entries["signals", name] = {**signals.get(name, {}), "default": 0.0}
    return spec.with_entries(entries) if entries else spec


def _in_library_case(table: pa.Table) -> pa.Table:
    """Libraries' terms are recognised, and exported, by name. A spreadsheet may have changed its letter case."""
    known, names = {*HIGHWAY_TERMS, *MUJOCO, *SPREAD}, table.column_names
    lowered = [it.lower() if leaf(it).lower() in known else it for it in names]
    return table.rename_columns(lowered) if len(set(lowered)) == len(names) else table


def _with_unique_episodes(sheet: Sheet, ended: np.ndarray, options: Options, notes: list[str]) -> pa.Table:
    """Ids that start again for each group, policy, seed or environment get its name in front."""
    table = sheet.table
    keys = [key for key in ("episode", "agent") if key in table.column_names]
    if _is_plain(table, keys, ended):
        return table
    rows = table.select([*keys, *(["step"] if "step" in table.column_names else [])]).to_pandas()
    if rows.isna().any(axis=None):
        return table  # the run will name the row
    for column in id_owners(sheet, options, notes) if "step" not in rows or rows.duplicated().any() else ():
        rows["episode"] = table[column].to_pandas().astype(str).fillna("") + "/" + rows["episode"].astype(str)
    # An agent may be flagged dead and be revived.
    if "agent" not in keys and not ("step" in rows and rows.duplicated().any()):
        in_order = (
            rows.assign(ended=ended).sort_values("step", kind="stable") if "step" in rows else rows.assign(ended=ended)
        )
        resumed = in_order.groupby("episode")["ended"].cummax() & ~in_order["ended"]
        for row in resumed.index[resumed][:1]:
            raise RewardError(
                f"episode {rows['episode'][row]} goes on in data row {row + 1}, after a done flag has ended it. "
                "Every episode needs its own id."
            )
    return table.set_column(table.column_names.index("episode"), "episode", pa.array(rows["episode"]))


def possible_owners(sheet: Sheet, options: Options) -> list[str]:
    found = [*(sheet.column([name]) for name in ("group", "policy", "seed")), env_column(sheet, options)]
    return list(dict.fromkeys(filter(None, found)))


def id_owners(sheet: Sheet, options: Options, notes: list[str]) -> list[str]:
    """The columns that differ within an episode id, even after those before them are put in front of it."""
    table, owners = sheet.table, list[str]()
    keys = [table[key].to_pandas() for key in ("episode", "agent") if key in table.column_names]
    for column in possible_owners(sheet, options):
        values = table[column].to_pandas().astype(str)
        if (values.groupby(keys).nunique() > 1).any():
            owners, keys = [*owners, column], [*keys, values.fillna("")]
            notes.append(f"Episode ids start again for each {column}, so its value is put in front of them.")
    return owners


def _is_plain(table: pa.Table, keys: list[str], ended: np.ndarray) -> bool:
    """Whether steps are numbered, none twice, and only an episode's last is flagged as its end."""
    try:
        with_keys = [
            table[key] for key in keys if not table[key].null_count and not pa.types.is_nested(table[key].type)
        ]
        if "step" not in table.column_names or len(with_keys) < len(keys):
            return False
        return not (ended & ~Layout.of(with_keys, as_numbers(table["step"], "step")).last).any()
    except (RewardError, pa.ArrowException):
        return False


def _labels(run: Run) -> list[str]:
    """The policy, the seed, and any short text that stays the same within each episode."""
    labels: list[str] = []
    for name in run.columns:
        column = run.steps[name]
        if name == "policy":
            labels.insert(0, name)
        elif name not in KEYS and (plain(name) == "seed" or pa.types.is_string(column.type)):
            codes = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
            longest = pc.max(pc.utf8_length(codes.dictionary.cast(pa.string()))).as_py() or 0
            indices = codes.indices.to_numpy()
            if (
                longest <= 60
                and name not in ("completion", "prompt")
                and (indices == run.layout.spread(indices[run.layout.first_rows])).all()
            ):
                labels.append(name)
    return [name for name in labels if name not in ("reward", "finished", "steps")]


def _stray_text(run: Run, sample: Run, column: str) -> str | None:
    """A note on a column of numbers that a few cells of text keep from being a signal."""
    try:
        if is_mostly_numbers(sample.steps[column][:100_000]):
            run.has_numbers(column)
    except RewardError as error:
        if REWARD_NAME.search(column):
            raise
        return f"One column can't be a term: {error}"
    return None
