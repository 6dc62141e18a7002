"""Gather grid episodes, simulated or imported, into a run."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.domains.grid.film import Film
from rewards.domains.grid.signals import OUTCOMES

Rows = Mapping[str, Mapping[str, Any]]  # one step's signals and reward, by agent


class Recording:
    """Episodes so far: a table of steps for each, and its film as JSON text by its id."""

    def __init__(self) -> None:
        self.tables: list[pa.Table] = []
        self.frames: dict[str, str] = {}

    def add(self, episode: str, steps: Sequence[Rows], film: Film, labels: Rows, *, finished: bool = True) -> None:
        """Add an episode. `labels` holds each agent's own, such as its policy.

        Steps count from 1, so that a step's number is that of the frame it leads to.
        """
        factions = _factions(steps)
        profiles = film.data["profiles"]
        table = pa.Table.from_pylist(
            [
                {"episode": episode, "agent": agent, "step": step, **labels.get(agent, {})}
                | {"profile": profiles[agent], "faction": factions[agent], "finished": finished, **rows[agent]}
                for agent in profiles
                for step, rows in enumerate(steps, 1)
                if agent in rows
            ]
        )
        self.tables.append(table)
        self.frames[episode] = json.dumps(film.data, separators=(",", ":"))

    def run(self, spec: Spec | None, labels: Sequence[str], **details: Any) -> Run:
        """The episodes as a run. `labels` names those given to `add`, and `details` are more arguments of `Run`."""
        steps = pa.concat_tables(self.tables, promote_options="permissive").combine_chunks()
        for index, column in enumerate(steps.columns):  # most are small counts, which need only 16 bits
            if pa.types.is_int64(column.type) and abs(column.to_numpy()).max() < 2**15:
                steps = steps.set_column(index, steps.column_names[index], column.cast(pa.int16()))
        all_labels = [*labels, "profile", "faction"]
        return Run(steps, spec, labels=all_labels, outcomes=OUTCOMES, frames=self.frames, domain="grid", **details)


def _factions(steps: Sequence[Rows]) -> dict[str, str]:
    """Each agent's faction for the episode: the one in which it had company the longest, named for its leader."""
    steps_in_company: dict[str, Counter[int]] = {}  # by agent, and then by faction
    leaders: dict[int, str] = {}
    for rows in steps:
        sizes = Counter(row["faction_id"] for row in rows.values())
        for agent, row in rows.items():
            faction = row["faction_id"]
            counts = steps_in_company.setdefault(agent, Counter())
            if faction >= 0 and sizes[faction] > 1:
                counts[faction] += 1
                if row["leader"] or faction not in leaders:
                    leaders[faction] = agent
    names = {}
    for agent, counts in steps_in_company.items():
        if counts:
            longest, _ = counts.most_common(1)[0]
            names[agent] = f"{leaders[longest]}'s faction"
        else:
            names[agent] = f"{agent} alone"
    return names
