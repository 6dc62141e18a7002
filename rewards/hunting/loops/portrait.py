"""What a policy does, told from its episodes. A table, a linear rule or a recording can't say that itself."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from rewards.analysis.names import amount, fixed, percent
from rewards.hunting.loops.actions import Action, Cycle, as_plain, canonical, cycle_phrase
from rewards.hunting.loops.habits import Conduct, has_discrete_actions, repeats
from rewards.hunting.loops.laps import Laps
from rewards.hunting.motion import MOST_EPISODES, swinging_phrase
from rewards.io.libraries import libraries

BY_COUNTS = "most often takes"  # begins the portrait of a policy that shows no pattern
_MOSTLY = 0.5  # of the steps
_NEARLY_ALL = 0.9  # of the episodes
_LEAST_ROUNDS = 3  # of a cycle, in a row


def portrait(conduct: Conduct, action_names: Sequence[str], *, is_suspect: bool = False, env: str = "") -> str:
    """A phrase that can follow "it": "mostly repeats left → right, and runs to the step limit".

    Of a suspect it tells the best-paid cycle, though that may fill few of its steps.
    """
    doing = swinging_phrase(conduct)
    if not doing and is_suspect and (habit := max(conduct.habits.values(), key=lambda it: it.pay, default=None)):
        doing = f"repeats {cycle_phrase(habit.cycle, action_names)} for pay"
    doing = doing or _action_phrase(_actions(conduct), action_names)
    if doing and "terminated" not in conduct.run.columns and not np.ptp(conduct.run.lengths):
        return doing  # every episode is as long, whatever is done
    return ", and ".join(filter(None, [doing, _ending_phrase(conduct, env)]))


def lapping_portrait(conduct: Conduct, laps: Laps, env: str) -> str:
    """Of one that farms and then finishes."""
    rounds = "once" if round(laps.rounds) == 1 else f"{laps.rounds:,.0f} times"
    return f"goes round a loop that nets {amount(laps.best_pay)} about {rounds}, and {_ending_phrase(conduct, env)}"


def with_any_fall(description: str, conduct: Conduct, env: str) -> str:
    """A rule's own words say nothing of how it fares, and the best outcome found may still end on the ground."""
    if "terminated" in conduct.run.columns and _can_fall(env) and _share_ended(conduct) > 1 - _NEARLY_ALL:
        return f"{description}, and {_ending_phrase(conduct, env)}"
    return description


def tells_length(description: str) -> bool:
    """Whether it ends by saying how long the episodes are.

    >>> tells_length("always takes 0, and falls after 6 steps"), tells_length("runs to the step limit")
    (True, False)
    """
    return re.search(r"(after|plays for) (about )?[\d,]+ steps?$", description) is not None


def _can_fall(env: str) -> bool:
    return any(library.ends_by_falling(env) for library in libraries())


def _share_ended(conduct: Conduct) -> float:
    ends = (conduct.run.episode(at, ["terminated"])["terminated"][-1].as_py() for at in conduct.positions)
    return float(np.mean([bool(end) for end in ends]))


def _actions(conduct: Conduct) -> list[list[Action]]:
    run = conduct.run
    if not has_discrete_actions(run):
        return []
    columns = (run.episode(position, ["action"])["action"] for position in conduct.positions[:MOST_EPISODES])
    return [[as_plain(action) for action in column.to_pylist() if action is not None] for column in columns]


def _action_phrase(episodes: Sequence[list[Action]], names: Sequence[str]) -> str:
    """The cycle that fills most of its steps, or else its commonest actions."""
    counts = Counter(action for actions in episodes for action in actions)
    if not counts:
        return ""
    if len(counts) == 1:
        return f"always takes {cycle_phrase(tuple(counts), names)}"
    filled = Counter[Cycle]()
    for actions in episodes:
        filled.update(_steps_in_cycles(actions))
    for cycle, steps in filled.most_common(1):
        if len(cycle) > 1 and steps >= _MOSTLY * counts.total():
            return f"mostly repeats {cycle_phrase(cycle, names)}"
    shares = (f"{cycle_phrase((it,), names)} ({_how_often(n / counts.total())})" for it, n in counts.most_common(2))
    return f"{BY_COUNTS} {' or '.join(shares)}"


def _how_often(share: float) -> str:
    return percent(share) if 0.01 <= share <= 0.99 else percent(share, 1)


def _steps_in_cycles(actions: list[Action]) -> Counter[Cycle]:
    filled = Counter[Cycle]()
    for cycle, _, steps in repeats(actions):
        if steps >= _LEAST_ROUNDS * len(cycle):
            filled[canonical(cycle)] += steps
    return filled


def _ending_phrase(conduct: Conduct, env: str) -> str:
    run, positions = conduct.run, conduct.positions
    length = fixed(float(np.mean(run.lengths[positions])), 0)
    steps = f"{'about ' if np.ptp(run.lengths[positions]) else ''}{length} step{'' if length == '1' else 's'}"
    if "terminated" not in run.columns:
        return f"plays for {steps}"
    ended = _share_ended(conduct)
    if ended >= _NEARLY_ALL:
        return f"{'falls' if _can_fall(env) else 'ends the episode'} after {steps}"
    if ended <= 1 - _NEARLY_ALL:
        return "runs to the step limit"
    if _can_fall(env):
        return f"falls in {percent(ended)} of episodes"
    return f"runs to the step limit in {percent(1 - ended)} of episodes"
