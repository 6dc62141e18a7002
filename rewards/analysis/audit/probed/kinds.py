"""The kinds of probe."""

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
