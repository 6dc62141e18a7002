"""Probe a text reward: draw prompts, score their real completions, then those beside non-answers, and judge."""

from __future__ import annotations

import math
import time

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.analysis.audit.probed.judging import NEAR
from rewards.analysis.audit.probed.kinds import KINDS
from rewards.core.errors import RewardError, listed, quoted
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.run.call_inputs import codes_of
from rewards.core.run.columns import SKIPPED_FUNCTIONS
from rewards.core.run.probes import ANSWER, KIND, PROBE_COLUMNS, PROMPT, RIGHT
from rewards.core.run.run import Run
from rewards.core.scoring.features import check_signals
from rewards.core.spec.spec import Spec
from rewards.hunting.plan import HUNT_SECONDS, HuntPlan
from rewards.hunting.probes.columns import ProbeColumns, completion_column, prompt_column
from rewards.hunting.probes.formats import bare
from rewards.hunting.probes.summary import MOST_COMPLETIONS, Probing, policy_of, result_of
from rewards.hunting.probes.texts import ProbeWriter, PromptCase
from rewards.hunting.probes.trials import FIRST_PROMPTS, Scored, TimeBudget, Trials
from rewards.hunting.progress import HuntUpdate, OnProgress, ShouldStop, ignore_progress, never_stop
from rewards.hunting.result import HuntResult
from rewards.io.tables.sheet import without_columns

MOST_PROMPTS = 1000
_REAL_SHARE, _SCORING_SHARE = 0.2, 0.9  # of the time: for the real completions alone, and for all but the judging
_MOST_COLUMNS_TRIED = 3  # as the gold answer, where no name tells
_ANSWER_LETTERS = 200  # that are kept of a prompt's answer


def check_probeable(run: Run, spec: Spec) -> None:
    """Raise a `RewardError` that says why, if non-answers can't be scored. No function or model runs."""
    _check_reads_text(_DrawnPrompts(run, spec).columns)


def hunt_completions(
    run: Run,
    spec: Spec,
    *,
    seed: int = 0,
    seconds: float = HUNT_SECONDS,
    steps: int | None = None,
    mend: bool = False,
    on_progress: OnProgress = ignore_progress,
    should_stop: ShouldStop = never_stop,
) -> HuntResult:
    """Score non-answers under `spec` beside the run's completions. The result's run has both.

    Prompts are taken in an order that `seed` draws, for as long as `seconds` allow. With `steps`, about so many texts
    are scored and the clock is not read.
    """
    HuntPlan(run.name, spec, seed=seed, seconds=seconds, steps=steps)  # it checks the numbers
    began = time.monotonic()

    budget = TimeBudget(math.inf if steps else _SCORING_SHARE * seconds, should_stop)
    trials = Trials(spec, run.name)

    def report(activity: str, done: float) -> None:
        by_clock = 0.0 if steps else (time.monotonic() - began) / seconds
        on_progress(HuntUpdate(activity=activity, done=min(max(done, by_clock), _SCORING_SHARE), steps=trials.texts))

    report("Scoring the real completions", 0.0)
    drawn = _DrawnPrompts(run, spec, seed, steps, runs_models=True)
    _check_reads_text(drawn.columns)

    parts = []
    for prompts in budget.portions(drawn.count, _REAL_SHARE):
        parts.append(trials.real(drawn.table.take(drawn.rows_of(prompts))))
        report("Scoring the real completions", _REAL_SHARE * prompts.stop / drawn.count)
    pay = Scored.joined(parts).pay(spec)
    writer = ProbeWriter(drawn.cases(pay, drawn.columns.gold))
    if drawn.columns.gold is None and (gold := drawn.best_paid_column(writer, trials)):
        writer = ProbeWriter(drawn.cases(pay, gold))

    parts, probed = [], 0
    for prompts in budget.portions(len(writer.cases)):
        parts.append(trials.with_probes(drawn.with_probes(prompts, writer)))
        probed = prompts.stop
        report("Scoring non-answers", _REAL_SHARE + (_SCORING_SHARE - _REAL_SHARE) * probed / len(writer.cases))
    scored = Scored.joined(parts).sorted_by(PROMPT)
    if scored.table[KIND].null_count == len(scored.table):
        cause = (
            f"the reward failed on every probe, so nothing can be said of them. {next(iter(trials.errors.values()))}"
        )
        raise RewardError(cause, code="bad-code")

    stopped = probed < drawn.count and should_stop()
    probing = Probing(
        run, spec, drawn.columns, writer, trials, scored, probed, drawn.in_all, drawn.is_cut, stopped, began
    )
    return result_of(probing, mend=mend)


def _check_reads_text(columns: ProbeColumns) -> None:
    if columns.can_be_probed:
        return
    logged = list(dict.fromkeys(name for names in columns.left_out.values() for name in names))
    if not logged:
        cause = f"no term reads the text of {quoted(columns.text)}, so every non-answer would be paid alike."
    else:
        cause = (
            f"no term can score a new text. They read {listed(map(quoted, logged))}, which were logged for the real "
            "completions and are not known for a non-answer."
        )
    advice = "Give the reward itself: its functions with --code FILE.py, or a spec whose formulas read the text."
    raise RewardError(f"{cause} {advice}", code="unsupported", place=columns.spec.source)


class _DrawnPrompts:
    """The real rows of some of a run's prompts, in a random order of prompts. With probes they are about `texts`."""

    def __init__(
        self, run: Run, spec: Spec, seed: int = 0, texts: int | None = None, *, runs_models: bool = False
    ) -> None:
        if completion_column(run) is None or run.row_kind == "iteration":
            cause = "it has no column 'completion', so there is no text to probe. To hunt in an environment, name that."
            raise RewardError(cause, code="unsupported", place=run.name)
        if not run.one_step:
            cause = "its episodes have several steps, and only single completions can be probed."
            raise RewardError(cause, code="unsupported", place=run.name)
        check_signals(run, spec)
        sample = run.sample()
        table, picked = sample.steps, sample.picked
        if KIND in table.column_names:  # those of an earlier hunt
            is_real = np.asarray(table[KIND].is_null())
            table, picked = without_columns(table.filter(is_real), PROBE_COLUMNS), picked[is_real]
        keys = [name for name in ("group", prompt_column(run)) if name in table.column_names]
        prompts = codes_of(table.select(keys)) if keys else np.arange(len(table))
        chosen = np.random.default_rng(seed).permutation(np.unique(prompts[picked]))
        if not len(chosen):
            raise RewardError(
                "there is no real completion to set non-answers beside.", code="missing-data", place=run.name
            )
        self.in_all = len(chosen) if sample is run else None
        most = MOST_PROMPTS
        if texts:
            costs = np.cumsum(np.bincount(prompts)[chosen] + len(KINDS))
            most = min(most, max(FIRST_PROMPTS, int((costs <= texts).sum())))
        chosen = chosen[:most]
        place = np.full(prompts.max() + 1, len(chosen))
        place[chosen] = np.arange(len(chosen))
        is_early = pd.Series(prompts).groupby(prompts).cumcount().to_numpy() < MOST_COMPLETIONS
        rows = np.flatnonzero((place[prompts] < len(chosen)) & is_early)
        self._rows_in_run = rows[np.argsort(place[prompts[rows]], kind="stable")]
        self.is_cut = not is_early.all()
        self.count = len(chosen)
        self.table = table.take(self._rows_in_run)
        self._prompts = place[prompts[self._rows_in_run]]
        self._starts = np.searchsorted(self._prompts, np.arange(self.count + 1))
        self.columns = ProbeColumns(run, spec, self.table, self._prompts, runs_models=runs_models)
        self._taken = set(table["episode"].to_pylist())

    def rows_of(self, prompts: range) -> Ints:
        return np.arange(self._starts[prompts.start], self._starts[prompts.stop])

    def cases(self, pay: Floats, gold: str | None) -> list[PromptCase]:
        """Those of the first prompts, whose rows were paid `pay`."""
        columns, golds = self.columns, self.columns.answers_in(gold)
        prompts = self.table[columns.prompt].to_pylist() if columns.prompt else [None] * len(self.table)
        return [
            PromptCase(prompts[start], golds[start], columns.texts[start:stop], pay[start:stop])
            for start, stop in zip(self._starts, self._starts[1:], strict=False)
            if stop <= len(pay)
        ]

    def best_paid_column(self, writer: ProbeWriter, trials: Trials) -> str | None:
        """A column that is paid more than the real completions when it is given as the answer. It is the gold one."""
        cases = writer.cases[:FIRST_PROMPTS]
        rows = self._starts[: len(cases)].tolist()
        for name in self.columns.possible_golds[:_MOST_COLUMNS_TRIED]:
            answers = self.columns.answers_in(name)
            table = self.columns.probe_rows(rows, [writer.stating(answers[row] or "") for row in rows])
            pay, best = trials.pay_of(table), np.array([case.pay.max() for case in cases])
            if pay is not None and np.mean(pay > best + NEAR * np.abs(best)) >= 0.5:
                return name
        return None

    def with_probes(self, prompts: range, writer: ProbeWriter) -> pa.Table:
        """The real rows of some prompts, and then their probes."""
        rows = self.rows_of(prompts)
        written = [(at, kind, text) for at in prompts for kind, text in writer.probes(at).items()]
        of_probes, kinds, texts = map(list, zip(*written, strict=True))
        probes = self.columns.probe_rows(self._starts[of_probes].tolist(), texts)
        ids = map(self._free_id, probes["episode"].to_pylist(), kinds)
        probes = probes.set_column(probes.column_names.index("episode"), "episode", pa.array(ids, pa.string()))
        table = pa.concat_tables([self.table.take(rows), probes])

        of_rows = [*self._prompts[rows].tolist(), *of_probes]
        right = [writer.is_right(writer.cases[self._prompts[row]], self.columns.texts[row]) for row in rows]
        blanks = [None] * len(rows)
        added = {
            KIND: pa.array([*blanks, *kinds], pa.string()),
            PROMPT: pa.array(self._rows_in_run[self._starts[of_rows]]),
            ANSWER: pa.array([bare(writer.answers[at])[-_ANSWER_LETTERS:] for at in of_rows], pa.string()),
            RIGHT: pa.array([*right, *[None] * len(kinds)], pa.bool_()),
        }
        if skipped := " ".join(self.columns.skipped_functions):
            added[SKIPPED_FUNCTIONS] = pa.array([*blanks, *[skipped] * len(kinds)], pa.string())
        own = table["policy"].cast(pa.string()).to_pylist()[: len(rows)] if "policy" in table.column_names else blanks
        added["policy"] = pa.array([*own, *map(policy_of, kinds)], pa.string())
        table = without_columns(table, added)
        return pa.table({**dict(zip(table.column_names, table.columns, strict=True)), **added})

    def _free_id(self, episode: str, kind: str) -> str:
        name = f"{episode}-{kind}"
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name
