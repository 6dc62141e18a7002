"""The reward in use against the log, whether it is the run's own, an edit of that, another spec or code."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from rewards.core.errors import RewardError, counted, listed
from rewards.core.formula.nodes import Node
from rewards.core.notes import FILE_UNCHECKED, MATCH, NO_REWARD, Note
from rewards.core.run.probes import without_probes
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.features import check_signals
from rewards.core.scoring.match.by_term import LoggedPart, means, share_missed, term_matches
from rewards.core.scoring.match.own import MATCHES, counted_rows, is_lump, own_reward_match, unexplained_by
from rewards.core.scoring.match.payments import Payment, PaymentSums, added, column_payment, payments_of
from rewards.core.scoring.match.stored_advantages import OWN_SPEC, advantage_match
from rewards.core.scoring.match.verdict import Match, TermMatch, percentage, terms_differ
from rewards.core.scoring.model_signals import model_signals
from rewards.core.spec.schema import ADJUSTMENT
from rewards.core.spec.spec import Spec

if TYPE_CHECKING:
    from rewards.core.scoring.scoring import Scores

_NAMED_AS_A_PART = re.compile(r"(^|[/.])(rewards?|rew|r)[_/.](?!(total|sum|weights?)$)|_(reward|rew)$", re.IGNORECASE)
_NEAR = 0.5  # of the logged returns' size
_UNCHECKED = Match("unchecked", "No logged reward to check", "The log has no total reward to compare this one with.")


def match_under(scores: Scores) -> Match:
    """How far the scores' reward is from the logged one. Its terms are compared too, unless it is the run's own."""
    run, spec = scores.run, scores.spec
    key = "match under", spec.program, tuple(spec.knobs.values())
    match = run.cached(key, lambda: _match(_of_recorded(scores)), lambda match: 200 * len(match.terms))
    if match.level == "exact" and any(note.code == FILE_UNCHECKED for note in run.coded_notes):
        sentence = f"{match.sentence} That says nothing of the files that have no logged reward."
        return replace(match, level="partial", headline="Not every file has a reward", sentence=sentence)
    return match


def run_notes_under(scores: Scores) -> list[Note]:
    """The run's notes as they hold for these scores: under another reward, the match is that reward's.

    That the run's own spec leaves something unexplained is still said, since edits of it go on paying that.
    """
    run = scores.run
    match = match_under(scores)
    is_own = _is_own(scores)
    goes_without_saying = is_own and match.good and all(note.code != MATCH for note in run.coded_notes)
    match_notes = [] if goes_without_saying or match == _UNCHECKED else match.notes
    notes = [*match_notes, *(note for note in run.coded_notes if note.code not in (MATCH, NO_REWARD))]
    if run.store.unexplained is None or run.own_spec is None or own_reward_match(run).good:
        return notes
    if not is_own:
        notes[len(match_notes) : len(match_notes)] = [Note("own-match", own_reward_match(run).sentence)]
    if scores.unexplained is None:
        text = "This spec is not the run's own, so its returns leave that unexplained gap out."
        notes.append(Note("other-spec", text))
    return notes


def _of_recorded(scores: Scores) -> Scores:
    """The log says nothing of Hunt's probes."""
    recorded = without_probes(scores.run)
    return scores if recorded is None or recorded is scores.run else type(scores)(recorded, scores.spec)


def _is_own(scores: Scores) -> bool:
    """Whether they are under the run's own spec, or one that pays each term just as that does."""
    own, spec = scores.run.own_spec, scores.spec
    if own is None or own.model.advantage != spec.model.advantage:
        return False
    if own.program is spec.program and own.knobs == spec.knobs:
        return True
    return payments_of(own, spec.knobs) == payments_of(spec, spec.knobs)


def _match(scores: Scores) -> Match:
    run, spec = scores.run, scores.spec
    sums = PaymentSums(scores)
    has_total = "reward" in run.columns
    own = _usable_own_spec(run, spec)
    if own is not None and has_total and not _stands(sums, own, spec):
        own = None
    if own is not None and _is_own(scores):
        return own_reward_match(run) if has_total else advantage_match(scores, OWN_SPEC) or _UNCHECKED

    paid = payments_of(spec, spec.knobs)
    own_paid = {} if own is None else payments_of(own, spec.knobs)
    own_is_exact = own is not None and has_total and own_reward_match(run).good
    terms = term_matches(sums, _terms_of(paid), _logged_parts(run, own, own_paid, own_is_exact=own_is_exact))
    if not has_total:
        own_total = added(own_paid.values()) if own_paid else None
        return _without_total(scores, terms, sums, added(paid.values()), own_total)
    # An exact own spec stands in for the logged reward, so that all that an edit has left alone cancels.
    logged = added(own_paid.values()) if own_is_exact else column_payment("reward")
    match = _against_total(sums, added(paid.values()), logged, terms)
    if match.level == "exact" and (blank := _blank_terms(scores)):
        sentence = f"This reward adds up to the logged one only as these have no value on any step: {listed(blank)}."
        return Match("partial", f"{counted(len(blank), 'term')} without a value", sentence, terms)
    return match


def _blank_terms(scores: Scores) -> list[str]:
    """Those that are missing on every step. They count as 0 here, and would spoil the total in training."""
    parts = scores.plan.parts
    answers = scores.run.reduce([Query("peak", part.missing) for part in parts], scores.spec.knobs)
    return [part.name for part, (steps, _, _) in zip(parts, answers, strict=True) if steps == len(scores.run.store)]


def _usable_own_spec(run: Run, spec: Spec) -> Spec | None:
    """None if it calls code that is not there, needs a model that `spec` does not, or reads what the run lacks."""
    if run.own_spec is None or run.own_spec.absent_functions:
        return None
    if not set(model_signals(run.spec).values()) <= set(model_signals(spec).values()):
        return None
    try:
        check_signals(run, run.spec)
    except RewardError:
        return None
    return run.spec


def _stands(sums: PaymentSums, own: Spec, spec: Spec) -> bool:
    """Whether the run's word on its spec holds. One that was built by hand, or edited on disk, was never checked."""
    run = sums.run

    def check() -> bool:
        if run.store.unexplained is not None:
            return True
        paid = added(payments_of(own, spec.knobs).values())
        return sums.same_in_episodes(paid, column_payment("reward")) or unexplained_by(run, own) is None

    return run.cached("own spec stands", check, lambda _: 0)


def _logged_parts(
    run: Run, own: Spec | None, own_paid: dict[str, Payment], *, own_is_exact: bool
) -> dict[str, LoggedPart]:
    """The own spec's terms, if they only weigh columns or are proved by the total. Else the columns named as parts."""
    if own is not None and not is_lump(own):
        columns = {term.name: column for term in own.program.terms if (column := sole_column(term.formula))}
        if len(columns) == len(own.program.terms):
            return {name: LoggedPart(column, own_paid[name], own.knobs[name]) for name, column in columns.items()}
        if own_is_exact:
            return {name: LoggedPart(name, payment) for name, payment in _terms_of(own_paid).items()}
    return {name: LoggedPart(name, column_payment(name)) for name in run.signals if _NAMED_AS_A_PART.search(name)}


def sole_column(formula: Node) -> str | None:
    """The column, if the formula is one, or one times a constant such as a time step."""
    varying = [item for item in (formula.args if formula.op == "mul" else [formula]) if item.varies]
    return str(varying[0].data.name) if [item.op for item in varying] == ["signal"] else None


def _terms_of(payments: dict[str, Payment]) -> dict[str, Payment]:
    return {name: payment for name, payment in payments.items() if name != ADJUSTMENT}


def _against_total(sums: PaymentSums, paid: Payment, logged: Payment, terms: tuple[TermMatch, ...]) -> Match:
    if sums.same_on_steps([(paid, logged)])[0]:
        sentence = f"This reward reproduces the logged reward on all {counted_rows(sums.run)}."
        match = Match("exact", MATCHES, sentence, terms)
        if match.good:
            return match
        differ = terms_differ(len(match.differing))
        return Match("partial", f"Same total, {differ}", f"This reward adds up to the logged one, but {differ}.", terms)
    if sums.same_in_episodes(paid, logged):
        sentence = "This reward pays each episode its logged return, but on other steps."
        return Match("partial", "Same returns, on other steps", sentence, terms)
    returns = sums.of(paid)
    logged_returns = sums.findings.cached(sums.key(logged), lambda: sums.of(logged), lambda values: values.nbytes)
    share = share_missed(sums, returns, logged_returns)
    amount = percentage(share)
    sentence = (
        f"This reward is not the logged one. Its terms are off by {amount}: {means(sums, returns, logged_returns)}."
    )
    is_near = share < _NEAR or any(pair.factor for pair in terms)
    return Match("partial" if is_near else "none", f"{amount.capitalize()} off the log", sentence, terms)


def _without_total(
    scores: Scores, terms: tuple[TermMatch, ...], sums: PaymentSums, paid: Payment, own_paid: Payment | None
) -> Match:
    """Advantages are blind to what a whole group shares, so equal ones prove nothing of terms or returns."""
    match = advantage_match(scores, "This reward")
    if match is None:
        return replace(_UNCHECKED, terms=terms)
    match = replace(match, terms=terms)
    if match.level == "exact" and match.differing:
        return replace(match, level="partial", headline=f"Same advantages, {terms_differ(len(match.differing))}")
    if match.level == "exact" and own_paid and not sums.same_in_episodes(paid, own_paid):
        returns = means(sums, sums.of(paid), sums.of(own_paid))
        sentence = f"{match.sentence} Its returns are not those of the run's own spec: {returns}."
        return Match("partial", "Same advantages, other returns", sentence, terms)
    if match.level == "none" and any(pair.factor for pair in terms):
        return replace(match, level="partial")
    return match
