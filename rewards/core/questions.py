"""What a reader asks when a log leaves something open. The answer is a reader setting: `--read KEY=VALUE`."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from rewards.core.errors import ErrorCode, RewardError, listed
from rewards.core.notes import Note

if TYPE_CHECKING:
    import pyarrow as pa

PREVIEW_ROWS = 20
_MOST_FLAGS = 4  # of more choices, the values are listed after one flag


class Choice(NamedTuple):
    """One answer: a value for the question's key, what it means, and any other settings that go with it."""

    value: str
    label: str = ""
    also: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Question:
    """A doubt that one setting settles. Make it with `ask`, then raise its `error` or keep its `note`."""

    text: str
    key: str
    choices: tuple[Choice, ...] = ()  # none if the answer has to be typed
    preview: "pa.Table | None" = field(default=None, compare=False)

    def settings(self, choice: Choice) -> dict[str, str]:
        """The reader settings that give this answer."""
        return {self.key: choice.value, **dict(choice.also)}

    def flags(self, choice: Choice) -> str:
        """The same, as they are typed in a shell."""
        return " ".join(f"--read {shlex.quote(f'{key}={value}')}" for key, value in self.settings(choice).items())

    @property
    def sentence(self) -> str:
        """The question, and the flag to add for each answer."""
        if not self.choices:
            return f"{self.text} Add --read {self.key}=VALUE."
        if len(self.choices) > _MOST_FLAGS:
            values = listed((choice.value for choice in self.choices), 30)
            return f"{self.text} Add --read {self.key}=NAME, with one of: {values}."
        answers = [self.flags(choice) + (f" ({choice.label})" if choice.label else "") for choice in self.choices]
        return f"{self.text} Add {' or '.join(answers)}."

    def error(self, code: ErrorCode = "ambiguous") -> RewardError:
        """To raise, when the log can't be opened without the answer."""
        return RewardError(self.sentence, code=code, question=self)

    def note(self, code: str) -> Note:
        """To keep with a run that did open: a doubt, or a suggestion that the user may accept."""
        return Note(code, self.sentence, question=self)


def ask(
    text: str, key: str, choices: Iterable[str | Choice] | Mapping[str, str] = (), preview: "pa.Table | None" = None
) -> Question:
    """A question whose answer is the setting `key`. `choices` are values, or labels by value.

    The Runs page shows the first rows of `preview` with a question that stops the opening.

    >>> question = ask("Is 1,250 over a thousand?", "decimal", {"point": "yes", "comma": "no"})
    >>> print(question.error())
    Is 1,250 over a thousand? Add --read decimal=point (yes) or --read decimal=comma (no).
    """
    if isinstance(choices, Mapping):
        offered = [Choice(value, label) for value, label in choices.items()]
    else:
        offered = [Choice(choice) if isinstance(choice, str) else choice for choice in choices]
    if preview is not None:  # a copy, since a slice would keep the whole table alive
        preview = preview.take(list(range(min(len(preview), PREVIEW_ROWS)))) if len(preview) else preview
    return Question(text, key, tuple(offered), preview)
