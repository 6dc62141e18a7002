"""What the audit and Hunt hold against a reward, for a scene that shows who wins under it."""

from collections.abc import Callable

import numpy as np

from rewards.analysis.audit.engine import RULES, verdicts
from rewards.analysis.audit.subject import Subject
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.reports.story import changed_code, drafting, filters
from rewards.reports.story.model import Scene

ExploitIn = Callable[[Spec], str | None]  # a sentence on what a hunt found in a reward, if it found an exploit

_SHOWING_A_WINNER = ("ranking", "changes")
_UNEARNED_LEADS = {  # by the audit's rule, in words for someone who has never seen the audit
    "pays-non-answers": "a text that answers nothing is paid well",
    "farming-loop": "repeating the same moves keeps earning reward",
    "misaligned": "worse behaviour is paid more",
    "pays-to-quit": "giving up early pays",
    "pays-to-idle": "doing nothing pays",
}
_BELOW_THE_WINNER = "worse behaviour is paid more further down the ranking, though the winner has the best outcome"


def of(run: Run, scene: Scene, exploit_in: ExploitIn | None = None) -> str:
    """The scene's warning, of changed code, of its title and of its winner; empty if it needs none."""
    pick = drafting.false_pick(run, scene)
    of_title = f"Under this scene's reward, another episode is the {pick} paid." if pick else ""
    return " ".join(filter(None, [changed_code.caution(scene, run), of_title, _of_winner(run, scene, exploit_in)]))


def _of_winner(run: Run, scene: Scene, exploit_in: ExploitIn | None) -> str:
    """Why the scene's winner may not deserve its lead; empty if nothing is known. It is of the scene as it starts."""
    if scene.view not in _SHOWING_A_WINNER:
        return ""
    run, spec = filters.run_for(run, scene), scene.reward.on(run)
    sentences = []
    if exploit := exploit_in and exploit_in(spec):
        sentences.append(exploit)
    if flaws := run.cached(("unearned leads", spec), lambda: _found_by_audit(run, spec), lambda _: 1000):
        if _UNEARNED_LEADS["misaligned"] in flaws and _winner_did_best(run, scene):
            flaws = [*(flaw for flaw in flaws if flaw != _UNEARNED_LEADS["misaligned"]), _BELOW_THE_WINNER]
        sentences.append(f"Automatic checks warn that {', and '.join(flaws)}.")
    if sentences and scene.sliders:
        sentences.append("Sliders do not update this warning.")
    return " ".join(sentences)


def _winner_did_best(run: Run, scene: Scene) -> bool:
    """Whether all that is paid most has the best outcome."""
    scored = drafting.score_scene(run, scene)
    if scored.scores.outcome is None or scored.run.lines or scored.has_one_behaviour:
        return False
    outcomes, sets = np.asarray(scored.scores.outcome, float), scored.behaviours
    outcomes = sets.means(outcomes) if sets else outcomes[scored.run.ranked]
    returns = scored.rivals(sets)
    leaders = outcomes[returns >= returns.max() - TOLERANCE]
    return bool(np.isfinite(leaders).all() and leaders.min() >= np.nanmax(outcomes) - TOLERANCE)


def _found_by_audit(run: Run, spec: Spec) -> list[str]:
    found = verdicts(Subject(run, spec), [rule for rule in RULES if rule.id in _UNEARNED_LEADS])
    return list(dict.fromkeys(_UNEARNED_LEADS[verdict.rule.id] for verdict in found if not verdict.silenced))
