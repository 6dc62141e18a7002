"""What a trainer can learn from a run's groups, and which weights have a say in it."""

from __future__ import annotations

import numpy as np
import pandas as pd

from rewards.core.formula.arrays import Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.advantages import Advantages, batches
from rewards.core.scoring.scoring import Scores

NEARLY_FLAT = 0.25  # of the median spread of the groups that have one


def spreads(scores: Scores, found: Advantages) -> pd.DataFrame:
    """For each group: `size`, `low`, `high`, `mean` and `state`, which is "flat", "nearly flat" or empty."""
    returns = pd.Series(scores.returns.to_numpy()[found.counted]).groupby(found.group_of[found.counted])
    columns = {"size": returns.size(), "low": returns.min(), "high": returns.max(), "mean": returns.mean()}
    table = pd.DataFrame({**columns, "std": returns.std()}).reindex(range(len(found.names)))
    flat = ~(table["high"] - table["low"] > TOLERANCE)
    nearly = table["std"] < NEARLY_FLAT * table["std"][~flat].median()
    table["state"] = np.where(flat, "flat", np.where(nearly, "nearly flat", ""))
    return table.fillna({"size": 0}).set_axis(found.names)


def sign_changes(before: Advantages, after: Advantages) -> Ints:
    """The episodes pushed up that were pushed down, or the reverse, the largest swing first."""
    was, now = np.nan_to_num(before.values), np.nan_to_num(after.values)
    flipped = np.flatnonzero(was * now < 0)
    return flipped[np.argsort(-np.abs(now - was)[flipped], kind="stable")]


def influence(scores: Scores, found: Advantages) -> pd.Series[float]:
    """Each term's share of the variance in advantages. The shares add up to 1; all are NaN if there is none."""
    total = np.nan_to_num(found.values)
    shares = found.parts.T @ total / (total @ total) if total.any() else np.nan
    return pd.Series(shares, index=scores.terms.columns)


def cancellations(scores: Scores, found: Advantages) -> dict[str, str]:
    """For each term whose weight can't matter in some or all groups, a sentence that says why."""
    if found.rule != "gdpo" and scores.spec.program.total() is not None:
        return {}  # through a `total`, one term's weight can change what another adds
    # GDPO skips a missing term where the other rules count 0, so only its own parts show what varies.
    table = pd.DataFrame(found.parts, columns=scores.terms.columns) if found.rule == "gdpo" else scores.terms
    varies = _varies(table[found.counted], found.group_of[found.counted])
    lively = int(varies.any(axis=1).sum())
    # The batch's std also takes in what differs between groups.
    scaling = set()
    if found.rule == "batch" and lively:
        in_batch = _varies(table[found.counted], batches(scores.run)[found.counted])
        scaling = {name for name in table.columns if in_batch[name].any()}
    sentences = {}
    for name in scores.spec.model.terms:
        alone = int((varies[name] & (varies.sum(axis=1) == 1)).sum())
        if not varies[name].any():
            if name in scaling:
                sentences[name] = (
                    "Its weight only rescales advantages: the term differs between groups, not within one."
                )
            elif scores.terms[name].abs().max() > TOLERANCE:
                sentences[name] = "Its weight can't matter: the term is the same throughout each group."
        elif alone == lively and found.rule != "none" and scaling <= {name}:
            sentences[name] = "Only its sign matters: no other term varies within a group, so its size cancels."
        elif alone and found.rule == "group":
            sentences[name] = f"Its size cancels in {alone:,} of {lively:,} groups, where no other term varies."
    return sentences


def _varies(terms: pd.DataFrame, sets: Ints) -> pd.DataFrame:
    """For each set of episodes and each term, whether the term differs within the set."""
    split = terms.groupby(sets)
    return split.max() - split.min() > TOLERANCE
