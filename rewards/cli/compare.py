"""`rewards compare`.

The run is read once, with the `[read]` tables of all the specs. If two contradict each other, `--read` has to settle
it. The exit code is 0 whatever the findings, and 2 if a reward can't score the run.
"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rewards.cli import flags
from rewards.core.errors import RewardError, quoted, suggest

if TYPE_CHECKING:
    from rewards.core.run.run import Run
    from rewards.core.spec.spec import Spec

ABOUT = "set up to eight rewards side by side on one run"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=f"{flags.PATH}. Several become one run")
    about = f"{flags.SPEC}, 'own' for the run's, or 'code' for that of --code. One alone is compared with the run's own"
    parser.add_argument("--spec", dest="specs", action="append", default=[], metavar="S", help=about)
    flags.code(parser)
    flags.knobs(parser)
    parser.add_argument("--outcome", metavar="NAME", help="the signal to align every reward with; default: its own")
    parser.add_argument("--by", metavar="LABEL", help="the label whose values are ranked; default: the policy")
    parser.add_argument("--per", metavar="UNIT", help="add up an episode's agents: team, team_mean or a label")
    parser.add_argument("--format", choices=("table", "json"), default="table")
    flags.where(parser)
    flags.read(parser)
    flags.dask(parser)


def run(arguments: Namespace) -> None:
    from rewards.analysis.comparing import compare
    from rewards.analysis.comparing.words import OWN_OUTCOMES
    from rewards.cli import steps
    from rewards.core.notes import MATCH
    from rewards.views.compare import terminal

    recorded, specs = _run_and_specs(arguments)
    recorded = steps.narrowed(recorded, specs, arguments)
    comparison = compare(recorded, specs, outcome=arguments.outcome, by=arguments.by, per=arguments.per)
    steps.tell(note.text for note in recorded.coded_notes if note.code != MATCH)
    hint = " To align them all with one signal, add --outcome NAME."
    steps.tell(note.text + (hint if note.code == OWN_OUTCOMES else "") for note in comparison.coded_notes)
    if arguments.format == "json":
        print(json.dumps(comparison.as_json(), indent=2))
    else:
        print(terminal.text(comparison))


def _run_and_specs(arguments: Namespace) -> tuple[Run, list[Spec]]:
    """The run, and the rewards after every flag. A lone reward gets the run's own, unedited, before it."""
    from rewards.analysis.comparing.comparison import check_count
    from rewards.cli import steps
    from rewards.core.scoring.unexplained import with_unexplained
    from rewards.io.options import pairs
    from rewards.workspace.drafts import CODE, OWN

    sources = arguments.specs
    if not sources and not (arguments.code or arguments.set or arguments.mute):
        raise RewardError("name the rewards to compare, each with --spec.", code="missing-data")
    sources = sources or [CODE if arguments.code else OWN]
    check_count(max(len(sources), 2))
    files = {source: steps.load_spec(source, arguments) for source in sources if not _is_a_word(source)}
    saved, read_notes = _saved_mapping(list(files.values()), pairs(arguments.read))
    arguments.read = [*(f"{key}={value}" for key, value in saved.items()), *arguments.read]
    recorded = steps.open_run(arguments.paths, None, arguments)
    steps.tell(read_notes)
    specs = [files.get(source) or spec_for(source, recorded, arguments) for source in sources]
    specs = _edited([with_unexplained(recorded, spec) for spec in specs], arguments)
    if len(specs) > 1:
        return recorded, specs
    if recorded.own_spec is None:
        cause = f"a comparison needs two rewards, and {recorded.name} has none of its own. Add another --spec."
        raise RewardError(cause, code="missing-data")
    steps.tell(["One reward was named, so the run's own stands before it."])
    return recorded, [spec_for(OWN, recorded, arguments), *specs]


def spec_for(source: str, recorded: Run, arguments: Namespace) -> Spec:
    """The reward that a word stands for on a run: its own, that of --code, a preset or a file."""
    from rewards.cli import steps
    from rewards.workspace.drafts import Draft

    if _is_a_word(source):
        return steps.with_models(Draft.open(source, recorded, steps.code_of(arguments)).spec, arguments)
    return steps.load_spec(source, arguments)


def _is_a_word(source: str) -> bool:
    from rewards.workspace.drafts import CODE, OWN

    return source in (OWN, CODE) and not Path(source).is_file()


def _saved_mapping(specs: Sequence[Spec], given: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    """The specs' [read] tables as one, less the settings `given`, and notes on those that only some specs have."""
    holders: dict[str, Spec] = {}
    for spec in specs:
        for key, value in spec.model.read.items():
            first = holders.setdefault(key, spec)
            if key not in given and first.model.read[key] != value:
                raise RewardError(
                    f"{first.source} reads the log with {key}={first.model.read[key]}, and {spec.source} with "
                    f"{key}={value}. A comparison needs one reading: choose it with --read {key}=VALUE.",
                    code="ambiguous",
                )
    saved = {key: spec.model.read[key] for key, spec in holders.items() if key not in given}
    notes = [
        f"The log is read with {key}={value} for every reward, as {holders[key].source} asks."
        for key, value in saved.items()
        if not all(key in spec.model.read for spec in specs)
    ]
    return saved, notes


def _edited(specs: list[Spec], arguments: Namespace) -> list[Spec]:
    """The specs after --set and --mute, each of which acts on every one that has its knob or bucket."""
    from rewards.cli import steps
    from rewards.core.spec.schema import UNEXPLAINED

    knobs = steps.knobs_set(arguments)
    buckets = [[*spec.program.buckets, *([UNEXPLAINED] if spec.unexplained_id else [])] for spec in specs]
    typed = [[knob.strip() for knob in spec.knobs] for spec in specs]
    for kind, names, known in (("knob", list(knobs), typed), ("bucket", arguments.mute, buckets)):
        for name in names:
            lacking = [spec.source for spec, own in zip(specs, known, strict=True) if name not in own]
            if len(lacking) == len(specs):
                hint = suggest(name, (it for own in known for it in own))
                raise RewardError(f"none of the rewards has a {kind} {quoted(name)}.{hint}", code="unknown-name")
            if lacking:
                steps.tell([f"There is no {kind} {quoted(name)} to change in {', '.join(lacking)}."])
    edited = []
    for spec, own_knobs, own_buckets in zip(specs, typed, buckets, strict=True):
        moved = {steps.knob_called(name, spec): value for name, value in knobs.items() if name in own_knobs}
        muted = [name for name in arguments.mute if name in own_buckets]
        edited.append(spec.set(moved).mute([*spec.model.mute, *muted]))
    return edited
