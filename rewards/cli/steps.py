"""The steps that several commands share: open, edit, tell and save. They act on the arguments that `flags` adds."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from rewards.core import progress
from rewards.core.errors import RewardError, counted, did_you_mean
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec, presets
from rewards.io.loader import load
from rewards.io.options import checked, number, pairs, refuse_join
from rewards.io.sources import locate, samples


def open_run(paths: str | Sequence[str], spec: Spec | None, arguments: Namespace) -> Run:
    """The run at `paths`, read as --read and --dask say. The mapping saved in `spec` is the default for --read."""
    progress.listen(ProgressPrinter())
    saved_mapping = spec.model.read if spec else {}
    refuse_join(saved_mapping, "a spec")
    return load(paths, {**saved_mapping, **pairs(arguments.read)}, dask=getattr(arguments, "dask", None))


def run_and_spec(paths: str | Sequence[str], arguments: Namespace) -> tuple[Run, Spec]:
    """The run at `paths`, and the reward that --spec, --set and --mute describe."""
    chosen = Spec.load(arguments.spec) if arguments.spec else None
    run = open_run(paths, chosen, arguments)
    return run, edited(chosen or run.spec, arguments)


def source_spec(arguments: Namespace) -> Spec:
    """The reward of an S|PATH argument: a preset, a spec file or a run's own spec, after --read, --set and --mute."""
    from rewards.io.infer.spec_writer import with_recorded_weights

    read = checked(pairs(arguments.read))
    if _is_spec(arguments.source):
        spec = Spec.load(arguments.source)
    else:
        run = open_run(arguments.source, None, arguments)
        tell(run.notes)
        spec = run.spec
    return edited(with_recorded_weights(spec, read), arguments)


def edited(original: Spec, arguments: Namespace) -> Spec:
    """`original` after --set and --mute. The buckets that it mutes itself stay muted."""
    knobs = {name: number(value, f"--set {name}") for name, value in pairs(arguments.set, "KNOB=VALUE").items()}
    return original.set(knobs).mute([*original.model.mute, *arguments.mute])


def save(run: Run, arguments: Namespace) -> None:
    """Write the run to --output, and say how to open it."""
    run.save(arguments.output, overwrite=arguments.overwrite)
    count = counted(run.index.get_level_values("episode").nunique(), "episode")
    print(f"Wrote {count}. Open them with: rewards {arguments.output}", file=sys.stderr)


def tell(notes: Iterable[str]) -> None:
    """Print each note on standard error."""
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


class ProgressPrinter:
    """Shows progress on standard error. On a terminal, one line that is rewritten. Elsewhere, a line for each tenth."""

    def __init__(self) -> None:
        self._last_tenth: tuple[str, int] | None = None

    def __call__(self, activity: str, done: int, count: int | None = None) -> None:
        """With no `count`, `done` is a percentage."""
        total = count or 100
        line = f"{activity}: {done:,} of {count:,}" if count else f"{activity}: {done:,}%"
        tenth = (activity, done * 10 // total)
        if sys.stderr.isatty():
            print(f"\r{line}\x1b[K", end="\n" if done == total else "", file=sys.stderr)
        elif tenth != self._last_tenth:
            print(line, file=sys.stderr)
        self._last_tenth = tenth


def _is_spec(source: str) -> bool:
    """Whether an S|PATH argument is a spec, and not a run or a log. A file of any name is one if it has terms."""
    path = Path(source).expanduser()
    if source in presets() or path.suffix.lower() == ".toml":
        return True
    if source not in samples() and not path.exists() and (hint := did_you_mean(source, presets())):
        raise RewardError(f"there is no such file or preset.{hint}", code="not-found", place=source)
    found = locate(source)
    if found.is_dir():
        return False
    with found.open("rb") as file:
        return b"\n[terms" in file.read(100_000)
