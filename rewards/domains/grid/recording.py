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
    def __init__(self) -> None:
        self.tables: list[pa.Table] = []
        self.frames: dict[str, str] = {}

    def add(self, episode: str, steps: Sequence[Rows], film: Film, labels: Rows, *, finished: bool = True) -> None:
        """Steps count from 1, so that a step's number is that of the frame it leads to."""
        factions, profiles = _factions(steps), film.data["profiles"]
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
        steps = pa.concat_tables(self.tables, promote_options="permissive").combine_chunks()
        for index, column in enumerate(steps.columns):
            if pa.types.is_int64(column.type) and abs(column.to_numpy()).max() < 2**15:
                steps = steps.set_column(index, steps.column_names[index], column.cast(pa.int16()))
        every = [*labels, "profile", "faction"]
        return Run(steps, spec, labels=every, outcomes=OUTCOMES, frames=self.frames, domain="grid", **details)


def _factions(steps: Sequence[Rows]) -> dict[str, str]:
    """Each agent's faction for the episode: the one in which it had company the longest, named for its leader."""
    together: dict[str, Counter[int]] = {}
    leaders: dict[int, str] = {}
    for rows in steps:
        sizes = Counter(row["faction_id"] for row in rows.values())
        for agent, row in rows.items():
            faction, counts = row["faction_id"], together.setdefault(agent, Counter())
            if faction >= 0 and sizes[faction] > 1:
                counts[faction] += 1
                if row["leader"] or faction not in leaders:
                    leaders[faction] = agent
    return {
        agent: f"{leaders[counts.most_common(1)[0][0]]}'s faction" if counts else f"{agent} alone"
        for agent, counts in together.items()
    }
