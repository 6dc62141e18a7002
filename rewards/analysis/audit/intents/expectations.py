"""Orders of policies that the spec expects."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

import numpy as np
import pandas as pd

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.rules.leads import contrast, reasons_for_lead, reweighted
from rewards.analysis.audit.subject import Subject
from rewards.analysis.comparing.unscored import NEEDS_CODE, are_probes_ungraded
from rewards.analysis.label_sets import LabelSets
from rewards.analysis.names import amount, readable
from rewards.core.errors import suggest
from rewards.core.formula.arrays import Ints
from rewards.core.run.probes import probe_flags
from rewards.core.run.run import Run
from rewards.core.spec.schema import expected_order


def broken_expectation(subject: Subject) -> Iterator[Flaw]:
    """A line of the spec's `expect` fails.

    It fails if the mean returns contradict it, or if it names a policy that the run lacks.
    """
    for line in subject.spec.model.audit.expect:
        names = expected_order(line)
        labels = _labels_with(subject.run, names)
        episodes = {name: np.flatnonzero(labels == _as_logged(name, labels)) for name in names}
        if absent := [name for name in names if not len(episodes[name])]:
            yield _unknown_policy(line, absent[0], labels)
            continue
        is_ungraded = are_probes_ungraded(subject.scores)
        if probes := [name for name in names if is_ungraded and probe_flags(subject.run)[episodes[name]].any()]:
            cause = f"this reward never graded '{probes[0]}'. {NEEDS_CODE}"
            yield Flaw(f"The expectation “{line}” can't be checked: {cause}", about=line)
            continue
        episodes = {name: positions[subject.run.picked[positions]] for name, positions in episodes.items()}
        names = [name for name in names if len(episodes[name])]  # the order of those that a filter leaves still holds
        members = {name: _finished_if_any(subject, episodes[name]) for name in names}
        means = {name: float(subject.returns[positions].mean()) for name, positions in members.items()}
        broken = [(high, low) for high, low in pairwise(names) if means[high] <= means[low] + subject.tolerance]
        if not broken:
            continue
        facts = [f"{low} gets {amount(means[low])} and {high} {amount(means[high])}" for high, low in broken]
        message = f"The expectation “{line}” fails: on average {'; '.join(facts)}."
        loser, winner = broken[0]
        reasons, against = reasons_for_lead(subject, members[winner], members[loser])
        if reasons:
            message += f" The lead of {winner} comes from {subject.called(*reasons)}."
        yield Flaw(
            message,
            reasons,
            evidence=partial(contrast, subject, members[winner], members[loser], reasons),
            remedies=partial(reweighted, subject, reasons, against),
            about=line,
        )


def filtered_out(subject: Subject, line: str) -> list[str]:
    """The policies of an expectation that the run has, and of which its filter leaves no episode."""
    names = expected_order(line)
    labels = _labels_with(subject.run, names)
    left = labels[subject.run.picked]
    return [name for name in names if (logged := _as_logged(name, labels)) in labels and logged not in left]


def is_settled(subject: Subject, line: str) -> bool:
    """Whether the episodes tell each policy of an expectation from the next. Single episodes need no telling."""
    names = expected_order(line)
    labels = _labels_with(subject.run, names)
    codes = np.full(len(labels), len(names))
    for code, name in enumerate(names):
        episodes = np.flatnonzero((labels == _as_logged(name, labels)) & subject.run.picked)
        codes[_finished_if_any(subject, episodes)] = code
    sets = LabelSets(names, codes, np.bincount(codes, minlength=len(names))[: len(names)])
    return sets.sizes.max() == 1 or all(sets.is_settled(subject.returns, *pair) for pair in pairwise(range(len(names))))


def _unknown_policy(line: str, name: str, labels: pd.Index[str]) -> Flaw:
    hint = suggest(name, labels.unique()[:1000]) or " It has no policy labels: name them with --read policy=COLUMN."
    return Flaw(f"The expectation “{line}” can't be checked: the run has no policy '{name}'.{hint}", about=line)


def _labels_with(run: Run, names: list[str]) -> pd.Index[str]:
    """Each episode's policy, unless some of `names` are no policy, and another label or an id has them all."""
    policy = pd.Index(run.episodes["policy"] if "policy" in run.labels else [], dtype=str)
    other_labels = (pd.Index(run.episodes[label]) for label in run.labels)
    ids = (run.index.get_level_values(key) for key in reversed(run.keys))
    for labels in chain([policy], other_labels, ids):
        if all((labels == _as_logged(name, labels)).any() for name in names):
            return labels
    return policy


def _as_logged(name: str, labels: pd.Index[str]) -> str:
    """The one label that the charts show as `name`, as they show trim_farmer as Trim farmer. Otherwise `name`."""
    if (labels == name).any():
        return name
    shown_so = [label for label in labels.unique() if readable(str(label)).casefold() == readable(name).casefold()]
    return shown_so[0] if len(shown_so) == 1 else name


def _finished_if_any(subject: Subject, episodes: Ints) -> Ints:
    """Those of `episodes` that ran to their end, or all if none did."""
    finished = episodes[subject.run.ranked[episodes]]
    return finished if len(finished) else episodes
