"""`rewards audit`."""

from __future__ import annotations

import json
import shutil
import textwrap
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from rewards.cli import flags
from rewards.core.domains import domains
from rewards.core.errors import RewardError, counted

if TYPE_CHECKING:
    from rewards.analysis.audit import Finding
    from rewards.core.run.run import Run
    from rewards.core.spec.spec import Spec

ABOUT = "find bugs and exploits in a reward; exits with 1 if there is an error"
FOUND_A_FAULT = 1


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help=f"{flags.PATH}. Without one, only --spec is checked")
    flags.spec(parser)
    flags.code(parser)
    flags.knobs(parser)
    flags.where(parser)
    parser.add_argument("--format", choices=("table", "json"), default="table")
    parser.add_argument(
        "--fail-on", choices=("error", "warning"), default="error", help="the least severity that exits with 1"
    )
    flags.read(parser)
    flags.dask(parser)


def run(arguments: Namespace) -> int:
    from rewards.analysis.audit import remarks
    from rewards.analysis.audit.engine import finding_of, verdicts
    from rewards.analysis.audit.log_gap import gap_to_log
    from rewards.analysis.audit.subject import Subject
    from rewards.cli import steps

    recorded, spec = _inputs(arguments)
    if recorded is not None:
        recorded = steps.narrowed(recorded, [spec], arguments)
    elif arguments.where:
        raise RewardError("--where picks episodes, so it needs a run or a log.", code="missing-data")
    subject = Subject(recorded, spec)
    all_verdicts = verdicts(subject)
    findings = [finding_of(subject, verdict, all_verdicts) for verdict in all_verdicts if not verdict.silenced]
    if recorded is not None:
        steps.tell((subject.without_probes() or subject).scores.notes)
        if spec != recorded.own_spec and (gap := gap_to_log(subject)):
            steps.tell([gap.sentence])
    steps.tell([*remarks.limits(subject), *remarks.silences(all_verdicts)])
    errors = sum(finding.severity == "error" for finding in findings)
    if arguments.format == "json":
        print(json.dumps({"findings": [finding.as_json() for finding in findings]}, indent=2))
    else:
        for finding in findings:
            print(_described(finding), end="\n\n")
        print(f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}.")
    return FOUND_A_FAULT if errors or (findings and arguments.fail_on == "warning") else 0


def _inputs(arguments: Namespace) -> tuple[Run | None, Spec]:
    """The run, if one was named, and the reward to audit. A lone PATH may be a spec."""
    from rewards.cli import steps

    paths = arguments.paths
    if not paths:
        chosen = steps.chosen_spec(arguments)
        if chosen is None:
            raise RewardError(
                f"give a run or log to audit, or a spec alone with --spec. Try: rewards audit {next(iter(domains()))}",
                code="missing-data",
            )
        return None, steps.edited(chosen, arguments)
    if len(paths) == 1 and not arguments.spec and _names_a_spec(paths[0]):
        return None, steps.edited(steps.load_spec(paths[0], arguments), arguments)
    return steps.run_and_spec(paths, arguments)


def _names_a_spec(path: str) -> bool:
    """A name that is both a sample's and a preset's means the sample."""
    from rewards.core.spec.spec import presets
    from rewards.io.sources import samples

    return path.lower().endswith(".toml") or (path in presets() and path not in samples())


def _described(finding: Finding) -> str:
    """A heading, and under it the message, where to see it and how to fix it, wrapped for the terminal."""
    width = min(shutil.get_terminal_size().columns, 110)
    lines = textwrap.wrap(finding.message, max(width - 2, 40), break_on_hyphens=False, break_long_words=False)
    if finding.evidence:
        lines.append("see: " + "; ".join(evidence.place for evidence in finding.evidence))
    if finding.fix:
        for table, row_ids in finding.fix.order.items():
            lines.append(f"fix: order the rows of {table} as {', '.join(row_ids)}")
        if finding.fix.knobs:
            lines.append(f"fix: {flags.setting_knobs(finding.fix.knobs)}")
    return "\n  ".join([f"{finding.severity}: {finding.rule}", *lines])
