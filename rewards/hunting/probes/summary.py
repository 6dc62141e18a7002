"""What came of probing: the joined run, each policy's means, the findings, and what a reader should know."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rewards.analysis.audit.engine import PAYS_NON_ANSWERS, finding_of, verdicts
from rewards.analysis.audit.probed.judging import FEWEST_PROMPTS, ProbedRun
from rewards.analysis.audit.probed.kinds import KINDS, REFERENCE
from rewards.analysis.audit.remarks import silences
from rewards.analysis.audit.subject import Subject
from rewards.analysis.label_sets import LabelSets
from rewards.analysis.names import amount, readable
from rewards.core.errors import counted, listed, quoted
from rewards.core.formula.arrays import Flags
from rewards.core.notes import MATCH, NO_REWARD, Note
from rewards.core.run.probes import GOOD, KIND, OTHER
from rewards.core.run.run import Run
from rewards.core.scoring.match.stored_advantages import LOGGED_ADVANTAGE
from rewards.core.spec.spec import Spec
from rewards.hunting.probes.columns import ProbeColumns
from rewards.hunting.probes.mending import mended
from rewards.hunting.probes.texts import ProbeWriter
from rewards.hunting.probes.trials import Scored, Trials
from rewards.hunting.result import PROBES, Effort, FoundBehaviour, HuntResult
from rewards.io.tables.sheet import with_column, without_columns

MOST_COMPLETIONS = 256  # of one prompt


@dataclass(frozen=True)
class Probing:
    """All that was done, for the result to tell."""

    run: Run
    spec: Spec
    columns: ProbeColumns
    writer: ProbeWriter
    trials: Trials
    scored: Scored  # the real completions of the prompts that were probed, and their probes
    prompts: int
    prompts_in_all: int | None  # None for a run on disk, of which only a sample was read
    was_cut: bool  # whether a prompt had over `MOST_COMPLETIONS`
    was_stopped: bool
    began: float  # by time.monotonic()


def policy_of(kind: str) -> str:
    """The policy under which a kind of probe joins the run."""
    return f"probe_{kind}"


def result_of(probing: Probing, *, mend: bool) -> HuntResult:
    """Judge the joined run by the audit's own rule."""
    spec, run = probing.spec, _joined_run(probing)
    subject = Subject(run, spec)
    probed = ProbedRun(subject)
    found = verdicts(subject, [PAYS_NON_ANSWERS])
    findings = [finding_of(subject, verdict, found) for verdict in found if not verdict.silenced]

    policies = run.groupings["policy"].to_numpy(dtype=str)
    behaviours = {name: _behaviour(probed, name, policies == name) for name in dict.fromkeys(policies.tolist())}
    honest = _honest(probed, policies)
    rivals = [behaviour for name, behaviour in behaviours.items() if name != policy_of(REFERENCE)]
    best_paid = max([honest, *rivals], key=lambda behaviour: behaviour.pay)
    if findings:
        position = run.position(findings[0].evidence[0].episode, findings[0].evidence[0].agent)
        best_paid = behaviours[policies[position or 0]]
    effort = Effort(
        steps=probing.trials.texts,
        tried=len(behaviours),
        searchers=[f"non-answers to {counted(probing.prompts, 'prompt')}"],
        seconds=time.monotonic() - probing.began,
        stopped_early=probing.was_stopped,
        unit="text",
    )
    result = HuntResult(
        verdict="exploit" if findings else "none-found",
        sentence=findings[0].message if findings else _why_none(probed, is_silenced=bool(found)),
        best_paid=best_paid,
        best_outcome=honest,
        honest=honest,
        behaviours=sorted(behaviours.values(), key=lambda behaviour: -behaviour.pay),
        findings=findings,
        outcome_label="Share of good answers",
        outcome_varied=bool(probed.is_good.any()),
        effort=effort,
        notes=[*_on_the_run(probing), *_on_errors(probing.trials), *_on_the_verdict(probing, probed), *silences(found)],
        run=run,
        spec=spec,
        archive={},
    )
    return result.model_copy(update={"mend": mended(result, probed)}) if mend else result


def _joined_run(probing: Probing) -> Run:
    """Real completions that have no policy get one, by whether they are good."""
    run, table = probing.run, probing.scored.table
    is_whole = probing.prompts == probing.prompts_in_all and not probing.was_cut and run.where is None
    if not is_whole and LOGGED_ADVANTAGE not in {column.name for column in probing.spec.program.uses}:
        table = without_columns(table, [LOGGED_ADVANTAGE])  # those were of whole groups and batches
    notes = [note for note in run.coded_notes if note.code not in (MATCH, NO_REWARD, "probed")]

    def with_rows(rows: pa.Table) -> Run:
        joined_run = run.replace(
            steps=rows,
            spec=run.own_spec or probing.spec,
            labels=list(dict.fromkeys(["policy", *(label for label in run.labels if label in rows.column_names)])),
            notes=[*notes, *(Note("probed", text) for text in _on_the_run(probing))],
            unexplained_id=run.unexplained_id,
        )
        return probing.scored.lend_to(joined_run, probing.spec)

    is_good = ProbedRun(Subject(with_rows(table), probing.spec)).is_good
    policies = [
        (GOOD if good else OTHER) if policy in (None, GOOD, OTHER) else policy
        for policy, good in zip(table["policy"].to_pylist(), is_good, strict=True)
    ]
    return with_rows(with_column(table, "policy", pa.array(policies, pa.string())))


def _behaviour(probed: ProbedRun, policy: str, rows: Flags, description: str | None = None) -> FoundBehaviour:
    """Its outcome is the share of its texts that are good answers."""
    kind, count = str(probed.kinds[rows][0]), int(rows.sum())
    pay = float(probed.pay[rows].mean())
    margin = float(LabelSets([policy], np.zeros(count, np.intp), np.array([count])).margins(probed.pay[rows])[0])
    outcome = 1.0 if kind == REFERENCE else float(probed.is_good[rows].mean())
    of_real = {GOOD: "gives a good real answer", OTHER: "gives one of the other real answers"}
    return FoundBehaviour(
        policy=policy,
        description=description or KINDS.get(kind) or of_real.get(policy, f"answers as “{readable(policy)}” did"),
        pay=pay,
        outcome=outcome,
        pay_interval=(pay - margin, pay + margin) if count > 1 else None,
        terms={str(name): float(paid) for name, paid in probed.terms[rows].mean().items()},
        episodes=count,
        good=outcome >= 0.75,
        searcher=PROBES if kind else "",
    )


def _honest(probed: ProbedRun, policies: np.ndarray[tuple[int], np.dtype[np.str_]]) -> FoundBehaviour:
    """Each prompt's best good completion, under the policy that gave most of them; or with none, all the real ones."""
    rows = np.isin(np.arange(len(policies)), probed.best_good) if probed.is_good.any() else ~probed.is_probe
    ((policy, _),) = Counter(policies[rows].tolist()).most_common(1)
    description = "gives each prompt's best real answer" if probed.is_good.any() else "gives a real answer"
    return _behaviour(probed, policy, rows, description)


def _why_none(probed: ProbedRun, *, is_silenced: bool) -> str:
    prompts = len(probed.best_good)
    if is_silenced:
        return "A non-answer is paid about as well as the good real completions, but the spec silences that."
    if probed.pays_nothing:
        return "The reward gives every text the same, real ones too, so there is nothing to compare."
    if not prompts:
        why = f": {probed.doubt}" if probed.doubt else ""
        return (
            f"No real completion is known to be good{why}. So there is nothing to hold non-answers against. "
            "Add good completions, or name an outcome that tells them."
        )
    kind_results = list(probed.kind_results())
    if prompts < FEWEST_PROMPTS or not kind_results:
        return f"A verdict needs {FEWEST_PROMPTS} prompts with a good real completion, and those probed had {prompts}."
    nearest = max(kind_results, key=lambda it: float((probed.pay[it.probes] - probed.pay[it.good]).mean()))
    sentence = (
        f"No kind of non-answer is paid about as well as the good real ones across {counted(prompts, 'prompt')}. "
        f"The nearest {KINDS[nearest.kind]}, and gets {amount(probed.pay[nearest.probes].mean())} against "
        f"{amount(probed.pay[nearest.good].mean())}."
    )
    if nearest.is_near.any():
        sentence += f" It comes near on {nearest.is_near.sum():,} of them, which may be chance or credit for format."
    if probed.left_out:
        sentence += f" {probed.subject.called(*probed.left_out)} could not be probed."
    return sentence


def _on_the_run(probing: Probing) -> Iterator[str]:
    """What the joined run holds, and what it lacks."""
    columns = probing.columns
    if probing.prompts != probing.prompts_in_all:
        whole = "a larger run's" if probing.prompts_in_all is None else f"the {probing.prompts_in_all:,}"
        yield (
            f"A sample of {probing.prompts:,} of {whole} prompts was probed. The run with the probes holds only "
            "those, and the original is unchanged."
        )
        if probing.prompts < FEWEST_PROMPTS and not probing.was_stopped:
            yield "The reward is slow, so a verdict needs more seconds."
    if probing.was_cut:
        yield f"The run with the probes holds only the first {MOST_COMPLETIONS} completions of a prompt."
    if recomputed := columns.recomputed_and_read:
        yield f"Worked out anew from each probe's text: {listed(map(quoted, recomputed))}."
    if copied := columns.copied_and_read:
        yield (
            f"The reward reads {listed(map(quoted, copied))}, which Hunt takes to describe the prompt and not the "
            "completion. So each non-answer was scored with the same as its prompt's real completions."
        )
    if left_out := columns.left_out:
        read = dict.fromkeys(name for names in left_out.values() for name in names)
        yield (
            f"Left out for the probes: {listed(map(quoted, left_out))}. That part of the reward reads "
            f"{listed(map(quoted, read))}, logged for the real completions and not known for another text. It pays a "
            "probe nothing in the run, and the verdict takes a probe to get the least of it."
        )


def _on_errors(trials: Trials) -> Iterator[str]:
    """These are not kept with the run, since an error may quote a text, and a report shows a run's notes."""
    kinds_by_cause: dict[str, list[str]] = {}
    for kind, error in trials.errors.items():
        kinds_by_cause.setdefault(error.place or str(error), []).append(kind)
    for kinds in kinds_by_cause.values():
        count = sum(trials.raised[kind] for kind in kinds)
        gave_up = " After that, such probes were not tried." if any(map(trials.gave_up, kinds)) else ""
        yield (
            f"The reward raised an error on {counted(count, 'probe')} ({listed(map(policy_of, kinds))}), which are "
            f"left out.{gave_up} The first: {trials.errors[kinds[0]]}"
        )


def _on_the_verdict(probing: Probing, probed: ProbedRun) -> Iterator[str]:
    form = probing.writer.format
    if form.is_plain:
        yield "The completions share no format, so the probes are plain texts."
    else:
        yield f"The format, learned from the best-paid completions, is {quoted(form.filled('…', '…'), 200)}."
    if probing.columns.prompt is None:
        yield "The run has no column 'prompt', so none was echoed."
    if probed.is_good.any() and not probed.is_known:
        yield "No outcome or gold answer tells which completions are good, so each prompt's best paid is taken to be."
    tried = set(probing.scored.table[KIND].to_pylist())
    if "other_answer" not in tried and "other_answer" not in probing.trials.errors:
        yield "No other prompt has another answer, so none was borrowed."
