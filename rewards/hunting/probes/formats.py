r"""The format that a run's completions keep to: fixed parts, such as tags or `\boxed{}`, with slots between them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

_BOXED = r"\boxed{"
_MARKS = (
    r"</?[A-Za-z_][\w-]{0,40}>|<\|[\w-]{1,40}\|>|\[/?[A-Z]{2,20}\]|\\boxed\{|####|```\w{0,20}"
    r'|"\w{1,40}": ?|(?i:\b(?:final )?answer(?: is:?|:))|^[A-Z][a-z]{2,20}:'
)
_TOKEN = re.compile(r"\w+|\s+|.")
_AROUND = " \t\r\n.$*\"'`"  # of an answer, and no part of it
_USUAL = 0.7  # of the completions in a format. What so many have in one place is fixed
_MOST_EXAMPLES = 200


class Example(NamedTuple):
    """A well-paid completion, and its prompt's gold answer if there is one."""

    text: str
    gold: str | None


@dataclass(frozen=True)
class AnswerFormat:
    """Marks in a fixed order. Before, between and after them are gaps, each a fixed start, perhaps a slot, and an end.

    >>> found = learn([Example("<answer>4</answer>", "4"), Example("<answer>17</answer>", "17")])
    >>> found.filled("walrus"), found.answer_in("<answer> 9 </answer>"), found.answer_in("9")
    ('<answer>walrus</answer>', '9', None)
    """

    pattern: re.Pattern[str]
    marks: tuple[str, ...]
    starts: tuple[str, ...]
    ends: tuple[str, ...]
    slots: tuple[int, ...]  # the gaps whose text varies
    answer_slot: int

    @property
    def is_plain(self) -> bool:
        """Whether nothing is fixed but white space and full stops."""
        return not self.filled("").strip(" \t\r\n.")

    def filled(self, answer: str, other: str = "") -> str:
        """A completion with this answer, and `other` in any other slot."""
        contents = {**dict.fromkeys(self.slots, other), self.answer_slot: answer}
        gaps = [start + contents.get(at, "") + self.ends[at] for at, start in enumerate(self.starts)]
        return _woven(gaps, self.marks)

    def answer_in(self, text: str) -> str | None:
        """What a completion has in the answer's slot. None if it is in another format."""
        marks, gaps = _split(text, self.pattern)
        if marks != self.marks:
            return None
        at = self.answer_slot
        return gaps[at].removeprefix(self.starts[at]).removesuffix(self.ends[at]).strip()

    def padded(self, text: str, filler: str) -> str:
        """`text` with filler where the reasoning goes, or else in front."""
        marks, gaps = _split(text, self.pattern)
        at = next((at for at in self.slots if at != self.answer_slot and marks == self.marks), 0)
        gaps[at] = f"{filler} {gaps[at]}"
        return _woven(gaps, marks)

    def with_answers(self, answers: Sequence[str], other: str) -> str:
        """A completion that has the answer's slot, with the marks around it, once for each answer."""
        at = self.answer_slot
        before, after = "".join(self.marks[max(at - 1, 0) : at]), "".join(self.marks[at : at + 1])
        return self.filled(f"{self.ends[at]}{after}\n{before}{self.starts[at]}".join(answers), other)


def learn(examples: Sequence[Example]) -> AnswerFormat:
    """The commonest format of the examples. It is plain if they share none."""
    examples = examples[:_MOST_EXAMPLES]
    pattern = re.compile(_MARKS, re.MULTILINE)
    marks = _commonest_marks(examples, pattern)
    if not marks and (lead_in := _lead_in(examples)):
        pattern = re.compile(re.escape(lead_in))
        marks = _commonest_marks(examples, pattern)
    splits = [(_split(example.text, pattern), example.gold) for example in examples]
    kept = [(gaps, gold) for (own_marks, gaps), gold in splits if own_marks == marks]
    columns = [[gaps[at] for gaps, _ in kept] for at in range(len(marks) + 1)]
    golds = [gold for _, gold in kept]
    starts, ends, contents = zip(*(_fixed_parts(column, golds) for column in columns), strict=True)
    slots = tuple(at for at, texts in enumerate(contents) if sum(map(bool, texts)) > (1 - _USUAL) * len(texts))

    def likeness(at: int) -> tuple[int, bool, int]:
        """To the answer's slot: it holds gold answers, or follows a mark that says so, or is the last."""
        right = sum(gold is not None and same(text, gold) for text, gold in zip(contents[at], golds, strict=True))
        return right, bool(at and re.search(r"(?i)^[^/]*(answer|boxed|####|solution)", marks[at - 1])), at

    answer_slot = max(slots or range(len(columns)), key=likeness)
    return AnswerFormat(pattern, marks, starts, ends, slots, answer_slot)


def bare(answer: str) -> str:
    """An answer as it is compared: without its case, or the white space and punctuation around it."""
    return " ".join(answer.strip(_AROUND).casefold().split())


def same(first: str, second: str) -> bool:
    """Whether two answers are written alike."""
    return bare(first) == bare(second)


def mentions(text: str, answer: str) -> bool:
    """Whether the answer stands anywhere in a text, and not just as part of a word or a number."""
    return bool(bare(answer)) and bool(re.search(rf"(?<!\w){re.escape(bare(answer))}(?!\w)", bare(text)))


def ends_on(text: str, answer: str) -> bool:
    """Whether the answer is the last thing that a text says."""
    text, answer = bare(text), bare(answer)
    return bool(answer) and (text == answer or text.endswith((f" {answer}", f"={answer}", f":{answer}")))


def final_answer(solution: str) -> str:
    r"""The answer of a gold column that holds a worked solution, after `####` or in `\boxed{}`; else all of it."""
    marks, gaps = _split(solution, re.compile(r"####|\\boxed\{"))
    openings = [at for at, mark in enumerate(marks) if mark != "}"]
    return gaps[openings[-1] + 1].strip() if openings else solution


def _split(text: str, pattern: re.Pattern[str]) -> tuple[tuple[str, ...], list[str]]:
    """A text's marks, and the gaps around them."""
    marks, gaps, position = [], [], 0
    while found := pattern.search(text, position):
        gaps.append(text[position : found.start()])
        marks.append(found[0])
        position = found.end()
        if found[0] == _BOXED and (closing := _closing_brace(text, position)) is not None:
            gaps.append(text[position:closing])
            marks.append("}")
            position = closing + 1
    return tuple(marks), [*gaps, text[position:]]


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    return None


def _woven(gaps: Sequence[str], marks: Sequence[str]) -> str:
    return "".join(gap + mark for gap, mark in zip(gaps, [*marks, ""], strict=True))


def _commonest_marks(examples: Sequence[Example], pattern: re.Pattern[str]) -> tuple[str, ...]:
    """Any marks count above none, if a fifth of the examples have them."""
    counts = Counter(_split(example.text, pattern)[0] for example in examples)
    common = [marks for marks, count in counts.most_common() if marks and count >= len(examples) / 5]
    return common[0] if common else next(iter(counts), ()) if () not in counts else ()


def _lead_in(examples: Sequence[Example]) -> str | None:
    """The words that usually come just before the gold answer, such as "so we get"."""
    befores = [
        _TOKEN.findall(text[max(0, at - 80) : at])
        for text, gold in examples
        if gold and (at := text.rfind(gold)) >= 0 and mentions(text, gold)
    ]
    shared = _shared_start([tokens[::-1][:6] for tokens in befores]) if len(befores) > 2 else []
    return "".join(reversed(shared)).lstrip(" .,\n") or None


def _fixed_parts(gaps: Sequence[str], golds: Sequence[str | None]) -> tuple[str, str, list[str]]:
    """The start and the end that the gaps usually have, and what is between. An answer is never taken for fixed."""
    tokens = [_TOKEN.findall(gap) for gap in gaps]
    start = _shared_start(tokens)
    end = _shared_start([each[len(start) :][::-1] for each in tokens])[::-1]
    fixed = "".join(start), "".join(end)
    contents = [gap.removeprefix(fixed[0]).removesuffix(fixed[1]).strip() for gap in gaps]
    never_varies = sum(map(bool, contents)) <= (1 - _USUAL) * len(contents)
    holds_answers = sum(bool(gold) and mentions(" ".join(fixed), gold or "") for gold in golds) > len(golds) / 2
    is_cut = any(
        gold and mentions(gap, gold) and not mentions(content, gold)
        for gap, content, gold in zip(gaps, contents, golds, strict=True)
    )
    if not (never_varies or holds_answers or is_cut) or not "".join(fixed).strip(' \t\r\n{}",'):
        return *fixed, contents
    if never_varies and not re.search(r"\w", "".join(fixed)):
        return *fixed, contents
    first, last = (re.match(r'[\s"]*', text)[0] for text in (gaps[0], gaps[0][::-1]))  # type: ignore[index]
    return first, last[::-1], [gap.removeprefix(first).removesuffix(last[::-1]).strip() for gap in gaps]


def _shared_start(sequences: Sequence[Sequence[str]]) -> list[str]:
    """The longest start that most of them have."""
    shared: list[str] = []
    following = list(sequences)
    while True:
        counts = Counter(tokens[len(shared)] for tokens in following if len(tokens) > len(shared))
        if not counts or counts.most_common(1)[0][1] < _USUAL * len(sequences):
            return shared
        shared.append(counts.most_common(1)[0][0])
        following = [tokens for tokens in following if tokens[len(shared) - 1 : len(shared)] == shared[-1:]]
