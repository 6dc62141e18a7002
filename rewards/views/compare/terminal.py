"""A comparison as plain text."""

import re
import textwrap
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from rewards.analysis.comparing import Comparison
from rewards.analysis.names import noun
from rewards.core.errors import counted

MOST_POLICIES = 50
_WIDEST_CELL = 36  # a longer text goes on over several lines
_Row = Sequence[str]


def text(comparison: Comparison) -> str:
    """Tables with a column for each reward, under a key to the columns' letters."""
    rewards = comparison.rewards
    letters = list(LETTERS[: len(rewards)])
    key = "\n".join(f"{letter}  {_printable(reward.name)}" for letter, reward in zip(letters, rewards, strict=True))
    tables: dict[str, list[_Row]] = {
        "": _overview(comparison),
        f"return (rank) by {comparison.by}": _policies(comparison),
        "agreement (Kendall's tau-b)": _agreement(comparison, "tau"),
        "agreement within groups": _agreement(comparison, "tau_within_groups"),
        "what differs": [[it.what, *(value or "-" for value in it.values)] for it in comparison.differences],
        "findings": _findings(comparison),
        f"most disputed (rank of {counted(len(comparison.ranked), noun(comparison.run))})": _disputes(comparison),
    }
    parts = [key, "\n".join(map(_printable, comparison.rescalings))]
    parts += [_table([[title, *letters], *rows]) for title, rows in tables.items() if rows]
    return "\n\n".join(filter(None, parts))


def _overview(comparison: Comparison) -> list[_Row]:
    rewards = comparison.rewards
    return [
        ["last return" if comparison.run.lines else "mean return", *(_amount(reward.mean) for reward in rewards)],
        ["alignment", *(_tau(reward.alignment) for reward in rewards)],
        ["most that ties allow", *(_tau(reward.alignment_ceiling) for reward in rewards)],
        ["errors", *(str(reward.errors) for reward in rewards)],
        ["warnings", *(str(reward.warnings) for reward in rewards)],
    ]


def _policies(comparison: Comparison) -> list[_Row]:
    rewards = comparison.rewards
    names = sorted(rewards[0].ranks, key=rewards[0].ranks.__getitem__)
    rows: list[_Row] = [
        [name, *(f"{_amount(reward.policies[name])} ({reward.ranks[name]})" for reward in rewards)]
        for name in names[:MOST_POLICIES]
    ]
    if more := names[MOST_POLICIES:]:
        rows.append([f"{len(more):,} more, in --format json", *("" for _ in rewards)])
    return rows


def _agreement(comparison: Comparison, field: str) -> list[_Row]:
    taus = {frozenset((pair.first, pair.second)): getattr(pair, field) for pair in comparison.pairs}
    if all(tau is None for tau in taus.values()):
        return []
    names = [reward.name for reward in comparison.rewards]
    return [
        [letter, *("" if other == name else _tau(taus[frozenset((name, other))]) for other in names)]
        for letter, name in zip(LETTERS, names, strict=False)
    ]


def _findings(comparison: Comparison) -> list[_Row]:
    rules = [[(it.severity, it.rule) for it in reward.findings] for reward in comparison.rewards]
    kinds = sorted(dict.fromkeys(kind for found in rules for kind in found), key=lambda kind: kind[0])
    return [[": ".join(kind), *(str(found.count(kind) or "-") for found in rules)] for kind in kinds]


def _disputes(comparison: Comparison) -> list[_Row]:
    return [
        [
            f"episode {dispute.episode}" + (f", {dispute.agent}" if dispute.agent else ""),
            *(f"{_amount(dispute.returns[name])} ({rank:,})" for name, rank in dispute.ranks.items()),
        ]
        for dispute in comparison.disputes
    ]


def _table(rows: list[_Row]) -> str:
    """The first column is set to the left, and the others to the right."""
    lines = []
    for label, *values in rows:
        cells = [[_printable(label)], *(textwrap.wrap(_printable(value), _WIDEST_CELL) for value in values)]
        for at in range(max(map(len, cells))):
            lines.append([cell[at] if at < len(cell) else "" for cell in cells])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([label.ljust(first), *map(str.rjust, values, widths)]).rstrip() for label, *values in lines
    )


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def _amount(value: float) -> str:
    return f"{value:.4g}" if 0 < abs(value) < 0.001 else f"{value:z.4f}"


def _tau(value: float | None) -> str:
    return "-" if value is None else f"{value:z.3f}"
