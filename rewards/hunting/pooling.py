"""One behaviour is one policy: the episodes that it played in earlier hunts count with those that it plays now.

A hunt's steps say which behaviour played them, and their episodes are called POLICY-SEED.
"""

import hashlib
import io
import pickle
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.run.columns import HUNTED_KEY
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.schema import UNEXPLAINED
from rewards.hunting.arena import Played, mean_play, term_weights
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.searchers.cycles.routines import Scripted
from rewards.training.joining import RECORDED
from rewards.training.tasks.base import Task

KEY, DESCRIPTION = HUNTED_KEY, "hunted_description"  # columns of a hunt's steps
Seed = int | str  # an episode that no seed of a hunt gives has its own id here


@dataclass
class KnownPolicy:
    """A policy of a run that is known to be one of a hunt's behaviours."""

    policy: str
    key: str
    description: str
    seeds: dict[str, Seed] = field(default_factory=dict)  # by episode
    is_script: bool = False  # or else a hunt found it


def policies_of(run: Run) -> "pd.Series[str]":
    """Each episode's policy."""
    return run.groupings.get("policy", pd.Series(RECORDED, index=run.index))


def key_of(behaviour: Behaviour, task: Task[Any]) -> str:
    """The same for two behaviours only if they are one, in one environment with the same settings."""
    parts = (
        [getattr(behaviour, it.name) for it in fields(behaviour) if it.init] if is_dataclass(behaviour) else behaviour
    )
    written = io.BytesIO()
    pickler = pickle.Pickler(written, protocol=4)
    pickler.fast = is_dataclass(behaviour)  # or else the bytes would tell which equal parts are one object
    pickler.dump((task.name, repr(sorted(task.settings.items())), type(behaviour).__name__, parts))
    return hashlib.sha256(written.getvalue()).hexdigest()[:12]


def known_policies(run: Run, task: Task[Any] | None = None) -> dict[str, KnownPolicy]:
    """By policy: those that a hunt found, and those that `task` knows to be its own honest scripts."""
    known: dict[str, KnownPolicy] = {}
    has_keys = KEY in run.columns and DESCRIPTION in run.columns
    scripted = task.scripted_episodes(run) if task else {}
    if not has_keys and not scripted:
        return known
    for position, ((episode, _), policy) in enumerate(zip(run.ids, policies_of(run), strict=True)):
        stem, _, seed = str(episode).rpartition("-")
        if task and episode in scripted:
            script = Scripted(policy)
            known.setdefault(policy, KnownPolicy(policy, key_of(script, task), script.description, is_script=True))
            its_seed = scripted[episode]
            known[policy].seeds[episode] = episode if its_seed is None else its_seed
        elif has_keys and stem == policy and seed.isdecimal():
            if policy not in known:
                first = run.episode(position, [KEY, DESCRIPTION])
                if not first[KEY][0].is_valid:
                    continue
                known[policy] = KnownPolicy(policy, str(first[KEY][0].as_py()), str(first[DESCRIPTION][0].as_py()))
            known[policy].seeds[episode] = int(seed)
    return known


def plays_by_policy(scores: Scores, known: Mapping[str, KnownPolicy]) -> dict[str, dict[Seed, Played]]:
    """Each policy's finished episodes. Those of a known one are means over their agents, as a hunt's own are."""
    run, spec = scores.run, scores.spec
    assert scores.outcome is not None
    weights = term_weights(spec)
    paid = scores.terms[[term.name for term in spec.program.terms]].to_numpy()
    amounts = np.divide(paid, weights, out=np.zeros_like(paid), where=weights != 0)
    # The rest of a logged reward is paid to no behaviour of the hunt's, and so to none here.
    returns = (scores.returns - scores.terms.get(UNEXPLAINED, 0.0)).to_numpy()
    outcomes, policies = scores.outcome.to_numpy(), policies_of(run).to_numpy()
    plays: dict[str, dict[Seed, list[Played]]] = defaultdict(lambda: defaultdict(list))
    for at in np.flatnonzero(counts_in(scores)).tolist():
        policy, pay = policies[at], float(returns[at])
        seed = known[policy].seeds.get(run.ids[at][0], f"at {at}") if policy in known else f"at {at}"
        plays[policy][seed].append(Played(pay, amounts[at], float(outcomes[at]), int(run.lengths[at]), pay))
    return {policy: {seed: mean_play(agents) for seed, agents in own.items()} for policy, own in plays.items()}


def counts_in(scores: Scores) -> np.ndarray[Any, np.dtype[np.bool_]]:
    """Whether each episode is picked and finished, and has an outcome."""
    assert scores.outcome is not None
    is_finished = ~scores.run.episodes["finished"].eq(False).to_numpy(dtype=bool, na_value=False)
    return np.asarray(scores.run.picked & is_finished & scores.outcome.notna().to_numpy())


def plays_by_key(scored: Sequence[Scores]) -> dict[str, dict[Seed, Played]]:
    """The episodes of each behaviour in some hunts' own runs."""
    plays: dict[str, dict[Seed, Played]] = defaultdict(dict)
    for scores in scored:
        known = known_policies(scores.run)
        for policy, own in plays_by_policy(scores, known).items():
            plays[known[policy].key] |= own
    return plays


def without_episodes(run: Run, episodes: set[str]) -> Run | None:
    """None if no others are left."""
    is_dropped = pc.is_in(run.steps["episode"].cast(pa.string()), pa.array(sorted(episodes), pa.string()))
    steps = run.steps.filter(pc.invert(is_dropped))
    frames = {episode: text for episode, text in run.frames.items() if episode not in episodes}
    return run.replace(steps=steps, frames=frames) if len(steps) else None
