"""Pair a reward's terms with the parts that a log holds, by name or by their values, and compare each pair."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from rewards.core.errors import counted
from rewards.core.formula.arrays import Floats
from rewards.core.scoring.match.payments import TOLERANCE, Payment, PaymentSums, scaled
from rewards.core.scoring.match.verdict import TermMatch, percentage

# What libraries put around a part's own name: rew_x, _reward_x, x_reward, rewards/x/mean, Episode_Reward/x.
_AROUND_A_NAME = re.compile(r"^(.*[/.])?_*(ep_)?((rewards?|rew|r)_)?|_(rewards?|rew)$")
_FEWEST_VALUES = 3  # of the episodes' sums, for a constant ratio to be more than chance
_MOST_UNNAMED = 50  # terms, and parts, that are tried against each other by their values


class LoggedPart(NamedTuple):
    """A part of the logged reward. If it is a column times a weight, `title` is that column."""

    title: str
    payment: Payment
    weight: float = 1.0


def bare_name(name: str) -> str:
    """A term's or a logged part's name without the words that only say that it is a reward.

    >>> {bare_name(name) for name in ["rew_torques", "_reward_torques", "rewards/torques/mean", "Torques_reward"]}
    {'torques'}
    """
    return _AROUND_A_NAME.sub("", re.sub(r"/(mean|sum)$", "", name.lower())) or name


def term_matches(
    sums: PaymentSums, terms: Mapping[str, Payment], parts: Mapping[str, LoggedPart]
) -> tuple[TermMatch, ...]:
    """An entry for each term, in order, and then for each part that pays something and has no term."""
    if not parts:
        return ()
    logged = {name: part.payment for name, part in parts.items()}
    sums.fetch(logged.values())
    part_of = _paired_by_name(terms, parts)
    factors = _factors(sums, [(terms[term], logged[part]) for term, part in part_of.items()])
    factor_of = dict(zip(part_of, factors, strict=True))
    taken = set(part_of.values())
    other_terms = {name: payment for name, payment in terms.items() if name not in part_of}
    other_parts = {name: payment for name, payment in logged.items() if name not in taken and _pays(sums, payment)}
    for term, part, factor in _paired_by_values(sums, other_terms, other_parts):
        part_of[term], factor_of[term] = part, factor
        del other_parts[part]

    def entry(term: str) -> TermMatch:
        if term not in part_of:
            return TermMatch(term, None)
        part, factor = parts[part_of[term]], factor_of[term]
        called = f"the logged {part.title}" + ("" if part.weight == 1 else f" at its weight of {part.weight:.6g}")
        return TermMatch(term, part.title, factor, _difference(sums, terms[term], part.payment, factor, called))

    return *map(entry, terms), *(TermMatch(None, parts[name].title) for name in other_parts)


def _paired_by_name(terms: Collection[str], parts: Mapping[str, LoggedPart]) -> dict[str, str]:
    """The part of each term that has its name, or else its bare name, where no other term or part has that too."""
    part_of = {term: term for term in terms if term in parts}
    term_by_name = _unambiguous({term: bare_name(term) for term in terms if term not in part_of})
    part_by_name = _unambiguous({name: bare_name(part.title) for name, part in parts.items() if name not in part_of})
    return part_of | {term: part_by_name[name] for name, term in term_by_name.items() if name in part_by_name}


def _unambiguous(bare_names: Mapping[str, str]) -> dict[str, str]:
    """The mapping turned round, without the bare names that several share."""
    uses = Counter(bare_names.values())
    return {bare: name for name, bare in bare_names.items() if uses[bare] == 1}


def _paired_by_values(
    sums: PaymentSums, terms: Mapping[str, Payment], parts: Mapping[str, Payment]
) -> list[tuple[str, str, float]]:
    """(term, part, factor) where the two are equal or in one ratio on every step, and neither has another such match.

    Any two constants are in one ratio, and so are two prizes for one event. Those pair only if they are equal.
    """
    names = [(term, part) for term in [*terms][:_MOST_UNNAMED] for part in [*parts][:_MOST_UNNAMED]]
    factors = _factors(sums, [(terms[term], parts[part]) for term, part in names])
    found = [
        (term, part, factor)
        for (term, part), factor in zip(names, factors, strict=True)
        if factor == 1 or (factor and _is_varied(sums, parts[part]))
    ]
    equal = [pair for pair in found if pair[2] == 1]
    equal_terms, equal_parts = {pair[0] for pair in equal}, {pair[1] for pair in equal}
    found = equal + [pair for pair in found if pair[0] not in equal_terms and pair[1] not in equal_parts]
    term_uses, part_uses = Counter(pair[0] for pair in found), Counter(pair[1] for pair in found)
    return [pair for pair in found if term_uses[pair[0]] == part_uses[pair[1]] == 1]


def _is_varied(sums: PaymentSums, part: Payment) -> bool:
    """Whether it is neither a constant for each step, nor one for each episode in which something happened."""

    def check() -> bool:
        totals = sums.of(part)
        rates = totals / sums.run.layout.lengths
        return all(len(np.unique(values.astype(np.float32))) >= _FEWEST_VALUES for values in (totals, rates))

    return sums.findings.cached(("varied", sums.key(part)), check, lambda _: 0)


def _pays(sums: PaymentSums, part: Payment) -> bool:
    return sums.findings.cached(("pays", sums.key(part)), lambda: bool(sums.of(part).any()), lambda _: 0)


def _factors(sums: PaymentSums, pairs: list[tuple[Payment, Payment]]) -> list[float | None]:
    """For each (term, part), the multiple of the part that the term pays on every step, if there is one."""
    # Without its weight, a term is the same wherever its slider stands, and so what was found of it can be kept.
    weights = [next(iter(term.values()), 1.0) for term, _ in pairs]
    unweighted = [(scaled(term, 1 / weight), part) for (term, part), weight in zip(pairs, weights, strict=True)]
    keys = [("ratio", sums.key(*pair)) for pair in unweighted]
    ratios = {key: sums.findings.get(key) for key in keys}
    new = {key: pair for key, pair in zip(keys, unweighted, strict=True) if ratios[key] is None}
    for key, ratio in zip(new, _ratios(sums, [*new.values()]), strict=True):
        sums.findings.put(key, ratio, 0)
        ratios[key] = ratio

    def factor(term: Payment, part: Payment, weight: float, ratio: float) -> float | None:
        if math.isnan(ratio):
            return None
        if math.isinf(ratio) or abs(weight * ratio - 1) <= TOLERANCE:
            return 1.0
        return 1.0 if _is_within_rounding(sums, term, part, weight * ratio) else weight * ratio

    return [factor(*pair, weight, ratios[key]) for pair, weight, key in zip(pairs, weights, keys, strict=True)]


def _ratios(sums: PaymentSums, pairs: list[tuple[Payment, Payment]]) -> list[float]:
    """For each (term, part), term / part. NaN if that varies, and infinity if both are 0 throughout."""
    likely = [_likely_ratio(sums, term, part) for term, part in pairs]
    checks = [
        (scaled(term, 1 / ratio), part) if ratio else (term, {})
        for (term, part), ratio in zip(pairs, likely, strict=True)
    ]
    holds = sums.same_on_steps(checks)
    is_silent = sums.same_on_steps([({}, part) for _, part in pairs])
    ratios = [math.inf if silent else ratio for ratio, silent in zip(likely, is_silent, strict=True)]
    return [ratio if held else math.nan for ratio, held in zip(ratios, holds, strict=True)]


def _is_within_rounding(sums: PaymentSums, term: Payment, part: Payment, factor: float) -> bool:
    """A factor that was fitted to rounded numbers is a little off, even for a term that is right."""
    return abs(factor - 1) < 0.01 and term.keys() != part.keys() and sums.same_in_episodes(term, part)


def _likely_ratio(sums: PaymentSums, term: Payment, part: Payment) -> float:
    """By least squares over the episodes. If the part adds up to nothing in each, as if their weights were alike."""
    if term.keys() == part.keys() and len(term) == 1:
        return sum(term.values()) / sum(part.values())
    paid, logged = sums.of(term), sums.of(part)
    size = float(np.abs(logged).max())
    return float(paid @ (logged / size) / (logged @ (logged / size))) if size else 1 / next(iter(part.values()), 1.0)


def _difference(sums: PaymentSums, term: Payment, part: Payment, factor: float | None, logged_name: str) -> str:
    """What a term does that its part does not. Empty if they agree."""
    if factor == 1:
        return ""
    if factor == 0:
        return f"pays nothing, unlike {logged_name}"
    if factor == -1 or (factor and abs(factor + 1) <= TOLERANCE):
        return f"has the opposite sign of {logged_name}"
    if factor:
        return f"pays {factor:.5g} times {logged_name}"
    key = logged_name, sums.key(term, part)
    return sums.findings.cached(key, lambda: _uneven_difference(sums, term, part, logged_name), lambda _: 0)


def _uneven_difference(sums: PaymentSums, term: Payment, part: Payment, logged_name: str) -> str:
    if sums.same_in_episodes(term, part):
        return f"pays each episode the same as {logged_name}, but on other steps"
    paid, logged = sums.of(term), sums.of(part)
    if not logged.any():
        return f"pays {paid.mean():z.4g} an episode on average, where {logged_name} adds up to nothing"
    return f"differs from {logged_name} by {percentage(share_missed(sums, paid, logged))}: {means(sums, paid, logged)}"


def share_missed(sums: PaymentSums, paid: Floats, logged: Floats) -> float:
    """The episodes' absolute differences, as a share of their absolute logged sums."""
    at = sums.measured_on(paid, logged)
    paid, logged = paid[at], logged[at]
    return float(np.abs(paid - logged).sum()) / max(float(np.abs(logged).sum()), 1e-300)


def means(sums: PaymentSums, paid: Floats, logged: Floats) -> str:
    """The two averages, or the average gap where gaps mostly cancel in those, and the episode to look at first."""
    if sums.run.row_kind == "iteration":
        widest = sums.run.place(int(np.abs(paid - logged).argmax()))
        return f"{paid[-1]:z.4g} at the last iteration against {logged[-1]:z.4g}. The gap is widest at {widest}"
    at = sums.measured_on(paid, logged)
    paid, logged = paid[at], logged[at]
    digits = 4 if abs(paid.mean()) < 1000 and not np.isclose(paid.mean(), logged.mean(), 0.01, 0) else 7
    words = f"{paid.mean():z.{digits}g} an episode against {logged.mean():z.{digits}g}"
    among = "" if isinstance(at, slice) else f", over the {counted(len(paid), 'episode')} that no hunt added"
    if len(paid) == 1:
        return words + among
    gaps = np.abs(paid - logged)
    if abs(paid.mean() - logged.mean()) < gaps.mean() / 2:
        words = f"{gaps.mean():.4g} an episode, above in some and below in others"
    worst = int(gaps.argmax())
    (episode,) = sums.run.index[at][worst : worst + 1].get_level_values("episode")
    return f"{words}{among}. The gap is widest in episode {episode}"
