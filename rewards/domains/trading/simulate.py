"""Record the scripted policies in the trading environment."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rewards.core.notes import Note
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.domains.trading.env import TradingEnv, View
from rewards.domains.trading.ledger import OUTCOMES
from rewards.domains.trading.market import REGIMES
from rewards.domains.trading.policies import POLICIES
from rewards.training.simulator import OnEpisode, check_simulation

MOST_EPISODES = 20_000


class DayStart(NamedTuple):
    """How a trading day began."""

    observation: NDArray[np.float32]
    labels: dict[str, Any]  # columns that hold one value for the whole day
    policy_seed: int  # for a trader that draws random numbers


def open_day(env: TradingEnv, seed: int, day: int) -> DayStart:
    """Reset `env` to one day of a seed's series. The days take the regimes in turn, or else the user's own days."""
    day_seed, policy_seed = np.random.SeedSequence([seed, day]).generate_state(2).tolist()
    options = {"day": day % len(env.days)} if env.days else {"regime": REGIMES[day % len(REGIMES)]}
    observation, info = env.reset(seed=day_seed, options=options)
    labels = {"regime": info["regime"], "day": day + 1, "seed": day_seed, "finished": True}
    return DayStart(observation, labels, policy_seed)


def simulate(
    env: TradingEnv, episodes: int, seed: int, on_episode: OnEpisode | None = None, notes: Sequence[Note | str] = ()
) -> Run:
    """A run of the scripted policies in `env`, with `notes` as its notes.

    The policies take turns, and each trades the same days, so that luck does not decide their order.
    """
    check_simulation(episodes, seed, most=MOST_EPISODES)
    policy_names = list(POLICIES)
    tables = []
    for episode in range(episodes):
        day, turn = divmod(episode, len(policy_names))
        tables.append(_trade_day(env, open_day(env, seed, day), policy_names[turn], episode))
        if on_episode:
            on_episode(episode + 1, episodes)
    return run_of_days(tables, env.reward.spec, ["policy"], notes=notes, origin=origin_of(env, seed))


def _trade_day(env: TradingEnv, start: DayStart, policy_name: str, episode: int) -> pa.Table:
    """Trade the day that has just been opened to its end. Gives a row for each bar."""
    policy = POLICIES[policy_name](np.random.default_rng(start.policy_seed))
    labels = {"policy": policy_name, **start.labels}
    observation = start.observation
    rows: list[dict[str, Any]] = []
    done = False
    while not done:
        observation, reward, done, _, signals = env.step(policy(View(*observation.tolist())))
        del signals["reward_components"]
        rows.append({"episode": episode, "step": len(rows), **labels, "reward": reward, **signals})
    return pa.Table.from_pylist(rows)


def origin_of(env: TradingEnv, seed: int) -> str:
    """How a simulated run was made, with every setting that changes its days."""
    origin = f"Simulated: seed {seed}, capital {env.capital:,.0f}, spread {env.spread:g}"
    if env.hard_stop:
        origin += ", hard stop"
    if env.days:
        origin += ", your own bars"
    return origin


def run_of_days(days: Sequence[pa.Table], spec: Spec, labels: Sequence[str], **details: Any) -> Run:
    """A trading run from a table for each day. Its labels are `labels` and the day's own; `details` go to `Run`."""
    steps = pa.concat_tables(days, promote_options="permissive").combine_chunks()
    all_labels = [*labels, "regime", "day"]
    return Run(steps, spec, labels=all_labels, outcomes=OUTCOMES, name="trading", domain="trading", **details)
