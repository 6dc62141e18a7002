"""What a trainer can learn from a run's groups, and which weights have a say in it."""

from __future__ import annotations

import numpy as np
import pandas as pd

from rewards.core.formula.arrays import Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.advantages import UNSCALED, Advantages, batches
from rewards.core.scoring.scoring import Scores

NEARLY_FLAT = 0.25  # of the median spread of the groups that have one


def spreads(scores: Scores, advantages: Advantages) -> pd.DataFrame:
    """A row for each group, by name: the `size`, `low`, `high`, `mean` and `std` of its returns, and its `state`.

    The state is "flat", "nearly flat" or empty. A group is `picked`, as a whole, if any of its episodes is.
    """
    counted = advantages.counted
    returns = pd.Series(scores.returns.to_numpy()[counted]).groupby(advantages.group_of[counted])
    columns = {
        "size": returns.size(),
        "low": returns.min(),
        "high": returns.max(),
        "mean": returns.mean(),
        "std": returns.std(),
    }
    table = pd.DataFrame(columns).reindex(range(len(advantages.names)))
    flat = ~(table["high"] - table["low"] > TOLERANCE)  # so is a group with no counted episode
    nearly_flat = table["std"] < NEARLY_FLAT * table["std"][~flat].median()
    table["state"] = np.where(flat, "flat", np.where(nearly_flat, "nearly flat", ""))
    table["picked"] = np.isin(table.index, advantages.group_of[scores.run.picked])
    return table.fillna({"size": 0}).set_axis(advantages.names)


def sign_changes(before: Advantages, after: Advantages) -> Ints:
    """The episodes pushed up that were pushed down, or the reverse, the largest swing first."""
    old, new = np.nan_to_num(before.values), np.nan_to_num(after.values)
    flipped = np.flatnonzero(old * new < 0)
    swings = np.abs(new - old)[flipped]
    return flipped[np.argsort(-swings, kind="stable")]


def influence(scores: Scores, advantages: Advantages) -> pd.Series[float]:
    """Each term's share of the variance in advantages. The shares add up to 1; all are NaN if there is none."""
    total = np.nan_to_num(advantages.values) * scores.run.picked
    shares = advantages.parts.T @ total / (total @ total) if total.any() else np.nan
    return pd.Series(shares, index=scores.terms.columns)


def cancellations(scores: Scores, advantages: Advantages) -> dict[str, str]:
    """For each term whose weight can't matter in some or all groups, a sentence that says why."""
    rule, counted = advantages.rule, advantages.counted
    if rule != "gdpo" and scores.spec.program.total() is not None:
        return {}  # through a `total`, one term's weight can change what another adds
    # GDPO skips a missing term where the other rules count 0, so only its own parts show what varies.
    terms = pd.DataFrame(advantages.parts, columns=scores.terms.columns) if rule == "gdpo" else scores.terms
    varies = varies_within(terms[counted], advantages.group_of[counted])
    varied_groups = int(varies.any(axis=1).sum())
    only_one_varies = varies.sum(axis=1) == 1
    # The batch's std also takes in what differs between groups.
    in_batch_std = set()
    if rule in ("batch", "rloo-batch") and varied_groups:
        varies_in_batch = varies_within(terms[counted], batches(scores.run)[counted])
        in_batch_std = {name for name in terms.columns if varies_in_batch[name].any()}
    sentences = {}
    for name in scores.spec.model.terms:
        alone = int((varies[name] & only_one_varies).sum())  # groups in which no other term varies
        if not varies[name].any():
            if name in in_batch_std:
                sentences[name] = (
                    "Its weight only rescales advantages: the term differs between groups, not within one."
                )
            elif scores.terms[name].abs().max() > TOLERANCE:
                sentences[name] = "Its weight can't matter: the term is the same throughout each group."
        elif alone == varied_groups and rule not in UNSCALED and in_batch_std <= {name}:
            sentences[name] = "Only its sign matters: no other term varies within a group, so its size cancels."
        elif alone and rule == "group":
            groups = f"{varied_groups:,} groups{' of the whole run' if scores.run.where else ''}"
            sentences[name] = f"Its size cancels in {alone:,} of {groups}, where no other term varies."
    return sentences


def varies_within(terms: pd.DataFrame, set_of: Ints) -> pd.DataFrame:
    """Sets × terms: whether the term differs within the set. `terms` has a row for each episode, `set_of` its set."""
    by_set = terms.groupby(set_of)
    return by_set.max() - by_set.min() > TOLERANCE
