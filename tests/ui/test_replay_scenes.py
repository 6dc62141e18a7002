"""Which scene replays an episode."""

from pathlib import Path

import pandas as pd
import pytest

import rewards
from rewards.core.domains import Domain
from rewards.views import duel, replay
from rewards.views.lanes import Lane, Line, Timeline
from rewards.views.lineup import Lineup
from rewards.views.scenes import ReplayRequest, SignalLines, TimelineScene

SPEC = rewards.Spec.parse("terms.x.formula = 'x'")


class DoubledScene(TimelineScene):
    def can_show(self, run, episode):
        return True

    def timeline(self, request):
        values = request.run.rows(request.episode).numbers("x")[request.window]
        return Timeline([Lane("Doubled", [Line("", 2 * values)])])


SCENE = DoubledScene()


def run_of(episodes, domain=None, **columns):
    return rewards.Run(pd.DataFrame({"episode": list(episodes), "x": [1, 2, 3, 4], **columns}), SPEC, domain=domain)


@pytest.mark.parametrize(
    ("run", "scene"),
    [
        (run_of("aabb"), SignalLines),
        (run_of("abcd"), SignalLines),
        (run_of("abcd", group=[1, 1, 2, 2]), Lineup),
        (run_of("aabb", group=[1, 1, 1, 1]), SignalLines),
        (run_of("abcd", "text"), Lineup),
        (run_of("aabb", "trading"), SignalLines),  # it has no prices
        (run_of("aabb", "grid"), SignalLines),  # it has no film
        (run_of("aabb", "from a later release"), SignalLines),
    ],
)
def test_a_run_that_no_domain_can_show_gets_a_line_up_or_lines(run, scene):
    assert type(replay.choose(run, 0)) is scene


def test_a_domain_needs_only_to_name_its_scene(monkeypatch):
    domain = Domain("doubling", "Doubling", "", Path(), scene=f"{__name__}:SCENE")
    monkeypatch.setattr(replay, "domains", lambda: {domain.name: domain})
    scores = rewards.score(run_of("aabb", domain.name))
    component, _, bulk = replay.build(ReplayRequest(scores, scores, SPEC, 1))
    assert (component, bulk["lanes"][0]["lines"][0]["values"].tolist()) == ("player", [6, 8])
    sides = duel.payload(scores, SPEC, (1, 0))[1]["sides"]
    assert [(side["title"], side["lanes"][0]["lines"][0]["values"].tolist()) for side in sides] == [
        ("A: Episode b", [6, 8]),
        ("B: Episode a", [2, 4]),
    ]


def test_a_term_that_never_fires_in_the_episode_keeps_its_slider():
    run = rewards.Run(pd.DataFrame({"episode": [0, 0, 1, 1], "speed": [1, 2, 3, 4], "crashed": [0, 0, 0, 1]}))
    spec = rewards.Spec.parse('terms.speed.formula = "speed"\nterms.crash = { formula = "crashed", weight = -5 }')
    scores = rewards.score(run, spec)
    panel = replay.build(ReplayRequest(scores, scores, spec, episode=0)).data["panel"]
    shown = [panel["terms"][entry["term"]] for section in panel["sections"] for entry in section["terms"]]
    assert [(term["name"], term["fired"]) for term in shown] == [("speed", 2), ("crash", 0)]
