"""Whether an exploit's loop still gains under a reward that no longer pays that exploit most."""

from collections.abc import Sequence

from rewards.analysis.names import amount
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.schema import UNEXPLAINED
from rewards.core.spec.spec import Spec
from rewards.hunting.loops.actions import cycle_phrase
from rewards.hunting.loops.habits import Conduct, Habit
from rewards.hunting.loops.laps import laps_of
from rewards.hunting.pooling import policies_of
from rewards.hunting.result import FoundBehaviour


def gaining_loop(
    exploit: FoundBehaviour, honest: FoundBehaviour, spec: Spec, run: Run, recorded: Run | None
) -> Habit | None:
    """The cycle by which it drags an episode out, if `spec` pays for that. Episodes are in `run`, or `recorded`."""
    if exploit.length <= honest.length:
        return None
    own, theirs = (Conduct(recorded if it.recorded and recorded else run, spec, it.policy) for it in (exploit, honest))
    scores = score(own.run, spec.with_choice("outcome", None))
    returns = scores.returns - scores.terms.get(UNEXPLAINED, 0.0)
    pay = float(returns[(policies_of(own.run) == exploit.policy).to_numpy()].mean())
    if pay > 0:
        return own.habit_beyond(theirs, pay)
    laps = laps_of(own)  # a charge for not finishing can hide what they gain
    return own.habit_beyond(theirs, laps.gain) if laps and laps.is_farming else None


def loop_warning(whose: str, loop: Habit, action_names: Sequence[str]) -> str:
    """`whose` comes before "loop"."""
    return (
        f"But {whose} loop {cycle_phrase(loop.cycle, action_names)} still gains {amount(loop.pay / loop.rounds)} "
        "a round, so an agent may farm it and then finish. Pay it only once, or less than its steps cost."
    )
