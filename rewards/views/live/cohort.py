"""The cohort: whole groups of episodes, from which `web/groups` works out advantages, spreads and fairness."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rewards.analysis.fairness import clusters_of
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.nodes import every, node
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.advantages import batches, presence, trained_groups
from rewards.core.scoring.scoring import Scores
from rewards.views.drag import following
from rewards.views.episode_names import episode_names

MOST_EPISODES = 5000  # past this the cohort is a sample


@dataclass(frozen=True)
class Cohort:
    """Some episodes of a run, with the groups and batches numbered afresh. No knob changes it."""

    positions: Ints
    cluster: Ints  # for each, its group's number. One in no group has a number to itself
    batch: Ints
    is_sample: bool

    @classmethod
    def of(cls, run: Run, around: int | None = None) -> "Cohort":
        """All of the run if it fits. A sample starts with the group and the batch of the episode `around`."""
        if run.layout.count <= MOST_EPISODES:
            around = None

        def draw() -> Cohort:
            clusters, batch_of = pd.factorize(clusters_of(run), sort=True)[0], batches(run)
            positions = _sample(run, clusters, batch_of, around)
            cluster, batch = (pd.factorize(codes[positions], sort=True)[0] for codes in (clusters, batch_of))
            return cls(positions, cluster, batch, len(positions) < run.layout.count)

        return run.cached(("cohort", around), draw, lambda cohort: 3 * cohort.positions.nbytes)


def bulk(scores: Scores, baseline: Scores, cohort: Cohort) -> dict[str, Any]:
    """The cohort as `web/groups` takes it. No live knob changes it."""
    run, positions = scores.run, cohort.positions
    data = {
        "matrix": following.episodes(scores, positions),
        "cluster": cohort.cluster,
        "batch": cohort.batch,
        "picked": run.picked[positions],
        "isSample": cohort.is_sample,
    }
    now, before = scores.grouped, baseline.grouped
    if now is None or before is None:
        return data
    return data | {
        "counted": now.counted[positions],
        "was": np.nan_to_num(before.values[positions]),
        "absent": _absent(scores, positions) if now.rule == "gdpo" else None,
        "gates": _gates(scores, now.rule),
    }


def names(run: Run, cohort: Cohort) -> dict[str, Any]:
    """What Tune's charts call the cohort's episodes and groups. Those that a filter leaves out have no name."""

    def look_up() -> dict[str, Any]:
        groups = trained_groups(run)
        assert groups is not None
        group_of, group_names = groups
        rows = np.flatnonzero(run.picked[cohort.positions] & (group_of[cohort.positions] >= 0))
        positions = cohort.positions[rows]
        named = zip(rows.tolist(), positions.tolist(), short_names(run, positions), strict=True)
        last_members = dict(zip(cohort.cluster[rows].tolist(), positions.tolist(), strict=True))
        return {
            "episodes": {row: (name, run.ids[position]) for row, position, name in named},
            "groups": [(at, group_names[group_of[last]], run.ids[last]) for at, last in sorted(last_members.items())],
        }

    return run.cached("cohort's names", look_up, lambda _: 300 * len(cohort.positions))


def short_names(run: Run, positions: Ints) -> list[str]:
    """Episodes' names, for a narrow column."""
    return [name.replace("Episode", "Ep.", 1) for name in episode_names(run, positions)]


def _sample(run: Run, clusters: Ints, batch_of: Ints, around: int | None) -> Ints:
    """Whole groups, in whole batches, until there are `MOST_EPISODES`. Those that a filter leaves come first.

    Only a group that is larger than that by itself is cut.
    """
    if run.layout.count <= MOST_EPISODES:
        return np.arange(run.layout.count)
    rng = np.random.default_rng(0)
    sizes = np.bincount(clusters)
    batch = np.empty(len(sizes), dtype=np.intp)
    batch[clusters] = batch_of - batch_of.min()
    keys = [rng.permutation(len(sizes)), rng.permutation(batch.max() + 1)[batch]]  # the last key counts most
    if around is None:
        keys.append(np.bincount(clusters, run.picked) == 0)
    else:
        keys += [batch != batch[clusters[around]], np.arange(len(sizes)) != clusters[around]]
    order = np.lexsort(keys)
    fitting = int(np.searchsorted(np.cumsum(sizes[order]), MOST_EPISODES, side="right"))
    positions = np.flatnonzero(np.isin(clusters, order[: max(fitting, 1)]))
    return positions if fitting else np.sort(rng.choice(positions, MOST_EPISODES, replace=False))


def _absent(scores: Scores, positions: Ints) -> Floats:
    """Episodes × the panel's terms: 1 where a term has no value, and GDPO skips it."""
    terms = [term for term in scores.spec.program.terms if not term.muted]
    columns = [list(scores.term_buckets).index(term.name) for term in terms]
    absent = np.zeros((len(positions), len(scores.term_buckets)))
    absent[:, columns] = presence(scores, terms)[1][positions]
    return absent


def _gates(scores: Scores, rule: str) -> list[str]:
    """The knobs that may change which terms an episode lacks, which the browser takes as they stand.

    They are those of any `when`, if a term has no value on some step. But for GDPO, it doesn't matter in an episode
    that has another term whatever the knobs are.
    """
    terms = [term for term in scores.spec.program.terms if not term.muted]
    gates = sorted({name for term in terms for name in term.when.knobs})
    if not gates:
        return []
    complete = every(*(node("finite", root) for term in terms for root in (term.when, term.formula)))
    (incomplete_steps,) = scores.run.reduce([Query("count", node("not", complete))], scores.spec.knobs)
    is_unsure = incomplete_steps > 0
    if rule != "gdpo" and is_unsure.any():
        is_unsure &= ~presence(scores, [term for term in terms if not term.when.knobs])[0].any(axis=1)
    return gates if is_unsure.any() else []
