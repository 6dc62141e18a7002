"""The columns of a table of completions whose texts a verifier reads, and which so must stay as they are written.

Prompts and completions keep their white space, and a chat becomes plain text. Columns named like `answer`, `solution`,
`ground_truth` or `gts` stay text, unless a CSV file has only plain numbers in them.
"""

import re
from collections.abc import Iterable

import pyarrow as pa

from rewards.core.code.chats import chat_text
from rewards.core.run.columns import leaf

COMPLETIONS = ("completion", "output", "response")
PROMPTS = ("prompt", "input")
_ANSWER = re.compile(r"gts|(\w+_)?(answers?|solutions?|ground_truth|gold|target|reference)|data_source", re.IGNORECASE)
_OF_DATASET = ("gts/", "extra_info/", "reward_model/")  # verl's fields


def holds_completions(columns: Iterable[str]) -> bool:
    """Whether a table with these columns is one of a language model's completions."""
    names = {name.strip().lower() for name in columns}
    return "completion" in names or {"input", "output"} <= names or {"prompt", "response"} <= names


def is_dataset_field(column: str) -> bool:
    """Whether a column is what verl hands to a reward function, and not what one returned."""
    return column == "gts" or column.startswith(_OF_DATASET)


def is_answer(column: str) -> bool:
    """Whether a column of a table of completions is named like what they are checked against."""
    return is_dataset_field(column) or bool(_ANSWER.fullmatch(leaf(column)))


def meant_as_text(columns: list[str]) -> list[str]:
    """In a table of completions, the columns whose texts are no arrays even if they read like some."""
    if not holds_completions(columns):
        return []
    return [name for name in columns if name.lower() in (*PROMPTS, *COMPLETIONS) or is_answer(name)]


def is_chat(kind: pa.DataType) -> bool:
    """Whether a column of this type holds a list of messages in each cell."""
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind)
    return bool(is_list and pa.types.is_struct(kind.value_type) and "content" in kind.value_type.names)


def with_chats_as_text(table: pa.Table) -> pa.Table:
    """`table` with prompts and completions that are chats as plain text."""
    for position, field in enumerate(table.schema):
        if field.name.lower() in (*PROMPTS, *COMPLETIONS) and is_chat(field.type):
            texts = [None if cell is None else chat_text(cell) for cell in table[field.name].to_pylist()]
            table = table.set_column(position, field.name, pa.array(texts, pa.string()))
    return table
