"""Choose a run's replay scene: its domain's, or else its signals as lines."""

from collections.abc import Callable

import pyarrow as pa

from rewards.analysis.names import readable
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.domains.trading import scene as trading_scene
from rewards.views.lanes import Lane, Line, ReplayScene

# For each domain, the columns that its scene needs and the function that draws it.
_SCENES: dict[str | None, tuple[tuple[str, ...], Callable[[pa.Table], ReplayScene]]] = {
    "trading": (trading_scene.COLUMNS, trading_scene.scene),
}

_COUNTERS = ("global_step", "env_id", "env", "env_index", "seed")


def has_scene(run: Run) -> bool:
    return run.domain in _SCENES and set(_SCENES[run.domain][0]) <= set(run.columns)


def scene(run: Run, episode: int, window: slice, signals: list[str]) -> ReplayScene:
    if has_scene(run):
        return _SCENES[run.domain][1](run.episode(episode)[window])
    rows = run.rows(episode)
    columns = {name: values for name in signals if (values := rows.numbers(name)) is not None}
    return ReplayScene([Lane(_title(name), [Line("", values[window])]) for name, values in columns.items()])


def _title(column: str) -> str:
    """An environment's own info/reward must not pass for the reward that is being tuned."""
    return readable(column if leaf(column) == "reward" else leaf(column))


def default_signals(scores: Scores) -> list[str]:
    """Of what changes during an episode: the outcome, then state that the bucket strip does not show already."""
    run = scores.run
    terms = {run.find(column.name) for column in scores.spec.program.uses}
    head = run.store.slice(0, 5000, [*run.keys, *run.signals]).to_pandas()
    varies = head.groupby(list(run.keys)).nunique().max() > 1

    def dullness(name: str) -> tuple[bool, bool, bool, bool]:
        few = head[name].nunique() <= 2
        return not varies[name], name != scores.spec.model.outcome, few or name in _COUNTERS, name in terms

    return sorted(run.signals, key=dullness)[:3]
