"""Isaac Lab's TensorBoard scalars: one row an iteration, so training curves can be re-weighted but not ranked."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, counted
from rewards.core.notes import Note
from rewards.core.run.run import Run
from rewards.io.building import SILENT_TERM, Log, with_fixed_keys
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.options import Options, number, term_columns
from rewards.io.reader import Reader, ReaderSetting, Source
from rewards.io.tables.sheet import Sheet

_TERM_PREFIXES = ("Episode_Reward/", "Episode Reward/")
_TOTAL = "Train/mean_reward"
_ITERATIONS = Note(
    "rows-are-iterations",
    "A row is one training iteration's mean, so there is no ranking or replay. The curves show how the same "
    "behaviour would be paid, not how training would go.",
)


def _read(source: Source, options: Options) -> Log:
    table, tags = _iterations(_scalars(source.path), options)
    seconds, provenance = _episode_seconds(table, tags, options)
    writer = SpecWriter(source.name, options, outcome=options.get("outcome"), trainer={"kind": "isaaclab"})
    writer.params["episode_seconds"] = {"value": seconds, "locked": True, "about": "Isaac Lab divides each term by it."}
    for tag in tags:
        writer.add_logged(tag, factor="episode_seconds", export=_term_name(tag))

    per_second = f"Terms are logged per second of max_episode_length_s, taken as {seconds:g} {provenance}."
    notes = [_ITERATIONS, Note("episode-seconds", per_second)]
    if silent := [_term_name(tag) for tag in tags if not table[tag].any()]:
        text = f"Zero throughout, as a term at weight 0 is, so no slider brings it back: {', '.join(silent)}."
        notes.append(Note(SILENT_TERM, text))
    origin = f"Isaac Lab's TensorBoard log: {counted(len(table), 'iteration')}"
    run = Run(table, name=source.name, iterations=True, origin=origin, notes=notes)
    return Log(with_fixed_keys(run, run.columns), writer.spec())


def _term_name(tag: str) -> str:
    return tag.split("/", 1)[-1]


def _scalars(path: Path) -> pd.DataFrame:
    """A column for each tag, by iteration."""
    try:
        from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
    except ImportError:
        raise RewardError(
            "reading it needs TensorBoard. In the Reward Desk folder, run: pip install '.[tensorboard]'.",
            code="missing-extra",
        ) from None
    series: dict[str, dict[int, float]] = {}
    for event in LegacyEventFileLoader(str(path)).Load():
        for value in event.summary.value:
            if value.HasField("simple_value") and not value.tag.endswith("/time"):
                series.setdefault(value.tag, {})[event.step] = value.simple_value
    return pd.DataFrame(series).sort_index()


def _iterations(scalars: pd.DataFrame, options: Options) -> tuple[pd.DataFrame, list[str]]:
    """The iterations that logged a term, as episodes with a reward, and the tags of the terms."""
    sheet = Sheet(pa.Table.from_pandas(scalars, preserve_index=False)).in_units(options)
    table = sheet.table.to_pandas().set_axis(scalars.index)
    chosen = [str(sheet.column((), name)) for name in term_columns(options)]
    tags = chosen or [tag for tag in table.columns if tag.startswith(_TERM_PREFIXES)]
    if not tags:
        raise RewardError(
            "it has no Episode_Reward/ scalars, which is how Isaac Lab logs its reward terms.", code="missing-data"
        )
    table = table.dropna(subset=tags, how="all").rename(columns={_TOTAL: "reward"})
    return table.rename_axis("episode").reset_index(), tags


def _episode_seconds(table: pd.DataFrame, tags: list[str], options: Options) -> tuple[float, str]:
    """max_episode_length_s, as given or as the least-squares ratio of the total to the terms, and which it was."""
    if "seconds" in options:
        if (seconds := number(options["seconds"], "seconds")) <= 0:
            raise RewardError(f"the setting 'seconds' should be above 0, not {seconds:g}.", code="bad-value")
        return seconds, "as you gave it"
    both = pd.DataFrame({"parts": table[tags].sum(axis=1), "total": table.get("reward", np.nan)})
    both = both.replace([np.inf, -np.inf], np.nan).dropna()
    if not both["parts"].any():
        raise RewardError(
            f"there is no {_TOTAL} to find max_episode_length_s from. Give it: --read seconds=N.", code="missing-data"
        )
    ratio = float(both["parts"] @ both["total"] / (both["parts"] @ both["parts"]))
    if not ratio > 0:
        raise RewardError(
            f"the terms don't follow {_TOTAL}. Give max_episode_length_s: --read seconds=N.", code="missing-data"
        )
    return float(f"{ratio:.3g}"), f"from {_TOTAL} (or give it with --read seconds=N)"


ISAAC_LAB = Reader(
    "Isaac Lab",
    matches=lambda source: b"brain.Event" in source.first_bytes(),
    read=_read,
    scope="file",
    settings={"seconds": ReaderSetting("Isaac Lab's max_episode_length_s")},
)
