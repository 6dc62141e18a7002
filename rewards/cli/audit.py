"""`rewards audit`."""

from __future__ import annotations

import json
import shlex
import shutil
import textwrap
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from rewards.cli import flags
from rewards.core.errors import RewardError, counted

if TYPE_CHECKING:
    from rewards.analysis.audit import Finding
    from rewards.core.run.run import Run
    from rewards.core.spec.spec import Spec

ABOUT = "find bugs and exploits in a reward; exits with 1 if there is an error"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help=f"{flags.PATH}. Without one, only --spec is checked")
    flags.spec(parser)
    flags.knobs(parser)
    parser.add_argument("--format", choices=("table", "json"), default="table")
    flags.read(parser)
    flags.dask(parser)


def run(arguments: Namespace) -> int:
    from rewards.analysis.audit.engine import finding_of, verdicts
    from rewards.analysis.audit.subject import Subject
    from rewards.cli import steps

    subject = Subject(*_inputs(arguments))
    found = verdicts(subject)
    findings = [finding_of(subject, it, found) for it in found if not it.silenced]
    steps.tell(subject.notes)
    steps.tell(f"The spec silences {it.rule.id}: {it.silenced.why}" for it in found if it.silenced)
    errors = sum(it.severity == "error" for it in findings)
    if arguments.format == "json":
        print(json.dumps({"findings": [it.as_json() for it in findings]}, indent=2))
    else:
        for finding in findings:
            print(_described(finding), end="\n\n")
        print(f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}.")
    return int(errors > 0)


def _inputs(arguments: Namespace) -> tuple[Run | None, Spec]:
    from rewards.cli import steps
    from rewards.core.spec.spec import Spec, presets
    from rewards.io.sources import samples

    source, paths = arguments.spec, arguments.paths
    specs = presets().keys() - set(samples())
    if not source and len(paths) == 1 and (paths[0] in specs or paths[0].lower().endswith(".toml")):
        source, paths = paths[0], []
    if paths:
        return steps.run_and_spec(paths, arguments)
    if not source:
        raise RewardError("give a run or log to audit, or a spec alone with --spec. Try: rewards audit trading")
    return None, steps.edited(Spec.load(source), arguments)


def _described(finding: Finding) -> str:
    width = min(shutil.get_terminal_size().columns, 110)
    lines = textwrap.wrap(finding.message, max(width - 2, 40), break_on_hyphens=False, break_long_words=False)
    if finding.evidence:
        lines.append("see: " + "; ".join(it.place for it in finding.evidence))
    if finding.fix:
        lines += [f"fix: order the rows of {table} as {', '.join(ids)}" for table, ids in finding.fix.order.items()]
        if knobs := finding.fix.knobs:
            lines.append("fix: " + " ".join(f"--set {shlex.quote(f'{name}={it!r}')}" for name, it in knobs.items()))
    return "\n  ".join([f"{finding.severity}: {finding.rule}", *lines])
