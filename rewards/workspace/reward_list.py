"""The rewards that can score a desk's run, and what each is called."""

from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import TypeVar

from rewards.core.code import Code
from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.core.scoring.features import check_signals
from rewards.core.spec.spec import presets
from rewards.workspace import named, settings
from rewards.workspace.desk import Desk
from rewards.workspace.drafts import CODE, OWN, Draft

T = TypeVar("T")


def usable_rewards(desk: Desk) -> dict[str, str]:
    """By reference, the title of each reward that can score the desk's run, and of those in use. No two are alike."""
    run, code = desk.run, desk.code
    saved = named.NamedRewards(desk.folder).stamps
    refs = tuple(dict.fromkeys([settings.named_reward() or OWN, OWN, CODE, *saved, *presets(), *desk.spec_refs]))
    titles = run.cached(("rewards", code, *saved.values(), *refs), lambda: _titles(run, refs, code), lambda _: 0)
    setting = desk.work.setting
    in_use = (setting.baseline, setting.current) if setting else (desk.waiting_draft,)
    return told_apart(titles | {draft.ref: title(draft) for draft in in_use if draft})


def broken_rewards(desk: Desk) -> dict[str, str]:
    """By reference, the name of each named reward whose file is no spec as it stands."""
    broken = {}
    for ref in named.NamedRewards(desk.folder).refs:
        try:
            named.open_file(ref, desk.code)
        except RewardError:
            broken[ref] = named.name_of(ref)
    return broken


def title(draft: Draft) -> str:
    """What a reward is called."""
    if named.is_named(draft.ref):
        return named.name_of(draft.ref)
    return draft.spec.name if draft.ref in (OWN, *presets()) else Path(draft.spec.source).name


def told_apart(titles: dict[T, str]) -> dict[T, str]:
    """The titles, with a number after each that repeats an earlier one.

    >>> told_apart({1: "a", 2: "b", 3: "a"})
    {1: 'a', 2: 'b', 3: 'a (2)'}
    """
    distinct: dict[T, str] = {}
    for key, text in titles.items():
        candidates = chain([text], (f"{text} ({number})" for number in count(2)))
        distinct[key] = next(candidate for candidate in candidates if candidate not in distinct.values())
    return distinct


def _titles(run: Run, refs: tuple[str, ...], code: Code | None) -> dict[str, str]:
    titles = {}
    for ref in refs:
        with suppress(RewardError):
            draft = Draft.open(ref, run, code)
            check_signals(run, draft.spec)
            titles[draft.ref] = title(draft)
    return titles
