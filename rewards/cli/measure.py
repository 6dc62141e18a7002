"""`rewards measure`, the text domain's own command."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rewards.cli import flags
from rewards.domains.text.choices import CURVATURE, E5, GPT2, Choices, Detector

ABOUT = "measure a table of original and completion texts with real models"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    model_help = "a name or folder; default: %(default)s"
    parser.add_argument("--language-model", default=GPT2, metavar="MODEL", help=model_help)
    parser.add_argument("--encoder", default=E5, metavar="MODEL", help=model_help)
    parser.add_argument(
        "--detector",
        action="append",
        metavar="D",
        help="curvature (the default), MODEL:AI_LABEL or column:NAME. Repeat it, with =WEIGHT, for an ensemble",
    )
    parser.add_argument("--calibrate", type=Path, metavar="FILE", help="fit the curvature to texts labelled is_ai")
    parser.add_argument("--rescale-similarity", action="store_true", help="use StealthRL's (cosine + 1) / 2")
    parser.add_argument("--note", action="append", default=[], metavar="TEXT", help="keep a remark with the run")
    flags.output_run(parser)
    flags.read(parser)


def run(arguments: Namespace) -> None:
    from rewards.cli import steps
    from rewards.core.errors import RewardError
    from rewards.core.progress import ProgressPrinter
    from rewards.core.run import storage
    from rewards.domains.text import reader as text_table
    from rewards.io.options import checked, pairs

    storage.check_destination(arguments.output, overwrite=arguments.overwrite)
    read = checked(pairs(arguments.read))
    detectors = tuple(Detector.parse(text) for text in arguments.detector or [CURVATURE])
    if arguments.calibrate and all(detector.kind != CURVATURE for detector in detectors):
        raise RewardError(
            "--calibrate fits the curvature detector, which is not among the detectors.", code="bad-value"
        )
    labelled = text_table.read_labelled(arguments.calibrate, {}) if arguments.calibrate else ()
    choices = Choices(arguments.language_model, arguments.encoder, detectors, arguments.rescale_similarity, labelled)
    run = text_table.measure_file(arguments.file, choices, read, ProgressPrinter(), str(arguments.file), arguments.note)
    steps.tell(run.notes)
    steps.save(run, arguments)
