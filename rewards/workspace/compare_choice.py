"""Which rewards the Compare page sets side by side. Its view keeps the choice."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS

from rewards.analysis.comparing import MAX_REWARDS
from rewards.analysis.comparing.comparison import numbered
from rewards.analysis.comparing.request import CompareRequest
from rewards.core.errors import RewardError, quoted
from rewards.core.run.pooling import pooled
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.views.data import last_value
from rewards.workspace import named
from rewards.workspace.desk import Desk
from rewards.workspace.drafts import CODE, OWN, Draft
from rewards.workspace.reward_list import title, usable_rewards
from rewards.workspace.saving.saved import UNEDITED

PAGE = "compare"
BASELINE = "baseline"  # in place of a reward's reference


@dataclass(frozen=True)
class CompareChoice:
    """What the page offers and shows."""

    titles: dict[str, str]  # of all that can be chosen, by reference
    chosen: list[str]
    request: CompareRequest | None  # None unless two of the chosen can score the run
    problems: list[str]
    pair: str  # the letters of the two to plot; empty for those that agree least


def choice_on(desk: Desk) -> CompareChoice:
    """The view's rewards, or on a first visit the reward in use, the baseline, the run's own and others that fit."""
    view = desk.view_of(PAGE)
    titles = _titles(desk)
    wanted = list(dict.fromkeys(filter(None, view["reward"]))) if view.get("reward") else _first_choice(desk, titles)
    problems = []
    if len(wanted) > MAX_REWARDS:
        problems.append(f"The link names {len(wanted)} rewards. Only the first {MAX_REWARDS} can be compared.")
    chosen, specs = wanted[:MAX_REWARDS], {}
    for ref in chosen:
        try:
            draft = _draft(desk, ref)
            titles.setdefault(ref, title(draft))
            score(desk.run, draft.spec)
        except RewardError as error:
            problems.append(f"{quoted(titles.setdefault(ref, ref))} is left out. {error}")
            continue
        specs[ref] = draft.spec
        if named.read_under(desk.ref, draft.spec) != desk.ref:
            problems.append(f"{quoted(titles[ref])} was saved with other reader settings than this run is open with.")
    titles = dict(zip(titles, numbered(list(titles.values())), strict=True))
    request = _request(desk, [(titles[ref], spec) for ref, spec in specs.items()]) if len(specs) > 1 else None
    pair = last_value(view, "pair") or _first_pair(desk, list(specs.values()))
    return CompareChoice(titles, chosen, request, problems, pair)


def _first_pair(desk: Desk, specs: list[Spec]) -> str:
    """The reward in use against the run's own, or else against the baseline, if they are among `specs`."""
    if desk.spec not in specs:
        return ""
    own = [spec for _, spec in _specs(desk, [UNEDITED + OWN])]
    for other in (*own, desk.setting.baseline.spec):
        if other != desk.spec and other in specs:
            return "".join(sorted(LETTERS[specs.index(spec)] for spec in (desk.spec, other)))
    return ""


def _titles(desk: Desk) -> dict[str, str]:
    """A reward with edits is on offer with them and without."""
    titles: dict[str, str] = {}
    for ref, text in usable_rewards(desk).items():
        if ref in desk.edited_rewards:
            titles |= {ref: f"{text}, edited", UNEDITED + ref: text}
        else:
            titles[ref] = text
    baseline = desk.setting.baseline
    is_earlier_save = baseline.ref == CODE and desk.baseline_has_earlier_code
    return titles | {BASELINE: f"Baseline: an earlier save of {title(baseline)}" if is_earlier_save else "Baseline"}


def _first_choice(desk: Desk, titles: dict[str, str]) -> list[str]:
    """No two of them are one spec. The baseline goes by its own name if it has one."""
    setting = desk.setting
    distinct = {setting.current.ref: desk.spec}
    refs = [setting.baseline.ref, UNEDITED + setting.baseline.ref, BASELINE]
    baseline = next(
        ref for ref, spec in _specs(desk, [it for it in refs if it in titles]) if spec == setting.baseline.spec
    )
    own = [ref for ref in (UNEDITED + OWN, OWN) if ref in titles][:1]
    for ref, spec in _specs(desk, [baseline, *own, *titles]):
        if len(distinct) == MAX_REWARDS:
            break
        if spec not in distinct.values():
            with suppress(RewardError):
                score(desk.run, spec)
                distinct[ref] = spec
    return list(distinct)


def _specs(desk: Desk, refs: list[str]) -> Iterator[tuple[str, Spec]]:
    """Of those that open."""
    for ref in refs:
        with suppress(RewardError):
            yield ref, _draft(desk, ref).spec


def _draft(desk: Desk, ref: str) -> Draft:
    if ref == BASELINE:
        return desk.setting.baseline
    return desk.unedited(ref.removeprefix(UNEDITED)) if ref.startswith(UNEDITED) else desk.draft_of(ref)


def _request(desk: Desk, specs: list[tuple[str, Spec]]) -> CompareRequest:
    """With those of the view's settings that the run has."""
    view = desk.view_of(PAGE)
    by, outcome = last_value(view, "by"), last_value(view, "outcome_for_all")
    return CompareRequest(
        tuple(specs),
        outcome if outcome in outcomes_of(desk, [spec for _, spec in specs]) else None,
        by if by in pooled(desk.run, desk.per).groupings else None,
        desk.pooling,
    )


def outcomes_of(desk: Desk, specs: list[Spec]) -> list[str]:
    """The signals that every reward could be aligned with, the likeliest first."""
    run = desk.run
    own = [spec.model.outcome for spec in specs if spec.model.outcome]
    shared = [name for name in own if name in run.signals or all(name in spec.model.signals for spec in specs)]
    return list(dict.fromkeys([*shared, *run.outcomes, *run.signals]))
