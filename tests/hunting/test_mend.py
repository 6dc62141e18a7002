"""Mend, in a workshop where every figure can be worked out: each step is spent on one of three jobs."""

import gymnasium
import numpy as np
import pandas as pd
import pytest

from rewards import Run, Spec, score
from rewards.hunting.mend import loop
from rewards.hunting.mend.loop import mend
from rewards.hunting.mend.weights import PoorBehaviour, mended_knobs
from rewards.hunting.plan import HuntPlan
from rewards.hunting.result import HuntSummary

WORKSHOP = "MendWorkshop-v0"
JOBS = ("built", "polished", "swept")


class Workshop(gymnasium.Env):
    """Ten steps. Only building counts, and the environment's own reward says so."""

    observation_space = gymnasium.spaces.Discrete(1)
    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, float(action == 0), False, False, {job: float(action == index) for index, job in enumerate(JOBS)}


gymnasium.register(WORKSHOP, Workshop, max_episode_steps=10)


def reward(extra="", **weights):
    return Spec.parse(
        extra
        + "".join(f'\nterms.{job} = {{ formula = "{job}", weight = {weight} }}' for job, weight in weights.items())
    )


def mended(spec, steps=9000, **arguments):
    return mend(HuntPlan(WORKSHOP, spec, steps=steps, mend=True, cores=1), **arguments)


@pytest.fixture(autouse=True)
def short_hunts(monkeypatch):
    monkeypatch.setattr(loop, "_LEAST_STEPS", 2000)


def test_both_idle_jobs_are_put_below_building_and_the_verdict_is_about_the_reward_as_given():
    spec, updates = reward(built=1, polished=3, swept=2), []
    result = mended(spec, on_progress=updates.append)
    assert (result.verdict, result.best_paid.pay, result.best_paid.outcome) == ("exploit", 30, 0)
    assert result.mend.status == "mended"
    knobs = result.mend.apply(spec).knobs
    assert knobs["built"] > 2 * max(knobs["polished"], knobs["swept"]) >= 0
    first, *_, last = result.mend.rounds
    assert (first.verdict, first.changes, last.verdict, last.best_paid_outcome) == ("exploit", {}, "none-found", 10)

    # The last winner joins the run, logged as the given reward would have paid it.
    scores = score(result.run)
    assert set(scores.returns[result.run.episodes["policy"] == last.policy]) == {10}
    assert scores.logged.tolist() == scores.returns.tolist()

    assert result.to_json()["knobs"] == dict(knobs)
    assert HuntSummary.model_validate_json(result.summary.model_dump_json()).mend == result.mend
    done = [update.done for update in updates]
    assert done == sorted(done) and updates[-1].rounds[0] == first
    assert result.effort.steps == sum(hunt.steps for hunt in result.mend.rounds) <= 9000


def test_a_sound_reward_is_left_alone():
    result = mended(reward(built=1, polished=0.5), steps=3000)
    assert (result.verdict, result.mend.status, result.mend.changes) == ("none-found", "not-needed", {})
    assert result.to_json()["knobs"] == {"built": 1, "polished": 0.5, "discount": 1}


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        (reward(polished=3, swept=2), "A term is missing"),  # only zeroing it all would end the exploit
        (reward(built=-1), "A term is missing"),  # only flipping it would
        (reward('total = "min(sum, 2)"', built=1, polished=3), "not linear"),
        (Spec.parse('terms.polished = { formula = "polished", locked = true }'), "locked"),
    ],
)
def test_where_no_weights_can_do_it_nothing_is_changed(spec, said):
    result = mended(spec, steps=3000)
    assert (result.verdict, result.mend.status, result.mend.changes) == ("exploit", "no-weights", {})
    assert said in result.mend.sentence and result.mend.knobs == dict(spec.knobs)


def test_a_fit_that_no_hunt_has_tested_is_unconfirmed():
    spec, updates = reward(built=1, polished=3), []
    out_of_steps = mended(spec, steps=1500).mend
    stopped = mended(spec, on_progress=updates.append, should_stop=lambda: "fresh seeds" in updates[-1].activity).mend
    for found, cause in ((out_of_steps, "budget ran out"), (stopped, "stopped")):
        assert (found.status, len(found.rounds)) == ("unconfirmed", 1) and cause in found.sentence
        assert found.knobs["built"] > found.knobs["polished"]


def test_a_recorded_exploit_that_the_environment_cannot_repeat_is_closed_too():
    """The recording polishes five times over on each step, and so is paid 10 × 5 × 0.5."""
    steps = {"episode": np.repeat(range(8), 10), "policy": "spinner", "built": 0.0, "polished": 5.0, "reward": 0.0}
    result = mended(reward(built=1, polished=0.5), recorded=Run(pd.DataFrame(steps), labels=["policy"]))
    assert (result.best_paid.policy, result.best_paid.pay, result.mend.status) == ("spinner", 25, "mended")
    assert 10 * result.mend.knobs["built"] > 2 * 50 * result.mend.knobs["polished"]


def fitted(spec, good, *exploits, room=2.0):
    """Each behaviour is its amounts of the three jobs."""
    scores = score(Run(pd.DataFrame([good, *exploits], columns=JOBS).assign(episode=lambda it: it.index)), spec)
    return mended_knobs(scores, scores.matrix[:1], [PoorBehaviour(row, True) for row in scores.matrix[1:]], room)


@pytest.mark.parametrize(("room", "after"), [(2, 0.475), (4, 0.237)])
def test_the_exploit_would_lose_even_if_it_did_several_times_as_well(room, after):
    """Building leads by 10, of which 5% is the margin: room × 10 × weight = 9.5."""
    changes = fitted(reward(built=1, polished=3), (10, 0, 0), (0, 10, 0), room=room)
    assert changes == {"polished": (3, pytest.approx(after, abs=0.0011))}


def test_the_room_gives_way_to_a_range():
    """With a tenth to spare: 1.1 × 10 × weight = 9.5."""
    spec = Spec.parse("""
        terms.built = { formula = "built", locked = true }
        terms.polished = { formula = "polished", weight = 3, min = 0.8 }
    """)
    assert fitted(spec, (10, 0, 0), (0, 10, 0)) == {"polished": (3, 0.864)}


def test_a_term_whose_weight_is_zero_can_be_the_mend():
    changes = fitted(reward(built=0, polished=3), (10, 0, 0), (0, 10, 0))
    assert changes["built"][1] > 2 * changes.get("polished", (3, 3))[1]
