"""When the environment's own return may stand in for an outcome that nobody chose.

It may judge a reward that adds to the environment's own, or replaces it. It may not judge that reward itself, with
other weights or edited: a fix would then be the exploit, and the fault would be honest play.
"""

from collections.abc import Callable, Iterable

import numpy as np

from rewards.core.formula.nodes import columns_read
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import match_of
from rewards.core.spec.spec import Spec
from rewards.hunting.arena import mean_play
from rewards.hunting.finals import Finalist
from rewards.hunting.verdict.judging import Judgement
from rewards.io.infer.inferred_spec import plain_parts
from rewards.training.tasks.registered import OWN_REWARD, chosen_outcome, own_reward_apart

UNDER_REPAIR = (
    "No outcome is chosen, and this reward is made from the environment's own, so the environment's return can't "
    "judge it."
)
PAYS_NOT_TO_FINISH = (
    "No outcome is chosen, and the environment's own return can't stand in for one: it pays most for a step that ends "
    "the episode, and yet more in all for not ending it soon."
)
CHOOSE_AN_OUTCOME = "Choose as the outcome a signal that tells how well an episode really went, and hunt again."
_LONGER = 1.5  # times the steps of a behaviour that finishes
_PRIZE = 2.0  # times the pay of any other step


def is_under_repair(spec: Spec, recorded: Run | None = None) -> bool:
    """Whether `spec` has no chosen outcome, and reads a part of the environment's reward or nothing but all of it.

    A part is a signal that is named as one, or that `spec` or the recording shows the environment to pay for.
    Weights play no role, so no slider changes the answer.
    """
    if chosen_outcome(spec):
        return False
    known = _trainers_parts(spec) | (_logged_parts(recorded) if recorded else set())
    whole = {"reward"} | (known if len(known) == 1 else set())
    read = [column.name for column in spec.program.uses]
    parts = (known | set(map(leaf, plain_parts(read)))) - whole
    by_term = [{leaf(column.name) for column in columns_read(term.value)} for term in spec.program.terms]
    return not parts.isdisjoint(map(leaf, read)) or all(names and names <= whole for names in by_term)


def _trainers_parts(spec: Spec) -> set[str]:
    """The signals that the spec says the environment pays for, as one that was inferred does."""
    signals = spec.model.signals
    names = [formula for formula in spec.model.trainer.terms.values() if formula.isidentifier()]
    return {leaf(signals[name].column or name) if name in signals else name for name in names}


def _logged_parts(recorded: Run) -> set[str]:
    """The signals that a recording shows the environment to pay for."""
    spec = recorded.own_spec
    if spec is None:
        return set()
    if spec.model.trainer.terms or spec.program.calls:  # one that calls code was not checked against the log
        return _trainers_parts(spec)
    match = match_of(recorded) if _logs_own_reward(recorded) else None
    return {leaf(column.name) for column in spec.program.uses} if match and match.good else set()


def _logs_own_reward(run: Run) -> bool:
    """Whether its `reward` is what the environment paid, and not what some spec did."""
    if "reward" not in run.columns:
        return False
    apart = own_reward_apart(run)
    return apart is None or (run.in_memory and np.allclose(run.values(apart), run.values("reward"), atol=1e-5))


def pays_not_to_finish(
    judgement: Judgement, finalists: Iterable[Finalist], episodes_of: Callable[[Finalist], Run]
) -> bool:
    """Whether the environment's return ranks a quick finish, which it pays a prize for, far below a long episode.

    Then its reward has a fault of its own, which a reward that was written afresh may be meant to mend.
    """
    best = judgement.best_outcome
    if best.is_recorded:
        best = next((it for it in judgement.good if not it.is_recorded), best)
    if best.is_recorded:
        return False
    length = mean_play(best.plays).length
    for finalist in finalists:
        play = mean_play(finalist.plays)
        if finalist.is_recorded or finalist in judgement.good or play.truncated > 0.5 or _LONGER * play.length > length:
            continue
        prize, own_most = _last_and_most_before(episodes_of(finalist))
        if prize > _PRIZE * max(own_most, _last_and_most_before(episodes_of(best))[1], 0.0):
            return True
    return False


def _last_and_most_before(run: Run) -> tuple[float, float]:
    """Of what the environment paid: the median on an episode's last step, and the most on any other."""
    paid = run.steps[OWN_REWARD].to_numpy().astype(float)
    episodes = [paid[run.layout.rows(position)] for position in range(run.layout.count)]
    return float(np.median([it[-1] for it in episodes])), float(max(it[:-1].max(initial=-np.inf) for it in episodes))
