"""`rewards simulate`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rewards.cli import flags

if TYPE_CHECKING:
    from rewards.core.run.run import Run
    from rewards.core.spec.spec import Spec

ABOUT = "record scripted policies in a built-in environment"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("domain", choices=("trading", "grid"))
    parser.add_argument("--episodes", type=int, metavar="N", help="default: as many as the sample")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    flags.spec(parser, "the domain's")
    flags.knobs(parser)
    flags.output_run(parser)
    flags.read(parser)
    trading = parser.add_argument_group("trading")
    trading.add_argument("--bars", type=Path, metavar="FILE", help="your own minute bars, instead of random days")
    trading.add_argument("--capital", type=float, default=10_000.0, metavar="AMOUNT", help="default: 10000")
    trading.add_argument("--spread", type=float, default=0.01, help="bid-ask spread in premium; default: 0.01")
    trading.add_argument("--hard-stop", action="store_true", help="close any position that is down 15%%")
    grid = parser.add_argument_group("grid")
    grid.add_argument("--size", type=int, default=14, metavar="N", help="cells a side; default: 14")
    grid.add_argument("--steps", type=int, default=400, metavar="N", help="the step limit; default: 400")


def run(arguments: Namespace) -> None:
    from rewards.cli import steps
    from rewards.core.run import storage
    from rewards.core.spec.spec import Spec

    storage.check_destination(arguments.output, overwrite=arguments.overwrite)
    reward = steps.edited(Spec.load(arguments.spec or arguments.domain), arguments)
    steps.save({"trading": _trading, "grid": _grid}[arguments.domain](reward, arguments), arguments)


def _trading(reward: "Spec", arguments: Namespace) -> "Run":
    from rewards.cli import steps
    from rewards.domains.trading import TradingEnv
    from rewards.domains.trading.bars import read_bars
    from rewards.domains.trading.simulate import DEFAULT_EPISODES, simulate
    from rewards.io.options import checked, pairs

    days, notes = read_bars(arguments.bars, checked(pairs(arguments.read))) if arguments.bars else ([], [])
    steps.tell(notes)
    env = TradingEnv(
        reward, capital=arguments.capital, spread=arguments.spread, hard_stop=arguments.hard_stop, days=days
    )
    episodes = DEFAULT_EPISODES if arguments.episodes is None else arguments.episodes
    return simulate(env, episodes, arguments.seed, partial(steps.Progress(), "Simulating"), notes)


def _grid(reward: "Spec", arguments: Namespace) -> "Run":
    from rewards.cli import steps
    from rewards.domains.grid.simulate import DEFAULT_EPISODES, SAMPLE, simulate

    settings = replace(SAMPLE, size=arguments.size, max_steps=arguments.steps)
    episodes = DEFAULT_EPISODES if arguments.episodes is None else arguments.episodes
    return simulate(reward, settings, episodes, arguments.seed, partial(steps.Progress(), "Simulating"))
