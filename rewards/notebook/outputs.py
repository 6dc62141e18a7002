"""`rewards.report` and `rewards.export`. What the commands print beside their output goes to the logger `rewards`."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path

from rewards.core.errors import RewardError, listed, quoted
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.scoring.unexplained import with_unexplained
from rewards.core.spec.spec import Reward, as_spec
from rewards.io import export as exporting
from rewards.reports.offline import choosing, document, writing
from rewards.reports.story.earlier import default_baseline

_log = logging.getLogger("rewards")


def report(
    run: Run,
    spec: Reward | None = None,
    output: str | os.PathLike[str] = "report.html",
    *,
    baseline: Reward | None = None,
    compare: Mapping[str, Reward] | None = None,
    story: str | os.PathLike[str] | None = None,
    texts: bool = False,
    step_data: bool = True,
    overwrite: bool = False,
) -> Path:
    """Write one HTML file that explains a reward and works offline, as `rewards report` does. Gives its path.

    Changes are shown from `baseline`, by default the run's own reward. `compare` adds a section with these rewards
    beside it, by name. `story` is a story's file or a sample's name; by default one is drafted.

    >>> import rewards
    >>> run = rewards.load("car")
    >>> rewards.report(run, run.spec.set({"discount": 0.99}), "car.html", step_data=False).name
    'car.html'
    """
    if isinstance(spec, str | os.PathLike) and Path(spec).suffix.lower() in writing.SUFFIXES:
        raise RewardError(f"the second argument is the reward. Write output={quoted(str(spec))}.", code="bad-value")
    scores, path = score(run, spec), Path(output).expanduser()
    writing.check_output(path, overwrite=overwrite, how="overwrite=True")
    spec = scores.spec
    own = default_baseline(run, spec)
    original = own if own.program is spec.program else spec
    start = own if baseline is None else as_spec(baseline)
    if baseline is None:
        for sentence in choosing.baseline_notes(start, original, how="pass baseline="):
            _log.warning(sentence)
    named = None if story is None else os.fspath(story)
    told = choosing.story(run, (spec, original, start), named, code=spec.code, texts=texts)
    for sentence in choosing.story_notes(run, told, spec):
        _log.warning(sentence)
    others = compare or {}
    beside = choosing.comparison([spec.name, *others], [spec, *map(as_spec, others.values())])
    in_file: list[str] = []
    page = document.html(
        run, spec, original, start, told, texts=texts, compare=beside, step_data=step_data, tell=in_file.append
    )
    writing.write(page, path, overwrite=overwrite)
    ways = {"no_steps": "pass step_data=False", "with_texts": "pass texts=True"}
    for sentence in writing.disclosures(run, in_file, texts=texts, **ways):
        _log.warning(sentence)
    return path


def export(run: Run | None, spec: Reward | None = None, *, to: str = "python") -> str:
    """The code that gives `spec`, by default the run's own, to a trainer, as `rewards export` prints it.

    The code is first run on some of the run's episodes, and refused if it pays them anything else. With None for the
    run, it is not checked.

    >>> import pandas as pd, rewards
    >>> run = rewards.Run(pd.DataFrame({"speed": [1.0, 2.0]}))
    >>> code = rewards.export(run, rewards.Spec.parse('terms.pace = { formula = "speed", weight = 3 }'))
    >>> exec(code, exported := {})
    >>> exported["reward"]({"speed": 2.0})
    6.0
    """
    if to not in exporting.TARGETS:
        cause = f"there is no export to {quoted(to)}. There are: {listed(exporting.TARGETS)}."
        raise RewardError(cause, code="unknown-name")
    if isinstance(run, Run):
        chosen = with_unexplained(run, as_spec(run.spec if spec is None else spec))
    elif run is None and spec is not None:
        chosen = as_spec(spec)
    else:
        raise RewardError(f"export() takes a run, or None and a spec, not {quoted(run)}.", code="bad-value")
    result = exporting.export(chosen, to, run)
    for note in result.notes:
        _log.warning(note)
    _log.log(logging.INFO if result.check.passed else logging.WARNING, result.check.text)
    return result.code
