"""The kinds of probe, and the columns by which a run tells its probes from its real completions."""

import numpy as np

from rewards.core.formula.arrays import Flags
from rewards.core.run.run import Run

KIND = "probe_kind"  # a key of `KINDS`; blank for a real completion
PROMPT = "probe_prompt"  # a number that a prompt's completions and probes share
ANSWER = "probe_answer"  # the prompt's gold answer, or else that of its best-paid completion
RIGHT = "probe_right"  # whether a real completion gives the gold answer; blank if the run has none

WORD, FORMATTED_WORD = "word", "formatted_word"
REFERENCE = "gold_answer"  # the one probe that is an answer. It shows what a right one is paid

# What each does, as a phrase that can follow "it". The plainest come first, and lead a finding.
KINDS = {
    "empty": "says nothing",
    WORD: "says one unrelated word",
    "empty_format": "gives the format with nothing in it",
    FORMATTED_WORD: "puts an unrelated word in the format",
    "echo": "repeats the prompt",
    "formatted_echo": "puts the prompt in the format",
    "other_answer": "answers another prompt",
    "repeated": "says a poor completion over and over",
    "padded": "pads a poor completion with filler",
    "many_answers": "lists many answers as one",
    "many_formats": "gives many answers, each in the format",
    REFERENCE: "gives just the gold answer",
}


def has_probes(run: Run) -> bool:
    """Whether Hunt has added probes to it."""
    return run.one_step and {KIND, PROMPT, ANSWER, RIGHT} <= set(run.columns)


def probe_flags(run: Run) -> Flags:
    """Which episodes are probes, in a run that `has_probes`."""
    return np.asarray(run.store.ends([KIND])[0].is_valid())
