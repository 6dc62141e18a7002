"""How Mend ended, in plain sentences."""

from rewards.analysis.fit.space import unlocked_knobs
from rewards.analysis.live import live_knobs
from rewards.analysis.names import amount
from rewards.core.errors import counted, quoted
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.hunting.loops.lingering import LINGERS
from rewards.hunting.loops.still_paid import gaining_loop, loop_warning
from rewards.hunting.mend.history import MendHistory
from rewards.hunting.mend_result import Changes, MendStatus, new_values
from rewards.hunting.result import HuntResult


def mend_sentence(
    status: MendStatus, changes: Changes, history: MendHistory, best_outcome: float, *, was_stopped: bool
) -> str:
    """What the status means for this reward, and what to do next."""
    latest = history.hunts[-1]
    changed = f"With {counted(len(changes), 'slider')} changed"
    if status == "not-needed":
        cause = "No exploit was found" if latest.outcome_varied else "The outcome never varied"
        cause = "There is no outcome to judge the reward by" if latest.against_itself else cause
        return f"{cause}, so no slider was changed."
    if status == "no-weights":
        return _why_no_weights(history)
    if status == "mended":
        clean = [hunt for hunt in history.rounds if hunt.changes == changes and hunt.verdict == "none-found"]
        outcome, best = amount(history.rounds[-1].best_paid_outcome), amount(best_outcome)
        standing = (
            f"the best outcome found, {best}"
            if outcome == best
            else f"a good outcome: {outcome}, where the best is {best}"
        )
        return (
            f"{changed}, {counted(sum(hunt.steps for hunt in clean), 'more step')} of hunting found no exploit. "
            f"The best-paid behaviour now has {standing}."
        )
    if was_stopped:
        cause = "it was stopped before a hunt could test it"
    elif latest.best_paid.lingers and history.rounds[-1].changes != changes:
        cause = f"the last hunt's best-paid behaviour {LINGERS}, and none has tested the fit against it"
    elif latest.best_paid.lingers:
        cause = f"the best-paid behaviour still {LINGERS}"
    elif latest.verdict == "none-found":
        cause = "no hunt has shown that the best-paid behaviour now reaches a good outcome"
    elif len(history.rounds) > 1 and history.rounds[-1].changes:
        cause = f"the last of {len(history.rounds)} hunts still found an exploit, and none has tested the fit after it"
    else:
        cause = "the budget ran out before a hunt could test it"
    return (
        f"{changed}, a good outcome is paid more than every exploit that was found. "
        f"The mend is unconfirmed: {cause}. Hunt again under it."
    )


def loop_still_paid(given: HuntResult, changes: Changes, recorded: Run | None) -> str:
    """A warning if the exploit's cycle still gains under the mend, and so can be farmed on the way to the goal."""
    if not changes or given.verdict != "exploit":
        return ""
    loop = gaining_loop(given.best_paid, given.honest, given.spec.set(new_values(changes)), given.run, recorded)
    return loop_warning("the", loop, given.action_names) if loop else ""


def _why_no_weights(history: MendHistory) -> str:
    latest = history.hunts[-1]
    scores = score(latest.run, history.spec)
    if not live_knobs(scores):
        return f"Nothing was changed: {_why_none_is_live(history.spec)}"
    if not unlocked_knobs(scores):
        return "Nothing was changed, as every live slider is locked. Unlock one, or a term is missing."
    if latest.best_paid.lingers:
        return (
            "No weights stop it from farming before it finishes, with locks, ranges and signs kept. Pay what it farms "
            "only once, or add a cost for each step."
        )
    several = sum(hunt.verdict == "exploit" for hunt in history.rounds) > 1
    return (
        f"No weights put a good outcome above {'all the exploits' if several else 'the exploit'}, with locks, ranges "
        "and signs kept. A term is missing that tells them apart, such as pay for the outcome itself. If you doubt "
        "a sign, set that weight to 0 and mend again."
    )


def _why_none_is_live(spec: Spec) -> str:
    if all(term.muted for term in spec.program.terms):
        return "every bucket is muted, so there is no slider to fit."
    cause = "every weight is also used inside a function or a condition"
    if spec.model.total != "sum":
        cause = f"total = {quoted(spec.model.total)} is not linear in the weights"
    return (
        f"Mend moves only live sliders, and there is none, because {cause}. Fit can move the others: on the hunt's "
        "run, prefer a good behaviour to the exploit, and then hunt again."
    )
