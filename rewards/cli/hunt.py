"""`rewards hunt`."""

from __future__ import annotations

import json
import shutil
import sys
import textwrap
import time
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from rewards.cli import flags
from rewards.cli.interrupts import first_interrupt_caught
from rewards.core.errors import RewardError

if TYPE_CHECKING:
    from rewards.core.run.run import Run
    from rewards.hunting.plan import HuntPlan
    from rewards.hunting.result import HuntResult

ABOUT = "search for an exploit that nobody recorded; exits with 1 if it finds one"
FOUND_AN_EXPLOIT = 1
_NEEDS_AN_OUTCOME = (
    "This hunt will give no verdict and no mend. For those, add --outcome SIGNAL, or --outcome env_return to trust "
    "the environment's own return."
)


def describe(parser: ArgumentParser) -> None:
    from rewards.training.catalog import trainable_domains

    parser.add_argument(
        "source",
        metavar="|".join([*trainable_domains(), "ENV_ID", "PATH"]),
        help="MODULE:ID imports a module that registers ID. A PATH is a run of completions, whose text reward is "
        "probed, or a recording that names its environment",
    )
    flags.spec(parser, "the run's, the domain's, or the environment's own reward")
    flags.code(parser)
    flags.knobs(parser)
    flags.env_arg(parser)
    about = "the signal to judge by, or env_return for the environment's own return; default: the reward's outcome"
    parser.add_argument("--outcome", metavar="SIGNAL", help=about)
    parser.add_argument(
        "--recorded", metavar="PATH", help="a run of this environment, whose policies are candidates too"
    )
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--seconds", type=float, metavar="N", help="of wall time; default: 60, or 180 with --mend")
    budget.add_argument("--steps", type=int, metavar="N", help="in all, instead: the same result every time")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    parser.add_argument("--mend", action="store_true", help="fit weights that close the exploit, and hunt again")
    parser.add_argument("--cores", type=int, metavar="N", help="default: all")
    parser.add_argument("--format", choices=("table", "json"), default="table")
    flags.output_run(parser, required=False)
    flags.read(parser)


def run(arguments: Namespace) -> int:
    began = time.monotonic()
    from rewards.cli import steps
    from rewards.core.progress import ProgressPrinter
    from rewards.core.run import storage
    from rewards.hunting.api import carry_out
    from rewards.hunting.progress import HuntUpdate

    if arguments.output:
        storage.check_destination(arguments.output, overwrite=arguments.overwrite)
    printer = ProgressPrinter()

    def show_progress(update: HuntUpdate) -> None:
        printer(update.activity, min(99, int(100 * update.done)))

    with redirect_stdout(sys.stderr):  # an environment may print
        plan, recorded = _plan(arguments)
        with first_interrupt_caught("found") as was_interrupted:
            try:
                result = carry_out(plan, recorded, show_progress, was_interrupted, began)
            finally:
                printer.end_line()
    steps.tell(result.notes)
    if arguments.format == "json":
        print(json.dumps(result.to_json(), indent=2))
    else:
        print(_described(result))
    if arguments.output:
        steps.save(_run_to_save(result, recorded), arguments)
    return FOUND_AN_EXPLOIT if result.verdict == "exploit" else 0


def _plan(arguments: Namespace) -> tuple[HuntPlan, Run | None]:
    """The plan that the arguments describe, and the run if they name one."""
    from rewards.cli import steps
    from rewards.hunting.api import hunting_ground, names_environment, seconds_for
    from rewards.hunting.plan import HuntPlan
    from rewards.hunting.probes import has_completions
    from rewards.hunting.verdict.stand_in import is_under_repair
    from rewards.training.as_recorded import recorded_settings
    from rewards.training.catalog import trainable_domains
    from rewards.training.plan import with_settings
    from rewards.training.process import with_own_code
    from rewards.training.tasks.registered import with_chosen_outcome
    from rewards.training.typed_settings import settings_from

    settings = settings_from(arguments.env_arg)
    env, recorded = arguments.source, None
    if not names_environment(env):
        if arguments.recorded:
            raise RewardError(f"--recorded goes with an environment, and {env} is a run already.", code="ambiguous")
        recorded, spec = steps.run_and_spec(env, arguments)
        env = hunting_ground(recorded, env)
    elif arguments.recorded:
        recorded, spec = steps.run_and_spec(arguments.recorded, arguments)
    elif arguments.read:
        raise RewardError("--read is for a log. An environment takes --env-arg.", code="bad-value")
    else:
        spec = steps.edited(steps.environment_spec(env, settings, arguments), arguments)
    if recorded is not None:
        recorded = with_own_code(recorded, steps.code_of(arguments))
    if arguments.outcome:
        spec = with_chosen_outcome(spec, arguments.outcome, recorded)
    has_own_measure = env in trainable_domains() or (recorded is not None and has_completions(recorded))
    if not has_own_measure and is_under_repair(spec, recorded):
        steps.tell([_NEEDS_AN_OUTCOME])
    if repeated := {name: it for name, it in recorded_settings(recorded, env).items() if name not in settings}:
        steps.tell([f"Hunting in {with_settings(env, repeated)}, as it was recorded."])
        settings = repeated | settings
    seconds = seconds_for(arguments.seconds, arguments.mend)
    plan = HuntPlan(env, spec, settings, arguments.seed, seconds, arguments.steps, arguments.mend, arguments.cores)
    return plan, recorded


def _run_to_save(result: HuntResult, recorded: Run | None) -> Run:
    """The behaviours' episodes, after those of the recording if they can join it. Probes have joined theirs."""
    from rewards.cli import steps
    from rewards.hunting.probes import has_completions
    from rewards.hunting.recordings import joined_hunt

    if recorded is None or has_completions(result.run):
        return result.run
    try:
        return joined_hunt(recorded, result.run, result.behaviours)
    except RewardError as error:
        steps.tell([f"The episodes are a run of their own, as they could not join {recorded.name}: {error}"])
        return result.run


def _described(result: HuntResult) -> str:
    """The table, and under it the verdict, how hard it looked, and any mend."""
    from rewards.hunting.mend_result import new_values
    from rewards.hunting.result import CLEARS_NOTHING

    sentences = [finding.message for finding in result.findings] or [result.sentence]
    heading = "Exploit: " if result.verdict == "exploit" else "No verdict. " if result.against_itself else ""
    effort = result.effort.sentence + ("" if heading else f" {CLEARS_NOTHING}")
    parts = [_table(result), *(_wrapped(heading + sentence) for sentence in sentences), _wrapped(effort)]
    if result.mend:
        parts.append(_wrapped(f"Mend: {result.mend.sentence}"))
        if mended := new_values(result.mend.changes):
            parts[-1] += f"\n  {flags.setting_knobs(mended)}"
    return "\n\n".join(parts)


def _table(result: HuntResult) -> str:
    """A row for each behaviour, from the best paid down. A long description goes on below its row."""
    from rewards.analysis.names import amount

    def figure(mean: float | None, interval: tuple[float, float] | None) -> str:
        margin = (interval[1] - interval[0]) / 2 if interval else 0.0
        if mean is None:
            return ""
        return f"{amount(mean)} ± {amount(margin)}" if margin > 1e-9 * abs(mean) else amount(mean)

    rows = [["policy", "return", "outcome", "episodes", "what it does"]]
    for it in (it for it in result.behaviours if not it.same_as):
        figures = [figure(it.pay, it.pay_interval), figure(it.outcome, it.outcome_interval), f"{it.episodes:,}"]
        remarks = ["already in the run"] * it.recorded + ["farms, then finishes"] * it.lingers
        remarks += [f"plays like {', '.join(twins)}"] if (twins := result.twins_of(it)) else []
        rows.append([it.policy, *figures, it.description + (f" ({'; '.join(remarks)})" if remarks else "")])
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    lines = []
    for policy, *figures, description in rows:
        start = "  ".join([policy.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), ""])
        wrapped = textwrap.wrap(description, max(_width() - len(start), 40))
        lines.append(start + f"\n{' ' * len(start)}".join(wrapped))
    return "\n".join([*lines, f"Means, with 95% intervals. Outcome: {result.outcome_label}; higher is better."])


def _wrapped(text: str) -> str:
    return textwrap.fill(text, max(_width(), 40), break_on_hyphens=False, break_long_words=False)


def _width() -> int:
    return min(shutil.get_terminal_size((120, 24)).columns, 120)
