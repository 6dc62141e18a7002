"""Several runs as one, labelled by file, to compare checkpoints."""

import json
import os
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, counted, listed
from rewards.core.notes import MATCH
from rewards.core.run.columns import UNEXPLAINED_COLUMN, is_numeric
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import reconciled
from rewards.core.spec.spec import Spec


def combine(runs: dict[str, Run], name: str) -> Run:
    """`runs` is by label. The first run's spec serves them all, and what it misses of another is unexplained."""
    first = next(iter(runs.values()))
    tables, frames = [], dict[str, str]()
    for label, run in runs.items():
        if (run.domain, run.keys, run.row_kind == "iteration") != (
            first.domain,
            first.keys,
            first.row_kind == "iteration",
        ):
            raise RewardError(f"{label} is another kind of log than {next(iter(runs))}, so they can't be one run.")
        table = run.steps.drop_columns([it for it in (UNEXPLAINED_COLUMN, "file") if it in run.steps.column_names])
        for key in {"episode", "group", "batch"} & set(table.column_names):
            ids = pc.binary_join_element_wise(label, table[key].cast(pa.string()), "/")
            table = table.set_column(table.column_names.index(key), key, ids)
        tables.append(table.append_column("file", pa.repeat(label, len(table))))
        frames |= {f"{label}/{episode}": text for episode, text in run.frames.items()}
    steps = stacked(tables)
    labels = dict.fromkeys(["file", *(label for run in runs.values() for label in run.labels)])
    notes = _notes(runs)
    whole = Run(
        steps,
        labels=list(labels),
        outcomes=first.outcomes,
        frames=frames,
        name=name,
        domain=first.domain,
        iterations=first.row_kind == "iteration",
        origin=counted(len(runs), "file"),
    )
    whole.file_columns, whole.fixed_keys = first.file_columns, first.fixed_keys
    spec = first.own_spec
    if spec is None:
        return whole.with_steps(steps, None, notes)
    if any(run.own_spec is None or run.spec.knobs != spec.knobs for run in runs.values()):
        notes.insert(0, f"The files were not all paid alike. The spec is that of {next(iter(runs))}.")
    return reconciled(whole, _without_disputed_weights(spec, runs, notes), notes)


def file_labels(paths: Collection[Path]) -> list[str]:
    """Each path from the folder that they share."""
    shared = os.path.commonpath([path.resolve().parent for path in paths])
    return [str(path.resolve().relative_to(shared)) for path in paths]


def _without_disputed_weights(spec: Spec, runs: dict[str, Run], notes: list[str]) -> Spec:
    """A multiplier stands for no single weight of the trainer's if the files were recorded with different ones."""
    for name, entry in spec.entries("terms").items():
        weights = {
            label: term.recorded_with
            for label, run in runs.items()
            if run.own_spec and (term := run.own_spec.model.terms.get(name)) and term.recorded_with is not None
        }
        if "recorded_with" in entry and len(set(weights.values())) > 1:
            each = listed(f"{it if isinstance(it, str) else format(it, 'g')} in {at}" for at, it in weights.items())
            notes.append(
                f"The files differ in the weight that {name} was recorded with: {each}. Their returns are not on "
                "one scale, and the weight counts as unknown."
            )
            spec = spec.with_entries({("terms", name): {**entry, "recorded_with": "unknown"}})
    return spec


def stacked(tables: list[pa.Table]) -> pa.Table:
    """One table under another. A column whose type differs becomes floats if it is always numeric, or else text."""
    kinds: dict[str, set[pa.DataType]] = {}
    for field in (field for table in tables for field in table.schema if not pa.types.is_null(field.type)):
        kinds.setdefault(field.name, set()).add(field.type)

    def agreed(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
        if len(kinds.get(name, ())) < 2 or _promotable(name, kinds[name]):
            return column
        if all(map(is_numeric, kinds[name])):
            return column.cast(pa.float64(), safe=False)
        cells = column.to_pylist()
        texts = [it if it is None or isinstance(it, str) else json.dumps(it, default=str) for it in cells]
        return pa.array(texts, pa.string())

    alike = [pa.table({name: agreed(name, table[name]) for name in table.column_names}) for table in tables]
    try:
        return pa.concat_tables(alike, promote_options="permissive")
    except pa.ArrowException as error:
        raise RewardError(f"the files' columns don't agree: {error}.") from None


def _promotable(name: str, kinds: set[pa.DataType]) -> bool:
    try:
        pa.unify_schemas([pa.schema([(name, kind)]) for kind in kinds], promote_options="permissive")
    except pa.ArrowException:
        return False
    return True


def _notes(runs: dict[str, Run]) -> list[str]:
    """What holds for every file is said once. The match is left out, as the whole run gets its own."""
    files: dict[str, list[str]] = {}
    for label, run in runs.items():
        for note in dict.fromkeys(run.coded_notes):
            if note.code != MATCH:
                files.setdefault(note.text, []).append(label)
    return [note if len(labels) == len(runs) else f"{listed(labels)}: {note}" for note, labels in files.items()]
