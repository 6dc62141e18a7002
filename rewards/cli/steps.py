"""The steps that several commands share: open, edit, tell and save. They act on the arguments that `flags` adds."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rewards.core import progress
from rewards.core.code import Code, load_code
from rewards.core.errors import RewardError, counted, did_you_mean, listed, located
from rewards.core.models import reward_models
from rewards.core.run import storage
from rewards.core.run.run import Run
from rewards.core.scoring.match.in_use import run_notes_under
from rewards.core.scoring.match.of_code import code_notes
from rewards.core.scoring.model_signals import model_signals
from rewards.core.scoring.scoring import score
from rewards.core.scoring.unexplained import with_unexplained
from rewards.core.spec.spec import Spec, presets
from rewards.io.loader import load
from rewards.io.options import checked, number, pairs
from rewards.io.sources import locate, samples
from rewards.workspace.code_reward import code_reward


def open_run(paths: str | Sequence[str], spec: Spec | None, arguments: Namespace) -> Run:
    """The run at `paths`, read as --read and --dask say. The mapping saved in `spec` is the default for --read."""
    progress.listen(progress.ProgressPrinter())
    saved_mapping = spec.model.read if spec else {}
    return load(paths, {**saved_mapping, **pairs(arguments.read)}, dask=getattr(arguments, "dask", None))


def code_of(arguments: Namespace) -> Code | None:
    """The functions in the file that --code names. It is run once, however often this is called."""
    if getattr(arguments, "code", None) is None:
        return None
    if "loaded_code" not in arguments:
        arguments.loaded_code = load_code(arguments.code)
    code: Code = arguments.loaded_code
    return code


def load_spec(source: str, arguments: Namespace) -> Spec:
    """A preset or a file, whose formulas may call the functions of --code."""
    return with_models(Spec.load(source, code=code_of(arguments)), arguments)


def with_models(spec: Spec, arguments: Namespace) -> Spec:
    """`spec`, once --download has fetched the reward models that it reads."""
    if getattr(arguments, "download", False):
        for item in model_signals(spec).values():
            reward_models.download(item.data.name)
    return spec


def chosen_spec(arguments: Namespace) -> Spec | None:
    """The reward that --spec and --code name, before any edit; None if neither was given."""
    if getattr(arguments, "spec", None):
        return load_spec(arguments.spec, arguments)
    code = code_of(arguments)
    if code is None:
        return None
    spec = Spec.from_code(code)
    if code.kept:
        tell([f"Read as signals, since {code.name} has no such function and no run was named: {listed(code.kept)}."])
    return spec


def environment_spec(env: str, settings: Mapping[str, Any], arguments: Namespace) -> Spec:
    """The reward that --spec and --code name, or else the environment's own, which it tells."""
    from rewards.training.catalog import trainable_domains
    from rewards.training.tasks import task_for

    if chosen := chosen_spec(arguments):
        return chosen
    own = task_for(env, settings).default_spec()
    if env not in trainable_domains():
        tell([f"With no --spec, the reward is the environment's own, as: {listed(own.model.terms)}."])
    return own


def run_and_original(paths: str | Sequence[str], arguments: Namespace) -> tuple[Run, Spec]:
    """The run at `paths`, and the reward that --spec and --code name for it, or else its own."""
    code = code_of(arguments)
    chosen = chosen_spec(arguments) if getattr(arguments, "spec", None) else None
    run = open_run(paths, chosen, arguments)
    if chosen is not None:
        return run, with_unexplained(run, chosen)
    if code is None:
        return run, with_models(run.spec, arguments)
    if run.own_spec and run.own_spec.absent_functions:
        tell([f"This uses the code's own weights. For the run's, add --spec {run.own_spec.source}."])
    return run, with_models(code_reward(run, code), arguments)


def run_and_spec(paths: str | Sequence[str], arguments: Namespace) -> tuple[Run, Spec]:
    """`run_and_original`, after --set and --mute."""
    run, original = run_and_original(paths, arguments)
    return run, edited(original, arguments)


def graded_part(run: Run, spec: Spec) -> Run:
    """`run` without Hunt's probes if `spec` can't grade them, which it tells."""
    from rewards.analysis.comparing.unscored import NEEDS_CODE, UNGRADED, are_probes_ungraded
    from rewards.core.run.probes import has_probes, without_probes
    from rewards.core.scoring.scoring import score

    if not has_probes(run) or not run.picked.any() or not are_probes_ungraded(score(run, spec)):
        return run
    real = without_probes(run)
    if real is None:
        raise RewardError(f"only probes match, and this reward never graded them. {NEEDS_CODE}", code="missing-data")
    tell([UNGRADED])
    return real


def narrowed(run: Run, specs: Sequence[Spec], arguments: Namespace, *, may_be_empty: bool = False) -> Run:
    """`run` as --where narrows it, under the first of `specs` that has the names it reads. It tells what matched.

    No match is an error, unless the result `may_be_empty` and the search is surely a formula.
    """
    if not arguments.where:
        return run
    from rewards.analysis.search.finding import find

    with located("--where"):
        if len(arguments.where) > 1:
            raise RewardError("give it once, and join the conditions with 'and' or 'or'.", code="ambiguous")
        found, errors = [], []
        for spec in specs:
            try:
                found.append(find(arguments.where[0], run, spec))
            except RewardError as error:
                errors.append(error)
            if found and not found[-1].search.doubt:
                break
        if not found:
            raise errors[0]
        matches = found[-1]
        if not may_be_empty or matches.search.words is not None:
            matches.check()
    tell([f"--where keeps {matches.share}. {matches.search.reading}"])
    return matches.run


def source_run_and_spec(arguments: Namespace) -> tuple[Run | None, Spec]:
    """For an S|PATH argument, the run if it is one, and the reward after every flag. It tells the run's notes.

    With --code, the argument may be left out.
    """
    from rewards.io.infer.spec_writer import with_recorded_weights

    read = checked(pairs(arguments.read))
    source, has_spec = arguments.source, bool(getattr(arguments, "spec", None))
    if has_spec and source is not None and source.lower().endswith(".toml"):
        raise RewardError("this is a spec, and --spec goes with a run.", code="bad-value", place=source)
    run = None
    if source is None:
        original = chosen_spec(arguments)
        if original is None:
            raise RewardError("name a spec, a run or a log, or a file of functions with --code.", code="missing-data")
    elif not has_spec and is_spec(source):
        original = load_spec(source, arguments)
    else:
        run, original = run_and_original(source, arguments)
    spec = edited(with_recorded_weights(original, read), arguments)
    if run is not None:
        tell(run_notes(run, spec))
    return run, spec


def source_spec(arguments: Namespace) -> Spec:
    """The reward alone of `source_run_and_spec`."""
    return source_run_and_spec(arguments)[1]


def run_notes(run: Run, spec: Spec) -> list[str]:
    """The run's notes, with how far `spec` is from the logged reward in place of how far the run's own is."""
    if spec == run.own_spec:
        return list(run.notes)
    scores = score(run, spec)
    return [note.text for note in (*run_notes_under(scores), *code_notes(scores))]


def edited(original: Spec, arguments: Namespace) -> Spec:
    """`original` after --set and --mute. The buckets that it mutes itself stay muted."""
    knobs = {knob_called(name, original): value for name, value in knobs_set(arguments).items()}
    return original.set(knobs).mute([*original.model.mute, *arguments.mute])


def knob_called(name: str, spec: Spec) -> str:
    """The knob that --set means by `name`, which has lost any spaces around it."""
    return name if name in spec.knobs else next((knob for knob in spec.knobs if knob.strip() == name), name)


def knobs_set(arguments: Namespace) -> dict[str, float]:
    """The values that --set gives, by knob."""
    return {name: number(value, f"--set {name}") for name, value in pairs(arguments.set, "KNOB=VALUE").items()}


def save(run: Run, arguments: Namespace) -> None:
    """Write the run to --output, and say how to open it."""
    run.save(arguments.output, overwrite=arguments.overwrite)
    count = counted(run.index.get_level_values("episode").nunique(), "episode")
    words = ["rewards", str(arguments.output)]
    if getattr(arguments, "code", None):
        if run.own_spec is not None and run.own_spec.program.calls:
            words += ["--spec", str(arguments.output / storage.SPEC)]
        elif arguments.spec:
            words += ["--spec", arguments.spec]
        words += ["--code", arguments.code]
    print(f"Wrote {count}. Open them with: {shlex.join(words)}", file=sys.stderr)


def tell(notes: Iterable[str]) -> None:
    """Print each note on standard error."""
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


def is_spec(source: str) -> bool:
    """Whether an S|PATH argument is a spec, and not a run or a log. A file of any name is one if it has terms."""
    path = Path(source).expanduser()
    if source in presets() or path.suffix.lower() in (".toml", ".py"):
        return True
    if source not in samples() and not path.exists() and (hint := did_you_mean(source, presets())):
        raise RewardError(f"there is no such file or preset.{hint}", code="not-found", place=source)
    found = locate(source)
    if found.is_dir():
        return False
    with found.open("rb") as file:
        return b"\n[terms" in file.read(100_000)
