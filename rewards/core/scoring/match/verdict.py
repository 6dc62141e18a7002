"""What a comparison with the log finds, and its words."""

from dataclasses import dataclass
from typing import Literal

from rewards.core.errors import counted, listed
from rewards.core.notes import MATCH, Note

Level = Literal["exact", "partial", "none", "unchecked"]
_MOST_DIFFERENCES = 20  # that get a note each


@dataclass(frozen=True)
class TermMatch:
    """A term beside the logged part that it stands for. Either is None if the other has no counterpart."""

    term: str | None
    part: str | None
    factor: float | None = None  # if the term pays one multiple of the part on every step; 1 if they agree
    difference: str = ""  # for a pair that does not agree, what the term does, as in "pays 2 times the logged a"

    @property
    def agrees(self) -> bool:
        return self.factor == 1


@dataclass(frozen=True)
class Match:
    """How well a reward reproduces the logged one, as a level and in words of two lengths.

    | level | means |
    |---|---|
    | exact | it pays the logged reward on every step, or gives the stored advantages |
    | partial | it comes near, or some of its terms follow the logged parts |
    | none | neither; or it only repeats the logged reward, whose parts are unknown |
    | unchecked | the log has no total to compare with |
    """

    level: Level
    headline: str
    sentence: str
    terms: tuple[TermMatch, ...] = ()

    @property
    def differing(self) -> list[TermMatch]:
        """The terms that have a logged part, and pay something else."""
        return [pair for pair in self.terms if pair.difference]

    @property
    def good(self) -> bool:
        """Whether nothing at all was found to differ."""
        return self.level == "exact" and not self.differing

    @property
    def notes(self) -> list[Note]:
        """The sentence, a note for each term that differs, and lists of the rest."""
        notes = [Note(MATCH, self.sentence)]
        for pair in self.differing[:_MOST_DIFFERENCES]:
            notes.append(Note(MATCH, f"The term '{pair.term}' {pair.difference}.", pair.term))
        lists = {
            "These differ too": [pair.term for pair in self.differing[_MOST_DIFFERENCES:]],
            "Equal to the logged part on every step": [_both_names(pair) for pair in self.terms if pair.agrees],
            "Terms with no logged part": [pair.term for pair in self.terms if pair.part is None],
            "Logged parts with no term": [pair.part for pair in self.terms if pair.term is None],
        }
        return notes + [Note(MATCH, f"{title}: {listed(map(str, names))}.") for title, names in lists.items() if names]


def _both_names(pair: TermMatch) -> str | None:
    return pair.term if pair.term == pair.part else f"{pair.term} ({pair.part})"


def percentage(share: float) -> str:
    """A share of something's size.

    >>> percentage(0.0002), percentage(0.125), percentage(7)
    ('under 0.1%', '12.5%', 'over 100%')
    """
    if share < 0.001:
        return "under 0.1%"
    return f"{share:.1%}" if share <= 1 else "over 100%"


def terms_differ(count: int) -> str:
    """'1 term differs', '2 terms differ'."""
    return f"{counted(count, 'term')} {'differs' if count == 1 else 'differ'}"
