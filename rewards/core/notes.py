"""What a reader of a run or its scores should know. People read a note's text; code reads only its `code`."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from rewards.core.questions import Question

# The codes that some code acts on. Every other note's code is written where the note is.
MATCH = "match"  # how well the run's own spec reproduces its logged reward
CAVEAT = "caveat"  # must stand beside the run's texts wherever they are shown
FILE_UNCHECKED = "file-without-reward"  # one of the files given has no reward, so no match vouches for them all
MISSING_VALUES = "missing-values"  # `term` is missing or not finite on some steps
NO_REWARD = "no-reward"  # asks which column is the reward. It says nothing once the run has been given one
UNPROVED = "unproved-weights"  # other weights would give the stored advantages too
REMARK = "remark"  # given as plain text, by a user or an older file


class Note(NamedTuple):
    """One or more whole sentences. `term` names the term that they are about, if there is one."""

    code: str
    text: str
    term: str | None = None
    question: "Question | None" = None  # if a reader setting would answer it


def as_note(note: Note | str) -> Note:
    """A note as it is, and plain text as a remark.

    >>> as_note("Recorded on a Friday.")
    Note(code='remark', text='Recorded on a Friday.', term=None, question=None)
    """
    return note if isinstance(note, Note) else Note(REMARK, note)
