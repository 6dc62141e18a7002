"""What tells a trainer's history from an episode's steps, when both are numbered rows with a reward."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from rewards.core.errors import quoted
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers, is_numeric
from rewards.io.infer.names import is_episode_id, is_length, is_statistic, words
from rewards.io.readers.curves.names import AXES, is_mean, total_rank
from rewards.io.tables.cells.lists import looks_like_lists, parsed_lists
from rewards.io.tables.sheet import Sheet, plain, with_column, without_columns

_OF_A_LOSS = (
    "train|training|eval|val|valid|validation|test|total|mean|avg|average|step|batch|policy|value|actor|critic|pg|vf|v|"
    "pi|q|td|ppo|dpo|grpo|rl|lm|sft|surrogate|function|gradient|model"
)
# What only an optimiser has, by a pattern over a name's words. A stop_loss or a profit_loss is not its loss.
_FIGURES = {
    "loss": re.compile(rf"^(({_OF_A_LOSS}) )*loss(es)?( ({_OF_A_LOSS}))*$"),
    "learning rate": re.compile(r"\b(lr|learning rate)$"),
    "divergence": re.compile(r"\b(approx)?kl\b"),
    "gradient": re.compile(r"\bgrad(ient)? ?norm\b"),
    "entropy": re.compile(r"\bentropy( loss)?$"),
    "clipping": re.compile(r"\bclip ?(frac|fraction|ratio)\b"),
    "value fit": re.compile(r"\bexplained var"),
    "epoch": re.compile(r"^(train )?epoch$"),
    "chosen": re.compile(r"\b(rewards?|logps|logits) chosen$|\bchosen rewards?$"),
    "rejected": re.compile(r"\b(rewards?|logps|logits) rejected$|\brejected rewards?$"),
}
_TELLING_ROWS = 1000  # that show a column to be the mean of another
_OF_A_STEP = frozenset({"action", "actions", "observation", "observations", "obs", "state", "terminal"})


def optimiser_figures(names: Iterable[str]) -> list[str]:
    """Those of `names` that a trainer logs of an update: the first of each kind.

    >>> optimiser_figures(["step", "policy_loss", "value_loss", "objective/kl", "stop_loss", "reward"])
    ['policy_loss', 'objective/kl']
    """
    spelt = {name: " ".join(words(name)) for name in names}
    firsts = (next((name for name in spelt if figure.search(spelt[name])), None) for figure in _FIGURES.values())
    return list(dict.fromkeys(filter(None, firsts)))


def shows_episodes(name: str) -> bool:
    """Whether a column is an episode's id or length, or what one of its steps saw or did.

    >>> [shows_episodes(name) for name in ("game_id", "ep_len", "action_0", "action_std", "completion_length", "steps")]
    [True, True, True, False, False, False]
    """
    own = words(name)
    if not own or is_statistic(name) or plain(name) in AXES:
        return False
    is_of_a_step = own[0] in _OF_A_STEP and not optimiser_figures([name]) and "loss" not in own
    return is_episode_id(name) or is_length(name) or is_of_a_step


def mean_of_batches(sheet: Sheet) -> str | None:
    """The column that is named as the reward's mean, and is that of each row's list of rewards."""
    column = sheet.column(["rewards", "reward"])
    table = sheet.table[:_TELLING_ROWS]
    if column is None or (means := _means(table[column])) is None:
        return None
    named = [name for name in table.column_names if is_mean(name) and total_rank(name) is not None]
    logged = {name: as_numbers(table[name], name) for name in named if is_numeric(table[name].type)}
    return next((name for name in logged if np.allclose(logged[name], means, atol=0.006, equal_nan=True)), None)


def with_batches_averaged(sheet: Sheet) -> Sheet:
    """For rows that are iterations: a number in place of each list of rewards, unless the log has it already."""
    column = sheet.column(["rewards", "reward"])
    if column is None or (means := _means(sheet.table[column])) is None:
        return sheet
    if mean := mean_of_batches(sheet):
        table = without_columns(sheet.table, [column])
        text = f"{quoted(mean)} is the mean of each row's {quoted(column)}, so a row is a batch, shown by its mean."
    else:
        table = with_column(sheet.table, column, pa.array(means, from_pandas=True))
        text = f"Each row's reward is the mean of its list {quoted(column)}."
    return replace(sheet, table=table, notes=(*sheet.notes, Note("batch-means", text)))


def _means(column: pa.ChunkedArray) -> Floats | None:
    """Each list's, with NaN for an empty one. None if the cells are no lists of numbers."""
    lists = parsed_lists(column) if looks_like_lists(column) else column
    if lists is None or not pa.types.is_list(lists.type) or not is_numeric(lists.type.value_type):
        return None
    batches = ([value for value in batch or [] if value is not None] for batch in lists.to_pylist())
    return np.array([sum(batch) / len(batch) if batch else np.nan for batch in batches])
