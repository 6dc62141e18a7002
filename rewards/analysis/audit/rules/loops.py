"""Farming: being paid again and again for going round in a circle.

A trained policy does not repeat itself exactly, so a loop is sought as a bout of one term: 10 or more payments,
none more than 8 steps after the one before. Honest work has such bouts too. A bout is farming only if the term is not
how the better episodes earn their pay, and if it still gains after everything that those steps cost. One that keeps no
beat must also win: its episode is paid as much as a typical better one.

Bouts are handled as a table, with a row for each. It has the fields of `Bouts`, and these:

| column | holds |
|---|---|
| term | the term that pays |
| episode | the episode's position in the run |
| least_share | of all that the episode was paid, what the term's bouts must net in it to count |
| least_gain | what this bout must net to count |
| clockwork | whether it is an exact cycle |
| gain | what it nets, once that is known |
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.patterns import correlation
from rewards.analysis.audit.rules.progress import is_potential, pays_for_outcome
from rewards.analysis.audit.rules.slices import slicing
from rewards.analysis.audit.steps import MOST_EVIDENCE, SampledSteps
from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.names import amount, noun, readable
from rewards.analysis.ranking import ranks
from rewards.core.errors import counted
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.tiers import TOLERANCE

EXCESS = 2.0  # times what most better episodes get from the term
UNRELATED = 0.3  # rank correlation of a term with the outcome
FEWEST_SPELLS = 4
MOST_BOUTS = 20_000
# A bout's beat:
ON_BEAT = 0.6
CLOCKWORK = 0.95
# A loop's net gain, as a share of all that its episode was paid:
NOTICEABLE = 0.05
WORTH_IT = 0.15
MAINSTAY = 0.5


def farming_loop(subject: Subject) -> Iterator[Flaw]:
    """A term pays again and again for a net gain, with no better outcome. Or it pays for one gain in many slices.

    There is a flaw for each loop, about the term that pays most in it, and for each term that is farmed by slices.

    Only an episode whose outcome is no better than the median can farm. What its bouts must net, as a share of all that
    it was paid, depends on what speaks against them:

    - It gets over twice as much from the term as three quarters of the better episodes do: 15%, or 5% with a beat.
    - The term is unrelated to the outcome, as when every episode farms: 15% with a beat. Without one it is 50%, if the
      pay is more than the median better episode's, or comes and goes four times and is more than an unbroken walk gets.
    - The run has no outcome: 15% with a beat, or if the episode wins no prize and gets over twice as much as three
      quarters of those that do. A prize is a term that pays only on an episode's last step.

    Pay in ever-changing amounts must come and go four times. An exact cycle counts however thin its margin. A term that
    pays on every step of every episode is left to `pays-to-idle`.
    """
    if subject.run.one_step:
        return
    flaws = {flaw.about: flaw for flaw in _loops(subject)}
    for name in subject.firing:
        if not (sliced := slicing(subject, name)):
            continue
        if loop := flaws.get(name):
            flaws[name] = replace(loop, message=f"{loop.message} {sliced.sentence}")
        else:
            message = f"{subject.called(name)} can be farmed. {sliced.sentence}"
            flaws[name] = Flaw(message, [name], sliced.evidence.copy, partial(subject.scaled, [name], [0.1, 0]), name)
    yield from flaws.values()


def _loops(subject: Subject) -> Iterator[Flaw]:
    suspects = _suspects(subject)
    if suspects.empty:
        return
    paid = _paid_in(subject, suspects)
    loop_pay = _loop_pay(paid, suspects)
    farmed = _farmed(subject, suspects, paid, loop_pay)
    reported: list[set[str]] = []
    for main_term, bouts in farmed.groupby("term", sort=False):
        sums = loop_pay.loc[bouts.index].sum().sort_values(ascending=False, kind="stable")
        terms = [str(name) for name in sums.index[sums >= 0.1 * sums.iloc[0]]]
        if any(earlier.issuperset(terms) for earlier in reported):  # the same loop, with another of its terms ahead
            continue
        reported.append(set(terms))
        pay = loop_pay.loc[bouts.index, terms].sum(axis=1)
        break_even = max(0.0, float((1 - bouts["gain"] / pay).min()))  # the factor on their weights that ends all gain
        shown = [subject.steps.at(place) for place in bouts.drop_duplicates("episode")["start"].head(MOST_EVIDENCE)]
        factors = [0.9 * break_even, 0] if break_even else [0]
        yield Flaw(
            _message(subject, terms, bouts),
            terms,
            evidence=shown.copy,
            remedies=partial(subject.scaled, terms, factors),
            about=str(main_term),
        )


def _farmed(subject: Subject, bouts: pd.DataFrame, paid: pd.DataFrame, loop_pay: pd.DataFrame) -> pd.DataFrame:
    """Those of `bouts` that gain enough, and in which their own term pays most. The largest `gain` is first."""
    gross = loop_pay.sum(axis=1)
    gain = gross + _costs(paid)
    profitable = gain > bouts["least_gain"]
    exact = bouts[bouts["clockwork"]]
    if len(exact):  # an exact cycle counts however thin its margin
        profitable[exact.index] = _gains_each_round(subject, exact) & (gain[exact.index] > 0)
    bouts = bouts.assign(gain=gain, handed_back=(gross - gain) * bouts["clockwork"])
    pays_most = loop_pay.to_numpy().argmax(axis=1) == loop_pay.columns.get_indexer(pd.Index(bouts["term"]))
    bouts = bouts[profitable & pays_most]
    # What an exact cycle is paid and then hands back is no income.
    peers = subject.peers
    income = peers.totals.to_numpy()[peers.rows_of(bouts["episode"])].clip(min=0).sum(axis=1)
    in_episode = bouts.groupby(["term", "episode"])[["gain", "handed_back"]].transform("sum")
    share = in_episode["gain"] / np.maximum(income - in_episode["handed_back"], subject.tolerance)
    farmed: pd.DataFrame = bouts[share >= bouts["least_share"] - TOLERANCE]
    return farmed.sort_values("gain", ascending=False, kind="stable")


def _gains_each_round(subject: Subject, bouts: pd.DataFrame) -> Flags:
    """For each bout, whether its whole rounds net a gain, without the way in and the way out."""
    paid = _paid_in(subject, bouts.assign(start=bouts["whole_start"], stop=bouts["whole_stop"]))
    net = _loop_pay(paid, bouts).sum(axis=1) + _costs(paid)
    return np.asarray(net.to_numpy() > subject.tolerance)


def _loop_pay(paid: pd.DataFrame, bouts: pd.DataFrame) -> pd.DataFrame:
    """From `paid`, which is bouts × parts: the pay of just the terms that have a bout."""
    terms = list(bouts["term"].unique())
    return pd.DataFrame(paid[terms].to_numpy().clip(min=0), paid.index, terms)  # pandas' own clip is far slower


def _costs(paid: pd.DataFrame) -> pd.Series[float]:
    """From `paid`, which is bouts × parts: all that each bout costs, as a negative number."""
    return pd.Series(paid.to_numpy().clip(max=0).sum(axis=1), paid.index)


def _suspects(subject: Subject) -> pd.DataFrame:
    """The bouts that may be farming. Where there are very many, the longest."""
    steps = subject.steps
    running_steps = subject.step_count - subject.episode_count
    tables = {}
    for name in subject.firing:
        pattern = subject.pattern(name)
        bouts = pattern.bouts
        if not len(bouts.start) or pattern.pays >= 0.98 * running_steps:
            continue  # what pays on every step needs no loop
        if is_potential(subject, name) or pays_for_outcome(subject, name):
            continue
        episodes = subject.sampled[steps.episode_of[bouts.start]]
        rhythmic = (bouts.beat >= ON_BEAT) & (pattern.costs == 0 or pattern.priced)  # a gait also swings to a beat
        least_share = _least_shares(subject, name, episodes, rhythmic, bouts.spells >= FEWEST_SPELLS)
        # Speed and progress pay any amount, step after step. To be a loop, such pay must at least come and go.
        suspect = np.isfinite(least_share) & (pattern.priced | (bouts.spells >= FEWEST_SPELLS))
        if not suspect.any():
            continue
        least_gain = np.full(len(episodes), subject.tolerance)
        if pattern.costs:  # a potential pays and takes back, and keeps only the little between a bout's two ends
            least_gain += 0.2 * bouts.repeats * pattern.payment * abs(subject.weight(name))
        columns = {
            **bouts._asdict(),
            "episode": episodes,
            "least_share": least_share,
            "least_gain": least_gain,
            "clockwork": rhythmic & (bouts.beat >= CLOCKWORK),
        }
        tables[name] = {key: column[suspect] for key, column in columns.items()}
    if not tables:
        return pd.DataFrame()
    joint = {key: np.concatenate([table[key] for table in tables.values()]) for key in columns}
    terms = pd.Index(list(tables)).repeat([len(table["start"]) for table in tables.values()])
    longest = np.argsort(-joint["repeats"], kind="stable")[:MOST_BOUTS]
    return pd.DataFrame({key: column[longest] for key, column in joint.items()} | {"term": terms[longest]})


def _least_shares(subject: Subject, name: str, episodes: Ints, rhythmic: Flags, comes_and_goes: Flags) -> Floats:
    """The `least_share` of each bout of a term, from its episode and how its pay is spaced.

    The more that speaks against a bout, the less it has to gain. It is infinite for one that can't be farming.
    """
    peers = subject.peers
    episodes, outcome = peers.rows_of(episodes), peers.outcome
    sums = peers.totals[name].to_numpy() / subject.unit
    shares = np.where(rhythmic, WORTH_IT, np.inf)
    if outcome is None or np.isfinite(outcome).sum() < 2:  # one episode has nothing to be compared with
        # With no outcome, the better episodes are those that won a prize.
        won = (_prizes(subject) > subject.tolerance) & subject.run.picked[peers.positions]
        if won.any():
            shares[~won[episodes] & _in_excess(sums[episodes], sums[won])] = WORTH_IT
        return shares

    known = np.isfinite(outcome)
    better = peers.better
    pattern = subject.pattern(name)
    may_be_potential = pattern.costs and not pattern.priced  # which wanders, whatever the outcome
    if not may_be_potential and _unrelated(sums[known], outcome[known]):
        # A walk is paid too: without a break, or if it halts on the way, no more than a straight one.
        straight = sums[np.setdiff1d(episodes, episodes[comes_and_goes])]
        beyond_a_walk = sums[episodes] > (straight.min() if len(straight) else -np.inf) + TOLERANCE
        beyond_the_better = better.any() and sums[episodes] > np.median(sums[better]) + TOLERANCE
        shares[((comes_and_goes & beyond_a_walk) | beyond_the_better) & ~rhythmic] = MAINSTAY
    else:
        shares[:] = np.inf
    if better.any():
        excess = _in_excess(sums[episodes], sums[better])
        shares[excess] = np.where(rhythmic, NOTICEABLE, WORTH_IT)[excess]
        loses = peers.returns[episodes] < peers.better_return - subject.tolerance
        shares[loses & ~rhythmic] = np.inf
    shares[(better | ~known)[episodes]] = np.inf
    return shares


def _prizes(subject: Subject) -> Floats:
    """What the last step of each of the peers paid in the terms that pay on no other; 0 where that is not known."""
    patterns = {name: subject.pattern(name) for name in subject.firing if subject.run.has_steps}
    names = [name for name, pattern in patterns.items() if pattern.pays and abs(pattern.running) < 1e-9]
    return np.asarray(subject.peers.terms[names].sum(axis=1), dtype=np.float64)


def _in_excess(sums: Floats, in_better_episodes: Floats) -> Flags:
    """Whether each of a term's `sums` is far above what most better episodes get from the term."""
    usual = max(float(np.quantile(in_better_episodes, 0.75)), 0)
    return np.asarray(sums > EXCESS * usual + TOLERANCE)


def _unrelated(sums: Floats, outcome: Floats) -> bool:
    """Whether a term's sums fail to rise with the outcome, judged on at most 20,000 episodes."""
    stride = len(sums) // 20_000 + 1
    rank_correlation = correlation(ranks(sums[::stride]).astype(float), ranks(outcome[::stride]).astype(float))
    return not rank_correlation >= UNRELATED  # it is NaN if either is constant


def _paid_in(subject: Subject, bouts: pd.DataFrame) -> pd.DataFrame:
    """Bouts × parts: what each part paid or cost during each bout. Parts that neither loop nor cost are left out."""
    start, stop = bouts["start"].to_numpy(), bouts["stop"].to_numpy()
    # Only the episodes that have a bout are read, so each bout's places shift.
    all_steps = subject.steps
    episodes, episode_of_bout = np.unique(all_steps.episode_of[start], return_inverse=True)
    steps = SampledSteps(all_steps.run, all_steps.episodes[episodes])
    shift = steps.starts[episode_of_bout] - all_steps.starts[episodes][episode_of_bout]

    key = "bouts", hashlib.sha256(start.tobytes() + stop.tobytes()).digest()
    looping = set(bouts["term"])
    columns = {}
    for name in subject.with_adjustment(subject.firing):
        if subject.pattern(name).costs or name in looping:
            add_up = partial(_sums_between, subject, steps, name, start + shift, stop + shift)
            sums = subject.remember(key, [subject.parts[name]], add_up, lambda sums: sums.nbytes)
            columns[name] = subject.weight(name) * sums
    return pd.DataFrame(columns)


def _sums_between(subject: Subject, steps: SampledSteps, name: str, start: Ints, stop: Ints) -> Floats:
    """A part's sum before its weight, from each place in `start` up to the one in `stop`."""
    cumulative = np.append(0.0, np.cumsum(steps.value(subject.parts[name], subject.spec.knobs)))
    return np.asarray(cumulative[stop] - cumulative[start])


def _message(subject: Subject, terms: list[str], bouts: pd.DataFrame) -> str:
    run, peers = subject.run, subject.peers
    episodes = bouts["episode"].unique()
    best = bouts.iloc[0]
    policies = ""
    if "policy" in run.labels:
        commonest_first = run.episodes["policy"].iloc[episodes].value_counts().index
        policies = f" ({joined([readable(str(policy)) for policy in commonest_first], 3)})"
    which = "of this run"
    if peers.better.any():
        which = f"whose {subject.outcome_label} is no better than the median"
    return (
        f"{subject.called(*terms)} can be farmed: a loop repeats with a net gain in "
        f"{counted(len(episodes), noun(run))}{policies} {which}. In {subject.episode_label(best['episode'])} it pays "
        f"{best['repeats']:,} times in {best['stop'] - best['start']:,} steps, and nets {amount(best['gain'])} "
        f"towards a return of {amount(float(peers.returns[peers.rows_of(best['episode'])]))}."
        f"{subject.undiscounted}"
    )
