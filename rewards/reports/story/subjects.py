"""A scene scored on a run, and the episodes that it can speak of: all, a behaviour's, or one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rewards.analysis.label_sets import LabelSets, label_sets
from rewards.analysis.names import readable, term_label
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.pooling import pooled, units
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.reports.story.model import Scene, Story
from rewards.views import mixer

# Each is the top or the bottom of a list. Without behaviours to compare, the winner is the best episode.
PICKS = {"winner": (True, 1), "loser": (True, -1), "best": (False, 1), "worst": (False, -1)}


@dataclass(frozen=True)
class SceneSubject:
    """One of some `sets` of episodes, or without them one episode."""

    name: str
    at: int
    sets: LabelSets | None = None
    pick: dict[str, Any] | None = None  # how the browser finds it again, if a slider can change which it is

    def rows(self, run: Run) -> Flags:
        return np.asarray((np.arange(run.layout.count) if self.sets is None else self.sets.codes) == self.at)

    def features(self, scores: Scores) -> Floats:
        return np.asarray((scores.matrix if self.sets is None else self.sets.feature_means(scores))[self.at])

    def terms(self, scores: Scores) -> pd.Series[float]:
        return pd.Series(scores.terms_of(self.features(scores)[None])[0], list(scores.term_buckets))

    def total(self, scores: Scores) -> float:
        return float(self.features(scores) @ scores.coefficients)

    def mean(self, values: Floats) -> float:
        return float((values if self.sets is None else self.sets.means(values))[self.at])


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
    def behaviours(self) -> LabelSets | None:
        return None if self.by is None else label_sets(self.run, self.by)

    def rivals(self, sets: LabelSets | None) -> Floats:
        """The returns that a subject is ranked among."""
        if sets is None:
            return np.asarray(self.scores.returns.to_numpy()[self.run.ranked])
        return sets.feature_means(self.scores) @ self.scores.coefficients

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
    def focus(self) -> SceneSubject:
        """What the scene is about."""
        if self.scene.episode is not None:
            return self._episode(self.position(self.scene.episode, self.scene.agent))
        if self.scene.policy is not None:
            return self._named(self.scene.policy)
        ranked = self.run.ranked
        everyone = self.run.cached(
            "one label set",
            lambda: LabelSets([""], (~ranked).astype(np.intp), np.array([ranked.sum()])),
            lambda it: it.codes.nbytes,
        )
        return SceneSubject("All episodes", 0, everyone)

    def subject(self, words: str | None) -> SceneSubject:
        """What follows "of" in a caption."""
        if words is None:
            return self.focus
        if words in PICKS:
            return self._picked(*PICKS[words])
        if not words.startswith("episode "):
            return self._named(words)
        named = words.removeprefix("episode ")
        episode, _, agent = named.rpartition(", ") if "agent" in self.run.keys and ", " in named else (named, "", "")
        return self._episode(self.position(episode, agent or None))

    def _named(self, name: str) -> SceneSubject:
        splits = [label_sets(self.run, it) for it in (self.by, "policy") if it and it in self.run.groupings]
        for sets in splits:
            if name in sets.names:
                return SceneSubject(readable(name), sets.names.index(name), sets)
        known = [*(it for sets in splits for it in sets.names), *PICKS]
        raise RewardError(f"this run has no behaviour {quoted(name)}.{suggest(name, known)}")

    def _episode(self, position: int) -> SceneSubject:
        episode, agent = self.run.ids[position]
        name = f"Episode {episode}" + ("" if agent is None else f" · {agent.replace('_', ' ')}")
        return SceneSubject(name, position)

    def _picked(self, among_behaviours: bool, sign: int) -> SceneSubject:
        sets = self.behaviours if among_behaviours else None
        values = sign * self.rivals(sets)
        first, *tied = np.flatnonzero(values >= values.max() - TOLERANCE)[:2].tolist()
        if sets is None:
            found = self._episode(int(np.flatnonzero(self.run.ranked)[first]))
        else:
            found = SceneSubject(self.mix[1]["groups"][first]["label"], first, sets)
        pick = {"grouped": sets is not None, "sign": sign}
        return replace(found, name=found.name + " (tied)" * len(tied), pick=pick)
