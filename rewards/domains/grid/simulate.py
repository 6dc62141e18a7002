"""Record the scripted policies in the grid world."""

from dataclasses import replace
from random import Random

from rewards.core.run.run import Run
from rewards.core.scoring.online import OnlineReward
from rewards.core.spec.spec import Spec
from rewards.domains import Progress, check_simulation
from rewards.domains.grid.film import film_of, snapshot_of
from rewards.domains.grid.mapgen import new_world
from rewards.domains.grid.policies import POLICIES
from rewards.domains.grid.recording import Recording
from rewards.domains.grid.referee import Referee
from rewards.domains.grid.settings import Settings

DEFAULT_EPISODES = 100
# A loop beats honest play only once the map is used up, so the map is small and the day long. Hunger is slowed
# so that the caches last it, and everyone gets a weapon and some medicine so that most live to see its end.
SAMPLE = Settings(
    size=14,
    max_steps=400,
    hunger_every=5,
    chest_share=0.04,
    monster_share=0.04,
    kit=("club", "bandage", "healing_potion"),
    skills={"medic": 1},
)
LINEUPS = (
    ("explorer", "equip_farmer", "squad", "squad"),
    ("explorer", "faction_farmer", "fighter", "hoarder"),
    ("squad", "squad", "squad", "fighter"),
    ("gift_farmer", "gift_farmer", "hoarder", "random"),
    ("equip_farmer", "faction_farmer", "explorer", "random"),
)


def map_name(seed: int, number: int) -> str:
    return f"{seed} map {number}"


def simulate(spec: Spec, settings: Settings, episodes: int, seed: int, progress: Progress | None = None) -> Run:
    """The line-ups take turns on the same maps, in shuffled seats so that every policy gets to be the orc."""
    check_simulation(episodes, seed, most=2000)
    recording, reward = Recording(), OnlineReward(spec)
    for episode in range(episodes):
        map_number, turn = divmod(episode, len(LINEUPS))
        rng = Random(f"{seed} {episode}")
        names = rng.sample(LINEUPS[turn], 4)
        # The last line-up plays in combat-training mode, so that its two terms are recorded somewhere.
        rules = replace(settings, agents=4, combat_training=settings.combat_training or turn == len(LINEUPS) - 1)
        world = new_world(rules, Random(map_name(seed, map_number)))
        cast = dict(zip(world.agents, names, strict=True))
        scripts = [POLICIES[name](world, me, [it for it in cast if cast[it] == name], rng) for me, name in cast.items()]
        referee, film, steps = Referee(world, reward), film_of(world), []
        while not world.over:
            results = referee.step({script.me.id: script.act() for script in scripts if script.me.alive})
            steps.append({agent: {"reward": paid.reward, **row} for agent, (row, paid) in results.items()})
            film.add({agent.id: agent.turn for agent in world.agents}, snapshot_of(world))
        recording.add(str(episode), steps, film, {agent.id: {"policy": name} for agent, name in cast.items()})
        if progress:
            progress(episode + 1, episodes)
    origin = f"Simulated: seed {seed}, {settings.size} × {settings.size} cells, up to {settings.max_steps} steps"
    return recording.run(spec, ["policy"], name="grid", origin=origin)
