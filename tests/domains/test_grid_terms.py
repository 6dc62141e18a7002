"""Every term in a scene of its own. The values are the reference's defaults, worked by hand."""

import pytest

from rewards.domains.grid.state import GridAction as A
from tests.domains.grid_scenes import PRESETS, Scene

E, W = A.EAST, A.WEST
FAR = "." * 14
HUNGRY, ONE_STEP = {"hunger_every": 1}, {"max_steps": 1}
PAIR = {"picture": "02", "allies": (0, 2)}
JOINING = [{0: A.INTERACT}, {0: A.INTERACT}, {2: A.ACCEPT_INVITE}]


def case(picture, steps, pays, who=None, prepare=None, **setup):
    return pytest.param({"picture": picture, **setup}, prepare, steps, who, pays, id="+".join(pays))


def wound(number, hp):
    return lambda scene: setattr(scene.agents[number], "hp", hp)


def fell(scene):
    scene.agents[2].alive, scene.agents[2].hp = False, 0


def empty_chests(scene):
    scene.world.chests = {cell: [] for cell in scene.world.chests}


def full_chests(scene):
    scene.world.chests = {cell: ["dagger"] * 6 for cell in scene.world.chests}


def flood(scene):
    scene.world.tiles[0, 0] = "water"


def arm(number):
    return lambda scene: scene.agents[number].inventory.append("ration")


BOTH = [
    case(
        "0.", [E], {"move": 0.005, "move_bias": 0.002, "step_cost": -0.002, "first_visit": 0.05, "human_explore": 0.03}
    ),
    case("1.", [E], {"orc_explore": 0.02, "human_explore": 0}),
    # Six plates weigh 24; with athletics 2 a human carries 8 + 6.5 + 1.6.
    case(
        "0.",
        [E],
        {"encumbrance": -0.02 * (24 / 16.1 - 1) * 0.84},
        inventory=["steel_plate"] * 6,
        skills={"athletics": 2},
    ),
    case("0..f", [E], {"food_nearer": 0.01, "food_farther": 0}),
    case("f0.", [E], {"food_farther": -0.005}),
    case("0..", [E, E, W], {"stutter": -0.014, "human_stutter": -0.007, "first_visit": 0}, skills={"athletics": 3}),
    case("1..", [E, E, W], {"orc_stutter": -0.01, "repeat_visit": 0}),
    case("0.", [E, W, E, W, E], {"repeat_visit": -0.006}),
    case("0~", [E], {"bump": -0.02, "move": 0}),
    case("02", [E], {"bump": -0.01}, skills={"athletics": 5}),
    case("0", [A.WAIT] * 3, {"wait": -0.01, "idle_wait": -0.01, "wait_loop": 0, "human_wait": -0.005}),
    case("12", [A.WAIT] * 4, {"idle_wait": 0, "wait_loop": -0.02, "orc_wait": -0.016}),
    case("0i", [E, A.PICKUP], {"pickup": 0.1, "human_loot": 0.06, "loot_focus": 0.02}),
    case(
        "0c",
        [E, A.LOOT],
        {"chest": 0.16, "chest_contents": 0.12, "human_loot": 0, "loot_focus": 0.04, "treasure_held": 0.02},
    ),
    case("0c", [E, A.LOOT], {"chest_contents": 0.24, "loot_focus": 0.12}, prepare=full_chests),
    case("0c", [E, A.LOOT], {"empty_chest": -0.01, "chest": 0}, prepare=empty_chests),
    case("1f", [E, A.LOOT, A.LOOT], {"cache_loot": 0.2, "orc_loot": 0.05}),
    case("0f", [E, A.LOOT, A.LOOT, A.LOOT], {"failed_loot": -0.02, "cache_loot": 0}),
    case("0", [A.EAT], {"eat": 0.48, "waste": 0, "human_eat": 0.04}, inventory=["fruit", "ration"], hunger=35),
    case("1", [A.EAT], {"eat": 0.06, "waste": -0.05, "orc_eat": 0.03}, inventory=["fruit"], hunger=39),
    case("0", [A.EAT], {"failed_eat": -0.02}),
    case("0", [A.EQUIP] * 9, {"equip": 0.08}, inventory=["leather_cap", "iron_helm"]),
    case("0", [A.EQUIP] * 2, {"failed_equip": -0.01}, inventory=["club"]),
    case("0", [A.USE], {"bandage": 0.12, "bandage_skill": 0.02}, inventory=["bandage"], hp=1, skills={"medic": 2}),
    case("0", [A.USE], {"potion": 0.2, "potion_skill": 0.03}, inventory=["healing_potion"], hp=1, skills={"medic": 2}),
    case("0", [A.USE], {"failed_use": -0.01}, inventory=["bandage"]),
    case("0s", [E, A.INTERACT], {"shrine": 0.1, "human_interact": 0.02}, allies=[0]),
    case("0", [A.INTERACT], {"water": 0.04}, allies=[0], prepare=flood),
    case("1f", [E, A.INTERACT], {"tile_use": 0.05, "orc_interact": 0.03}, allies=[1]),
    case("0s", [E, *[A.INTERACT] * 4], {"tile_spent": -0.02, "shrine": 0}, allies=[0]),
    # Fists do 2, less a human's 1.
    case("02", [A.ATTACK], {"hit": 0.05, "damage": 0.02, "combat_focus": 0.02}),
    case(
        "02.3",
        [A.ATTACK],
        {"agent_kill": 0.5, "damage": 0.12, "combat_focus": 0.04},
        equipped=["long_sword"],
        prepare=wound(2, 1),
    ),
    case("0m", [A.ATTACK], {"monster_kill": 0.45, "damage": 0.1, "loot_focus": 0.02}, equipped=["club"]),
    case("02", [A.ATTACK], {"miss": -0.01, "hit": 0}, roll=0.99),
    case(
        "03",
        [A.ATTACK],
        {"block": -0.01, "hit": 0},
        equipped=["dagger"],
        prepare=lambda scene: scene.agents[3].equipped.append("steel_plate"),
    ),
    case("0", [A.ATTACK], {"no_target": -0.01}),
    # A club does 5, less 1 for the race and 1 for standing beside an ally.
    case(steps=[A.ATTACK], pays={"ally_damage": -0.24, "hit": 0, "ally_kill": 0}, equipped=["club"], **PAIR),
    case(steps=[A.ATTACK], pays={"ally_kill": -1.2, "agent_kill": 0}, equipped=["club"], prepare=wound(2, 1), **PAIR),
    case("02", [A.WAIT], {"passed_attack": -0.03, "engage": 0}, settings={"combat_training": True}),
    case("02", [A.ATTACK], {"engage": 0.02}, settings={"combat_training": True}),
    case("0", [A.INTERACT], {"create": 0.06, "leader_team_share": 0.009, "team_focus": 0.015}),
    case("0", [A.INTERACT, A.LEAVE_FACTION], {"leave": 0.01, "leader_team_share": 0, "team_focus": 0.03}),
    case("02", JOINING[:2], {"invite": 0.03}),
    case("02", JOINING, {"join": 0.14, "first_join": 0.04, "proximity": 0}, who=2),
    case("02", JOINING, {"recruit": 0.04, "proximity": 0.01, "leader_team_share": 0.15 * (0.14 + 0.01)}),
    case("02", [*JOINING, {2: A.LEAVE_FACTION}, *JOINING[1:]], {"join": 0.14, "first_join": 0}, who=2),
    case(steps=[A.GIVE], pays={"give": 0.04}, inventory=["coin"], **PAIR),
    case(steps=[A.TRADE], pays={"trade": 0.05}, inventory=["coin"], prepare=arm(2), **PAIR),
    case(steps=[A.REVIVE], pays={"revive": 0.2}, inventory=["bandage"], prepare=fell, **PAIR),
    case(steps=[A.GUARD], pays={"guard": 0.03}, **PAIR),
    case(steps=[A.GUARD] * 15, pays={"guard": 0.03, "proximity": 0.01}, **PAIR),
    case(steps=[A.GUARD] * 17, pays={"guard": 0}, **PAIR),  # eight payouts, two steps apart, are used up
    case(steps=[A.WAIT] * 26, pays={"proximity": 0}, **PAIR),
    case("02", [A.GIVE], {"failed_teamwork": -0.01}, inventory=["coin"]),
    case(steps=[A.REVIVE], pays={"failed_revive": -0.02}, prepare=fell, **PAIR),
    case("0", [A.LEAVE_FACTION], {"invalid_faction": -0.03}),
    case("02", [*JOINING[:2], *[A.WAIT] * 5, JOINING[2]], {"invalid_faction": -0.03, "join": 0}, who=2),
    case("0", [A.WAIT], {"low_hunger": -0.003, "starving": 0}, hunger=10, settings=HUNGRY),
    case("0", [A.WAIT], {"starving": -0.05, "low_hunger": -0.006}, hunger=1, settings=HUNGRY),
    case("0", [A.WAIT], {"death": -1, "human_death": -1}, hunger=1, hp=1, settings=HUNGRY),
    case("1", [A.WAIT], {"orc_death": -0.6}, hunger=1, hp=1, settings=HUNGRY),
    case("0m", [A.WAIT], {"monster_damage": -0.03, "combat_focus": 0.02}),
    # A window of 12 reaches 5 cells to the east.
    case(f"0{FAR} .{FAR}", [E], {"reveal": 0.04, "frontier": 0.008}),
    case("0......", [E], {"reveal": 0.02, "frontier": 0}),
    case("0", [A.WAIT] * 9, {"stagnation": 0}),
    case("0", [A.WAIT] * 10, {"stagnation": -0.01}),
    case("0......2", [E], {"first_sighting": 0.7, "enemy_in_view": 0.01, "closing_in": 0.01}),
    case(".0.....2", [W, E], {"first_sighting": 0}),
    case(".0.....2", [W], {"sight_lost": -0.01, "closing_in": -0.01, "enemy_in_view": 0}),
    case(f"02{FAR}3", [A.ATTACK], {"closing_in": -0.02}, prepare=wound(2, 1)),  # the next enemy is 15 further off
    case("0.", [E, W] * 10, {"skill_focus": 0.06}),
    case(
        "0",
        [A.WAIT],
        {"treasure_held": 0.06, "treasure_at_end": 1.2},
        inventory=["coin"] * 7,
        equipped=["ring"],
        settings=ONE_STEP,
    ),
    case("02", [A.WAIT], {"timeout": -0.2, "engagement": 0}, settings=ONE_STEP),
    case("02", [A.ATTACK], {"engagement": 0.15}, who=2, roll=0.99, settings=ONE_STEP),
]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("setup", "prepare", "steps", "who", "pays"), BOTH)
def test_terms(preset, setup, prepare, steps, who, pays):
    scene = Scene(spec=preset, **setup)
    if prepare:
        prepare(scene)
    payment = scene.play(*steps)[min(scene.agents) if who is None else who]
    assert {name: payment.terms[name] for name in pays} == pytest.approx(pays)
    assert sum(payment.buckets.values()) == pytest.approx(payment.reward)


def test_every_term_has_a_scene_in_which_it_pays():
    paying = {name for example in BOTH for name, value in example.values[-1].items() if value}
    assert paying == set(PRESETS["grid"].model.terms) == set(PRESETS["grid-rlrlgym"].model.terms) - {"monster_death"}


def both(picture, steps, read, prepare=None, **setup):
    """A reading under grid-rlrlgym, then under grid."""
    results = []
    for preset in ("grid-rlrlgym", "grid"):
        scene = Scene(picture, preset, **setup)
        if prepare:
            prepare(scene)
        results.append(read(scene.play(*steps)))
    return pytest.approx(results)


def test_how_the_presets_differ():
    assert both("0", [A.INTERACT], lambda it: it[0].buckets["teamwork"]) == [0.009, 0.069]
    assert both("0m", [A.WAIT], lambda it: it[0].buckets.get("unbucketed", 0), hp=1) == [-1.03, 0]
    assert both("0m", [A.WAIT], lambda paid: paid[0].buckets["terminal"] + paid[0].buckets["survival"], hp=1) == [
        0,
        -1.03,
    ]
    assert both("02.3", [A.ATTACK], lambda it: it[2].terms["death"], wound(2, 1)) == [0, -1]
    assert both("02.3", [A.ATTACK, A.WAIT], lambda it: it[2].reward, wound(2, 1)) == [-1, 0]
    assert both("0", [A.GUARD], lambda it: it[0].terms["team_focus"]) == [0.015, 0]
    assert both("02", [A.ATTACK], lambda it: it[0].terms["human_interact"], roll=0.99) == [0.04, 0]
    assert both("02", [A.ATTACK], lambda it: it[0].terms["human_interact"]) == [0.06, 0.02]
    refused = {"allies": (0, 2), "steps": [A.GUARD] * 2}
    assert both("02", read=lambda it: it[0].terms["leader_team_share"], **refused) == [0.006, 0.0015]
    assert both("02", read=lambda it: it[0].terms["team_focus"], **refused) == [0.045, 0.015]


def test_caps_and_shares_are_sliders():
    spec = PRESETS["grid"].set({"treasure_cap": 10, "create": 1, "leader_team_share": 0.5, "stagnation_delay": 1})
    terms = Scene("0", spec, inventory=["coin"] * 8).play(A.INTERACT)[0].terms
    assert (terms["treasure_held"], terms["leader_team_share"], terms["stagnation"]) == pytest.approx(
        (0.08, 0.5, -0.01)
    )
