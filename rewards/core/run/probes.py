"""Hunt's probes among a run's completions, and the run without them.

A probe is scored and ranked, and has its prompt's `group`, so that it is shown beside that prompt's completions. But no
trainer saw it. So it has no advantage and no place in training, and the audit judges the recording without it.
"""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from rewards.core.formula.arrays import Flags
from rewards.core.run.columns import SKIPPED_FUNCTIONS
from rewards.core.run.narrowing import NarrowedRun
from rewards.core.run.pooling import PooledRun, pooled, unpooled
from rewards.core.run.run import Run

KIND = "probe_kind"  # which non-answer it is; blank for a real completion
PROMPT = "probe_prompt"  # a number that a prompt's completions and probes share
ANSWER = "probe_answer"  # the prompt's gold answer, or else that of its best-paid completion
RIGHT = "probe_right"  # whether a real completion gives the gold answer; blank if the run has none
PROBE_COLUMNS = (KIND, PROMPT, ANSWER, RIGHT, SKIPPED_FUNCTIONS)
GOOD, OTHER = "real_good", "real_other"  # the policies that Hunt gives to real completions that had none


def has_probes(run: Run) -> bool:
    """Whether Hunt has added probes to it."""
    return run.one_step and {KIND, PROMPT, ANSWER, RIGHT} <= set(run.columns)


def probe_flags(run: Run) -> Flags:
    """Which episodes are probes."""
    if not has_probes(run):
        return np.zeros(run.layout.count, dtype=bool)
    return np.asarray(run.store.ends([KIND])[0].is_valid())


def without_probes(run: Run) -> Run | None:
    """The real completions as they were recorded, in their order and under the run's filter. None if that leaves none.

    A run that has no probes is given back itself.
    """
    if not has_probes(run):
        return run
    is_real = ~probe_flags(run)
    if not (is_real & run.picked).any():
        return None

    def build() -> Run:
        if isinstance(run, PooledRun):
            each = without_probes(unpooled(run))
            return pooled(each, run.unit) if each else run
        if isinstance(run, NarrowedRun):
            return NarrowedRun(without_probes(run.whole) or run.whole, run.picked[is_real], run.where)
        return _as_recorded(run)

    return run.cached("without probes", build, lambda recorded: recorded.steps.nbytes)


def _as_recorded(run: Run) -> Run:
    table = pa.concat_tables(part.filter(part[KIND].is_null()) for part in run.store.tables())
    added = [name for name in PROBE_COLUMNS if name in table.column_names]
    if "policy" in table.column_names:
        policies = [None if policy in (GOOD, OTHER) else policy for policy in table["policy"].to_pylist()]
        table = table.set_column(table.column_names.index("policy"), "policy", pa.array(policies, pa.string()))
        if table["policy"].null_count == len(table):
            added.append("policy")
    labels = [label for label in run.labels if label not in added]
    return run.replace(steps=table.drop_columns(added), labels=labels, unexplained_id=run.unexplained_id)
