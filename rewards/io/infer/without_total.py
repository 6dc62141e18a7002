"""The spec of a log that has parts but no total, where nothing can prove a sum.

A penalty that is never below 0 is added as logged. A cost that is not named as a reward or a penalty, such as
energy_cost, is left out. Each gets a note with the setting that changes it.
"""

from itertools import count, takewhile

import numpy as np

from rewards.core.errors import listed, quoted
from rewards.core.notes import Note
from rewards.core.questions import Choice, ask
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.io.infer import names
from rewards.io.infer.derived import Derived, derived_parts, moves_like_a_running_total


def summed_parts(run: Run, named: list[str]) -> tuple[list[str], list[Note]]:
    """Those of the `named` parts that make up the reward, and notes on the rest."""
    objectives = list(takewhile(set(named).__contains__, (f"reward_{index}" for index in count())))
    if len(objectives) > 1:
        others = [name for name in named if name not in objectives]
        text = f"The vector is the whole reward, so these are not terms: {listed(others)}."
        return objectives, [Note("not-terms", text)] if others else []
    found = derived_parts(run, named)
    # Two real parts may be in one ratio, as a time cost and an alive bonus are.
    in_ratio = {name: it for name, it in found.items() if it.how == "a multiple" and not names.may_be_total(name)}
    derived = {name: it for name, it in found.items() if name not in in_ratio}
    parts = [name for name in named if name not in derived]
    notes = [*_notes_on_totals(derived), *_notes_on_derived(derived, named), *_notes_on_ratios(in_ratio, parts)]
    return parts, [*notes, *_notes_on_building_up(run, parts)]


def positive_costs(run: Run, parts: list[str]) -> list[str]:
    """Those that are named as costs and are never below 0, and so have to be subtracted to cost anything."""
    costs = {name: np.asarray(run.numbers(name)) for name in parts if names.is_cost(name)}
    return [name for name, values in costs.items() if (values > 0).any() and not (values < 0).any()]


def notes_on_positive_costs(costs: list[str]) -> list[Note]:
    """One question for them all."""
    if not costs:
        return []
    first, *rest = (f"weight.{leaf(name)}" for name in costs)
    text = f"Named as a cost but never below 0, and added as logged: {listed(costs)}. Was it subtracted?"
    return [ask(text, first, [Choice("-1", "subtract it", tuple((key, "-1") for key in rest))]).note("positive-costs")]


def notes_on_other_costs(run: Run, parts: list[str], others: list[str]) -> list[Note]:
    """A bare cost may be paid, or only watched, as in constrained RL."""
    costs = [name for name in others if names.is_cost(name) and not names.REWARD_NAME.search(name)]
    costs = [name for name in costs if not names.is_never_a_term(name) and np.any(run.numbers(name))]
    if not costs:
        return []
    text = f"Not counted, as nothing shows that it was paid: {listed(costs)}. Is it a part of the reward?"
    signs = tuple((f"weight.{leaf(name)}", "-1") for name in positive_costs(run, costs))
    choice = Choice(",".join([*parts, *costs]), "subtract it" if signs else "count it", signs)
    return [ask(text, "terms", [choice]).note("uncounted-costs")]


def _notes_on_totals(derived: dict[str, Derived]) -> list[Note]:
    """A sum of the parts under a name such as final_reward would prove their weights."""
    totals = [name for name, it in derived.items() if it.how == "a sum" and names.may_be_total(name)]
    if not totals:
        return []
    text = f"Made of the parts, and so perhaps the reward that was paid: {listed(totals)}. Is it?"
    return [ask(text, "reward", totals).note("may-be-total")]


def _notes_on_derived(derived: dict[str, Derived], named: list[str]) -> list[Note]:
    if not derived:
        return []
    reasons = listed(f"{name} ({it.how} of {' and '.join(it.sources[:4])}{_more(it)})" for name, it in derived.items())
    text = f"Not counted, as they follow from other parts: {reasons}. Which were paid?"
    choices = []
    twins = {it.sources[0]: name for name, it in derived.items() if it.how in ("another form", "a multiple")}
    if twins:
        swapped = [twins.get(name, name) for name in named if name not in derived]
        choices.append(Choice(",".join(swapped), f"{listed(twins.values())} instead"))
    return [ask(text, "terms", [*choices, Choice(",".join(named), "all of them")]).note("derived-parts")]


def _notes_on_ratios(in_ratio: dict[str, Derived], parts: list[str]) -> list[Note]:
    if not in_ratio:
        return []
    pairs = listed(f"{name} and {it.sources[0]}" for name, it in in_ratio.items())
    once = Choice(",".join(name for name in parts if name not in in_ratio), "count one of each pair")
    text = f"In one ratio on every row, and both counted: {pairs}. Is it one part, logged twice?"
    return [ask(text, "terms", [once]).note("parts-in-ratio")]


def _more(derived: Derived) -> str:
    return " and more" if len(derived.sources) > 4 else ""


def _notes_on_building_up(run: Run, parts: list[str]) -> list[Note]:
    """Only a lone part can stand for the reward, and so be read as a running total."""
    rising = [name for name in parts if moves_like_a_running_total(np.asarray(run.numbers(name)), run.layout)]
    if not rising:
        return []
    if len(parts) > 1:
        text = f"Summed as each step's own pay, though they move as running totals would: {listed(rising)}."
        return [Note("may-be-running", f"{text} If they are, name the other parts with --read terms=A,B.")]
    text = f"{quoted(parts[0])} is summed as each step's own reward, but moves as a running total would. Is it one?"
    return [ask(text, "running", [Choice("episode", "yes", (("reward", parts[0]),))]).note("may-be-running")]
