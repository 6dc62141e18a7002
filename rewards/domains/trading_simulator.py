"""The trading domain's settings, and its way to record its scripted policies.

This stands beside the `trading` folder because importing anything in there imports Gymnasium, to register the
environment, and the Runs page draws its form from these settings.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel

from rewards.core.notes import as_note
from rewards.training.simulator import Flag, FormField, Simulation, Simulator

if TYPE_CHECKING:
    from rewards.core.run.run import Run


class TradingOptions(BaseModel):
    """`TradingEnv`'s keyword arguments, with a file of bars in place of its `days`."""

    bars: Annotated[Path | None, Flag("--bars", "your own minute bars, instead of random days", "FILE")] = None
    capital: Annotated[float, Flag("--capital", "default: %(default)g", "AMOUNT")] = 10_000.0
    spread: Annotated[
        float,
        Flag("--spread", "bid-ask spread in premium; default: %(default)g"),
        FormField("Bid-ask spread", low=0.0, high=1.0, step=0.01),
    ] = 0.01
    hard_stop: Annotated[
        bool,
        Flag("--hard-stop", "close any position that is down 15%%"),
        FormField("Hard stop at −15%"),
    ] = False


def _record(options: TradingOptions, simulation: Simulation) -> "Run":
    from rewards.domains.trading.bars import read_bars
    from rewards.domains.trading.env import TradingEnv
    from rewards.domains.trading.simulate import simulate

    days, notes = read_bars(options.bars, simulation.read) if options.bars else ([], [])
    simulation.on_notes([as_note(note).text for note in notes])
    env = TradingEnv(
        simulation.spec, capital=options.capital, spread=options.spread, hard_stop=options.hard_stop, days=days
    )
    return simulate(env, simulation.episodes, simulation.seed, simulation.on_episode, notes)


# Each of the seven policies trades 28 days in the sample, and 10 from the form.
SIMULATOR = Simulator(TradingOptions, _record, sample_episodes=7 * 28, form_episodes=7 * 10)
