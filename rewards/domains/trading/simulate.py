"""Record the scripted policies in the trading environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.domains import Progress, check_simulation
from rewards.domains.trading.env import TradingEnv, View
from rewards.domains.trading.ledger import OUTCOMES
from rewards.domains.trading.market import REGIMES
from rewards.domains.trading.policies import POLICIES

DEFAULT_EPISODES = 28 * len(POLICIES)


def open_day(env: TradingEnv, seed: int, day: int) -> tuple[NDArray[np.float32], dict[str, Any], int]:
    """Start one day of a seed's series. Gives the observation, the day's labels, and a seed for its trader."""
    day_seed, policy_seed = np.random.SeedSequence([seed, day]).generate_state(2).tolist()
    options = {"day": day % len(env.days)} if env.days else {"regime": REGIMES[day % len(REGIMES)]}
    observation, start = env.reset(seed=day_seed, options=options)
    return observation, {"regime": start["regime"], "day": day + 1, "seed": day_seed, "finished": True}, policy_seed


def simulate(
    env: TradingEnv, episodes: int, seed: int, progress: Progress | None = None, notes: Sequence[str] = ()
) -> Run:
    """The policies take turns, and each trades the same days, so that luck does not decide their order."""
    check_simulation(episodes, seed, most=20_000)
    tables = []
    for episode in range(episodes):
        day, turn = divmod(episode, len(POLICIES))
        name = list(POLICIES)[turn]
        observation, about, policy_seed = open_day(env, seed, day)
        policy, labels = POLICIES[name](np.random.default_rng(policy_seed)), {"policy": name, **about}
        rows: list[dict[str, Any]] = []
        done = False
        while not done:
            observation, reward, done, _, info = env.step(policy(View(*observation.tolist())))
            del info["reward_components"]
            rows.append({"episode": episode, "step": len(rows), **labels, "reward": reward, **info})
        tables.append(pa.Table.from_pylist(rows))
        if progress:
            progress(episode + 1, episodes)
    settings = f"seed {seed}, capital {env.capital:,.0f}, spread {env.spread:g}"
    origin = f"Simulated: {settings}{', hard stop' * env.hard_stop}{', your own bars' * bool(env.days)}"
    return run_of(tables, env.reward.spec, ["policy"], notes=notes, origin=origin)


def run_of(days: Sequence[pa.Table], spec: Spec, labels: Sequence[str], **details: Any) -> Run:
    steps = pa.concat_tables(days, promote_options="permissive").combine_chunks()
    every = [*labels, "regime", "day"]
    return Run(steps, spec, labels=every, outcomes=OUTCOMES, name="trading", domain="trading", **details)
