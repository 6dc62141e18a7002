"""All of Mend's hunts as one result, in which each behaviour is one policy with one set of figures."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.hunting.describe import FRONT_RUNNER, exploit_finding, lingering_sentence, numbered
from rewards.hunting.loops.habits import Conduct
from rewards.hunting.loops.lingering import LAP_STEPS, LATE_FINISHER, lingerers
from rewards.hunting.mend.history import MendHistory
from rewards.hunting.pooling import known_policies, plays_by_policy, policies_of, without_episodes
from rewards.hunting.recordings import built_in_task, scored_as_hunted, standing_label, with_standings
from rewards.hunting.reporting import figures_of, paid_more_than
from rewards.hunting.result import STANDS_IN, FoundBehaviour, HuntResult
from rewards.hunting.twins import mark_twins
from rewards.io.combine import stacked
from rewards.io.tables.sheet import with_column
from rewards.training.joining import step_rewards


def as_given(history: MendHistory, settings: Mapping[str, Any]) -> HuntResult:
    """The last hunt of the reward as given, with the effort of them all, and the later hunts' best paid.

    Each behaviour has its episodes of every hunt, and the rounds are brought up to date with its name and outcome.
    """
    hunts, rounds = history.hunts, history.rounds
    given = history.latest_as_given
    names = _names(history, given)
    standings = {_name(found, it, names): found.standings[it.policy] for found in hunts for it in found.behaviours}
    run = with_standings(_pooled_run(hunts, given, names), standing_label(given.spec), standings)
    behaviours = _pooled_behaviours(history, given, names, run, settings)
    mark_twins(behaviours.values(), (given.best_paid.policy, given.honest.policy), run, history.recorded)
    for found, hunt in zip(hunts, rounds, strict=True):
        best_paid, best = (behaviours.get(_name(found, it, names)) for it in (found.best_paid, found.best_outcome))
        if best_paid:
            best_paid = behaviours[best_paid.same_as or best_paid.policy]
            hunt.policy, hunt.description = best_paid.policy, best_paid.description
            hunt.best_paid_outcome = best_paid.outcome or 0.0
        hunt.best_outcome = max(hunt.best_paid_outcome, (best.outcome or 0.0) if best else hunt.best_outcome)
    effort = {
        "steps": history.steps,
        "seconds": sum(hunt.seconds for hunt in rounds),
        "tried": sum(found.effort.tried for found in hunts),
        "stopped_early": hunts[-1].effort.stopped_early,
    }
    result = given.model_copy(update={"run": run, "effort": given.effort.model_copy(update=effort)})
    has_fault = result.verdict == "exploit" or result.best_paid.lingers
    return _retold(result, behaviours, history.recorded) if has_fault else result


def _name(found: HuntResult, behaviour: FoundBehaviour, names: Mapping[str, str]) -> str:
    """Its policy in the result, or nothing if it is not there."""
    key = found.keys.get(behaviour.policy)
    return behaviour.policy if key is None else names.get(key, "")


def _names(history: MendHistory, given: HuntResult) -> dict[str, str]:
    """By key: the policy of each behaviour that is kept. They must make sense once the rounds are out of sight."""
    names = {key: policy for policy, key in given.keys.items()}
    recorded = set(policies_of(history.recorded)) if history.recorded else set()
    for found, hunt in zip(history.hunts, history.rounds, strict=True):
        policy = found.best_paid.policy
        key = found.keys.get(policy)
        if not hunt.changes or key is None or key in names:
            continue
        role = "exploit" if hunt.verdict == "exploit" else LATE_FINISHER if hunt.lingers else FRONT_RUNNER
        taken = {*recorded, *names.values(), *(it.policy for it in given.behaviours)}
        names[key] = policy if policy in recorded else numbered(role, taken)
    return names


def _pooled_run(hunts: list[HuntResult], given: HuntResult, names: Mapping[str, str]) -> Run:
    parts = []
    seen = {episode for episode, _ in given.run.ids}
    for found in hunts:
        for policy in found.archive if found is not given else ():
            name = names.get(found.keys[policy])
            if name and (part := without_episodes(_episodes_of(found.run, policy, name), seen)):
                seen |= {episode for episode, _ in part.ids}
                parts.append(part)
    if not parts:
        return given.run
    steps = stacked([given.run.steps, *(_paid_as_given(part, given.spec) for part in parts)]).combine_chunks()
    frames = {episode: text for part in (given.run, *parts) for episode, text in part.frames.items()}
    return given.run.replace(steps=steps, frames=frames)


def _pooled_behaviours(
    history: MendHistory, given: HuntResult, names: Mapping[str, str], run: Run, settings: Mapping[str, Any]
) -> dict[str, FoundBehaviour]:
    """By policy. Whether an outcome is good is as the latest hunt that met it says, for that knew the most."""
    behaviours = {it.policy: it for it in given.behaviours}
    for found, hunt in zip(history.hunts, history.rounds, strict=True):
        for it in found.behaviours if hunt.changes else ():
            name = _name(found, it, names)
            if name in behaviours:
                behaviours[name] = behaviours[name].model_copy(update={"good": it.good, "unsure": it.unsure})
            elif name and it.policy in found.keys:
                behaviours[name] = it.model_copy(update={"policy": name})
    hunted = plays_by_policy(score(run, given.spec), known_policies(run))
    before = {}
    if history.recorded and not set(policies_of(history.recorded)).isdisjoint(names.values()):
        known = known_policies(history.recorded, built_in_task(run.domain, settings))
        before = plays_by_policy(scored_as_hunted(history.recorded, given.spec), known)
    for name in names.values():
        if plays := before.get(name, {}) | hunted.get(name, {}):
            figures = figures_of(list(plays.values()), given.spec)
            behaviours[name] = behaviours[name].model_copy(update=figures | {"recorded": name not in hunted})
    return behaviours


def _retold(result: HuntResult, behaviours: Mapping[str, FoundBehaviour], recorded: Run | None) -> HuntResult:
    """The result of an exploit, or of a winner that farms and then finishes, with these figures in its sentence too."""

    def conduct(policy: str) -> Conduct:
        run = recorded if behaviours[policy].recorded and recorded else result.run
        return Conduct(run, result.spec, policy, LAP_STEPS)

    is_exploit = result.verdict == "exploit"
    exploits = [behaviours[result.best_paid.policy]] if is_exploit else []
    lingering = set(lingerers(list(behaviours.values()), exploits, conduct))
    lingering |= {it.policy for it in result.behaviours if it.lingers and not is_exploit}
    behaviours = {name: it.model_copy(update={"lingers": name in lingering}) for name, it in behaviours.items()}
    ranked = sorted(behaviours.values(), key=lambda it: -it.pay)
    exploit, good = behaviours[result.best_paid.policy], [it for it in ranked if it.good and not it.same_as]
    honest = next((it for it in good if not it.lingers), behaviours[result.honest.policy])
    paid_more = paid_more_than(exploit, next(it for it in ranked if not it.same_as))
    findings = []
    if is_exploit:
        findings = [exploit_finding(exploit, honest, result.spec, result.run, recorded, result.action_names, paid_more)]
    sentence = findings[0].message if findings else lingering_sentence(exploit, honest, result.spec)
    if result.judged_by == "own-return":
        sentence = f"{STANDS_IN} {sentence}"
        findings = [replace(it, message=sentence) for it in findings]
    told = {
        "behaviours": ranked,
        "best_paid": exploit,
        "paid_more": paid_more,
        "honest": honest,
        "best_outcome": max(good or [honest], key=lambda it: it.outcome or 0.0),
        "findings": findings,
        "sentence": sentence,
    }
    return result.model_copy(update=told)


def _episodes_of(run: Run, policy: str, name: str) -> Run:
    """One policy of a hunt's run, whose episodes are POLICY-SEED, under another name."""
    steps = run.steps.filter(pc.equal(run.steps["policy"].cast(pa.string()), pa.scalar(policy)))
    old_ids = steps["episode"].cast(pa.string())
    steps = with_column(steps, "episode", pc.utf8_replace_slice(old_ids, 0, len(policy), name))
    steps = with_column(steps, "policy", pa.repeat(name, len(steps)))
    filmed = [episode for episode in pc.unique(old_ids).to_pylist() if episode in run.frames]
    return run.replace(steps=steps, frames={name + it.removeprefix(policy): run.frames[it] for it in filmed})


def _paid_as_given(run: Run, spec: Spec) -> pa.Table:
    """The steps, with the logged reward that `spec` would have paid."""
    if "reward" not in run.columns:
        return run.steps
    return with_column(run.steps, "reward", pa.array(step_rewards(run, spec)))
