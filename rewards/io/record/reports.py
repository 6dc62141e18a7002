"""What a recorder has to tell: once as a warning while it runs, and again as a note when the recording is opened."""

import logging
import warnings

from rewards.core.errors import quoted

_MOST_MESSAGES = 50


class Reports:
    """The messages of one recording. `notes` has those that go in its manifest. Without a name, it only notes."""

    def __init__(self, recording: str | None) -> None:
        self.notes: list[str] = []
        self._recording = recording
        self._told: set[str] = set()

    def drop(self, name: str, reason: str) -> None:
        """Tell that a value of the signal `name` is not recorded."""
        if name not in self._told:
            self.warn(f"A value of {quoted(name)} is left out: {reason}.", topic=name)

    def step_failed(self, error: Exception) -> None:
        """Tell of an error in recording a step, which must not reach the training."""
        self.warn(f"Some steps are left out: {type(error).__name__}: {error}", topic="failed-step")

    def warn(self, text: str, *, topic: str | None = None, lasting: bool = True) -> None:
        """Warn, unless `topic` or else the same text has been told. What is `lasting` becomes a note too."""
        topic = topic or text
        if topic in self._told:
            return
        if lasting and len(self.notes) >= _MOST_MESSAGES:
            topic = text = "More is left out than is listed here."
            if topic in self._told:
                return
        self._told.add(topic)
        if lasting:
            self.note(text)
        if self._recording is None:
            return
        message = f"Recording {self._recording}: {text}"
        try:
            warnings.warn(message, stacklevel=2)
        except Warning:  # the program makes warnings errors, and one would end its training
            logging.getLogger(__name__).warning(message)

    def note(self, text: str) -> None:
        """Tell only whoever opens the recording."""
        if text not in self.notes:
            self.notes.append(text)
