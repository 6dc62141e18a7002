"""Farming: being paid again and again for going round in a circle.

A trained policy does not repeat itself exactly, so a loop is sought as a bout of one term: 10 or more payments,
none more than 8 steps after the one before. Honest work has such bouts too. A bout is farming only if the term is not
how the better episodes earn their pay, and if it still gains after everything that those steps cost.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.patterns import correlation
from rewards.analysis.audit.steps import MOST_EVIDENCE, ZERO, SampledSteps
from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.names import amount, noun
from rewards.analysis.ranking import ranks
from rewards.core.errors import counted
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.spec.schema import ADJUSTMENT

EXCESS = 2.0  # times what most better episodes get from the term
UNRELATED = 0.3  # rank correlation of a term with the outcome
ON_BEAT, CLOCKWORK = 0.6, 0.95
NOTICEABLE, WORTH_IT, MAINSTAY = 0.05, 0.15, 0.5  # a loop's net gain, of all that its episode was paid
MOST_BOUTS = 20_000


def farming_loop(subject: Subject) -> Iterator[Flaw]:
    if subject.run.one_step or (bouts := _suspects(subject)).empty:
        return
    paid = _paid_in(subject, bouts)
    looping = paid[bouts["term"].unique()].clip(lower=0)
    gross = looping.sum(axis=1)
    gain = gross + paid.clip(upper=0).sum(axis=1)
    gains = gain > bouts["slack"]
    if len(exact := bouts[bouts["clockwork"]]):  # an exact cycle counts however thin its margin
        rounds = _paid_in(subject, exact.assign(start=exact["whole_start"], stop=exact["whole_stop"]))
        net = rounds[exact["term"].unique()].clip(lower=0).sum(axis=1) + rounds.clip(upper=0).sum(axis=1)
        gains[exact.index] = (net.to_numpy() > TOLERANCE) & (gain[exact.index] > 0)
    bouts = bouts.assign(gain=gain, handed_back=(gross - gain) * bouts["clockwork"])
    bouts = bouts[gains & (looping.idxmax(axis=1) == bouts["term"])]
    income = subject.scores.terms.clip(lower=0).sum(axis=1).to_numpy()
    whole = bouts.groupby(["term", "episode"])[["gain", "handed_back"]].transform("sum")
    share = whole["gain"] / np.maximum(income[bouts["episode"]] - whole["handed_back"], ZERO)
    bouts = bouts[share >= bouts["needs"]].sort_values("gain", ascending=False, kind="stable")
    told: list[set[str]] = []
    for lead, own in bouts.groupby("term", sort=False):
        sums = looping.loc[own.index].sum().sort_values(ascending=False, kind="stable")
        terms = [str(name) for name in sums.index[sums >= 0.1 * sums.iloc[0]]]
        if any(it.issuperset(terms) for it in told):  # the same loop, with another of its terms ahead
            continue
        told.append(set(terms))
        pay = looping.loc[own.index, terms].sum(axis=1)
        break_even = max(0.0, float((1 - own["gain"] / pay).min()))
        shown = [subject.steps.at(place) for place in own.drop_duplicates("episode")["start"].head(MOST_EVIDENCE)]
        yield Flaw(
            _sentence(subject, terms, own),
            terms,
            partial(list, shown),
            partial(subject.scaled, terms, dict.fromkeys((0.9 * break_even, 0))),
            str(lead),
        )


def _suspects(subject: Subject) -> pd.DataFrame:
    """The bouts that may be farming, each with the share of its episode's pay that it `needs` to count."""
    steps, outcome, tables = subject.steps, subject.outcome, []
    table, column = subject.scores.terms.to_numpy(), subject.scores.terms.columns.get_loc
    known = np.flatnonzero(np.isfinite(outcome)) if outcome is not None else np.empty(0, dtype=np.intp)
    outcome = outcome if len(known) > 1 else None  # one episode has nothing to be compared with
    middle = float(np.median(outcome[known])) if outcome is not None else 0.0
    for name in subject.live:
        pattern = subject.pattern(name)
        bouts = pattern.bouts
        if not len(bouts.start) or pattern.pays >= 0.98 * (subject.step_count - subject.run.layout.count):
            continue  # what pays on every step needs no loop
        episode = subject.sampled[steps.episode_of[bouts.start]]
        rhythmic = (bouts.beat >= ON_BEAT) & (pattern.costs == 0 or pattern.priced)  # a gait also swings to a beat
        needs = np.where(rhythmic, WORTH_IT, np.inf)
        sums = table[:, column(name)]
        if outcome is not None:
            unrelated = _unrelated(sums[known], outcome[known])
            needs = np.minimum(needs, MAINSTAY) if unrelated else np.full(len(needs), np.inf)
            if len(better := sums[known][outcome[known] > middle + TOLERANCE]):
                excess = _excess(sums[episode], better)
                needs[excess] = np.where(rhythmic, NOTICEABLE, WORTH_IT)[excess]
            needs[~(outcome[episode] <= middle + TOLERANCE)] = np.inf
        elif (won := subject.prizes > TOLERANCE).any():  # with no outcome, the better episodes end on a prize
            needs[~won[episode] & _excess(sums[episode], sums[won])] = WORTH_IT
        if (kept := np.isfinite(needs)).any():
            clockwork = rhythmic & (bouts.beat >= CLOCKWORK)
            # A potential pays and takes back, and keeps only the little between a bout's two ends.
            slack = ZERO + 0.2 * bouts.repeats * pattern.payment * abs(subject.weight(name)) * bool(pattern.costs)
            columns = {**bouts._asdict(), "episode": episode, "needs": needs, "slack": slack, "clockwork": clockwork}
            tables.append(pd.DataFrame({key: it[kept] for key, it in columns.items()} | {"term": name}))
    return pd.concat(tables).nlargest(MOST_BOUTS, "repeats").reset_index(drop=True) if tables else pd.DataFrame()


def _excess(sums: Floats, better: Floats) -> Flags:
    return np.asarray(sums > EXCESS * max(float(np.quantile(better, 0.75)), 0))


def _unrelated(sums: Floats, outcome: Floats) -> bool:
    every = len(sums) // 20_000 + 1
    return not correlation(*(ranks(it[::every]).astype(np.float64) for it in (sums, outcome))) >= UNRELATED


def _paid_in(subject: Subject, bouts: pd.DataFrame) -> pd.DataFrame:
    """Bouts × parts: what each paid or cost during each."""
    start, stop = bouts["start"].to_numpy(), bouts["stop"].to_numpy()
    whole = subject.steps
    chosen, within = np.unique(whole.episode_of[start], return_inverse=True)
    steps = SampledSteps(whole.run, whole.episodes[chosen])
    shift = steps.starts[within] - whole.starts[chosen][within]
    key = "bouts", hashlib.sha256(start.tobytes() + stop.tobytes()).digest()
    columns, looping = {}, set(bouts["term"])
    for name in [*subject.live, *subject.parts.keys() & {ADJUSTMENT}]:
        if subject.pattern(name).costs or name in looping:
            add_up = partial(_sums, subject, steps, name, start + shift, stop + shift)
            sums = subject.remember(key, [subject.parts[name]], add_up, lambda it: it.nbytes)
            columns[name] = subject.weight(name) * sums
    return pd.DataFrame(columns)


def _sums(subject: Subject, steps: SampledSteps, name: str, start: Ints, stop: Ints) -> Floats:
    running = np.append(0.0, np.cumsum(steps.value(subject.parts[name], subject.spec.knobs)))
    return np.asarray(running[stop] - running[start])


def _sentence(subject: Subject, terms: list[str], bouts: pd.DataFrame) -> str:
    run, episodes, best = subject.run, bouts["episode"].unique(), bouts.iloc[0]
    who = ""
    if "policy" in run.labels:
        who = f" ({joined(run.episodes['policy'].iloc[episodes].value_counts().index.tolist(), 3)})"
    where = (
        f"whose {subject.goal} is no better than the median"
        if subject.outcome is not None and run.layout.count > 1
        else "of this run"
    )
    return (
        f"{subject.called(*terms)} can be farmed: a loop repeats with a net gain in "
        f"{counted(len(episodes), noun(run))}{who} {where}. In {subject.episode(best['episode'])} it pays "
        f"{best['repeats']:,} times in {best['stop'] - best['start']:,} steps, and nets {amount(best['gain'])} "
        f"towards a return of {amount(subject.returns[best['episode']])}."
    )
