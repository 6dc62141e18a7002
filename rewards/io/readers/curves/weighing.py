"""The spec of a run of iterations: which curves are terms, and what they are multiplied by to give the total.

Parts under a trainer's own tags, or written reward/X, are terms by name. Those named reward_X or X_reward are terms
only if they reproduce the total, with weights of three figures at most. Curves of any other name must add up to it as
they are.

Isaac Lab's seconds and Playground's time step are fitted to the total unless they are given. In real runs the fit
seldom reproduces every row: trainers average terms and totals over different episodes, and some clip the total at zero.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rewards.core.errors import RewardError, listed
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.core.run.columns import leaf
from rewards.core.scoring.reconcile import rounding_unit
from rewards.io.building import Inferred
from rewards.io.infer.spec_writer import SpecWriter, stated_weights
from rewards.io.options import Options, number
from rewards.io.readers.curves.names import PartCurve, may_be_summed, total_rank

_TOLERANCE = 1e-5  # of the sizes being added: means are taken in single precision
_SPARE_ROWS = 2  # beyond one for each weight, so that a fit could have failed
_MOST_SOLVED = 200  # weights. The work grows with their square
_PER_SECOND = ("isaac", "legged_gym")
ONLY_A_TOTAL = Note(
    "parts-unknown",
    "These curves hold only the total reward, so there are no parts to re-weight. Log each part's mean as "
    "reward/NAME, or write terms over the other curves: with Edit on the Tune page, or with --code FILE.",
)


class KnownRows(NamedTuple):
    """The rows on which some parts and the total are all known."""

    parts: Floats  # rows × parts
    total: Floats

    @classmethod
    def of(cls, table: pd.DataFrame, columns: Sequence[str]) -> "KnownRows":
        """Those of a table, for the parts in `columns`."""
        return cls.among(table.reindex(columns=[*columns, "reward"]).to_numpy(dtype=float))

    @classmethod
    def among(cls, both: Floats) -> "KnownRows":
        """Those of a matrix whose last column is the total."""
        both = both[(np.abs(both) < 1e100).all(axis=1)]
        return cls(both[:, :-1], both[:, -1])

    def is_met_by(self, weights: Floats | float) -> bool:
        """Whether the weighted parts give the total on every row, to the precision of the log."""
        paid = self.parts * weights
        rounding = rounding_unit(self.total) * (1 + np.abs(weights * np.ones(paid.shape[1])).sum()) / 2
        rounding = min(rounding, 0.01 * np.abs(self.total).max(initial=0))
        allowed = _TOLERANCE * np.abs(paid).sum(axis=1) + rounding
        return bool(self.total.any() and (np.abs(paid.sum(axis=1) - self.total) <= allowed).all())

    def unclipped(self) -> "KnownRows":
        """Without the rows on which the total is held at zero."""
        kept = self.total != 0
        return KnownRows(self.parts[kept], self.total[kept])

    def fitted_scale(self) -> float | None:
        """The least-squares ratio of the total to the parts' sum, to three figures. None unless it is positive."""
        summed = self.parts.sum(axis=1)
        ratio = float(summed @ self.total) / (float(summed @ summed) or np.inf)
        return float(f"{ratio:.3g}") if 1e-100 < ratio < 1e100 else None

    def proves_scale(self, scale: float) -> bool:
        return len(np.unique(self.total)) > 1 and self.is_met_by(scale)

    def proved_weights(self, spare_rows: int = _SPARE_ROWS) -> Floats | None:
        """The only weights that give the total, if they have three figures at most. A silent part keeps 1."""
        paying = self.parts.any(axis=0)
        if not 0 < paying.sum() <= _MOST_SOLVED:
            return None
        rows = np.unique(self.parts[:, paying], axis=0)
        if len(rows) < paying.sum() + spare_rows:
            return None
        sizes = np.abs(rows).max(axis=0)
        solved, _, rank, _ = np.linalg.lstsq(self.parts[:, paying] / sizes, self.total, rcond=1e-6)
        solved[np.abs(solved) < _TOLERANCE * np.abs(self.total).max()] = 0
        for figures in (1, 2, 3):
            weights = np.ones(self.parts.shape[1])
            weights[paying] = [float(f"{weight:.{figures}g}") for weight in solved / sizes]
            if rank == paying.sum() and self.is_met_by(weights):
                return weights
        return None


def weights_of_terms(
    table: pd.DataFrame, parts: list[PartCurve], notes: list[Note]
) -> Mapping[PartCurve, float | None]:
    """The parts that are terms, each with its weight if the total proves one. It adds to `notes`."""
    parts = [part for part in parts if part.column in table]
    family = parts[0].family if parts else "loose"
    if family == "chosen" and (fitting := _reproducing(table, parts)):
        return {part: fitting.get(part, 0.0) for part in parts}
    if family not in ("grouped", "loose") or "reward" not in table:
        return dict.fromkeys(parts)

    possible = _without_copies(table, parts)
    found: Mapping[PartCurve, float | None] | None
    found = _reproducing(table, parts, any_weights=False) or _reproducing(table, possible)
    if not found and family == "grouped" and len(possible) > 1:
        found = dict.fromkeys(possible)
    if not found:
        found = _reproducing(table, _without_copies(table, _of_any_name(table)), any_weights=False)
    if found:
        columns = {part.column for part in found}
        if unused := [part.series for part in parts if part.column not in columns]:
            notes.append(Note("not-terms", f"Named like rewards, but no part of the total: {listed(unused)}."))
    elif len(possible) > 1:
        text = "Some curves are named like rewards, but don't add up to the total. Are they its parts all the same?"
        notes.append(ask(text, "terms", [",".join(part.series for part in possible)]).note("terms-suggested"))
    return found or {}


def _of_any_name(table: pd.DataFrame) -> list[PartCurve]:
    """The columns that vary, have a value wherever the total has, and are not named as what can't be a part."""
    known = table[table["reward"].notna()].select_dtypes("number")
    names = [name for name in known.columns if total_rank(name) is None and may_be_summed(name)]
    usable = [name for name in names if known[name].notna().all() and known[name].nunique() > 1]
    return [PartCurve(name, leaf(name), "loose", False) for name in usable]


def _reproducing(
    table: pd.DataFrame, parts: Sequence[PartCurve], *, any_weights: bool = True
) -> dict[PartCurve, float] | None:
    """Those of `parts` that give the total, two or more, with their weights. None if nothing proves any."""
    known = KnownRows.of(table, [part.column for part in parts])
    if len(parts) < 2:
        return None
    if known.is_met_by(1.0):
        return dict.fromkeys(parts, 1.0)
    scale = known.fitted_scale()
    if any_weights and scale and len(known.total) > _SPARE_ROWS and known.proves_scale(scale):
        return dict.fromkeys(parts, scale)
    weights = known.proved_weights()
    if weights is None:
        return None
    found = {part: float(weight) for part, weight in zip(parts, weights, strict=True) if weight}
    paying = [weight for part, weight in found.items() if table[part.column].any()]
    return found if len(paying) > 1 and (any_weights or set(map(abs, paying)) == {1}) else None


def _without_copies(table: pd.DataFrame, parts: Sequence[PartCurve]) -> list[PartCurve]:
    """The parts that are not the total rescaled, nor its running sum."""

    logged = table["reward"].to_numpy()

    def is_copy(part: PartCurve) -> bool:
        values, total = KnownRows.among(np.column_stack([table[part.column].to_numpy(), logged]))
        if len(np.unique(total)) <= _SPARE_ROWS or not values.any():
            return False
        ratio = float(values[:, 0] @ total) / (float(total @ total) or np.inf)
        return np.allclose(values[:, 0], ratio * total, 1e-4, 0) or np.allclose(values[:, 0], total.cumsum(), 1e-4, 0)

    return [part for part in parts if not is_copy(part)]


def curves_spec(
    table: pd.DataFrame, weights: Mapping[PartCurve, float | None], name: str, options: Options, configured: Options
) -> Inferred:
    """The spec over some parts, each with its proved weight or None. `configured` has the settings that files gave."""
    writer = SpecWriter(name, options, stated_weights(configured), outcome=options.get("outcome"))
    parts = list(weights)
    if not parts:
        writer.add("reward", 1.0)
        return Inferred(writer.spec(), [ONLY_A_TOTAL])
    known = KnownRows.of(table, [part.column for part in parts])
    family = parts[0].family
    if family in _PER_SECOND or "seconds" in options:
        notes = _add_per_second(writer, parts, known.unclipped(), configured)
    elif family == "playground" or "dt" in options:
        notes = _add_without_time_step(writer, parts, known.unclipped())
    elif family == "trl":
        notes = _add_unweighted(writer, parts, known)
    else:
        notes = _add_as_proved(writer, weights)
    if "reward" not in table:
        notes.append(Note("no-total", "There is no total to check the parts against."))
    return Inferred(writer.spec(), notes)


def _add_per_second(writer: SpecWriter, parts: list[PartCurve], known: KnownRows, configured: Options) -> list[Note]:
    """Isaac Lab, mjlab and legged_gym log each term's sum over an episode, divided by the longest episode's seconds."""
    if "seconds" in writer.options:
        seconds, how = _positive(writer.options, "seconds"), "as you gave it"
    elif "seconds" in configured:
        seconds, how = _positive(configured, "seconds"), "as params/env.yaml has it"
    else:
        seconds, how = _scale(known, "--read seconds=N")
    writer.params["episode_seconds"] = {
        "value": seconds,
        "locked": True,
        "about": f"The trainer divides each term by it. It is {seconds:g}, {how}.",
    }
    if parts[0].family != "legged_gym":
        writer.more["trainer"] = {"kind": "isaaclab"}
    for part in parts:
        writer.add_logged(part.column, factor="episode_seconds", export=part.term)
    text = f"Terms are logged per second of max_episode_length_s. It is taken as {seconds:g}, {how}."
    return [Note("episode-seconds", text)]


def _add_without_time_step(writer: SpecWriter, parts: list[PartCurve], known: KnownRows) -> list[Note]:
    """MuJoCo Playground logs its terms weighted, and multiplies only their total by the time step."""
    if "dt" in writer.options:
        time_step, how = _positive(writer.options, "dt"), "as you gave it"
    else:
        time_step, how = _scale(known, "--read dt=SECONDS")
    about = f"The total is the terms times a time step. It is taken as {time_step:g}, {how}."
    writer.params["dt"] = {"value": time_step, "locked": True, "label": "Time step", "about": about}
    for part in parts:
        writer.add_logged(part.column, factor="dt", export=part.term)
    return [Note("time-step", about)]


def _scale(known: KnownRows, flag: str) -> tuple[float, str]:
    """What the parts' sum is multiplied by, and how far that is known."""
    scale = known.fitted_scale()
    if scale is None:
        return 1.0, f"since no total shows it, so the curves are not on the return's scale. Give it with {flag}"
    if known.proves_scale(scale):
        return scale, "which reproduces the logged total"
    return scale, f"fitted to the logged total and not proved by it. Give the true value with {flag}"


def _positive(options: Options, key: str) -> float:
    if (value := number(options[key], key)) <= 0:
        raise RewardError(f"the setting '{key}' should be above 0, not {value:g}.", code="bad-value")
    return value


def _add_unweighted(writer: SpecWriter, parts: list[PartCurve], known: KnownRows) -> list[Note]:
    """TRL logs each function's mean before its weight, and their weighted sum as the total."""
    stated = stated_weights(writer.options)
    weights = np.array([stated.get(part.term, 1.0) for part in parts])
    is_open = np.array([part.term not in stated for part in parts])
    notes = []
    if is_open.any() and not known.is_met_by(weights):
        rest = KnownRows(known.parts[:, is_open], known.total - known.parts[:, ~is_open] @ weights[~is_open])
        if (proved := rest.proved_weights(spare_rows=0)) is not None:
            weights[is_open] = proved
            found = listed(f"{part.term} {weight:g}" for part, weight in zip(parts, weights, strict=True))
            notes.append(Note("fitted-weights", f"These weights reproduce the logged reward: {found}."))
        else:
            unknown = [part.term for part in parts if part.term not in stated]
            text = (
                f"The means don't show the weights of {listed(unknown)}, so each starts at TRL's default of 1, which "
                f"may not be what was trained on. What is the weight of {unknown[0]}?"
            )
            notes.append(ask(text, f"weight.{unknown[0]}").note("weights-unknown"))
    text = "The means tell neither the order of reward_funcs nor scale_rewards, so check both in an export to TRL."
    notes.append(Note("trainer-unknown", text))
    writer.more["trainer"] = {"kind": "trl"}
    for part, weight in zip(parts, weights.tolist(), strict=True):
        writer.add(part.column, weight)
    return notes


def _add_as_proved(writer: SpecWriter, weights: Mapping[PartCurve, float | None]) -> list[Note]:
    """A part without a proved weight is taken as it was logged."""
    raw = {part: weight for part, weight in weights.items() if weight is not None and weight != 1}
    for part in weights:
        if part in raw:
            writer.add(part.column, raw[part])
        else:
            writer.add_logged(part.column)
    found = listed(f"{part.term} {weight:g}" for part, weight in raw.items())
    return [Note("fitted-weights", f"These weights reproduce the logged reward: {found}.")] if raw else []
