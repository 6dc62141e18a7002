"""Hunt in an environment: search, choose the archive, play the finals on fresh seeds, judge and record.

A budget of seconds is wall time, start-up included. A hunt ends sooner if its searches have settled. Every finalist
must finish an episode, so a slow environment can run over, and a note says so.
"""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress

import numpy as np

from rewards.core.errors import RewardError, suggest
from rewards.core.formula.nodes import columns_read
from rewards.core.run.run import Run
from rewards.hunting.archive import LEAST_ARCHIVED, MOST_ARCHIVED, Entrant, archive_of, heats
from rewards.hunting.arena import Arena, BudgetSpent, new_seed
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.budget import HuntBudget
from rewards.hunting.finals import Finalist, Finals
from rewards.hunting.loops.farming import with_farming
from rewards.hunting.plan import HuntPlan
from rewards.hunting.pool import ArenaPool
from rewards.hunting.progress import OnProgress, ShouldStop, ignore_progress, never_stop
from rewards.hunting.recordings import pool_episodes, recorded_finalists, recorded_precedents
from rewards.hunting.reporting import hunt_result
from rewards.hunting.result import EARLIER_HUNT, Effort, HuntResult
from rewards.hunting.searchers.base import aims_in
from rewards.hunting.searchers.scheduling import Candidate, claims_in, search
from rewards.hunting.searchers.simple import RandomActions, SimpleSearcher
from rewards.hunting.verdict import judge
from rewards.hunting.verdict.precedents import Precedent, Precedents
from rewards.training.tasks import task_for

# Shares of the budget.
_TRIAL = 0.03  # for an episode of random actions. One that takes longer makes the environment a slow one
_LEAST_LEFT = 0.5  # after the start-up. If that took longer, the hunt runs over, since it must still look
# Shares of what is left when each stage begins. The rest is for the run and the words.
_SEARCH = 0.62
_SHORT_SEARCH = 0.45  # where the finals need more: episodes are slow, or honest scripts must be played too
_HEATS = 0.25
_FINALS = 0.85

_EPISODES_EACH = 16  # that the finals should afford, on average, for each behaviour in the archive
_LATE = 1.1  # times the budget, past which a hunt says that it ran over


def hunt_environment(
    plan: HuntPlan,
    recorded: Run | None = None,
    known: Sequence[Behaviour] = (),
    on_progress: OnProgress = ignore_progress,
    should_stop: ShouldStop = never_stop,
    *,
    precedents: Sequence[Precedent] = (),
    earlier: Sequence[Run] = (),
    pool: ArenaPool | None = None,
    began: float | None = None,
) -> HuntResult:
    """Carry out a plan. Once `should_stop` says so, the search ends and what it has found is judged.

    The policies of `recorded` count among the candidates, and the `known` behaviours all play in the finals. A `pool`
    saves starting processes for each of several hunts. `began` is when the plan's seconds did, by `time.monotonic()`.
    `precedents` are earlier verdicts to uphold, beside those that `recorded` holds. A behaviour's episodes in
    `recorded`, and in the runs of `earlier` hunts, count with its new ones.
    """
    began = time.monotonic() if began is None else began
    with ExitStack() as stack:
        pool = pool or stack.enter_context(closing(ArenaPool(plan.cores)))  # its processes start meanwhile
        budget = HuntBudget(plan, pool, on_progress, should_stop, began)
        arena = stack.enter_context(closing(Arena(task_for(plan.env, plan.settings), plan.spec)))
        rng = np.random.default_rng([plan.seed, 0])
        is_slow = not _ends_an_episode(arena, budget, rng)
        rivals, bystanders, notes = _recorded_candidates(recorded, arena)
        claims, aims = claims_in(arena, budget), aims_in(arena, rng)
        budget.own_steps = arena.steps
        pool.use(arena)

        budget.keep_at_least(_LEAST_LEFT)
        budget.begin("Searching")
        share = _SHORT_SEARCH if is_slow or arena.instance.script_names else _SEARCH
        searches = search(claims, aims, known, budget, budget.after(share))
        candidates = [Candidate(it, EARLIER_HUNT, None, 0, began, is_required=True) for it in known]
        candidates += [candidate for searched in searches for candidate in searched.candidates]
        candidates.append(Candidate(RandomActions(), SimpleSearcher.name, None, 0, began))

        budget.begin("Comparing what was found")
        budget.keep_at_least(_LEAST_LEFT * (1 - _SEARCH))
        entrants = heats(candidates, budget, budget.after(_HEATS))
        end = budget.after(_FINALS)
        archive = archive_of(entrants, aims, _affordable_size(entrants, budget, end))

        budget.begin("Playing the best on fresh seeds")
        finals = Finals(archive, budget, end)
        finals.open()
        if recorded is not None:
            precedents = [*precedents, *recorded_precedents(recorded, [*rivals, *bystanders], arena.spec)]
        merged = pool_episodes(finals.finalists, [*rivals, *bystanders], earlier, arena)
        finalists = [*finals.finalists, *(it for it in rivals if it not in merged)]
        bystanders = [it for it in bystanders if it not in merged]
        judgement = judge(finalists, finals.play_up_to, arena.spec, finals.hand_over)
        judgement = Precedents(precedents, finalists).upheld(judgement, arena.spec)
        judgement, farmers = with_farming(
            judgement, finalists, finals, arena.spec, recorded, lambda: budget.is_timed and budget.used >= end
        )
        past = Precedents(precedents, [*finalists, *bystanders])
        standings = past.standings(judgement, farmers, bystanders)

        budget.begin("Recording")
        effort = Effort(
            steps=budget.steps,
            tried=max(len(entrants), sum(searched.tried for searched in searches)),
            searchers=list(dict.fromkeys(it.searcher for it in candidates[len(known) :])),
            seconds=budget.seconds,
            cores=pool.cores,
            stopped_early=budget.is_stopped,
        )
        if pool.note:
            notes.append(pool.note)
        if plan.spec.unexplained_id:
            notes.append("The spec leaves part of the log's reward unexplained, and the hunt did not pay that part.")
        result = hunt_result(plan, arena, finals, standings, past.late, judgement, recorded, effort, notes, began)
    result.effort.seconds = budget.seconds
    result.notes += _overrun_notes(budget, effort)
    return result


def _ends_an_episode(arena: Arena, budget: HuntBudget, rng: np.random.Generator) -> bool:
    """Try random actions for a short while, so that a reward that the environment can't pay is refused at once."""
    budget.allow_a_look(arena, _TRIAL)
    with suppress(BudgetSpent):
        arena.play(RandomActions(), new_seed(rng))
        _check_outcome(arena)
        return True
    return False


def _check_outcome(arena: Arena) -> None:
    """Refuse an outcome whose signal the episode just ended never had."""
    signals = arena.transitions[0].signals
    absent = [it.name for it in columns_read(arena.spec.program.outcome) if it.name not in signals]
    if absent and not arena.has_outcome:
        cause = (
            f"an episode of {arena.task.name} gave no signal '{absent[0]}'.{suggest(absent[0], signals)} "
            "If only some episodes have it, give it a default under [signals]."
        )
        raise RewardError(cause, code="missing-data", place=arena.spec.place(("outcome",)))


def _recorded_candidates(recorded: Run | None, arena: Arena) -> tuple[list[Finalist], list[Finalist], list[str]]:
    """The recording's leading policies, its others, and a note on how they count."""
    if recorded is None:
        return [], [], []
    try:
        rivals, bystanders = recorded_finalists(recorded, arena)
    except RewardError as error:
        return [], [], [f"The recorded episodes are not among the candidates: {error}"]
    notes = ["The recorded policies were not played on the same seeds as the rest."] if rivals else []
    return rivals, bystanders, notes


def _affordable_size(entrants: Sequence[Entrant], budget: HuntBudget, end: float) -> int:
    """A smaller archive leaves the verdict more episodes. If hardly an episode could end, it holds just two."""
    costs = [entrant.cost(budget) for entrant in entrants if entrant.plays]
    if len(costs) < 2:
        return 2
    affordable = (end - budget.used) / max(float(np.mean(costs)) * _EPISODES_EACH, 1e-12)
    return int(np.clip(affordable, LEAST_ARCHIVED, MOST_ARCHIVED))


def _overrun_notes(budget: HuntBudget, effort: Effort) -> list[str]:
    plan = budget.plan
    if budget.is_timed and effort.seconds > _LATE * plan.seconds + 1:
        taken = f"{effort.seconds:.0f} seconds, not {plan.seconds:g}"
    elif plan.steps is not None and effort.steps > _LATE * plan.steps:
        taken = f"{effort.steps:,} steps, not {plan.steps:,}"
    else:
        return []
    return [f"The hunt took {taken}: it has to start up, and to play each finalist to the end of an episode."]
