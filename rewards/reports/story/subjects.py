"""A scene scored on a run, and the episodes that it can speak of: all, a behaviour's, or one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rewards.analysis.comparing.unscored import beside_baseline
from rewards.analysis.label_sets import LabelSets, label_sets
from rewards.analysis.names import readable, term_label
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.pooling import pooled, units
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.reports.story import changed_code, filters
from rewards.reports.story.model import Scene, Story
from rewards.views import mixer
from rewards.views.data import Payload
from rewards.views.drag import following

# For each: whether it is picked among behaviours or among episodes, and 1 for the top of that list or -1 for the
# bottom. Without behaviours to compare, the winner is the best episode.
PICKS = {"winner": (True, 1), "loser": (True, -1), "best": (False, 1), "worst": (False, -1)}
Censor = Callable[[Run], Run]  # takes out of a run what a report may not show


@dataclass(frozen=True)
class SceneSubject:
    """One of some `sets` of episodes, or without them one episode. A set's figures are means over its episodes."""

    name: str
    at: int  # which of the sets, or the episode's position
    sets: LabelSets | None = None
    pick: dict[str, Any] | None = None  # how the browser finds it again, if a slider can change which it is

    def rows(self, run: Run) -> Flags:
        """For each episode of the run, whether it belongs to the subject."""
        numbers = np.arange(run.layout.count) if self.sets is None else self.sets.codes
        return np.asarray(numbers == self.at)

    def features(self, scores: Scores) -> Floats:
        """Its row of the matrix that the coefficients multiply."""
        matrix = scores.matrix if self.sets is None else self.sets.feature_means(scores)
        return np.asarray(matrix[self.at])

    def terms(self, scores: Scores) -> pd.Series[float]:
        """What each term pays it."""
        return pd.Series(scores.terms_of(self.features(scores)[None])[0], list(scores.term_buckets))

    def total(self, scores: Scores) -> float:
        """Its return."""
        return float(self.features(scores) @ scores.coefficients)

    def mean(self, values: Floats) -> float:
        """Its value, of one for each episode."""
        means = values if self.sets is None else self.sets.means(values)
        return float(means[self.at])


class ScoredScene:
    """A scene on a run, scored under the scene's reward and its baseline.

    `moved` holds the sliders that the viewer has moved from where the scene starts. `run` is narrowed as the scene
    says, then passed through `censored`, and has its agents added up, except for a replay. Raises if the scene names a
    knob or a label that is not there.
    """

    def __init__(
        self,
        run: Run,
        story: Story,
        scene: Scene,
        moved: Mapping[str, float] | None = None,
        censored: Censor | None = None,
    ) -> None:
        baseline = changed_code.baseline_of(scene, run)
        if logged := scene.reward.stand_in(run):  # which has no knobs of functions
            scene = scene.model_copy(update={"sliders": [name for name in scene.sliders if name in logged.knobs]})
        self.story, self.scene = story, scene
        self.is_outside_filter = not scene.where and filters.leaves_out_episode(run, scene)
        run = filters.run_for(run, scene)
        run = self.filtered = censored(run) if censored else run
        self.original = scene.reward.unedited(run)
        edited = scene.reward.edited(self.original)
        # Scenes with equal rewards share one compiled spec, and so its sums and its recipes.
        start = run.cached(("scene's reward", edited, edited.source), lambda: edited, lambda _: 100_000)
        for name in scene.sliders:
            if name not in start.knobs:
                hint = suggest(name, start.knobs)
                raise RewardError(f"its reward has no slider {quoted(name)}.{hint}", code="unknown-name")
        if scene.per is not None and scene.per not in units(run):
            hint = suggest(scene.per, units(run))
            raise RewardError(f"this run has no results per {quoted(scene.per)}.{hint}", code="unknown-name")
        self.run = run if scene.view == "replay" else pooled(run, scene.per or "agent")
        if scene.by is not None and scene.by not in (labels := [*self.run.groupings, "episode"]):
            hint = suggest(scene.by, labels)
            raise RewardError(f"this run has no label {quoted(scene.by)} to compare by.{hint}", code="unknown-name")
        knobs = {name: value for name, value in (moved or {}).items() if name in scene.sliders}
        self.scores = score(self.run, start.set(knobs))
        self.baseline = score(self.run, baseline.on(run) if baseline else start)
        self._of_all = self.scores, self.baseline  # the mixer narrows them likewise, and says so
        self.scores, self.baseline, _ = beside_baseline(*self._of_all)
        self.run = self.scores.run
        self.matrices: dict[LabelSets | int, Floats] = {}  # those that `row_of` has pointed into

    def row_of(self, subject: SceneSubject) -> dict[str, int]:
        """Where the browser finds a subject's features: which of `matrices`, and which of its rows."""
        key = subject.sets or subject.at
        if key not in self.matrices:
            scores, sets = self.scores, subject.sets
            self.matrices[key] = following.means(scores, sets) if sets else following.episodes(scores, [subject.at])
        return {"matrix": list(self.matrices).index(key), "row": subject.at if subject.sets else 0}

    @cached_property
    def mixer_payload(self) -> Payload:
        """What a scene's charts and numbers are drawn from. Scenes share it, so it must not be changed."""
        by = self.scene.by or ""
        return self.run.cached(
            ("scene", self.scores.spec, self.scores.matrix_key, self.baseline.spec, self.original, by),
            lambda: mixer.payload(*self._of_all, self.original, {"by": [by]}),
            lambda payload: 2_000_000 + 2 * payload[1]["matrix"].nbytes,
        )

    @property
    def ceiling(self) -> dict[str, Any]:
        """As `views.live.ceiling.ceiling` gives it; empty if there is none."""
        data, _ = self.mixer_payload
        return data["ceiling"] or {}

    @property
    def by(self) -> str | None:
        """The label whose values are the behaviours; None if episodes are compared one by one."""
        data, _ = self.mixer_payload
        return None if data["by"] == "episode" else str(data["by"])

    @cached_property
    def behaviours(self) -> LabelSets | None:
        """The episodes for each value of `by`."""
        return None if self.by is None else label_sets(self.run, self.by)

    @property
    def has_one_behaviour(self) -> bool:
        """Whether behaviours are compared, and there is no second one."""
        return self.behaviours is not None and len(self.behaviours.names) == 1

    def rivals(self, sets: LabelSets | None, paid_by: Scores | None = None) -> Floats:
        """The returns that a subject is ranked among: the means of `sets`, or without them the episodes' own."""
        scores = paid_by or self.scores
        if sets is None:
            return np.asarray(scores.returns.to_numpy()[self._pickable])
        return sets.feature_means(scores) @ scores.coefficients

    @property
    def baseline_winner(self) -> SceneSubject:
        """What the baseline pays most."""
        return replace(self._picked(*PICKS["winner"], paid_by=self.baseline), pick=None)

    @property
    def _pickable(self) -> Flags:
        """The episodes among which the best and the worst are found. A curve's highest point may be any."""
        return self.run.picked if self.run.lines else self.run.ranked

    def label(self, term: str) -> str:
        """The story's name for a term, or else the spec's."""
        return self.story.labels.get(term) or term_label(self.scores.spec, term)

    def position(self, episode: str, agent: str | None) -> int:
        """As `Run.position`, but it raises if there is no such episode."""
        position = self.run.position(episode, agent)
        if position is None:
            whose = "" if agent is None else f" of {quoted(agent)}"
            hint = " Name the agent too." if agent is None and "agent" in self.run.keys else ""
            raise RewardError(f"this run has no episode {quoted(episode)}{whose}.{hint}", code="unknown-name")
        return position

    @cached_property
    def focus(self) -> SceneSubject:
        """What the scene is about: its episode, its behaviour, or else all the episodes that may be ranked."""
        if self.scene.episode is not None:
            return self._episode(self.position(self.scene.episode, self.scene.agent))
        if self.scene.policy is not None:
            return self._behaviour(self.scene.policy)
        ranked = self.run.ranked
        everyone = self.run.cached(
            "one label set",
            lambda: LabelSets([""], (~ranked).astype(np.intp), np.array([ranked.sum()])),
            lambda sets: sets.codes.nbytes,
        )
        return SceneSubject("The last iteration" if self.run.lines else "All episodes", 0, everyone)

    def subject(self, words: str | None) -> SceneSubject:
        """The subject for what follows "of" in a caption: a pick, a behaviour, "episode ID" or "episode ID, AGENT"."""
        if words is None:
            return self.focus
        if words in PICKS:
            return self._picked(*PICKS[words])
        if not words.startswith("episode "):
            return self._behaviour(words)
        episode, agent = words.removeprefix("episode "), ""
        if "agent" in self.run.keys and ", " in episode:
            episode, _, agent = episode.rpartition(", ")
        return self._episode(self.position(episode, agent or None))

    def _behaviour(self, name: str) -> SceneSubject:
        """A value of the label that the scene compares by, or a policy, as it is logged or as it is shown."""
        labels = [label for label in (self.by, "policy") if label and label in self.run.groupings]
        known = []
        for label in labels:
            sets = label_sets(self.run, label)
            for spellings in sets.names, [readable(it) for it in sets.names]:
                if name in spellings:
                    return SceneSubject(readable(name), spellings.index(name), sets)
            if self.run.where and (self.run.groupings[label] == name).any():
                raise RewardError(f"the filter leaves no finished episode of {quoted(name)}.", code="missing-data")
            known += sets.names
        hint = suggest(name, [*known, *PICKS])
        raise RewardError(f"this run has no behaviour {quoted(name)}.{hint}", code="unknown-name")

    def _episode(self, position: int) -> SceneSubject:
        episode, agent = self.run.ids[position]
        name = f"{'Iteration' if self.run.lines else 'Episode'} {episode}"
        if agent is not None:
            name += f" · {agent.replace('_', ' ')}"
        return SceneSubject(name, position)

    def _picked(self, among_behaviours: bool, sign: int, paid_by: Scores | None = None) -> SceneSubject:
        sets = self.behaviours if among_behaviours else None
        values = sign * self.rivals(sets, paid_by)
        leaders = np.flatnonzero(values >= values.max() - TOLERANCE)
        first = int(leaders[0])
        if sets is None:
            subject = self._episode(int(np.flatnonzero(self._pickable)[first]))
        else:
            _, bulk = self.mixer_payload
            subject = SceneSubject(bulk["groups"][first]["label"], first, sets)
        name = f"{subject.name} (tied)" if len(leaders) > 1 else subject.name
        return replace(subject, name=name, pick={"grouped": sets is not None, "sign": sign})
