"""`rewards report`."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rewards.cli import flags

if TYPE_CHECKING:
    from rewards.analysis.comparing.request import CompareRequest
    from rewards.core.run.run import Run
    from rewards.core.spec.spec import Spec
    from rewards.reports.offline.commands import RunSource
    from rewards.reports.story.model import Story

ABOUT = "write one HTML file that explains a reward and works offline"


def describe(parser: ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("paths", nargs="+", metavar="PATH", help=f"{flags.PATH}. Several become one run")
    flags.spec(parser)
    flags.code(parser)
    flags.knobs(parser)
    flags.where(parser)
    parser.add_argument("--baseline", metavar="S", help="the spec to show changes from; default: the run's own")
    compared = "add a section that sets the reward beside S, and beside each other --compare; 'own' is the run's"
    parser.add_argument("--compare", action="append", default=[], metavar="S", help=compared)
    stories = "a story's file, or 'draft'; default: an unchanged sample's own story, or else a draft"
    parser.add_argument("--story", metavar="FILE", help=stories)
    parser.add_argument("--texts", action="store_true", help="include prompts and completions; default: leave them out")
    no_steps = "leave out the per-step data, and so fix the sliders that need it: thresholds, the discount and the like"
    parser.add_argument("--no-step-data", dest="step_data", action="store_false", help=no_steps)
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE.html", help="the file to write")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE.html if it exists")
    flags.read(parser)
    flags.dask(parser)


def run(arguments: Namespace) -> None:
    """Write the report. The output and a story that was named are checked before the work of making it."""
    from rewards.analysis.comparing.comparison import check_count
    from rewards.cli import steps
    from rewards.core.scoring.scoring import score
    from rewards.reports.offline import choosing, document, privacy, writing
    from rewards.reports.story.earlier import default_baseline

    output = arguments.output
    writing.check_output(output, overwrite=arguments.overwrite, how="--overwrite")
    if arguments.compare:
        check_count(1 + len(arguments.compare))
    run, chosen = steps.run_and_original(arguments.paths, arguments)
    original = run.spec if chosen == run.own_spec else chosen
    spec = steps.edited(original, arguments)
    run = steps.narrowed(run, [spec], arguments)
    named = steps.load_spec(arguments.baseline, arguments) if arguments.baseline else None
    baseline = named or default_baseline(run, original)
    steps.tell(score(run, spec).notes)
    if named is None:
        steps.tell(choosing.baseline_notes(baseline, original, how="add --baseline"))
    story = _story(arguments, run, spec, baseline, original)
    source = _source(arguments, chosen)
    compared = _compared(arguments, run, spec)
    step_data: list[str] = []
    page = document.html(
        run,
        spec,
        original,
        baseline,
        story,
        texts=arguments.texts,
        source=source,
        compare=compared,
        step_data=arguments.step_data,
        tell=step_data.append,
    )
    size = writing.write(page, output, overwrite=arguments.overwrite)
    ways = {"no_steps": "add --no-step-data", "with_texts": "add --texts"}
    steps.tell(writing.disclosures(run, step_data, texts=arguments.texts, **ways))
    if privacy.has_texts(run) and not arguments.texts:
        if run.where:
            steps.tell(["The report quotes --where as it was typed, with any texts in it."])
        if any(scene.where and scene.where != run.where for scene in story.scenes):
            steps.tell(["The report quotes its scenes' filters as they were typed, with any texts in them."])
        if document.withheld_specs(run, spec, story, source, compared):
            steps.tell(["So was a spec that quotes texts, without which some of the report's commands can't be run."])
    print(f"Wrote {output} ({size / 1e6:.1f} MB).", file=sys.stderr)


def _story(arguments: Namespace, run: "Run", spec: "Spec", baseline: "Spec", original: "Spec") -> "Story":
    """The story that --story names, or else the default one."""
    from rewards.cli import steps
    from rewards.reports.offline import choosing
    from rewards.workspace import library

    sample = library.ref_for(arguments.paths[0]) if len(arguments.paths) == 1 else ""
    specs, code = (spec, original, baseline), steps.code_of(arguments)
    story = choosing.story(run, specs, arguments.story, code=code, texts=arguments.texts, sample=sample)
    if story.run and not story.run.is_of(sample) and story.run.name != Path(run.name).name:
        steps.tell([f"The story was made on {story.run.name}. Check that its captions hold for this run."])
    steps.tell(choosing.story_notes(run, story, spec))
    return story


def _compared(arguments: Namespace, run: "Run", spec: "Spec") -> "CompareRequest | None":
    """`spec` and the rewards that --compare names; None if it names none."""
    from rewards.analysis.comparing.comparison import names_of
    from rewards.cli import compare, steps
    from rewards.io.options import pairs
    from rewards.reports.offline import choosing

    specs = [spec, *(compare.spec_for(source, run, arguments) for source in arguments.compare)]
    read = {**spec.model.read, **pairs(arguments.read)}
    for other in specs[1:]:
        if not other.model.read.items() <= read.items():
            steps.tell([f"{other.source} has other reader settings than the run is read with here."])
    names = names_of(specs, run)
    if arguments.set or arguments.mute:
        names = [f"{spec.name}, edited", *names_of(specs[1:], run)]
    return choosing.comparison(names, specs)


def _source(arguments: Namespace, chosen: "Spec") -> "RunSource":
    """How the run was opened. The mapping in the file that --spec names is the default for --read."""
    from rewards.io.options import pairs
    from rewards.io.sources import locate
    from rewards.reports.offline.commands import RunSource

    spec_file = chosen if arguments.spec else None
    saved_mapping = spec_file.model.read if spec_file else {}
    source = RunSource.of([locate(path) for path in arguments.paths], {**saved_mapping, **pairs(arguments.read)})
    return replace(source, spec_file=spec_file)
