"""The completions that verl dumps: a file for each training step, with the total as `score`."""

from functools import partial

from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers
from rewards.core.run.run import Run
from rewards.io.building import Inferred, Log
from rewards.io.infer.inferred_spec import infer_spec
from rewards.io.options import Options
from rewards.io.reader import Reader, Source
from rewards.io.readers.llm.completions import completions_run, completions_table, prompt_numbers
from rewards.io.tables.texts import is_dataset_field

_ROLES = {"prompt": ["input"], "completion": ["output"], "reward": ["score"], "batch": ["step"]}
_NOT_TERMS = ("batch", "reward_column")  # validation dumps repeat the score as `reward`
_EPSILON = Note(
    "advantage-rule", "Advantages follow TRL's group rule. verl's differ slightly: its epsilon is 1e-6, not 1e-4."
)


def _read(source: Source, options: Options) -> Log:
    """verl may reorder a batch, so a group is the rows of one step that share an input."""
    table = completions_table(source.sheet, _ROLES, options)
    as_numbers(table["reward"], "score")  # raises at a cell that is no number
    run = completions_run(table, prompt_numbers(table), source, "verl")
    return Log(run, infer=partial(_infer, options=options), closing_notes=[_EPSILON])


def _infer(run: Run, options: Options) -> Inferred:
    candidates = [name for name in run.signals if name not in _NOT_TERMS and not is_dataset_field(name)]
    return infer_spec(run, candidates, options.get("outcome"), options, timed=False)


VERL = Reader(
    "verl",
    matches=lambda source: source.sheet.has("input", "output", "score"),
    read=_read,
    text_columns=("input", "output", "gts"),
    joins_files=True,
)
