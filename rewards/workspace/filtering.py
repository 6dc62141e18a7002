"""The desk's filter: one search for each run, which narrows what every page shows."""

from typing import NamedTuple

from rewards.analysis.search.finding import Matches, find
from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec


class Filtered(NamedTuple):
    """What a filter comes to. One that has a `fault`, or finds nothing, leaves the run whole."""

    run: Run
    matches: Matches | None = None
    fault: RewardError | None = None


def filtered(run: Run, spec: Spec, where: str) -> Filtered:
    """`run` under the filter `where`, which may be empty. It never raises."""
    if not where:
        return Filtered(run)
    try:
        matches = find(where, run, spec)
        matches.check()
    except RewardError as error:
        return Filtered(run, fault=error)
    return Filtered(matches.run, matches)
