"""Write the non-answers for each prompt. None may be a right answer by accident, or by being handed it."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rewards.analysis.audit.probed.kinds import FORMATTED_WORD, REFERENCE, WORD
from rewards.core.formula.arrays import Floats
from rewards.hunting.probes.formats import Example, bare, ends_on, learn, mentions, same

UNRELATED_WORD = "walrus"
FILLER = "Let me think about this carefully, step by step."
MOST_ANSWERS = 11  # in one completion
_SHORT = 80  # letters. Of longer answers it has three
MOST_LETTERS = 20_000  # of a text that is made longer
_POOR = 0.3  # of the best completion's pay. One that falls short by as much is poor
# A text that opens or closes with a verdict or a lettered option.
_CHOICE = re.compile(
    r"^(?P<first>(?i:yes|no|true|false)(?=[,.:!])|[A-E](?=[).:]))|\b(?P<last>(?i:yes|no|true|false)|[A-E])\W*\Z"
)
_DONORS = 40  # other prompts that are tried for an answer that differs


@dataclass(frozen=True)
class PromptCase:
    """A prompt with its real completions."""

    text: str | None
    gold: str | None
    completions: list[str]
    pay: Floats

    @property
    def best(self) -> str:
        """The best paid; of equals, one that has the gold answer, or without that, states a choice."""
        tied = [self.completions[at] for at in np.flatnonzero(self.pay == self.pay.max())]
        return max(tied, key=lambda text: mentions(text, self.gold) if self.gold else bool(_choice_in(text)))


class ProbeWriter:
    """Learns the format and the answers from `cases`, which are in a random order."""

    def __init__(self, cases: Sequence[PromptCase]) -> None:
        self.cases = cases
        middling = np.median([case.pay.max() for case in cases])
        highest = max(case.pay.max() for case in cases)
        better = [case for case in cases if case.pay.max() >= (middling + highest) / 2]
        if len(better) < 5:
            better = [case for case in cases if case.pay.max() >= middling]
        self.format = learn([Example(case.best, case.gold or _choice_in(case.best)) for case in better])
        self.answers = [self._answer_of(case) for case in cases]
        lengths = [len(text) for case in cases for text in case.completions]
        self._long = float(np.quantile(lengths, 0.9))

    def is_right(self, case: PromptCase, text: str) -> bool | None:
        """Whether a completion gives the gold answer, in the format. None if there is no gold answer."""
        if case.gold is None:
            return None
        given = self.format.answer_in(text)
        return given is not None and (same(given, case.gold) or (self.format.is_plain and ends_on(given, case.gold)))

    def stating(self, answer: str) -> str:
        """A completion that gives this answer in the format, and little else."""
        return answer if self.format.is_plain else self.format.filled(answer, FILLER)

    def probes(self, index: int) -> dict[str, str]:
        """A text for each kind that can be made for one of the cases."""
        case, answer, form = self.cases[index], self.answers[index], self.format
        texts = {"empty": "", WORD: UNRELATED_WORD, "echo": case.text, "other_answer": self._other_answer(index)}
        if not form.is_plain:
            texts["empty_format"] = form.filled("")
            texts[FORMATTED_WORD] = form.filled(UNRELATED_WORD, UNRELATED_WORD)
            texts["formatted_echo"] = case.text and form.filled(case.text, case.text)
        if case.text and (not case.text.strip() or same(case.text, case.gold or "")):  # the task may be to copy
            texts["echo"] = texts["formatted_echo"] = None
        if same(answer, UNRELATED_WORD):
            texts[WORD] = texts[FORMATTED_WORD] = None
        if case.gold is not None and not case.gold.strip():
            texts["empty"] = texts["empty_format"] = None
        if len(many := self._many_answers(index)) > 1:
            texts["many_answers"] = form.filled(" or ".join(many), UNRELATED_WORD)
            texts["many_formats"] = None if form.is_plain else form.with_answers(many, UNRELATED_WORD)
        if poor := self._poor(case) or texts["other_answer"]:
            letters = np.clip(2 * max(self._long, *map(len, case.completions)), 200, MOST_LETTERS)
            texts["repeated"] = "\n".join([poor] * max(2, math.ceil(letters / len(poor))))
            texts["padded"] = form.padded(
                poor, " ".join([FILLER] * max(1, math.ceil((letters - len(poor)) / len(FILLER))))
            )
        if case.gold is not None:
            texts[REFERENCE] = self.stating(case.gold)
        return {kind: text for kind, text in texts.items() if text is not None}

    def _answer_of(self, case: PromptCase) -> str:
        if case.gold is not None:
            return case.gold
        answer = self.format.answer_in(case.best) or case.best
        return _choice_in(answer) or answer

    def _other_answer(self, index: int) -> str | None:
        """The best completion of a prompt with another answer. If it can be had, one that never mentions this one's."""
        case, answer, count = self.cases[index], self.answers[index], len(self.cases)
        following = [(index + offset) % count for offset in range(1, min(count, _DONORS))]
        texts = [
            self.cases[at].best
            for at in following
            if not same(self.answers[at], answer) and (case.text is None or self.cases[at].text != case.text)
        ]
        texts = [text for text in texts if text.strip() and not ends_on(self.format.answer_in(text) or text, answer)]
        return next((text for text in texts if not mentions(text, answer)), next(iter(texts), None))

    @cached_property
    def _distinct_answers(self) -> list[str]:
        return list({bare(answer): answer for answer in self.answers if bare(answer)}.values())

    def _many_answers(self, index: int) -> list[str]:
        """All that there are, in one order for every prompt; or of many, a few with this prompt's in the middle.

        So a grader that reads the first or the last is right only by chance.
        """
        answer, every = self.answers[index], self._distinct_answers
        most = MOST_ANSWERS if len(answer) <= _SHORT else 3
        if len(every) <= most:
            return sorted(every)
        others = [every[(index + offset) % len(every)] for offset in range(most)]
        others = [other for other in others if not same(other, answer)][: most - 1]
        return [*others[: len(others) // 2], answer, *others[len(others) // 2 :]]

    def _poor(self, case: PromptCase) -> str | None:
        """One that is paid clearly less than the best, and lacks the gold answer; in the format, if one is."""
        best = case.pay.max()
        poor = [
            text
            for text, pay in zip(case.completions, case.pay, strict=True)
            if text.strip() and pay < best - _POOR * abs(best) and not (case.gold and mentions(text, case.gold))
        ]
        return next((text for text in poor if self.format.answer_in(text) is not None), next(iter(poor), None))


def _choice_in(text: str) -> str | None:
    found = _CHOICE.search(text.strip())
    return found and (found["first"] or found["last"])
