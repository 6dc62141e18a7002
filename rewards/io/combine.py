"""Several runs as one, labelled by file, to compare checkpoints."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, counted, listed
from rewards.core.files import legible
from rewards.core.notes import FILE_UNCHECKED, MATCH, Note
from rewards.core.run.columns import UNEXPLAINED_COLUMN, is_numeric
from rewards.core.run.run import Run
from rewards.core.run.training import joined_training
from rewards.core.spec.spec import Spec
from rewards.io.building import Log, build_run
from rewards.io.env_arguments import shared_arguments
from rewards.io.tables.array_notes import array_dimensions, column_notes, float_type


def as_one_run(runs: dict[Path, Run], name: str) -> Run:
    """The only run as it is, or several combined under `name`. `runs` is by the path that each was read from."""
    if len(runs) == 1:
        return next(iter(runs.values()))
    return combine(dict(zip(file_labels(runs), runs.values(), strict=True)), name)


def combine(runs: dict[str, Run], name: str) -> Run:
    """`runs` is by label. The first run's spec serves them all, and what it misses of a total is unexplained."""
    first_label, first = next(iter(runs.items()))
    for label, run in runs.items():
        if kind_of(run) != kind_of(first):
            raise RewardError(
                f"{label} is another kind of log than {first_label}, so they can't be one run. Open one of them.",
                code="unsupported",
            )
    spec = first.own_spec
    notes = [*notes_on_unchecked(runs), *_merged_notes(runs)]
    if spec is not None:
        if any(run.own_spec is None or _plain_knobs(run.spec) != _plain_knobs(spec) for run in runs.values()):
            text = f"The files were not all paid alike. The spec is that of {first_label}."
            notes = [Note("files-paid-differently", text), *notes]
        spec = _with_later_parts(spec, runs, notes)
        spec = _without_disputed_weights(spec, runs, notes)
    tables = [_labelled_steps(run, label) for label, run in runs.items()]
    spelt = first_spellings(tables)
    if spelt:
        pairs = listed((f"{other} as {name}" for other, name in spelt.items()), 4)
        notes.append(Note("columns-respelt", f"The files spell some columns differently. Read {pairs}."))
    steps = stacked(tables)
    labels = [spelt.get(column, column) for run in runs.values() for column in run.labels]
    notes += [note for note in column_notes(steps) if not any(note.text in known.text for known in notes)]
    recorded = first.replace(
        steps=steps,
        spec=None,
        labels=list(dict.fromkeys(["file", *labels])),
        frames={f"{label}/{episode}": text for label, run in runs.items() for episode, text in run.frames.items()},
        name=name,
        origin=counted(len(runs), "file"),
        notes=notes,
        env_arguments=shared_arguments([run.env_arguments for run in runs.values()]),
        training=joined_training({label: run.training for label, run in runs.items()}),
    )
    return build_run(Log(recorded, spec))


def notes_on_unchecked(runs: dict[str, Run]) -> list[Note]:
    """If only some of the runs, which are by label, have a logged reward."""
    without = [label for label, run in runs.items() if "reward" not in run.columns]
    text = f"No total reward is logged in {listed(without)}, so nothing checks what is paid there."
    return [Note(FILE_UNCHECKED, text)] if 0 < len(without) < len(runs) else []


def file_labels(paths: Collection[Path]) -> list[str]:
    """Each path from the folder that they share. A link keeps its own name."""
    full = [Path(os.path.normpath(path.absolute())) for path in paths]
    shared = os.path.commonpath([path.parent for path in full])
    return [legible(str(path.relative_to(shared))) for path in full]


def stacked(tables: list[pa.Table]) -> pa.Table:
    """One table under another. A column whose type differs becomes floats, arrays of floats, or else text.

    A column that a later table spells in another case, or with spaces, keeps the first one's spelling.
    """
    if spelt := first_spellings(tables):
        tables = [table.rename_columns([spelt.get(name, name) for name in table.column_names]) for table in tables]
    kinds: dict[str, set[pa.DataType]] = {}
    for table in tables:
        for field in table.schema:
            if not pa.types.is_null(field.type):
                kinds.setdefault(field.name, set()).add(field.type)

    def agreed(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
        if len(kinds.get(name, ())) < 2 or _promotable(name, kinds[name]):
            return column
        if all(map(is_numeric, kinds[name])):
            return column.cast(pa.float64(), safe=False)
        least, *deeper = sorted(set(map(array_dimensions, kinds[name])))
        if least and not deeper:
            return column.cast(float_type(least), safe=False)
        cells = column.to_pylist()
        texts = [cell if cell is None or isinstance(cell, str) else json.dumps(cell, default=str) for cell in cells]
        return pa.array(texts, pa.string())

    alike = [pa.table({name: agreed(name, table[name]) for name in table.column_names}) for table in tables]
    try:
        return pa.concat_tables(alike, promote_options="permissive")
    except pa.ArrowException as error:
        raise RewardError(f"the files' columns don't agree: {error}.", code="unsupported") from None


def first_spellings(tables: list[pa.Table]) -> dict[str, str]:
    """How a column was first spelt, by its other spellings. Two that one table has side by side are two columns."""
    first: dict[str, str] = {}
    spellings: dict[str, str] = {}
    distinct: set[str] = set()
    for names in dict.fromkeys(tuple(table.column_names) for table in tables):
        distinct |= {plain for plain, count in Counter(map(_plain, names)).items() if count > 1}
        spellings |= {name: first.setdefault(_plain(name), name) for name in names}
    return {name: known for name, known in spellings.items() if name != known and _plain(name) not in distinct}


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip()).casefold()


def _plain_knobs(spec: Spec) -> dict[str, float]:
    return {_plain(name): value for name, value in spec.knobs.items()}


def _promotable(name: str, kinds: set[pa.DataType]) -> bool:
    try:
        pa.unify_schemas([pa.schema([(name, kind)]) for kind in kinds], promote_options="permissive")
    except pa.ArrowException:
        return False
    return True


def kind_of(run: Run) -> tuple[object, ...]:
    """What runs must share to be one."""
    return run.domain, run.keys, run.row_kind == "iteration"


def _labelled_steps(run: Run, label: str) -> pa.Table:
    """The run's steps with `label` in the column `file`, and in front of their ids."""
    table = run.steps.drop_columns([name for name in (UNEXPLAINED_COLUMN, "file") if name in run.steps.column_names])
    for key in {"episode", "group", "batch"} & set(table.column_names):
        ids = pc.binary_join_element_wise(label, table[key].cast(pa.string()), "/")
        table = table.set_column(table.column_names.index(key), key, ids)
    return table.append_column("file", pa.repeat(label, len(table)))


def _with_later_parts(spec: Spec, runs: dict[str, Run], notes: list[Note]) -> Spec:
    """Where a file has no total, nothing else would keep a part that the first file lacks."""
    first, *_ = runs.values()
    paid = {_plain(column.name) for column in spec.program.uses}
    own_columns = set(map(_plain, first.columns))
    added, left_out = [], []
    for label, run in runs.items():
        if run.own_spec is None or "reward" in run.columns:
            continue
        signals, known = run.spec.entries("signals"), {*spec.knobs, *spec.model.signals}
        for name, term in run.spec.entries("terms").items():
            formula = term.get("formula", "")
            column = signals.get(formula, {}).get("column", formula)
            is_a_column = column in run.columns
            if _plain(column) in paid or (name in spec.knobs and not is_a_column):
                continue
            if not is_a_column or _plain(column) in own_columns or known & {name, formula}:
                left_out.append(f"{name} of {label}")
                continue
            signal = {("signals", formula): signals[formula]} if formula in signals else {}
            spec = spec.with_entries({**signal, ("terms", name): term})
            paid.add(_plain(column))
            added.append(f"{name} of {label}")
    if added:
        text = f"Added to the spec, and paying nothing in a file that lacks them: {listed(added)}."
        notes.insert(1, Note("terms-added", text))
    if left_out:
        text = f"Not in the spec, and so not in any return: {listed(left_out)}. Open that file alone to count them."
        notes.insert(1, Note("terms-left-out", text))
    return spec


def _without_disputed_weights(spec: Spec, runs: dict[str, Run], notes: list[Note]) -> Spec:
    """A multiplier stands for no single weight of the trainer's if the files were recorded with different ones."""
    for name, entry in spec.entries("terms").items():
        weights = {
            label: term.recorded_with
            for label, run in runs.items()
            if run.own_spec and (term := run.own_spec.model.terms.get(name)) and term.recorded_with is not None
        }
        if "recorded_with" in entry and len(set(weights.values())) > 1:
            by_file = listed(f"{_written(weight)} in {label}" for label, weight in weights.items())
            text = (
                f"The files differ in the weight that {name} was recorded with: {by_file}. Their returns are not on "
                "one scale, and the weight counts as unknown."
            )
            notes.append(Note("recorded-weights-differ", text))
            spec = spec.with_entries({("terms", name): {**entry, "recorded_with": "unknown"}})
    return spec


def _written(weight: float | str) -> str:
    return weight if isinstance(weight, str) else f"{weight:g}"


def _merged_notes(runs: dict[str, Run]) -> list[Note]:
    """What holds for every file is said once. The match is left out, as the whole run gets its own."""
    holders: dict[str, dict[str, Note]] = {}  # for each text, the runs that say it
    for label, run in runs.items():
        for note in run.coded_notes:
            if note.code != MATCH:
                holders.setdefault(note.text, {})[label] = note
    merged = []
    for text, by_label in holders.items():
        note = next(iter(by_label.values()))
        merged.append(note if len(by_label) == len(runs) else note._replace(text=f"{listed(by_label)}: {text}"))
    return merged
