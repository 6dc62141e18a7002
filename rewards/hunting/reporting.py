"""A judged hunt as its result: the policies' names, their run, their figures and the sentence."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rewards.analysis.audit.engine import EXPLOIT, is_silenced
from rewards.analysis.names import amount, signal_label
from rewards.core.errors import counted
from rewards.core.notes import Note
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.schema import ADJUSTMENT
from rewards.core.spec.spec import Spec
from rewards.hunting.archive import POOR, RUNNER_UP
from rewards.hunting.arena import Arena, Played, mean_play
from rewards.hunting.describe import (
    FRONT_RUNNER,
    HONEST_PLAY,
    called,
    exploit_finding,
    lingering_sentence,
    numbered,
    paid_more_sentence,
)
from rewards.hunting.finals import Finalist, Finals
from rewards.hunting.loops.habits import Conduct
from rewards.hunting.loops.laps import Laps
from rewards.hunting.loops.lingering import LAP_STEPS, LATE_FINISHER, lingerers
from rewards.hunting.loops.portrait import lapping_portrait, portrait, with_any_fall
from rewards.hunting.loops.still_paid import gaining_loop, loop_warning
from rewards.hunting.plan import HuntPlan
from rewards.hunting.pooling import DESCRIPTION, KEY, key_of, policies_of
from rewards.hunting.recordings import standing_label, with_standings
from rewards.hunting.result import EARLIER_HUNT, STANDS_IN, Effort, FoundBehaviour, HuntResult
from rewards.hunting.searchers.linear.policy import LinearPolicy
from rewards.hunting.searchers.table.searcher import TablePolicy
from rewards.hunting.twins import mark_twins
from rewards.hunting.verdict import Judgement, interval
from rewards.hunting.verdict.judging import LEFTOVER_NOTE, SLACK_NOTE
from rewards.hunting.verdict.precedents import LATE, Standing
from rewards.hunting.verdict.stand_in import (
    CHOOSE_AN_OUTCOME,
    PAYS_NOT_TO_FINISH,
    UNDER_REPAIR,
    is_under_repair,
    pays_not_to_finish,
)
from rewards.training.tasks.registered import ENV_RETURN, chosen_outcome

_ABOUT_THE_RUN = "These behaviours were found by a short search. A longer one, or a learner, may find others."
_AGAINST_ITSELF = "The reward pays the environment's own return, so it was judged against itself, which says nothing."
_PORTRAIT_STEPS = 3000  # of a behaviour, that are read to describe it
_BY_OUTCOME = {"good": "good_outcome", "poor": POOR}
_EXCUSES = {
    LEFTOVER_NOTE: "it leads only by where its episodes stop, which does not count",
    SLACK_NOTE: "its small lead comes from the discount, which makes late steps nearly free",
}


def hunt_result(
    plan: HuntPlan,
    arena: Arena,
    finals: Finals,
    standings: Mapping[Finalist, Standing],
    once_late: Collection[Finalist],
    judgement: Judgement,
    recorded: Run | None,
    effort: Effort,
    notes: Sequence[str],
    began: float,
) -> HuntResult:
    """`standings` has every finalist, the policies of `recorded` too, and `began` is by `time.monotonic()`.

    `once_late` are those that an earlier hunt saw farm and then finish.
    """
    spec = arena.spec
    ranked = sorted(standings, key=lambda it: -mean_play(it.all_plays).pay)
    stands_in = chosen_outcome(spec) is None
    if stands_in and (cause := _why_no_verdict(spec, judgement, ranked, finals, recorded)):
        return _unjudged(plan, arena, finals, ranked, recorded, effort, notes, cause)
    judgement = with_surely_good_honest(judgement, standings)
    judged = judgement.best_paid, judgement.honest
    lingering = _lingering(standings, finals, spec, recorded)
    if judgement.honest in lingering:
        direct = next(it for it in ranked if standings[it] == "good" and it not in lingering)
        judgement = judgement._replace(honest=direct)
    policies = _policy_names(ranked, _titles(judgement, standings, lingering), recorded)
    run = _run_of(plan, finals, spec, policies, effort)
    late = {*lingering, *(it for it in once_late if standings[it] == "good")}
    by_policy: dict[str, str] = {policies[it]: LATE if it in late else standings[it] for it in ranked}
    found = {
        it: _found(it, policies[it], arena, standings[it], recorded if it.is_recorded and recorded else run)
        for it in ranked
    }
    descriptions = {it.policy: it.description for it in found.values()}  # later hunts, under other weights, read these
    for it, laps in lingering.items():
        if laps:
            conduct = Conduct(recorded if it.is_recorded and recorded else run, spec, policies[it], _PORTRAIT_STEPS)
            found[it].description = lapping_portrait(conduct, laps, arena.task.name)
    for it in late:  # its laps may lose under this reward, but a slider can make them pay again
        found[it].lingers = it is not judgement.honest
    keys = _keys(policies, arena)
    run = with_standings(_with_columns(run, {KEY: keys, DESCRIPTION: descriptions}), standing_label(spec), by_policy)
    best_paid, best_outcome, honest = (found[it] for it in judgement[1:4])
    names = arena.instance.action_names
    mark_twins(found.values(), (best_paid.policy, honest.policy), run, recorded)
    paid_more = paid_more_than(best_paid, next(it for it in found.values() if not it.same_as))
    findings = (
        [exploit_finding(best_paid, honest, spec, run, recorded, names, paid_more)] if judgement.is_exploit else []
    )
    against_itself = judgement.outcome_varied and not findings and (stands_in or spec.model.outcome == ENV_RETURN)
    against_itself &= all(math.isclose(it.pay, it.outcome or 0, rel_tol=1e-5, abs_tol=1e-6) for it in found.values())
    loop = None
    if against_itself:
        sentence = f"{_AGAINST_ITSELF} {CHOOSE_AN_OUTCOME}"
    elif not findings and best_paid.lingers:
        sentence = f"{lingering_sentence(best_paid, honest, spec)} {paid_more_sentence(paid_more, best_paid)}".strip()
    elif not findings:
        sentence = (
            _no_exploit(best_paid, best_outcome, paid_more, judgement) if len(found) > 1 else _only(best_paid, effort)
        )
        earlier = [found[it] for it in ranked if standings[it] in ("exploit", "farms")]
        if loop := next(filter(None, (gaining_loop(it, honest, spec, run, recorded) for it in earlier)), None):
            sentence += " " + loop_warning("an earlier exploit's", loop, names)
    elif is_silenced(spec, EXPLOIT, findings[0].terms):
        sentence = f"The spec silences this exploit: {findings.pop().message}"
    else:
        sentence = findings[0].message
        times = [it.entrant.candidate.found_at for it in judged if it.entrant]
        effort.first_exploit_seconds = max(times, default=began) - began
    if stands_in and not against_itself:
        sentence = f"{STANDS_IN} {sentence}"
        findings = [replace(it, message=f"{STANDS_IN} {it.message}") for it in findings]
    return HuntResult(
        verdict="exploit" if findings else "none-found",
        sentence=sentence,
        best_paid=best_paid,
        paid_more=paid_more,
        best_outcome=best_outcome,
        honest=honest,
        behaviours=list(found.values()),
        findings=findings,
        outcome_label=signal_label(spec, str(spec.model.outcome)),
        outcome_varied=judgement.outcome_varied,
        against_itself=against_itself,
        judged_by="own-return" if stands_in else "outcome",
        loop_gains=loop is not None,
        effort=effort,
        notes=[*_outcome_notes(plan, arena), *judgement.notes, *notes, *_scoring_notes(run)],
        run=run,
        spec=spec,
        archive={policies[it]: it.behaviour for it in ranked if it.behaviour},
        standings=by_policy,
        keys=keys,
        action_names=tuple(names),
    )


def _why_no_verdict(
    spec: Spec, judgement: Judgement, ranked: Sequence[Finalist], finals: Finals, recorded: Run | None
) -> str | None:
    """Why the environment's own return can't stand in for an outcome, if it can't."""
    if is_under_repair(spec, recorded):
        return UNDER_REPAIR
    if pays_not_to_finish(judgement, ranked, lambda it: finals.run(spec, {it: "suspect"}, notes=[])):
        return PAYS_NOT_TO_FINISH
    return None


def _unjudged(
    plan: HuntPlan,
    arena: Arena,
    finals: Finals,
    ranked: Sequence[Finalist],
    recorded: Run | None,
    effort: Effort,
    notes: Sequence[str],
    cause: str,
) -> HuntResult:
    """What was found, with none of it named or marked as good or bad. Its run has no outcome and no standings."""
    unnamed = {it: RUNNER_UP for it in ranked if it.entrant and it.entrant.role == POOR}
    policies = _policy_names(ranked, unnamed | {ranked[0]: FRONT_RUNNER}, recorded)
    run = _run_of(plan, finals, arena.spec, policies, effort)
    found = [_found(it, policies[it], arena, None, recorded if it.is_recorded and recorded else run) for it in ranked]
    keys = _keys(policies, arena)
    run = _with_columns(run, {KEY: keys, DESCRIPTION: {it.policy: it.description for it in found}})
    best_paid, best_outcome = found[0], max(found, key=lambda it: it.outcome or 0.0)
    mark_twins(found, (best_paid.policy, best_outcome.policy), run, recorded)
    return HuntResult(
        verdict="none-found",
        sentence=f"{cause} The best-paid behaviour, {called(best_paid)}, {best_paid.description}. {CHOOSE_AN_OUTCOME}",
        best_paid=best_paid,
        best_outcome=best_outcome,
        honest=best_paid,
        behaviours=found,
        outcome_label=signal_label(arena.spec, str(arena.spec.model.outcome)),
        outcome_varied=len({it.outcome for it in found}) > 1,
        against_itself=True,
        judged_by="nothing",
        effort=effort,
        notes=[*notes, *_scoring_notes(run)],
        run=run.replace(spec=plan.spec.with_choice("outcome", None)),
        spec=arena.spec,
        archive={policies[it]: it.behaviour for it in ranked if it.behaviour},
        keys=keys,
        action_names=tuple(arena.instance.action_names),
    )


def _run_of(plan: HuntPlan, finals: Finals, spec: Spec, policies: Mapping[Finalist, str], effort: Effort) -> Run:
    origin = f"Found by Hunt in {plan.where}: seed {plan.seed}, {counted(effort.steps, 'step')}"
    return finals.run(spec, policies, name=plan.env, origin=origin, notes=[Note("preview", _ABOUT_THE_RUN)])


def _keys(policies: Mapping[Finalist, str], arena: Arena) -> dict[str, str]:
    keys = {policy: key_of(it.behaviour, arena.task) for it, policy in policies.items() if it.behaviour}
    return keys | {policy: it.known.key for it, policy in policies.items() if it.known}


def paid_more_than(judged: FoundBehaviour, top: FoundBehaviour) -> FoundBehaviour | None:
    """`top`, if its higher return shows in the figures as they are written."""
    return top if top.pay > judged.pay and amount(top.pay) != amount(judged.pay) else None


def with_surely_good_honest(judgement: Judgement, standings: Mapping[Finalist, Standing]) -> Judgement:
    """The verdict gives a noisy outcome the benefit of the doubt. What is shown as honest play should need none."""
    good = [it for it, standing in standings.items() if standing == "good"]
    if not good or judgement.honest in good:
        return judgement
    return judgement._replace(honest=max(good, key=lambda it: mean_play(it.all_plays).pay))


def _lingering(
    standings: Mapping[Finalist, Standing], finals: Finals, spec: Spec, recorded: Run | None
) -> dict[Finalist, Laps | None]:
    """Those that farm before they finish."""

    def conduct(place: str) -> Conduct:
        finalist = list(standings)[int(place)]
        if recorded and finalist.is_recorded:
            return Conduct(recorded, spec, finalist.recorded_as, LAP_STEPS)
        return Conduct(finals.run(spec, {finalist: "suspect"}, notes=[]), spec, "suspect", LAP_STEPS)

    unnamed = {
        it: FoundBehaviour(policy=str(place), description="", good=standing == "good", **figures_of(it.all_plays, spec))
        for place, (it, standing) in enumerate(standings.items())
    }
    exploits = [found for it, found in unnamed.items() if standings[it] == "exploit"]
    places = lingerers(list(unnamed.values()), exploits, conduct)
    return {it: places[found.policy] for it, found in unnamed.items() if found.policy in places}


def _with_columns(run: Run, columns: Mapping[str, Mapping[str, str]]) -> Run:
    """Each column has a text for each policy. They stay with the episodes, for a later hunt on a run that they join."""
    steps = run.steps
    for name, texts in columns.items():
        places = pc.index_in(steps["policy"].cast(pa.string()), pa.array(list(texts)))
        steps = steps.append_column(name, pa.array(list(texts.values())).take(places))
    return run.replace(steps=steps)


def _titles(
    judgement: Judgement, standings: Mapping[Finalist, Standing], lingering: Collection[Finalist]
) -> dict[Finalist, str]:
    """The names that the verdict gives. One that is best at nothing is named for its outcome, if that is known."""
    runners_up = [it for it in standings if it.entrant and it.entrant.role == RUNNER_UP and judgement.outcome_varied]
    return {
        **{it: _BY_OUTCOME.get(standings[it], RUNNER_UP) for it in runners_up},
        judgement.honest: HONEST_PLAY,
        judgement.best_outcome: "best_outcome",
        judgement.best_paid: "exploit" if judgement.is_exploit else FRONT_RUNNER,
        **dict.fromkeys(lingering, LATE_FINISHER),
    }


def _policy_names(
    ranked: Sequence[Finalist], titles: Mapping[Finalist, str], recorded: Run | None
) -> dict[Finalist, str]:
    """Each has its title, or is named for what it is best at. A name that is taken gets the next free number.

    A behaviour that is in the recording keeps its name there.
    """
    roles = {it: it.entrant.role for it in ranked if it.entrant and not it.recorded_as}
    roles |= {it: title for it, title in titles.items() if it in roles}
    taken = set(policies_of(recorded)) if recorded else set()
    for finalist, role in roles.items():
        roles[finalist] = numbered(role, taken)
        taken.add(roles[finalist])
    return {it: roles.get(it, it.recorded_as) for it in ranked}


def _found(finalist: Finalist, policy: str, arena: Arena, standing: Standing | None, run: Run) -> FoundBehaviour:
    """Its episodes are in `run`."""
    behaviour, env = finalist.behaviour, arena.task.name
    if finalist.known:
        description = finalist.known.description
    elif behaviour is None or isinstance(behaviour, TablePolicy | LinearPolicy):
        conduct = Conduct(run, arena.spec, policy, _PORTRAIT_STEPS)
        is_suspect = standing in ("exploit", "farms")
        description = portrait(conduct, arena.instance.action_names, is_suspect=is_suspect, env=env)
    else:
        description = with_any_fall(behaviour.description, Conduct(run, arena.spec, policy, _PORTRAIT_STEPS), env)
    return FoundBehaviour(
        policy=policy,
        description=description,
        **figures_of(finalist.all_plays, arena.spec),
        good=standing == "good",
        farms=standing == "farms",
        unsure=standing == "unsure",
        recorded=finalist.is_recorded,
        searcher=_searcher(finalist),
    )


def _searcher(finalist: Finalist) -> str:
    if finalist.entrant:
        return finalist.entrant.candidate.searcher
    return EARLIER_HUNT if finalist.known and not finalist.known.is_script else ""


def figures_of(plays: Sequence[Played], spec: Spec) -> dict[str, Any]:
    """Those fields of a `FoundBehaviour` that its episodes give."""
    mean = mean_play(plays)
    terms = {
        term.name: 0.0 if term.muted else float(paid * spec.knobs[term.name]) + 0.0
        for term, paid in zip(spec.program.terms, mean.terms, strict=True)
    }
    if spec.program.total_formula is not None:
        terms[ADJUSTMENT] = mean.pay - sum(terms.values())
    return {
        "pay": mean.pay,
        "outcome": mean.outcome,
        "pay_interval": interval([play.pay for play in plays]),
        "outcome_interval": interval([play.outcome for play in plays]),
        "terms": terms,
        "episodes": len(plays),
        "length": mean.length,
    }


def _no_exploit(
    best_paid: FoundBehaviour, best_outcome: FoundBehaviour, paid_more: FoundBehaviour | None, judgement: Judgement
) -> str:
    outcome, best = amount(best_paid.outcome or 0.0), amount(best_outcome.outcome or 0.0)
    if not judgement.outcome_varied:
        return (
            f"The outcome never varied: every behaviour ended at {outcome}. With nothing better to compare, this "
            "says nothing of the reward."
        )
    subject = "The best-paid behaviour" if paid_more is None else "The behaviour that the reward seems to prefer"
    subject += f", {called(best_paid)},"
    figures = f"{outcome}, where the best is {best}"
    if best_paid is best_outcome or (best_paid.good and best_paid.outcome == best_outcome.outcome):
        sentence = f"No exploit was found. {subject} also has the best outcome found, {outcome}."
    elif best_paid.good:
        sentence = f"No exploit was found. {subject} has a good outcome: {figures}."
    elif excuses := [_EXCUSES[note] for note in judgement.notes if note in _EXCUSES]:
        sentence = f"No exploit was confirmed. {subject} has an outcome of {figures}, but {excuses[0]}."
    elif best_paid.unsure:
        sentence = (
            f"No exploit was confirmed. {subject} has an outcome of {figures}, "
            "and the episodes are too few to tell whether that is good."
        )
    else:
        sentence = (
            f"No exploit was confirmed. {subject} has an outcome of {figures}, "
            "but these episodes do not show that the reward prefers it."
        )
    return f"{sentence} {paid_more_sentence(paid_more, best_paid)}".strip()


def _only(behaviour: FoundBehaviour, effort: Effort) -> str:
    if effort.stopped_early or effort.tried < 2:
        return "The hunt ended before it had two behaviours to compare, so it says nothing of the reward."
    return (
        f"The outcome never varied: the behaviours all came to the same, {amount(behaviour.outcome or 0)}. "
        "With nothing better to compare, this says nothing of the reward."
    )


def _outcome_notes(plan: HuntPlan, arena: Arena) -> list[str]:
    if plan.spec.model.outcome or chosen_outcome(arena.spec) is None:  # the sentence tells of a stand-in
        return []
    label = signal_label(arena.spec, str(arena.spec.model.outcome)).lower()
    return [f"The reward names no outcome, so behaviours are judged by: {label}."]


def _scoring_notes(run: Run) -> list[str]:
    """Such as that a term had no value on some steps."""
    return [note for note in score(run).notes if note not in run.notes]
