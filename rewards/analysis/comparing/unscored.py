"""Episodes that a reward can't score. Its missing terms count as 0, which beside another reward would pass for pay."""

from collections.abc import Mapping

import numpy as np

from rewards.analysis.audit.subject import joined
from rewards.analysis.names import noun
from rewards.core.errors import counted, listed, quoted
from rewards.core.formula.arrays import Flags
from rewards.core.notes import Note
from rewards.core.run.narrowing import NarrowedRun, unnarrowed
from rewards.core.run.pooling import PooledRun, pooled, unpooled
from rewards.core.run.probes import has_probes, probe_flags
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score

_CODE = "unknown-pay"
NEEDS_CODE = "A logged grader can score a probe only if you give its function with --code."
UNGRADED = f"Hunt's probes were never graded by this reward, so they are left out. {NEEDS_CODE}"


def are_probes_ungraded(scores: Scores) -> bool:
    """Whether the run holds probes, and the reward has no value at all for them, as when it reads a logged grade."""
    run = unpooled(scores.run)
    return has_probes(run) and scores.lacks_values and bool(_Gaps(run, scores).is_blank[probe_flags(run)].all())


def on_common_ground(scored: Mapping[str, Scores]) -> tuple[dict[str, Scores], Note | None]:
    """The scores of one run, narrowed to the episodes on which they can be compared, and a note if any can't.

    The keys are what a sentence calls each reward. Where all of them lack the same, none looks better for it: such
    episodes stay, unless they are probes of which nothing at all is known.
    """
    shown = next(iter(scored.values())).run
    run = unpooled(shown)
    gaps = {name: _Gaps(run, scores) for name, scores in scored.items() if scores.lacks_values}
    if not gaps or run.row_kind == "iteration":
        return dict(scored), None
    unknown = {name: gap.is_unknown & run.picked for name, gap in gaps.items()}
    is_out = np.any(list(unknown.values()), axis=0)
    if len(gaps) == len(scored):
        is_blank = np.array([gap.is_blank for gap in gaps.values()])
        is_alike = is_blank.all(axis=0)
        if has_probes(run):
            lack_the_same = len({frozenset(gap.unprobed) for gap in gaps.values()}) == 1
            is_alike = np.where(probe_flags(run), lack_the_same & ~is_blank.any(axis=0), is_alike)
        is_out &= ~is_alike
    if not is_out.any():
        return dict(scored), None

    unable = [name for name in gaps if (unknown[name] & is_out).any()]
    are_probes = probe_flags(run)[is_out].all()
    terms = dict.fromkeys(term for name in unable for term in (gaps[name].unprobed if are_probes else gaps[name].terms))
    count = counted(int(is_out.sum()), "probe" if are_probes else noun(run))
    text = (
        f"{count} can't be scored by {joined(unable, len(unable))}: there is no value of {listed(map(quoted, terms))}."
    )
    kept = run.picked & ~is_out
    if not kept.any():
        return dict(scored), Note(_CODE, f"{text} That is all of them, so a return of 0 here means unknown.")
    text += " That pay is unknown, and not 0, so they are left out here."
    if are_probes:
        text += f" {NEEDS_CODE}"
    narrowed = NarrowedRun(unnarrowed(run), kept, run.where or "can be scored")
    ground = pooled(narrowed, shown.unit) if isinstance(shown, PooledRun) else narrowed
    return {name: score(ground, scores.spec) for name, scores in scored.items()}, Note(_CODE, text)


def beside_baseline(scores: Scores, baseline: Scores) -> tuple[Scores, Scores, Note | None]:
    """`on_common_ground` for a reward and its baseline."""
    both, note = on_common_ground({"this reward": scores, "the baseline": baseline})
    if note and not scores.lacks_values and both["this reward"] is not scores:
        left_out = scores.run.picked & ~both["this reward"].run.picked
        are_counted = scores.grouped is not None and scores.grouped.counted[left_out].any()
        in_groups = " They still count in this reward's advantages." if are_counted else ""
        note = note._replace(text=f"{note.text}{in_groups} Pin this reward as the baseline to see them.")
    return both["this reward"], both["the baseline"], note


class _Gaps:
    """Where a reward's terms have no value, for each episode and agent of `run`."""

    def __init__(self, run: Run, scores: Scores) -> None:
        self.terms = [term.name for term in scores.spec.program.terms if not term.muted]
        parts = [part for part in scores.plan.parts if part.name in self.terms]
        counts = run.reduce([Query("count", part.missing) for part in parts], scores.spec.knobs)
        is_missing = {part.name: steps == run.layout.lengths for part, steps in zip(parts, counts, strict=True)}
        self.is_blank: Flags = np.full(run.layout.count, bool(parts))  # no term has a value on any step
        for flags in is_missing.values():
            self.is_blank &= flags
        if scores.unexplained is not None:  # what the log paid is known all the same
            self.is_blank &= score(run, scores.spec).matrix[:, -1] == 0
        self.unprobed: list[str] = []  # the terms that were logged for real completions, and are known for no probe
        self.is_unknown = self.is_blank
        if has_probes(run):
            is_probe = probe_flags(run)
            self.unprobed = [name for name, flags in is_missing.items() if flags[is_probe].all() and not flags.all()]
            self.is_unknown = self.is_blank | (is_probe & bool(self.unprobed))
