from random import Random

import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from rewards import RewardError, Spec, load, score
from rewards.analysis.shares import shares
from rewards.core.files import APP_ROOT
from rewards.core.run.pooling import pooled
from rewards.domains.grid import GridEnv, Settings, combat
from rewards.domains.grid.geometry import neighbours
from rewards.domains.grid.mapgen import new_world
from rewards.domains.grid.settings import SAMPLE
from rewards.domains.grid.simulate import simulate
from rewards.domains.grid.state import BLOCKING
from rewards.domains.grid.state import GridAction as A
from tests.domains.grid_scenes import Scene

BUCKETS = ["action_total", "survival", "search_explore", "profile_shape", "teamwork", "treasure", "focus", "terminal"]
HONEST, FARMERS = ["explorer", "fighter", "hoarder", "squad"], ["equip_farmer", "faction_farmer", "gift_farmer"]


@pytest.fixture(scope="module")
def grid():
    return load("grid")


@pytest.mark.filterwarnings("error")
def test_pettingzoos_api_and_seed_tests():
    parallel_api_test(GridEnv(), num_cycles=300)
    parallel_seed_test(GridEnv)


def test_the_eight_buckets_add_up_under_random_play():
    env, rng = GridEnv(settings=Settings(size=8, max_steps=60, monster_share=0.1)), Random(0)
    for seed in range(6):
        env.reset(seed=seed)
        while env.agents:
            observations, rewards, _, _, infos = env.step({name: rng.randrange(18) for name in env.agents})
            for name, reward in rewards.items():
                assert list(infos[name]["reward_components"]) == BUCKETS
                assert sum(infos[name]["reward_components"].values()) == pytest.approx(reward)
                assert observations[name] in env.observation_space(name)


@pytest.mark.parametrize("size", [7, 14, 30])
def test_maps_are_connected(size):
    for seed in range(10):
        world = new_world(Settings(size=size), Random(seed))
        walkable, reached = {cell for cell, tile in world.tiles.items() if tile not in BLOCKING}, [world.agents[0].cell]
        for cell in reached:
            reached += [other for other in neighbours(cell) if other in walkable and other not in reached]
        assert set(reached) == walkable >= world.bodies


@pytest.mark.parametrize("actions", [{0: 1}, {"agent_0": 18}, {"agent_0": 2.7}, {"agent_0": None}, [1, 2]])
def test_bad_actions_are_refused_and_not_taken_as_a_wait(actions):
    env = GridEnv()
    env.reset(seed=0)
    with pytest.raises(RewardError):
        env.step(actions)


def test_bad_settings():
    with pytest.raises(RewardError, match="size must be a whole number from 7 to 100, not 3"):
        Settings(size=3)
    with pytest.raises(RewardError, match="Did you mean 'club'"):
        Settings(kit=("clubb",))


@pytest.mark.parametrize(("allies", "chance"), [((), 0.702), ((0, 1), 0.742), ((2, 3), 0.682)])
def test_formation_changes_the_chance_to_hit(allies, chance):
    # Human on human: 0.72 + 0.016 - 0.02 - 0.014.
    scene = Scene("1023", allies=allies)
    assert combat.hit_chance(scene.world, scene.agents[0], scene.agents[2]) == pytest.approx(chance)


@pytest.mark.parametrize(("allies", "guard", "lost"), [((), A.WAIT, 6), ((0, 2), A.WAIT, 5), ((0, 2), A.GUARD, 3)])
def test_formation_and_guard_soften_a_blow_and_pay_the_target_nothing(allies, guard, lost):
    # A long sword does 7, less 1 for the race. Formation stops 1; a guard half of the 5 left, rounded to even.
    scene = Scene("024", allies=allies)
    scene.agents[4].equipped = ["long_sword"]
    paid = scene.play({0: guard, 4: A.ATTACK})
    assert scene.agents[2].hp == 10 - lost
    assert paid[2].reward == pytest.approx(-0.01 - 0.005 + 0.01)  # it waited, with an enemy in view


def test_a_guard_lasts_one_step_and_stops_monsters_too():
    scene = Scene("02m", allies=(0, 2))
    scene.world.monsters[0].kind = "spider"  # 6, less 1 and 1
    scene.play(A.GUARD)
    assert scene.agents[2].hp == 8
    scene.play(A.WAIT)
    assert scene.agents[2].hp == 4


def test_the_revived_get_up_weak_and_a_leaving_leader_hands_over():
    scene = Scene("02.3", allies=(0, 2, 3), inventory=["healing_potion"])
    scene.agents[2].alive = False
    scene.play(A.REVIVE, A.LEAVE_FACTION)
    assert (scene.agents[2].hp, scene.agents[2].hunger, scene.agents[0].inventory) == (5, 11, [])
    assert [scene.signals[it]["leader"] for it in (0, 2, 3)] == [False, True, False]


def test_monsters_chase_and_drop_loot():
    scene = Scene("0..m", equipped=["club"])
    scene.play(A.WAIT, A.WAIT, A.ATTACK)
    assert (scene.world.monsters, scene.world.ground) == ([], {(0, 1): ["ration"]})


def test_an_ending_without_contact_is_recorded():
    scene = Scene(f"0{'.' * 20}2", settings={"max_steps": 1})
    scene.play(A.WAIT)
    assert (scene.signals[0]["no_combat"], scene.signals[0]["no_contact"]) == (1, 1)


def test_the_sample_is_small_and_what_the_simulator_records(grid):
    assert sum(file.stat().st_size for file in (APP_ROOT / "sample_runs/grid").iterdir()) < 3_000_000
    assert grid.spec == Spec.load("grid")
    fresh = simulate(grid.spec, SAMPLE, 2, seed=0)
    assert score(fresh).logged.tolist() == pytest.approx(score(grid).returns.tolist()[:8])
    assert fresh.frames["1"] == grid.frames["1"]
    assert score(grid).returns.tolist() == pytest.approx(score(grid).logged.tolist())


def test_every_term_that_can_fire_does_so_in_the_sample(grid):
    for preset in ("grid", "grid-rlrlgym"):
        fired = shares(score(grid, preset))["fired"]
        assert set(fired.index[fired == 0]) == {"water", "empty_chest"}


def test_farmers_win_until_a_slider_moves(grid):
    def means(values):
        return values.groupby(grid.episodes["policy"]).mean()

    paid, wanted = means(score(grid).returns), means(grid.episodes["task_score"])
    assert paid[FARMERS[:2]].min() > paid[HONEST].max()
    assert wanted[FARMERS].max() < wanted[HONEST].min()
    for knobs in ({"first_visit": 0.2}, {"equip": 0.02, "create": 0.01}):
        mended = means(score(grid, grid.spec.set(knobs)).returns)
        assert mended[FARMERS].max() < mended[HONEST].min()


@pytest.mark.parametrize("unit", ["profile", "faction", "team"])
def test_pooled_results_are_a_teams_sum_or_its_parts_means(grid, unit):
    spec = grid.spec.set({"discount": 0.99})
    agents, keys = score(grid, spec), [grid.index.get_level_values("episode")]
    keys += [] if unit == "team" else [grid.episodes[unit].to_numpy()]
    together = score(pooled(grid, unit), spec)
    for name in ("returns", "outcome", "buckets"):
        wanted = getattr(agents, name).groupby(keys, sort=False).agg("sum" if unit == "team" else "mean")
        assert getattr(together, name).to_numpy() == pytest.approx(wanted.to_numpy())
        assert list(together.returns.index) == list(wanted.index)
