"""What `rewards report` and `rewards.report` both do around the page: check its place, write it, tell of it."""

from pathlib import Path

from rewards.core.errors import RewardError
from rewards.core.files import atomic
from rewards.core.run.run import Run
from rewards.reports.offline import privacy

SUFFIXES = (".html", ".htm")


def check_output(output: Path, *, overwrite: bool, how: str) -> None:
    """Raise a `RewardError` if a report may not be written there. `how` is the user's way to ask for `overwrite`."""
    place = str(output)
    if output.is_dir():
        raise RewardError("this is a folder. Name the file to write, as in report.html.", code="bad-value", place=place)
    if output.exists() and not overwrite:
        raise RewardError(f"it already exists. Choose another name, or add {how}.", code="already-exists", place=place)
    if output.exists() and output.suffix.lower() not in SUFFIXES:
        raise RewardError(f"{how} replaces only an HTML file. Choose another name.", code="already-exists", place=place)


def write(page: str, output: Path, *, overwrite: bool) -> int:
    """Write the whole page or none of it, and give its size in bytes."""
    with atomic(output, overwrite=overwrite) as scratch:
        return scratch.write_bytes(page.encode())


def disclosures(run: Run, step_data: list[str], *, texts: bool, no_steps: str, with_texts: str) -> list[str]:
    """Sentences for the author on what is in the file and what is not. The last two say how to ask otherwise."""
    sentences = [f"{sentence} To leave it out, {no_steps}." for sentence in step_data]
    if privacy.has_texts(run) and not texts:
        sentences.append(f"Prompts and completions were left out. To include them, {with_texts}.")
    return sentences
