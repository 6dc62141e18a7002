"""A table with a row for each step or episode, whose spec is inferred. It takes any table that is left."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.analysis.sharing import shared_reward_notes
from rewards.core.errors import RewardError, counted
from rewards.core.notes import Note
from rewards.core.run.columns import KEYS, as_numbers, is_numeric, is_text
from rewards.core.run.run import Run
from rewards.core.run.steps import Steps, TableSteps
from rewards.core.spec.spec import Spec
from rewards.io.building import Inferred, Log
from rewards.io.infer import names
from rewards.io.infer.inferred_spec import infer_spec, objectives_spec
from rewards.io.libraries import libraries
from rewards.io.options import Options, each
from rewards.io.reader import Reader, ReaderSetting, Source
from rewards.io.readers.column_roles import (
    ROLES,
    endings_of,
    may_be_inferred,
    possible_terms,
    refuse_positions_as_agents,
    reward_aliases,
    with_usual_names,
)
from rewards.io.readers.curves.monitor import env_id_in_header
from rewards.io.readers.episode_ids import with_an_id_a_row, with_ids_filled, with_unique_episodes, with_unusual_ids
from rewards.io.readers.episode_table import columns_of_runs, names_several_runs, notes_without_total
from rewards.io.readers.long_rows import with_parts_as_columns
from rewards.io.readers.missing_steps import notes_on_missing_steps
from rewards.io.readers.owners import OWNERS
from rewards.io.readers.prompt_groups import as_completions
from rewards.io.readers.row_kinds import (
    notes_on_bare_rewards,
    notes_on_one_episode,
    rows_are_episodes,
    step_stands_still,
)
from rewards.io.readers.row_rewards import with_own_rewards
from rewards.io.readers.unnamed_reward import with_reward_found
from rewards.io.readers.vector_rewards import split_vector_reward
from rewards.io.readers.vector_steps import autoreset_rows, env_column, with_env_found, with_episodes
from rewards.io.tables.array_notes import column_notes
from rewards.io.tables.cells.column_types import which_mark
from rewards.io.tables.cells.readings import is_mostly_numbers
from rewards.io.tables.sheet import Sheet, plain
from rewards.io.tables.texts import with_chats_as_text

_OUTCOMES = ("outcome", "success", "is_success", "info/success", "info/is_success")
_NEVER_LABELS = ("completion", "prompt", "reward", "finished", "steps")
_LONGEST_LABEL = 60
_NUMBERED_LABELS = {plain(name) for name in ("seed", *OWNERS)}

# Other readers take some of these too.
_SETTINGS = {
    "episode": ReaderSetting("the column that names the episode", topic="column"),
    "step": ReaderSetting("the column that orders the steps", topic="column"),
    "agent": ReaderSetting("the column that names the agent, or none", topic="column"),
    "policy": ReaderSetting("the column that names the policy", topic="column"),
    "reward": ReaderSetting("the column with the logged reward, or each if every column is a run's", topic="column"),
    "outcome": ReaderSetting("the column that returns should track", topic="column"),
    "group": ReaderSetting("the column that names the group", topic="column"),
    "rows": ReaderSetting("what a row is: steps, episodes or iterations", ("steps", "episodes", "iterations")),
    "terms": ReaderSetting("the columns that make up the reward, with commas between"),
    "running": ReaderSetting(
        "whether the reward column is a running total: no, episode, log, or return if it repeats the episode's",
        ("no", "episode", "log", "return"),
    ),
    "fit": ReaderSetting("closest to use weights that fit the logged reward without proof", ("closest",)),
    "weight.TERM": ReaderSetting("the weight that a term was recorded with"),
    "bucket.TERM": ReaderSetting("a term's bucket"),
    "unit.COLUMN": ReaderSetting("what to multiply a column by"),
    "dt": ReaderSetting("the time step that the logged reward is multiplied by"),
    "env": ReaderSetting("the column that tells parallel environments apart, or none"),
    "autoreset": ReaderSetting(
        "next-step if a row after each episode is only the reset, else same-step", ("next-step", "same-step")
    ),
    "parts": ReaderSetting(
        "yes if several Parquet files are parts of one log, no if each is a log of its own", ("yes", "no")
    ),
    "join": ReaderSetting("a table whose columns are added, by those that it shares with the log"),
    "sheet": ReaderSetting("the sheet of an Excel workbook, by name or number", topic="notation"),
    "decimal": ReaderSetting("the decimal mark, point or comma", ("point", "comma"), "notation"),
    "dates": ReaderSetting("how dates are written, day-first or month-first", ("day-first", "month-first"), "notation"),
}


def read_step_table(sheet: Sheet, options: Options, name: str) -> Log:
    """The log of a step table that is in memory."""
    is_named_so = {*names.EPISODE_WORDS, "returns", "scores"} & set(names.words(name))
    assumed = {"rows": "episodes"} if sheet.table.num_columns == 1 and is_named_so and _is_reward(sheet) else {}
    sheet, options = with_reward_found(sheet, options, name)
    wide = with_parts_as_columns(sheet, options)
    if wide is not sheet:
        sheet, options = wide, {key: value for key, value in options.items() if key != "reward"}
    table, notes = shaped(sheet, {**assumed, **options})
    return step_log(TableSteps(table), sheet, options, name, notes)


def _is_reward(sheet: Sheet) -> bool:
    """Whether a table's only column holds rewards, and no vector of them."""
    return bool(sheet.column(reward_aliases(sheet))) and is_numeric(sheet.table.schema.field(0).type)


def shaped(sheet: Sheet, options: Options) -> tuple[pa.Table, list[Note]]:
    """The rows that are steps, each with its episode, and notes on what was assumed."""
    table = with_chats_as_text(split_vector_reward(sheet.table))
    file_sheet = Sheet(table).in_units(options)
    sheet, notes = with_usual_names(file_sheet, options)
    refuse_positions_as_agents(sheet, options)
    sheet = with_ids_filled(sheet, options, notes)
    endings = endings_of(sheet)
    ended = np.zeros(len(sheet.table), dtype=bool)
    for column in endings:
        ended |= np.nan_to_num(as_numbers(sheet.table[column], column)) != 0
    if endings and "finished" not in sheet.table.column_names:
        sheet = Sheet(sheet.table.append_column("finished", pa.array(ended)))
    columns = sheet.table.column_names
    is_bare = not endings and not {"episode", "agent", "group"} & set(columns) and not env_column(sheet, options)
    if is_bare and not _restarts(sheet):
        sheet = with_unusual_ids(sheet, notes)
    is_unmarked = is_bare and "episode" not in sheet.table.column_names and not {"rows", "env"} & set(options)
    if is_unmarked and (completions := as_completions(sheet, notes)):
        return with_an_id_a_row(completions, notes), notes
    holds_runs = names_several_runs(sheet, options) or (is_bare and "step" not in columns)
    if (holds_runs and columns_of_runs(sheet.table, options)) or rows_are_episodes(
        sheet, file_sheet, ended if endings else None, options
    ):
        return with_an_id_a_row(sheet, notes), notes
    if is_unmarked and step_stands_still(sheet.table, notes):
        return with_an_id_a_row(sheet, notes), notes
    options = with_env_found(sheet, ended, options, notes)
    if "episode" not in sheet.table.column_names:
        return with_episodes(sheet, ended, options, notes), notes
    is_step = ~autoreset_rows(sheet, ended, options, notes)
    if not is_step.all():
        sheet = Sheet(sheet.table.filter(is_step))
    return with_unique_episodes(sheet, ended[is_step], options, notes), notes


def _restarts(sheet: Sheet) -> bool:
    """Whether the step numbers show where episodes start."""
    steps = sheet.table["step"] if "step" in sheet.table.column_names else None
    return steps is not None and is_numeric(steps.type) and bool((np.diff(as_numbers(steps, "step")) < 0).any())


def step_log(steps: Steps, file_sheet: Sheet, options: Options, name: str, notes: list[Note]) -> Log:
    """The log of shaped steps, in memory or on disk. `file_sheet` is the file's own table, or its first rows."""
    notes = [*notes, *_notes_on_undecided(file_sheet, options)]
    bare = Run(steps, name=name)
    steps, source = with_own_rewards(bare, file_sheet, options, notes)
    if steps is not bare.store:
        bare = Run(steps, name=name)
    header = Sheet(pa.Table.from_batches([], steps.schema))
    outcome = _outcome(bare, header, options)
    run = Run(
        steps,
        labels=_labels(bare.sample(), file_sheet),
        outcomes=[outcome] if outcome else [],
        name=name,
        origin=f"{'Step table' if bare.has_steps else 'Table of episodes'}: {counted(len(steps), 'row')}",
        file_columns=file_sheet.table.column_names,
    )
    notes = [*notes, *file_sheet.notes, *column_notes(bare.sample().steps)]
    doubts = []
    if run.layout.count == 1 < len(steps) and "rows" not in options and not _marks_episodes(file_sheet, options):
        doubts = notes_on_one_episode(run.columns)
    elif len(steps) == 1 and run.has_steps and not (header.has("reward") or file_sheet.has("step") or options):
        doubts = [] if _marks_episodes(file_sheet, options) else notes_on_one_episode(run.columns)
    elif not run.has_steps and "rows" not in options and not _marks_episodes(file_sheet, options):
        doubts = notes_on_bare_rewards(file_sheet)
    if "finished" in run.columns and (unfinished := int((~run.ranked).sum())):
        text = f"Cut off before its end, and so not ranked in the dashboard: {counted(unfinished, 'episode')}."
        notes.append(Note("cut-off", text))
    if "reward" in run.columns:
        run.has_numbers("reward")
    notes += _notes_on_spoiled_columns(run, bare.sample(), file_sheet)
    notes += notes_on_missing_steps(bare.sample())
    signals = [column for column in possible_terms(run, file_sheet) if column != source]
    if "reward" not in run.columns and "terms" not in options:
        notes += notes_without_total(run, signals, file_sheet.table)
    return Log(
        run.with_notes(notes),
        infer=partial(_infer, signals=signals, outcome=outcome, options=options, file_sheet=file_sheet),
        infers_from_sample=True,
        review=shared_reward_notes,
        closing_notes=doubts,
    )


def _notes_on_undecided(file_sheet: Sheet, options: Options) -> list[Note]:
    """The decimal mark has to be settled only for a column that a setting names."""
    named = {plain(name) for value in options.values() for name in value.split(",")}
    named |= {plain(name) for name in each(options, "unit")}
    for column, value in file_sheet.undecided.items():
        if plain(column) in named:
            raise which_mark(column, value).error()
    then = ", so the column is left as text"
    return [which_mark(column, value, then).note("decimal-undecided") for column, value in file_sheet.undecided.items()]


def _marks_episodes(file_sheet: Sheet, options: Options) -> bool:
    has_ids = "episode" in options or file_sheet.column([*ROLES["episode"], *ROLES["agent"]])
    return bool(has_ids or endings_of(file_sheet))


def _outcome(run: Run, header: Sheet, options: Options) -> str | None:
    """One that the user chose must hold numbers. One that is only named like an outcome is passed over if not."""
    outcome = header.column(_OUTCOMES, options.get("outcome"))
    if not outcome or ("outcome" not in options and not is_numeric(header.table[outcome].type)):
        return None
    run.has_numbers(outcome)
    return outcome


def _infer(run: Run, signals: list[str], outcome: str | None, options: Options, file_sheet: Sheet) -> Inferred | None:
    """The file may tell the environment's id, and the weights that it had."""
    if "reward" not in run.columns:
        return objectives_spec(run, signals, outcome, options)
    env_id = file_sheet.beside.get("env_id", env_id_in_header(file_sheet))
    if not isinstance(env_id, str):
        env_id = None
    if "terms" not in options:
        facts = {**file_sheet.beside, "env_id": env_id}
        for library in libraries():
            if inferred := library.whole_spec(run, options, outcome, facts):
                return inferred
    known = file_sheet.beside.get("recorded_with")
    spec, notes = infer_spec(run, signals, outcome, options, env_id=env_id, known=known)
    return Inferred(_with_defaults(run, spec), notes)


def _with_defaults(run: Run, spec: Spec) -> Spec:
    """An environment may leave a key out of `info` on some steps, and the exports must pay 0 there too."""
    signals = spec.entries("signals")
    by_column = {signal.get("column", name): name for name, signal in signals.items()}
    entries = {}
    for column in spec.program.uses:
        if (values := run.numbers(column.name)) is not None and np.isnan(values).any():
            name = by_column.get(column.name, column.name)
            entries["signals", name] = {**signals.get(name, {}), "default": 0.0}
    return spec.with_entries(entries) if entries else spec


def _labels(run: Run, file_sheet: Sheet) -> list[str]:
    """The policy, the seed, and any short text that stays the same within each episode."""
    labels = ["policy"] if "policy" in run.columns else []
    for name in run.columns:
        if name in (*KEYS, "policy", *_NEVER_LABELS) or not may_be_inferred(name, file_sheet):
            continue
        values = run.steps[name]
        is_written_list = name in file_sheet.written_lists and pa.types.is_nested(values.type)
        if is_written_list and len(str(values[0].as_py())) <= _LONGEST_LABEL:
            values = _as_written(values, run)
        if (plain(name) in _NUMBERED_LABELS or pa.types.is_string(values.type)) and _is_label(run, values):
            labels.append(name)
    return labels


def _as_written(lists: pa.ChunkedArray, run: Run) -> pa.ChunkedArray:
    """Lists as text, to see if they are a label such as [64, 64]. Most change at once, and are left as they are."""
    if len({str(cell) for cell in lists.take(run.layout.rows(0)[:10]).to_pylist()}) > 1:
        return lists
    return pa.chunked_array([[None if cell is None else str(cell) for cell in lists.to_pylist()]], pa.string())


def _is_label(run: Run, values: pa.ChunkedArray) -> bool:
    if pa.types.is_nested(values.type):
        return False
    encoded = pc.dictionary_encode(values).combine_chunks()
    longest = pc.max(pc.utf8_length(encoded.dictionary.cast(pa.string()))).as_py() or 0
    codes = encoded.indices.fill_null(-1).to_numpy()
    return longest <= _LONGEST_LABEL and bool((codes == run.layout.spread(codes[run.layout.first_rows])).all())


def _notes_on_spoiled_columns(run: Run, sample: Run, file_sheet: Sheet) -> list[Note]:
    """On columns of numbers that a few cells of text keep from being signals. In a reward, that is an error."""
    notes = []
    for column in run.columns:
        if column in (*KEYS, *run.labels, *file_sheet.undecided) or not is_text(run.store.schema.field(column).type):
            continue
        try:
            if is_mostly_numbers(sample.steps[column][:100_000]):
                run.has_numbers(column)
        except RewardError as error:
            if names.is_part(column):
                raise
            notes.append(Note("text-in-numbers", f"One column can't be a term: {error}"))
    return notes


def _looks_like_steps(source: Source) -> bool:
    sheet = source.sheet
    if sheet.column(["reward", "rewards", "rew", "completion", "output"]):
        return True
    has_keys_or_terms = sheet.column(["episode", "step"]) or any(
        map(names.REWARD_NAME.search, sheet.table.column_names)
    )
    return len(sheet.table) > 1 and bool(has_keys_or_terms)


STEP_TABLE = Reader(
    "step table",
    matches=lambda _: True,
    read=lambda source, options: read_step_table(source.sheet, options, source.name),
    settings=_SETTINGS,
    text_columns=("episode", "episode_id", "agent", "agent_id", "group", "original", "completion", "prompt"),
    vouches_for=_looks_like_steps,
    about="Your own table, with a row for each step, episode or completion",
)
