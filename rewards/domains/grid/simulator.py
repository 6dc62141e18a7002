"""The grid's settings that commands and forms offer, and its way to record its scripted policies."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel

from rewards.domains.grid.settings import SAMPLE
from rewards.training.simulator import Flag, FormField, Simulation, Simulator

if TYPE_CHECKING:
    from rewards.core.run.run import Run


class GridOptions(BaseModel):
    """Some of the fields of `Settings`. The others stay as they are in the sample."""

    size: Annotated[
        int,
        Flag("--size", "cells a side; default: %(default)s", "N"),
        FormField("Map size", low=7, high=50),
    ] = SAMPLE.size
    max_steps: Annotated[
        int,
        Flag("--steps", "the step limit; default: %(default)s", "N"),
        FormField("Step limit", low=1, high=2000, step=50),
    ] = SAMPLE.max_steps
    monster_share: Annotated[
        float,
        FormField("Monsters", low=0.0, high=0.4, step=0.01, help="The share of walkable cells that start with one."),
    ] = SAMPLE.monster_share


def _record(options: GridOptions, simulation: Simulation) -> "Run":
    from rewards.domains.grid.simulate import simulate

    settings = replace(SAMPLE, **options.model_dump())
    return simulate(simulation.spec, settings, simulation.episodes, simulation.seed, simulation.on_episode)


# Each of the five line-ups plays on 20 maps in the sample, and on 2 from the form.
SIMULATOR = Simulator(GridOptions, _record, sample_episodes=5 * 20, form_episodes=5 * 2)
