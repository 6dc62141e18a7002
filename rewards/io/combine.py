"""Several runs as one, labelled by file, to compare checkpoints."""

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, counted
from rewards.core.reconcile import reconciled
from rewards.core.run import GAP, Run


def combine(runs: dict[str, Run], name: str) -> Run:
    """`runs` is by label. The first run's spec serves them all, and what it misses of another is unexplained."""
    first = next(iter(runs.values()))
    tables, frames = [], {}
    for label, run in runs.items():
        if (run.domain, run.keys) != (first.domain, first.keys):
            raise RewardError(f"{label} is another kind of log than {next(iter(runs))}, so they can't be one run.")
        table = run.steps.drop_columns([it for it in (GAP, "file") if it in run.steps.column_names])
        for key in {"episode", "group", "batch"} & set(table.column_names):
            ids = pc.binary_join_element_wise(label, table[key].cast(pa.string()), "/")
            table = table.set_column(table.column_names.index(key), key, ids)
        tables.append(table.append_column("file", pa.repeat(label, len(table))))
        frames |= {f"{label}/{episode}": text for episode, text in run.frames.items()}
    try:
        steps = pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        raise RewardError(f"the files' columns don't agree: {error}.") from None
    labels = dict.fromkeys(["file", *(label for run in runs.values() for label in run.labels)])
    notes = [
        f"{label}: {note}" for label, run in runs.items() for note in run.notes if not note.startswith("The run's own")
    ]
    whole = Run(
        steps,
        labels=list(labels),
        outcomes=first.outcomes,
        frames=frames,
        name=name,
        domain=first.domain,
        origin=counted(len(runs), "file"),
    )
    spec = first.own_spec
    if spec is None:
        return whole.with_steps(steps, None, notes)
    if any(run.own_spec is None or run.spec.knobs != spec.knobs for run in runs.values()):
        notes.insert(0, f"The files were not all paid alike. The spec is that of {next(iter(runs))}.")
    return reconciled(whole, spec, notes)
