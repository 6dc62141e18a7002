"""Which episodes the Breakdown page is about, from its URL parameters, and the menus that choose them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rewards.analysis.names import amount, noun, readable
from rewards.analysis.ranking import standing
from rewards.core.errors import counted
from rewards.core.formula.arrays import Ints
from rewards.core.scoring.scoring import Scores
from rewards.views.breakdown.selections import EpisodeSubset, label_codes, named
from rewards.views.data import Params, last_value
from rewards.views.episode_names import episode_name, episode_names

MOST_FILTER_VALUES = 500
MOST_OPTIONS = 2000  # in a menu of episodes or of policies


class MenuChoice(NamedTuple):
    """A policy or an episode that the user has chosen."""

    episodes: EpisodeSubset
    name: str
    menu: dict[str, Any]  # for web/breakdown/menu.js


class Focus:
    """The episodes that pass the label filters, and those of them that are broken down.

    A choice that the user has left open is written into `view`, so that it stays when a slider changes the order.
    """

    def __init__(self, scores: Scores, baseline: Scores, view: Params) -> None:
        self.scores, self.baseline, self.view = scores, baseline, view
        self.run = run = scores.run
        self.absent: list[str] = []  # ids that the view names, and the run lacks
        self.filters: list[dict[str, Any]] = []
        self.filtered = EpisodeSubset.ranked(run)
        for label in () if run.lines else run.groupings:
            self._filter_by(label)

        self.scopes = {"run": "Whole run" if run.where is None else "All matches"}
        self.scopes |= {"policy": "Policy"} if "policy" in run.labels else {}
        self.scopes |= {"episode": "Episode"}
        self.scope = self.option("of", list(self.scopes))
        self.chosen, self.name = self.filtered, counted(len(self.filtered), noun(run))
        self.menu: dict[str, Any] | None = None
        if self.scope == "policy" and self.filtered:
            self.chosen, name, self.menu = self.policy("policy", self.policies())
            self.name = f"{name}, {counted(len(self.chosen), noun(run))}"
        elif self.scope == "episode" and self.filtered:
            self.chosen, self.name, self.menu = self.episode("", self.filtered)

    def _filter_by(self, label: str) -> None:
        _, names = label_codes(self.run, label)
        if not 1 < len(names) <= MOST_FILTER_VALUES:
            return
        texts, key = named(names.tolist()), f"only_{label}"
        values = [value for value in self.view.get(key, []) if value in texts]
        self.filters.append({"key": key, "label": readable(label), "options": list(texts.items()), "values": values})
        if values:
            self.filtered = self.filtered.having(label, values)

    def option(self, key: str, options: list[str], start: int = 0) -> str:
        """The one of `options` that the view names under `key`, or else the one at `start`."""
        return next((value for value in self.view.get(key, []) if value in options), options[start])

    def policies(self, *, best_first: bool = False) -> list[str]:
        """The policies that pass the filters, in order of first appearance unless `best_first`."""
        codes, names = label_codes(self.run, "policy")
        codes = codes[self.filtered.positions]
        sizes = np.bincount(codes)
        present = np.flatnonzero(sizes)
        if best_first:
            sums = np.bincount(codes, self.scores.returns.to_numpy()[self.filtered.positions])
            present = present[np.argsort(-sums[present] / sizes[present], kind="stable")]
        return list(names[present].tolist())

    def policy(self, key: str, policies: list[str], start: int = 0) -> MenuChoice:
        """The one of `policies` that the view names under `key`, or else the one at `start`."""
        policy = self.option(key, policies, start)
        self.view[key] = [policy]  # also for a scene that is made of this page
        texts = named([*policies[:MOST_OPTIONS], policy])
        options = [([value], text) for value, text in texts.items()]
        menu = {"keys": [key], "value": [policy], "options": options, "count": len(policies)}
        return MenuChoice(self.filtered.having("policy", [policy]), texts[policy], menu)

    def episode(self, prefix: str, among: EpisodeSubset, start: int = 0) -> MenuChoice:
        """The episode that the view names under `prefix`, or else the one at place `start`, best paid first."""
        scores, run = self.scores, self.run
        keys = [prefix + "episode", prefix + "agent"]
        order = among.best_first(scores)
        episode, agent = (last_value(self.view, key) for key in keys)
        position = self._position(episode, agent, order)
        if position is None or not among.flags[position]:
            position = int(order[start])
        self.view.update(
            {key: [] if part is None else [part] for key, part in zip(keys, run.ids[position], strict=True)}
        )

        listed = order
        if len(order) > MOST_OPTIONS:
            is_listed = order == position
            is_listed[: MOST_OPTIONS // 2] = is_listed[-MOST_OPTIONS // 2 :] = True
            listed = order[is_listed]
        ranks, returns = standing(scores)[1][listed].tolist(), scores.returns.to_numpy()[listed].tolist()
        options = [
            (run.ids[option], name, f"#{rank:,} · return {amount(paid)}")
            for option, name, rank, paid in zip(
                listed.tolist(), episode_names(run, listed), ranks, returns, strict=True
            )
        ]
        menu = {"keys": keys, "value": run.ids[position], "options": options, "count": len(order)}
        return MenuChoice(EpisodeSubset.at(run, position), episode_name(run, position), menu)

    def _position(self, episode: str | None, agent: str | None, order: Ints) -> int | None:
        """Where an episode is. If it has no such agent, where the first of its agents in `order` is."""
        if episode is None:
            return None
        position = self.run.position(episode, agent)
        if position is not None:
            return position
        in_episode = order[(self.run.index.get_level_values("episode") == episode)[order]]
        if len(in_episode):
            return int(in_episode[0])
        self.absent.append(episode)
        return None
