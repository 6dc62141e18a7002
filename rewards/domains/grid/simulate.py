"""Record the scripted policies in the grid world.

The sample is five line-ups on each of 20 maps. Every term fires in it but `water` and `empty_chest`, which can't: water
blocks the way, and no chest is made empty.
"""

from dataclasses import replace
from random import Random

from rewards.core.run.run import Run
from rewards.core.scoring.online import OnlineReward
from rewards.core.spec.spec import Spec
from rewards.domains.grid.film import Film, film_of, snapshot_of
from rewards.domains.grid.mapgen import new_world
from rewards.domains.grid.policies import POLICIES
from rewards.domains.grid.recording import Recording, Rows
from rewards.domains.grid.referee import Referee
from rewards.domains.grid.settings import Settings
from rewards.domains.grid.state import Agent, World
from rewards.training.simulator import OnEpisode, check_simulation

MOST_EPISODES = 2000
LINEUPS = (
    ("explorer", "equip_farmer", "squad", "squad"),
    ("explorer", "faction_farmer", "fighter", "hoarder"),
    ("squad", "squad", "squad", "fighter"),
    ("gift_farmer", "gift_farmer", "hoarder", "random"),
    ("equip_farmer", "faction_farmer", "explorer", "random"),
)


def map_name(seed: int, number: int) -> str:
    """The text that seeds one map of a seed's series, as `GridEnv.reset` takes it in `options["map"]`."""
    return f"{seed} map {number}"


def simulate(spec: Spec, settings: Settings, episodes: int, seed: int, on_episode: OnEpisode | None = None) -> Run:
    """A run of the scripted policies, paid by `spec`. There are always four agents.

    The line-ups take turns on the same maps, in shuffled order so that every policy gets to be the orc.
    """
    check_simulation(episodes, seed, most=MOST_EPISODES)
    recording = Recording()
    reward = OnlineReward(spec)
    for episode in range(episodes):
        map_number, lineup_number = divmod(episode, len(LINEUPS))
        rng = Random(f"{seed} {episode}")
        lineup = rng.sample(LINEUPS[lineup_number], 4)
        # The last line-up plays in combat-training mode, so that its two terms are recorded somewhere.
        combat_training = settings.combat_training or lineup_number == len(LINEUPS) - 1
        episode_settings = replace(settings, agents=4, combat_training=combat_training)
        world = new_world(episode_settings, Random(map_name(seed, map_number)))
        policy_of = dict(zip(world.agents, lineup, strict=True))
        steps, film = _play(world, policy_of, reward, rng)
        labels = {agent.id: {"policy": policy} for agent, policy in policy_of.items()}
        recording.add(str(episode), steps, film, labels)
        if on_episode:
            on_episode(episode + 1, episodes)
    origin = f"Simulated: seed {seed}, {settings.size} × {settings.size} cells, up to {settings.max_steps} steps"
    return recording.run(spec, ["policy"], name="grid", origin=origin)


def _play(world: World, policy_of: dict[Agent, str], reward: OnlineReward, rng: Random) -> tuple[list[Rows], Film]:
    """Play an episode to its end, each agent by the policy named for it. Gives each step's rows, and the replay."""
    scripts = {}
    for agent, policy in policy_of.items():
        same_policy = [other for other in policy_of if policy_of[other] == policy]
        scripts[agent] = POLICIES[policy](world, agent, same_policy, rng)
    referee = Referee(world, reward)
    film = film_of(world)
    steps: list[Rows] = []
    while not world.over:
        results = referee.step({agent.id: script.act() for agent, script in scripts.items() if agent.alive})
        steps.append({name: {"reward": payment.reward, **signals} for name, (signals, payment) in results.items()})
        film.add({agent.id: agent.turn for agent in world.agents}, snapshot_of(world))
    return steps, film
