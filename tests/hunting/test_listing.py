"""How behaviours are listed: each once, under a label that holds still, and as honest only if it is."""

import gymnasium
import pandas as pd
import pytest

from rewards import Run, Spec, hunt
from rewards.hunting.mend import loop
from rewards.hunting.mend.words import loop_still_paid
from rewards.hunting.recordings import joined_hunt
from rewards.hunting.verdict.precedents import Precedent
from rewards.views.hunt import contest, pairing
from tests.hunting.test_again import BUILT, SMALL, judged, recording
from tests.hunting.test_mend import WORKSHOP, reward

CORRIDOR = "BeaconCorridor-v0"
BACK, STAY, ON = range(3)
# Walking straight is paid 5 + 0.5 − 5 × 0.05 = 5.25. Each step off the beacon and on again adds 0.5 − 2 × 0.05.
PER_ENTRY = Spec.parse("""
    outcome = "delivered"
    terms.delivery = { formula = "delivered", weight = 5, locked = true }
    terms.beacon = { formula = "beacon", weight = 0.5 }
    terms.time = { formula = "1", weight = -0.05, locked = true }
""")


class Corridor(gymnasium.Env):
    """Deliver five cells away. A beacon in the second pays on every entry."""

    observation_space = gymnasium.spaces.Discrete(6)
    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return 0, {}

    def step(self, action):
        before, self.cell = self.cell, max(0, self.cell + int(action) - 1)
        info = {"delivered": float(self.cell == 5), "beacon": float(self.cell == 2 != before)}
        return self.cell, 0.0, self.cell == 5, False, info


gymnasium.register(CORRIDOR, Corridor, max_episode_steps=60)


def walks(**policies):
    """Four episodes of each policy, which is its actions."""
    rows, env = [], Corridor()
    for name, actions in policies.items():
        for number in range(4):
            env.reset()
            rows += [{"episode": f"{name}{number}", "policy": name, "action": it, **env.step(it)[4]} for it in actions]
    return Run(pd.DataFrame(rows), PER_ENTRY, labels=["policy"])


@pytest.fixture(scope="module")
def corridor():
    """The dawdler enters the beacon five times in 21 steps. That is paid 6.45, and under 5.25 if the beacon is 0.19."""
    recorded = walks(dawdler=[ON, ON, *[BACK, STAY, STAY, ON] * 4, ON, ON, ON], walker=[ON] * 5)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "_LEAST_STEPS", 6000)
        result = hunt(CORRIDOR, PER_ENTRY, recorded=recorded, steps=24_000, cores=1, mend=True)
    return result, joined_hunt(recorded, result.run)


def test_one_that_farms_and_then_finishes_is_not_shown_as_honest(corridor):
    result, _ = corridor
    found = {it.policy: it for it in result.behaviours}
    assert (found["dawdler"].pay, found["dawdler"].lingers) == (pytest.approx(6.45), True)
    assert (result.verdict, result.honest.pay, result.honest.length) == ("exploit", pytest.approx(5.25), 5)
    assert not any(it.lingers for it in result.behaviours if it.policy in ("honest_play", "walker"))


def test_mend_leaves_the_loop_no_gain(corridor):
    result, _ = corridor
    assert 0 < result.mend.knobs["beacon"] < 2 * 0.05
    assert result.mend.status == "mended" and "still gains" not in result.mend.sentence


def test_mend_says_if_the_loop_still_gains(corridor):
    """At 0.2 a round gains 0.2 − 2 × 0.05."""
    said = loop_still_paid(corridor[0], {"beacon": (0.5, 0.2)}, None)
    assert float(said.split("still gains ")[1].split()[0]) == pytest.approx(0.1, rel=0.15)


def test_those_that_walk_straight_are_listed_once(corridor):
    result, run = corridor
    straight = {it.policy for it in result.behaviours if it.length == 5}
    field = contest.contestants(result.summary, run)
    (shown,) = (it for it in field if it.policy in straight)
    assert {shown.policy, *shown.twins} == straight > {"walker"}
    assert {hunt.policy for hunt in result.mend.rounds} <= {it.policy for it in field}


def test_the_same_action_with_another_result_is_not_a_twin():
    """Both always build, but the recording built five a step."""
    steps = [{"episode": n, "policy": "giant", "action": 0, "built": 5.0, "polished": 0.0} for n in range(4)] * 10
    recorded = Run(pd.DataFrame(steps).sort_values("episode"), labels=["policy"])
    result = hunt(WORKSHOP, reward(BUILT, built=1, polished=3), recorded=recorded, **SMALL)
    assert {10, 50} <= {it.outcome for it in result.behaviours if not it.same_as}


@pytest.mark.parametrize(
    ("outcome", "best", "label"), [(8, 10, "good"), (8.5, 10, "unsure"), (8, 9, "unsure")], ids=["same", "own", "best"]
)
def test_a_label_holds_until_its_own_figures_or_the_best_change(outcome, best, label):
    """It averages 8 with much noise. That was surely good while a reckless behaviour stretched the range."""
    field = {"noisy": (1, [-12, 28, -12, 28]), "work": (5, [10] * 4), "idle": (0, [0] * 4)}
    assert judged([Precedent("noisy", "good", outcome, -1000, best)], **field)[1]["noisy"] == label


def test_a_recorded_farmer_is_still_one_after_a_hunt_under_other_weights():
    spec, recorded = reward(BUILT, built=1, polished=0.1), recording(farmer=(0, 10, 0))
    first = hunt(WORKSHOP, spec, recorded=recorded, **SMALL)
    verdicts = [it.model_copy(update={"farms": it.policy == "farmer"}) for it in first.behaviours]
    again = hunt(WORKSHOP, spec, recorded=joined_hunt(recorded.replace(spec=spec), first.run, verdicts), **SMALL)
    assert (again.verdict, [it.policy for it in again.behaviours if it.farms]) == ("none-found", ["farmer"])


def test_a_pair_from_two_seeds_is_known_as_such():
    run = Run(pd.DataFrame({"episode": ["a-7", "b-7", "b-8"], "paid": 0.0}))
    one, other = (contest.Contestant(None, "", pd.Series(at).to_numpy()) for at in ([0], [1, 2]))
    assert [pairing.began_alike(run, (0, at), one, other) for at in (1, 2)] == [True, False]
