"""A scene scored on a run, and the episodes that it can speak of: all, a behaviour's, or one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rewards.analysis.label_sets import label_sets
from rewards.analysis.names import readable, term_label
from rewards.core.arrays import Flags
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.pooling import pooled, units
from rewards.core.run import Run
from rewards.core.scoring import score
from rewards.core.tiers import TOLERANCE
from rewards.ui import mixer
from rewards.ui.story.model import Scene, Story

# Each is the top or the bottom of a list. Without behaviours to compare, the winner is the best episode.
PICKS = {"winner": (True, 1), "loser": (True, -1), "best": (False, 1), "worst": (False, -1)}


@dataclass(frozen=True)
class Subject:
    name: str
    rows: Flags
    pick: dict[str, Any] | None = None  # how the browser finds it again, if a slider can change which it is


class Scored:
    """`moved` holds the sliders that the viewer has moved from where the scene starts."""

    def __init__(self, run: Run, story: Story, scene: Scene, moved: Mapping[str, float] | None = None) -> None:
        self.story, self.scene = story, scene
        self.original = scene.reward.unedited(run)
        start = scene.reward.edited(self.original)
        for name in scene.sliders:
            if name not in start.knobs:
                raise RewardError(f"its reward has no knob {quoted(name)} for a slider.{suggest(name, start.knobs)}")
        if scene.per is not None and scene.per not in units(run):
            raise RewardError(f"this run has no results per {quoted(scene.per)}.{suggest(scene.per, units(run))}")
        self.run = run if scene.view == "replay" else pooled(run, scene.per or "agent")
        if scene.by is not None and scene.by not in (known := [*self.run.groupings, "episode"]):
            raise RewardError(f"this run has no label {quoted(scene.by)} to compare by.{suggest(scene.by, known)}")
        self.scores = score(self.run, start.set({it: to for it, to in (moved or {}).items() if it in scene.sliders}))
        before = scene.baseline.edited(scene.baseline.unedited(run)) if scene.baseline else start
        self.baseline = score(self.run, before)

    @cached_property
    def mix(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The mixer's payload, which a scene's charts and numbers are drawn from. Scenes share it."""
        by = self.scene.by or ""
        return self.run.cached(
            ("scene", self.scores.spec, self.baseline.spec, self.original, by),
            lambda: mixer.payload(self.scores, self.baseline, self.original, {"by": [by]}),
            lambda it: 2_000_000 + 2 * it[1]["matrix"].nbytes,
        )

    @property
    def by(self) -> str | None:
        """The label whose values are the behaviours; None if episodes are compared one by one."""
        return None if (by := self.mix[0]["by"]) == "episode" else str(by)

    @cached_property
    def behaviours(self) -> pd.Series[float]:
        """The mean return of each, in the mixer's order."""
        assert self.by is not None
        sets = label_sets(self.run, self.by)
        return pd.Series(sets.means(np.asarray(self.scores.returns, float)), sets.names)

    def label(self, term: str) -> str:
        return self.story.labels.get(term) or term_label(self.scores.spec, term)

    def position(self, episode: str, agent: str | None) -> int:
        position = self.run.position(episode, agent)
        if position is None:
            whose = "" if agent is None else f" of {quoted(agent)}"
            needs = " Name the agent too." * (agent is None and "agent" in self.run.keys)
            raise RewardError(f"this run has no episode {quoted(episode)}{whose}.{needs}")
        return position

    @cached_property
    def focus(self) -> Subject:
        """What the scene is about."""
        if self.scene.episode is not None:
            return self._episode(self.position(self.scene.episode, self.scene.agent))
        return Subject("All episodes", self.run.ranked) if self.scene.policy is None else self._named(self.scene.policy)

    def subject(self, words: str | None) -> Subject:
        """What follows "of" in a caption."""
        if words is None:
            return self.focus
        if words in PICKS:
            return self._picked(*PICKS[words])
        if not words.startswith("episode "):
            return self._named(words)
        episode, _, agent = words.removeprefix("episode ").partition(", ")
        return self._episode(self.position(episode, agent or None))

    def _named(self, name: str) -> Subject:
        labels = [self.run.groupings[it] for it in dict.fromkeys([self.by, "policy"]) if it in self.run.groupings]
        for values in labels:
            if (rows := (values == name).to_numpy() & self.run.ranked).any():
                return Subject(readable(name), rows)
        known = [*(it for values in labels for it in values.unique()), *PICKS]
        raise RewardError(f"this run has no behaviour {quoted(name)}.{suggest(name, known)}")

    def _episode(self, position: int) -> Subject:
        episode, agent = self.run.ids[position]
        name = f"Episode {episode}" + ("" if agent is None else f" · {agent.replace('_', ' ')}")
        return Subject(name, np.arange(self.run.layout.count) == position)

    def _picked(self, among_behaviours: bool, sign: int) -> Subject:
        grouped = among_behaviours and self.by is not None
        values = sign * (self.behaviours.to_numpy() if grouped else self.scores.returns.to_numpy()[self.run.ranked])
        leaders = np.flatnonzero(values >= values.max() - TOLERANCE)
        if grouped:
            name, rows = self.mix[1]["groups"][leaders[0]]["label"], self._named(self.behaviours.index[leaders[0]]).rows
        else:
            found = self._episode(int(np.flatnonzero(self.run.ranked)[leaders[0]]))
            name, rows = found.name, found.rows
        return Subject(name + " (tied)" * (len(leaders) > 1), rows, {"grouped": grouped, "sign": sign})
