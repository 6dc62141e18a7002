"""The replay of one-step episodes, as data: a group's original, and each of its completions."""

import re
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd

from rewards.analysis import group_health
from rewards.analysis.comparing.unscored import UNGRADED, are_probes_ungraded
from rewards.analysis.names import amount, readable, signal_label
from rewards.core.run.columns import is_numeric
from rewards.core.run.probes import KIND, probe_flags
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.views import groups, panel
from rewards.views.data import Payload
from rewards.views.drag import following
from rewards.views.live import cohort
from rewards.views.live.ceiling import bands
from rewards.views.scenes import ReplayRequest, ReplayScene

MOST_MEMBERS, MOST_WORDS, MOST_SIGNALS = 64, 3000, 8

MarkedWords = list[tuple[str, str]]  # runs of words, each after its mark: "same", "gone" or "new"


class Lineup(ReplayScene):
    """The scene for completions: a card for each member of the episode's group."""

    component = "lineup"
    plays_steps = False

    def can_show(self, run: Run, episode: int) -> bool:
        return applies(run)

    def payload(self, request: ReplayRequest) -> Payload:
        return payload(request.scores, request.baseline, request.original, request.episode)


def applies(run: Run) -> bool:
    """Whether the run's episodes are single steps that come in groups, or are texts."""
    return run.one_step and (run.groups is not None or groups.domain_scores_texts(run))


def members_beside(run: Run, episode: int) -> list[int]:
    """The positions of the episode's group, or of itself alone."""
    if run.groups is None:
        return [episode]
    group_of, _ = run.groups
    if group_of[episode] < 0:
        return [episode]
    return np.flatnonzero(group_of == group_of[episode]).tolist()


def payload(scores: Scores, baseline: Scores, original: Spec, episode: int) -> Payload:
    """The data for web/lineup.js. A large group is cut short, and always keeps the episode at the given position."""
    run = scores.run
    whole_group = members_beside(run, episode)
    caveats = groups.caveats(run)
    if are_probes_ungraded(scores):
        is_probe = probe_flags(run)
        whole_group = [member for member in whole_group if not is_probe[member]] or [int(is_probe.argmin())]
        episode = episode if episode in whole_group else whole_group[0]
        caveats = [*caveats, UNGRADED]
    members = whole_group
    if len(whole_group) > MOST_MEMBERS:
        members = list(dict.fromkeys([episode, *whole_group]))[:MOST_MEMBERS]
    rows = run.last_steps(members)
    source_column = "original" if rows[0].get("original") else "prompt"
    source = str(rows[0][source_column]) if rows[0].get(source_column) else None
    cards = [_card(scores, position, row, source) for position, row in zip(members, rows, strict=True)]
    data: dict[str, Any] = {
        "panel": panel.payload(scores, baseline, original, members),
        "chosen": members.index(episode),
        "bands": bands(scores),
        "caveats": caveats,
        "title": f"Episode {run.ids[episode][0]}",
        "pushes": None,
    }
    bulk: dict[str, Any] = {
        "matrix": following.episodes(scores, members),
        "original": source,
        "sourceName": source_column.capitalize(),
        "cards": cards,
    }
    now, before = scores.grouped, baseline.grouped
    if now and before and run.groups and (group := run.groups[0][episode]) >= 0:
        spread = group_health.spreads(scores, now).iloc[group]
        data["title"] = f"Group {spread.name}"
        if len(members) < len(whole_group):
            data["title"] += f", the first {len(members)} of {len(whole_group):,}"
        data["state"] = spread["state"]
        pushes, pushes_before = np.nan_to_num(now.values), np.nan_to_num(before.values)
        data["pushes"] = [(pushes[member], pushes_before[member], bool(now.counted[member])) for member in members]
        data["rule"], data["ruleName"] = groups.RULES[now.rule], now.rule
        around = cohort.Cohort.of(run, around=whole_group[0])
        bulk["cohort"] = cohort.bulk(scores, baseline, around)
        bulk["rows"] = pd.Index(around.positions).get_indexer(pd.Index(members)).tolist()
    return data, bulk


def push_sentence(scores: Scores, baseline: Scores, episode: int) -> str | None:
    """The advantage of an episode that plays alone, in words; None if the run has no groups."""
    advantages, baseline_advantages = scores.grouped, baseline.grouped
    if advantages is None or baseline_advantages is None:
        return None
    if not advantages.counted[episode]:
        return "In no group" if advantages.group_of[episode] < 0 else "Left out: every term is missing"
    now, was = advantages.values[episode], baseline_advantages.values[episode]
    if now > 0:
        direction = "↑ Pushed up"
    elif now < 0:
        direction = "↓ Pushed down"
    else:
        direction = "Not pushed"
    sentence = f"{direction}: {_signed(now)}"
    if now * was < 0:
        sentence += f", was {_signed(was)}"
    return sentence


def word_diff(original: str, completion: str) -> MarkedWords:
    """How `completion` differs from `original`, word by word. Only the first `MOST_WORDS` of each are compared.

    >>> word_diff("a big dog", "a small dog")
    [('same', 'a'), ('gone', 'big'), ('new', 'small'), ('same', 'dog')]
    """
    old, new = original.split()[:MOST_WORDS], completion.split()
    matcher = SequenceMatcher(None, old, new[:MOST_WORDS], autojunk=False)
    spaced = re.findall(r"\s*\S+", completion.rstrip())  # each with the space before it, so lines and indents stay
    runs = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation == "equal":
            runs.append(("same", "".join(spaced[new_start:new_end])))
        else:
            runs += [("gone", " ".join(old[old_start:old_end])), ("new", "".join(spaced[new_start:new_end]))]
    if len(new) > MOST_WORDS:
        runs.append(("same", f"[and {len(new) - MOST_WORDS:,} more words]"))
    return [(mark, text.removeprefix(" ")) for mark, text in runs if text]  # the page puts a space between runs


def _card(scores: Scores, position: int, row: dict[str, Any], source: str | None) -> dict[str, Any]:
    """One member of the group. `row` is its step, and `source` the text that it answers or rewrites."""
    run, spec = scores.run, scores.spec
    tags = [_tag(label, row[label]) for label in run.labels[:2] if row[label]]
    return {
        "name": " · ".join([f"Episode {run.ids[position][0]}", *tags]),
        "words": _words(row, source if "original" in row else None),
        "signals": [(signal_label(spec, name), _shown(row[name])) for name in _numbers_read(run, spec)],
        "cut": bool(row.get("cut_short")),
        **({"isProbe": True} if row.get(KIND) else {}),
    }


def _numbers_read(run: Run, spec: Spec) -> list[str]:
    """The first few columns of plain numbers that the spec reads. Reports print these, so none may be a text."""
    columns = dict.fromkeys(name for column in spec.program.uses if (name := run.find(column.name)))
    return [name for name in columns if is_numeric(run.store.schema.field(name).type)][:MOST_SIGNALS]


def _tag(label: str, value: Any) -> str:
    """A bare number says what it counts."""
    return readable(f"{label} {value}" if str(value).isdigit() else str(value))


def _words(row: dict[str, Any], original: str | None) -> MarkedWords | None:
    """The completion, compared with the original if there is one. None if the run keeps no completions."""
    if "completion" not in row:
        return None
    text = str(row["completion"] or "")
    if not text.strip():
        return []
    if original:
        return word_diff(original, text)
    return [("same", text[: 10 * MOST_WORDS])]


def _signed(value: float) -> str:
    return f"+{amount(value)}" if value > 0 else amount(value)


def _shown(value: Any) -> str:
    if value is None or value != value:  # only NaN differs from itself
        return "missing"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,.0f}" if float(value).is_integer() else amount(float(value))
