"""The reader of tables with a row for each training iteration: trainers' progress files, and trackers' exports.

`table_signs` tells such a table, and `table_histories` lays it out. Here a doubt becomes a note or a question.
"""

from dataclasses import replace

from rewards.core.errors import quoted
from rewards.core.notes import Note
from rewards.core.questions import Choice, ask
from rewards.io.building import Log
from rewards.io.options import Options
from rewards.io.reader import Reader, ReaderSetting, Source
from rewards.io.readers.curves.iterations import curves_log
from rewards.io.readers.curves.names import total_rank
from rewards.io.readers.curves.table_histories import histories_in, is_trainers_state
from rewards.io.readers.curves.table_signs import (
    axis_rises,
    claims_table,
    could_be_steps,
    is_only_a_mean,
    is_sampled_by_the_clock,
    names_show_curves,
    update_figures,
)
from rewards.io.readers.curves.updates import with_batches_averaged
from rewards.io.readers.row_kinds import what_a_row_is, whether_updates
from rewards.io.readers.unnamed_reward import unnamed_curve
from rewards.io.tables.sheet import Sheet


def _doubt_of_history(sheet: Sheet, options: Options) -> Note | None:
    """It takes two kinds of figure, since a learner may log its loss at each step, as it does its epsilon.

    With fewer, a curve still shows each row as it was logged, if there is an axis to draw it along.
    """
    figures = update_figures(sheet, options)
    question = whether_updates(figures[0], sheet.table)
    if not axis_rises(sheet, options):
        raise question.error()
    if len(figures) > 1 and not sheet.column(["epsilon", "eps"]):
        return None
    text = f"Each row is drawn as a point on a curve, and none is summed. {question.text}"
    return replace(question, text=text, preview=None).note("rows-assumed")


def _unnamed_log(source: Source, options: Options, columns: Options) -> Log:
    """`columns` says which is the `step` and which the `reward`."""
    step, reward = columns["step"], columns["reward"]
    table = source.sheet.table.rename_columns({reward: "reward"} | ({step: "step"} if step.isdecimal() else {}))
    along = {**options, "step": "step" if step.isdecimal() else step}
    log = curves_log(histories_in(replace(source.sheet, table=table), along), options, source.name, "Training curves")
    text = f"No column is named as the reward, so {quoted(reward)} is taken for it, along {quoted(step)}."
    if "rows" in options:
        return log.with_closing_note(Note("column-assumed", text))
    as_return = Choice("episodes", "no, a whole episode", (("reward", reward),))
    return log.with_closing_note(ask(f"{text} Is a row a point on a curve?", "rows", [as_return]).note("rows-assumed"))


def _read(source: Source, options: Options) -> Log:
    sheet = with_batches_averaged(source.sheet)
    if sheet is not source.sheet:
        return curves_log(histories_in(sheet, options, source.name), options, source.name, "Training curves")
    if columns := unnamed_curve(sheet, options, source.name):
        return _unnamed_log(source, options, columns)
    is_by_figures = "rows" not in options and not (names_show_curves(source) or is_only_a_mean(sheet, options))
    is_by_the_clock = is_by_figures and is_sampled_by_the_clock(sheet, options)
    doubt = _doubt_of_history(sheet, options) if is_by_figures and not is_by_the_clock else None
    origin = "A trainer's state" if is_trainers_state(sheet) else "Training curves"
    log = curves_log(histories_in(sheet, options, source.name), options, source.name, origin)
    if doubt:
        return log.with_closing_note(doubt)
    if is_by_the_clock:
        text = "Rewards come several steps of training apart, so each row is taken as a point on a curve."
        return log.with_closing_note(what_a_row_is(text, or_iterations=True).note("rows-assumed"))
    if "rows" not in options and not names_show_curves(source) and is_only_a_mean(sheet, options):
        ranks = {name: rank for name in sheet.table.column_names if (rank := total_rank(name)) is not None}
        mean = min(ranks, key=ranks.__getitem__)
        text = (
            f"The reward is logged only as a mean, {quoted(mean)}, so a row is taken as a point on a curve. Is it one?"
        )
        as_return = Choice("episodes", f"no, an episode that returned {mean}", (("reward", mean),))
        return log.with_closing_note(ask(text, "rows", [as_return]).note("rows-assumed"))
    if "rows" in options or not could_be_steps(sheet):
        return log
    why = "The table has an optimiser's figures" if is_by_figures else "The reward is named as a mean"
    text = f"{why}, so a row is taken as a training iteration. Is it one step of an episode?"
    return log.with_closing_note(ask(text, "rows", {"steps": "steps of an episode"}).note("rows-assumed"))


PROGRESS = Reader(
    "training curves",
    names_show_curves,
    _read,
    claims=claims_table,
    settings={
        "curve": ReaderSetting("which curve gives the rows: training or evaluation", ("training", "evaluation")),
        "seconds": ReaderSetting("Isaac Lab's max_episode_length_s"),
    },
    about="A table of training curves: `progress.csv`, `trainer_state.json` or a tracker's export",
)
