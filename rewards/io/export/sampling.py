"""Which recorded steps an export is tried on."""

import numpy as np
import pyarrow as pa

from rewards.core.formula.arrays import Flags, Ints
from rewards.core.formula.nodes import node, walk
from rewards.core.run.reduction import Query
from rewards.core.run.run import CHART_STEPS, Run
from rewards.core.scoring.features import check_signals
from rewards.core.spec.spec import Spec

MOST_STEPS = 2000
_FEWEST_STEPS = 100
_MOST_WORK = 150_000  # steps × the nodes of the spec's graph, which keeps a check to about a second
_MOST_ONE_STEP_EPISODES = 256
_EPISODES = 8
_STEPS_FOR_FUNCTIONS, _COMPLETIONS_FOR_FUNCTIONS = 300, 32  # each is a call, which may be slow


def some_steps(run: Run, spec: Spec) -> pa.Table:
    """Episodes from all over the run, and the step where each term pays most, so that a rare one is tried too.

    Each episode's rows lie together and in order. A long episode gives only its end, and a group is kept whole.
    A reward with functions or models, which may be slow, gets a few episodes and nothing else.
    """
    graph = walk(term.value for term in spec.program.terms)
    most = int(np.clip(_MOST_WORK // len(graph), _FEWEST_STEPS, MOST_STEPS))
    run = run.sample(None if run.one_step else CHART_STEPS)
    check_signals(run, spec)
    is_slow = any(item.op in ("call", "model") for item in graph)
    peaks = [] if is_slow else _peaks(run, spec)[: most // 2]
    layout = run.layout
    is_chosen = layout.flags(np.array(peaks, dtype=np.intp))
    if run.one_step:
        count = _COMPLETIONS_FOR_FUNCTIONS if is_slow else min(most, _MOST_ONE_STEP_EPISODES)
        is_chosen = _with_whole_groups(run, is_chosen, count)
    elif is_slow:
        is_chosen[_whole_episodes(run)] = True
    else:
        is_chosen[layout.previous[is_chosen]] = True
        is_chosen[_ends_of_episodes(run, most)] = True
    rows = layout.order[is_chosen[layout.order]]
    if run.one_step and run.groups is not None:
        rows = rows[np.argsort(layout.spread(run.groups[0])[rows], kind="stable")]
    return run.steps.select(run.columns).take(rows)


def _peaks(run: Run, spec: Spec) -> list[int]:
    queries = [Query("peak", node("abs", term.value)) for term in spec.program.terms]
    return list(dict.fromkeys(int(row) for _, largest, row in run.reduce(queries, spec.knobs) if largest))


def _ends_of_episodes(run: Run, most: int) -> Ints:
    """About `most` rows, of as many episodes as are likely to fit."""
    layout = run.layout
    count = int(np.clip(most * layout.count // len(run.store), _EPISODES, _MOST_ONE_STEP_EPISODES))
    episodes = sorted((layout.rows(position) for position in _spread(layout.count, count)), key=len)
    kept: list[Ints] = []
    for index, rows in enumerate(episodes):  # the shortest first, so that what they leave goes to the longer
        share = (most - sum(map(len, kept))) // (len(episodes) - index)
        kept.append(rows[-max(share, 1) :])
    return np.concatenate(kept)


def _whole_episodes(run: Run) -> Ints:
    """The rows of two or more short episodes, since a user's function may not expect a part of one."""
    episodes = sorted((run.layout.rows(position) for position in _spread(run.layout.count, _EPISODES)), key=len)
    count = max(2, int((np.cumsum([len(rows) for rows in episodes]) <= _STEPS_FOR_FUNCTIONS).sum()))
    return np.concatenate([rows[-MOST_STEPS:] for rows in episodes[:count]])


def _with_whole_groups(run: Run, is_chosen: Flags, most: int) -> Flags:
    """For one-step episodes: the chosen rows, about `most` others, and the rest of their groups."""
    group_of = np.arange(run.layout.count) if run.groups is None else run.groups[0]
    group_of = run.layout.spread(np.where(group_of < 0, -1 - np.arange(len(group_of)), group_of))
    groups = np.unique(group_of)
    spread = groups[_spread(len(groups), max(1, most * len(groups) // len(group_of)))]
    is_in_group = np.isin(group_of, [*spread, *group_of[is_chosen]])
    return is_chosen | (is_in_group & (is_in_group.cumsum() <= MOST_STEPS))


def _spread(count: int, most: int) -> Ints:
    """Up to `most` of the numbers below `count`, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
