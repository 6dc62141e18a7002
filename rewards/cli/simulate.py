"""`rewards simulate`. Each domain's own flags come from the settings of its simulator."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from types import NoneType
from typing import TYPE_CHECKING, Any, get_args

from rewards.cli import flags

if TYPE_CHECKING:
    from rewards.training.simulator import Flag, OfferedSetting

ABOUT = "record scripted policies in a built-in environment"


def describe(parser: ArgumentParser) -> None:
    from rewards.training.catalog import simulated_domains, simulator_of
    from rewards.training.simulator import Flag

    parser.add_argument("domain", choices=simulated_domains())
    parser.add_argument("--episodes", type=int, metavar="N", help="default: as many as the sample")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    flags.spec(parser, "the domain's")
    flags.code(parser)
    flags.knobs(parser)
    flags.output_run(parser)
    flags.read(parser)
    for domain in simulated_domains():
        group = parser.add_argument_group(domain)
        for setting in simulator_of(domain).offered(Flag):
            flag = setting.offer
            dest = _dest(domain, setting.name)
            group.add_argument(flag.name, dest=dest, default=setting.default, help=flag.help, **_parsing(setting))


def run(arguments: Namespace) -> None:
    from rewards.cli import steps
    from rewards.core.progress import ProgressPrinter
    from rewards.core.run import storage
    from rewards.core.spec.spec import Spec
    from rewards.io.options import checked, pairs
    from rewards.training.catalog import simulator_of
    from rewards.training.simulator import Flag, Simulation

    storage.check_destination(arguments.output, overwrite=arguments.overwrite)
    domain = arguments.domain
    simulator = simulator_of(domain)
    values = {setting.name: getattr(arguments, _dest(domain, setting.name)) for setting in simulator.offered(Flag)}
    reads_a_file = any(isinstance(value, Path) for value in values.values())
    simulation = Simulation(
        spec=steps.edited(steps.chosen_spec(arguments) or Spec.load(domain), arguments),
        episodes=simulator.sample_episodes if arguments.episodes is None else arguments.episodes,
        seed=arguments.seed,
        on_episode=partial(ProgressPrinter(), "Simulating"),
        on_notes=steps.tell,
        read=checked(pairs(arguments.read)) if reads_a_file else {},
    )
    steps.save(simulator.record(simulator.settings(**values), simulation), arguments)


def _dest(domain: str, setting: str) -> str:
    """Where argparse keeps a setting's value, apart from the command's own arguments and other domains' settings."""
    return f"{domain}.{setting}"


def _parsing(setting: OfferedSetting[Flag]) -> dict[str, Any]:
    """How argparse is to read a setting: as a switch, or as a value of its type. `X | None` is read as X."""
    if setting.annotation is bool:
        return {"action": "store_true"}
    (value_type,) = set(get_args(setting.annotation) or [setting.annotation]) - {NoneType}
    return {"type": value_type, "metavar": setting.offer.metavar or setting.name.upper()}
