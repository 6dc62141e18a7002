"""Isaac Lab's TensorBoard scalars: one row an iteration, so training curves can be re-weighted but not ranked."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, counted
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import reconciled
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.options import Options, number, term_columns
from rewards.io.tables.sheet import Sheet

_TERMS, _TOTAL = ("Episode_Reward/", "Episode Reward/"), "Train/mean_reward"


def read_isaac(path: Path, options: Options, name: str) -> Run:
    table = _scalars(path)
    sheet = Sheet(pa.Table.from_pandas(table, preserve_index=False)).in_units(options)
    table = sheet.table.to_pandas().set_axis(table.index)
    chosen = [str(sheet.column((), it)) for it in term_columns(options)]
    terms = chosen or [tag for tag in table.columns if tag.startswith(_TERMS)]
    if not terms:
        raise RewardError("it has no Episode_Reward/ scalars, which is how Isaac Lab logs its reward terms.")
    table = (
        table.dropna(subset=terms, how="all").rename(columns={_TOTAL: "reward"}).rename_axis("episode").reset_index()
    )
    seconds, source = _seconds(table, terms, options)
    writer = SpecWriter(name, options, outcome=options.get("outcome"), trainer={"kind": "isaaclab"})
    writer.params["episode_seconds"] = {"value": seconds, "locked": True, "about": "Isaac Lab divides each term by it."}
    for tag in terms:
        writer.add_logged(tag, factor="episode_seconds", export=tag.split("/", 1)[-1])
    notes = [
        "A row is one training iteration's mean, so there is no ranking or replay. The curves show how the same "
        "behaviour would be paid, not how training would go.",
        f"Terms are logged per second of max_episode_length_s, taken as {seconds:g} {source}.",
    ]
    if silent := [tag.split("/", 1)[-1] for tag in terms if not table[tag].any()]:
        notes.append(f"Zero throughout, as a term at weight 0 is, so no slider brings it back: {', '.join(silent)}.")
    run = Run(
        table, name=name, iterations=True, origin=f"Isaac Lab's TensorBoard log: {counted(len(table), 'iteration')}"
    )
    return reconciled(run, writer.spec(), notes)


def _scalars(path: Path) -> pd.DataFrame:
    try:
        from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
    except ImportError:
        raise RewardError(
            "reading it needs TensorBoard. In the Reward Desk folder, run: pip install '.[tensorboard]'."
        ) from None
    series: dict[str, dict[int, float]] = {}
    for event in LegacyEventFileLoader(str(path)).Load():
        for value in event.summary.value:
            if value.HasField("simple_value") and not value.tag.endswith("/time"):
                series.setdefault(value.tag, {})[event.step] = value.simple_value
    return pd.DataFrame(series).sort_index()


def _seconds(table: pd.DataFrame, terms: list[str], options: Options) -> tuple[float, str]:
    if "seconds" in options:
        if (seconds := number(options["seconds"], "seconds")) <= 0:
            raise RewardError(f"the setting 'seconds' should be above 0, not {seconds:g}.")
        return seconds, "as you gave it"
    both = pd.DataFrame({"parts": table[terms].sum(axis=1), "total": table.get("reward", np.nan)})
    both = both.replace([np.inf, -np.inf], np.nan).dropna()
    if not both["parts"].any():
        raise RewardError(f"there is no {_TOTAL} to find max_episode_length_s from. Give it: --read seconds=N.")
    ratio = float(both["parts"] @ both["total"] / (both["parts"] @ both["parts"]))
    if not ratio > 0:
        raise RewardError(f"the terms don't follow {_TOTAL}. Give max_episode_length_s: --read seconds=N.")
    return float(f"{ratio:.3g}"), f"from {_TOTAL} (or give it with --read seconds=N)"
