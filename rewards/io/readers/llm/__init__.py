"""Logs of language models' completions."""

READERS = (
    "rewards.io.readers.llm.trl:TRL",
    "rewards.io.readers.llm.verl:VERL",
)
