"""`rewards report`."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rewards.cli import flags

if TYPE_CHECKING:
    from rewards.core.spec.spec import Spec
    from rewards.reports.offline.commands import RunSource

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
    from rewards.cli import compare, steps
    from rewards.core.errors import located
    from rewards.core.files import atomic
    from rewards.core.scoring.scoring import score
    from rewards.reports.offline import document, privacy
    from rewards.reports.story import catalog, drafting
    from rewards.reports.story.model import Story
    from rewards.workspace import library
    from rewards.workspace.drafts import supplied

    output = arguments.output
    document.check_output(output, overwrite=arguments.overwrite, how="--overwrite")
    if arguments.compare:
        check_count(1 + len(arguments.compare))
    run, chosen = steps.run_and_original(arguments.paths, arguments)
    original = run.spec if chosen == run.own_spec else chosen
    spec = steps.edited(original, arguments)
    run = steps.narrowed(run, [spec], arguments)
    own = run.own_spec and supplied(run.own_spec, steps.code_of(arguments))
    baseline = steps.load_spec(arguments.baseline, arguments) if arguments.baseline else own or original
    steps.tell(score(run, spec).notes)
    if arguments.spec and not arguments.baseline and baseline != original:
        steps.tell([f"Changes are shown from the run's own reward, {baseline.name}. For another, add --baseline."])
    sample = library.ref_for(arguments.paths[0]) if len(arguments.paths) == 1 else ""
    story_ref = arguments.story or catalog.default_ref(sample, run, spec, baseline)
    story = drafting.draft(run, spec, baseline) if story_ref == catalog.DRAFT else Story.load(story_ref)
    story = story.with_code(steps.code_of(arguments))
    if arguments.story:
        with located(story_ref):
            document.check(run, story, texts=arguments.texts)
        if story.run and not story.run.is_of(sample) and story.run.name != Path(run.name).name:
            steps.tell([f"The story was made on {story.run.name}. Check that its captions hold for this run."])
    source = _source(arguments, chosen)
    compared = compare.request_beside(spec, run, arguments)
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
    ).encode()
    with atomic(output, overwrite=arguments.overwrite) as scratch:
        scratch.write_bytes(page)
    steps.tell([f"{sentence} To leave it out, add --no-step-data." for sentence in step_data])
    if privacy.has_texts(run) and not arguments.texts:
        steps.tell(["Prompts and completions were left out. To include them, add --texts."])
        if run.where:
            steps.tell(["The report quotes --where as it was typed, with any texts in it."])
        if document.withheld_specs(run, spec, story, source, compared):
            steps.tell(["So was a spec that quotes texts, without which some of the report's commands can't be run."])
    print(f"Wrote {output} ({len(page) / 1e6:.1f} MB).", file=sys.stderr)


def _source(arguments: Namespace, chosen: "Spec") -> "RunSource":
    """How the run was opened. The mapping in the file that --spec names is the default for --read."""
    from rewards.io.options import pairs
    from rewards.io.sources import locate
    from rewards.reports.offline.commands import RunSource

    spec_file = chosen if arguments.spec else None
    saved_mapping = spec_file.model.read if spec_file else {}
    source = RunSource.of([locate(path) for path in arguments.paths], {**saved_mapping, **pairs(arguments.read)})
    return replace(source, spec_file=spec_file)
