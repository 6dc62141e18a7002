"""The replay of one-step episodes, as data: a group's original, and each of its completions."""

from difflib import SequenceMatcher
from typing import Any

import numpy as np

from rewards.analysis import group_health
from rewards.analysis.names import amount, readable, signal_label
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.views import groups as groups_view
from rewards.views import panel
from rewards.views.player import Payload

MOST_MEMBERS, MOST_WORDS, MOST_SIGNALS = 64, 3000, 8


def applies(run: Run) -> bool:
    return run.one_step and (run.groups is not None or run.domain == "text")


def members_beside(run: Run, episode: int) -> list[int]:
    """The episode's group, or itself alone."""
    if run.groups is None or run.groups[0][episode] < 0:
        return [episode]
    return np.flatnonzero(run.groups[0] == run.groups[0][episode]).tolist()


def payload(scores: Scores, baseline: Scores, original: Spec, episode: int) -> Payload:
    run, found, before = scores.run, scores.grouped, baseline.grouped
    everyone = members_beside(run, episode)
    members = list(dict.fromkeys([episode, *everyone]))[:MOST_MEMBERS] if len(everyone) > MOST_MEMBERS else everyone
    rows = run.last_steps(members)
    source = next((str(rows[0][name]) for name in ("original", "prompt") if rows[0].get(name)), None)
    kind = "Original" if rows[0].get("original") else "Prompt"
    used = [name for column in scores.spec.program.uses if (name := run.find(column.name))]
    cards = [
        {
            "name": " · ".join([f"Episode {run.ids[at][0]}", *(_tag(it, row[it]) for it in run.labels[:2] if row[it])]),
            "words": _words(row, source if "original" in row else None),
            "signals": [
                (signal_label(scores.spec, it), _shown(row[it])) for it in list(dict.fromkeys(used))[:MOST_SIGNALS]
            ],
            "cut": bool(row.get("cut_short")),
        }
        for at, row in zip(members, rows, strict=True)
    ]
    data: dict[str, Any] = {
        "panel": panel.payload(scores, baseline, original, members, every_term=True),
        "chosen": members.index(episode),
        "bands": groups_view.bands(scores),
        "caveats": groups_view.caveats(run),
        "title": f"Episode {run.ids[episode][0]}",
        "pushes": None,
    }
    if found and before and found.group_of[episode] >= 0:
        spread = group_health.spreads(scores, found).iloc[found.group_of[episode]]
        some = f", the first {len(members)} of {len(everyone):,}" if len(members) < len(everyone) else ""
        pushes = [(found.values[at], before.values[at], bool(found.counted[at])) for at in members]
        data |= {"title": f"Group {spread.name}{some}", "state": spread["state"], "pushes": pushes}
        data["rule"] = groups_view.RULES[found.rule]
    return data, {"matrix": scores.matrix[members], "original": source, "sourceName": kind, "cards": cards}


def push_sentence(scores: Scores, baseline: Scores, episode: int) -> str | None:
    """The advantage of an episode that plays alone; None if the run has no groups."""
    found, before = scores.grouped, baseline.grouped
    if found is None or before is None:
        return None
    if not found.counted[episode]:
        return "In no group" if found.group_of[episode] < 0 else "Left out: every term is missing"
    now, was = found.values[episode], before.values[episode]
    way = "↑ Pushed up" if now > 0 else "↓ Pushed down" if now < 0 else "Not pushed"
    shown = ["+" * bool(it > 0) + amount(it) for it in (now, was)]
    return f"{way}: {shown[0]}" + f", was {shown[1]}" * bool(now * was < 0)


def word_diff(original: str, completion: str) -> list[tuple[str, str]]:
    """Runs of words, each marked "same", "gone" or "new"."""
    old, new = original.split()[:MOST_WORDS], completion.split()
    runs = []
    for tag, a, b, c, d in SequenceMatcher(None, old, new[:MOST_WORDS], autojunk=False).get_opcodes():
        runs += [("same", new[c:d])] if tag == "equal" else [("gone", old[a:b]), ("new", new[c:d])]
    runs.append(("same", [f"[and {len(new) - MOST_WORDS:,} more words]"] * (len(new) > MOST_WORDS)))
    return [(kind, " ".join(words)) for kind, words in runs if words]


def _tag(label: str, value: Any) -> str:
    """A bare number says what it counts."""
    return readable(f"{label} {value}" if str(value).isdigit() else str(value))


def _words(row: dict[str, Any], original: str | None) -> list[tuple[str, str]] | None:
    if "completion" not in row:
        return None
    text = str(row["completion"] or "")
    return [] if not text.strip() else word_diff(original, text) if original else [("same", text[: 10 * MOST_WORDS])]


def _shown(value: Any) -> str:
    if value is None or value != value:
        return "missing"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,.0f}" if float(value).is_integer() else amount(float(value))
