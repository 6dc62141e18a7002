"""What a domain is, and how general code finds the built-in ones without naming or importing any."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class FairnessCheck:
    """Two columns for Tune to compare: a signal and the reward, in episodes that have a flag and in the rest."""

    flag: str
    flagged: str  # what to call the episodes whose flag is 1. The chart's summary in group_charts.js says "ESL"
    signal: str
    signal_title: str


@dataclass(frozen=True)
class TextMeasurer:
    """Works out, for new completions, the signals that a domain's runs hold of theirs."""

    columns: tuple[str, ...]
    measure: "Callable[[pa.Table], pa.Table]"  # gives the rows with those columns filled in


@dataclass(frozen=True)
class Domain:
    """A built-in kind of run. It has a sample of the same name in `sample_runs`.

    The parts that hold code are given as "module:name", for `pkgutil.resolve_name`, so that each is imported only
    by the layer that uses it, and only when it does.
    """

    name: str
    title: str
    about: str
    folder: Path  # holds `presets/*.toml`, and perhaps `story.toml`
    readers: tuple[str, ...] = ()  # each an `io.reader.Reader`
    scene: str | None = None  # a `views.scenes.ReplayScene`
    simulator: str | None = None  # a `training.simulator.Simulator`
    task: str | None = None  # a `training.tasks.base.Task`
    agent_kinds: tuple[str, ...] = ()  # labels that an agent keeps for a whole episode, by which agents can be pooled
    agent_alliances: tuple[str, ...] = ()  # the same, for labels whose values mean something only within one episode
    scores_texts: bool = False  # whether an episode is one completion
    measurer: str | None = None  # a function that gives a `TextMeasurer`, or None if its models are not on disk
    fairness: FairnessCheck | None = None  # for any run that has its columns


@cache
def domains() -> Mapping[str, Domain]:
    """The built-in domains by name, in the order in which they are offered."""
    registered: tuple[Domain, ...] = resolve_name("rewards.domains:DOMAINS")
    return {domain.name: domain for domain in registered}
