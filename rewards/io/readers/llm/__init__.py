"""Logs of language models' completions."""

READERS = (
    "rewards.io.readers.llm.trl:TRL",
    "rewards.io.readers.llm.verl:VERL",
    "rewards.io.readers.llm.signatures:INSPECT",
    "rewards.io.readers.llm.signatures:TINKER",
    "rewards.io.readers.llm.signatures:TINKER_FOLDER",
    "rewards.io.readers.llm.signatures:TRACES",
    "rewards.io.readers.llm.signatures:TRACES_FOLDER",
    "rewards.io.readers.llm.signatures:RESULTS",
    "rewards.io.readers.llm.signatures:RESULTS_FOLDER",
)
