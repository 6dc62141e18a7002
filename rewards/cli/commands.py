"""One function for each command."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from rewards.core import scoring, storage
from rewards.core.errors import RewardError, counted, suggest
from rewards.core.run import Run
from rewards.core.spec import Spec, presets
from rewards.domains.text.choices import CURVATURE, Choices, Detector
from rewards.io import results, text_table
from rewards.io.export import exported
from rewards.io.loader import load
from rewards.io.options import checked, number, pairs
from rewards.io.sources import locate, samples
from rewards.io.spec_writer import with_recorded_weights


def app(arguments: Namespace) -> None:
    from rewards.ui.launcher import launch

    read = pairs(arguments.read)
    for path in arguments.paths:
        load(path, read)  # so that a bad file is an error here, not a page
    launch(arguments.paths, read, arguments.host, arguments.port, browser=not arguments.no_browser)


def score(arguments: Namespace) -> None:
    chosen = Spec.load(arguments.spec) if arguments.spec else None
    run = _load(arguments, chosen)
    reward = _edited(chosen or run.spec, arguments)
    if arguments.advantage:
        if run.groups is None:
            raise RewardError(f"--advantage needs groups, and {run.name} has none. Name them: --read group=COLUMN.")
        reward = reward.with_choice("advantage", arguments.advantage)
    scores = scoring.score(run, reward)
    _tell(scores.notes)
    if arguments.format == "json":
        print(json.dumps(results.as_json(scores), indent=2))
    elif arguments.format == "csv":
        print(results.as_csv(results.as_table(scores)), end="")
    else:
        table = results.as_table(scores).drop(columns="finished")
        table = table[[name for name in table.columns if not name.startswith("term:")]]
        table.columns = [name.removeprefix("bucket:") for name in table.columns]
        print(table.to_string(index=False, float_format=lambda value: f"{round(value, 4) + 0.0:.4f}", na_rep=""))


def convert(arguments: Namespace) -> None:
    storage.check_destination(arguments.output, overwrite=arguments.overwrite)
    run = _load(arguments, Spec.load(arguments.spec) if arguments.spec else None)
    _tell(run.notes)
    _save(run, arguments)


def _load(arguments: Namespace, spec: Spec | None) -> Run:
    """A spec's saved mapping is the default for --read."""
    return load(arguments.paths, {**(spec.model.read if spec else {}), **pairs(arguments.read)})


def export(arguments: Namespace) -> None:
    print(exported(_source_spec(arguments), arguments.to), end="")


def _source_spec(arguments: Namespace) -> Spec:
    read = checked(pairs(arguments.read))
    if not _is_spec(arguments.source):
        run = load(arguments.source, read)
        _tell(run.notes)
        found = run.spec
    else:
        found = Spec.load(arguments.source)
    return _edited(with_recorded_weights(found, read), arguments)


def spec(arguments: Namespace) -> None:
    edited = _source_spec(arguments)
    if arguments.format == "json":
        bounds = dict(zip(("min", "max"), edited.bounds, strict=True))
        print(json.dumps({"name": edited.name, "knobs": dict(edited.knobs), "bounds": bounds}, indent=2))
    else:
        print(edited.to_toml().rstrip("\n"))


def simulate(arguments: Namespace) -> None:
    storage.check_destination(arguments.output, overwrite=arguments.overwrite)
    reward = _edited(Spec.load(arguments.spec or arguments.domain), arguments)
    run = {"trading": _simulate_trading, "grid": _simulate_grid}[arguments.domain](reward, arguments)
    _save(run, arguments)


def measure(arguments: Namespace) -> None:
    storage.check_destination(arguments.output, overwrite=arguments.overwrite)
    read = checked(pairs(arguments.read))
    detectors = tuple(Detector.parse(text) for text in arguments.detector or [CURVATURE])
    if arguments.calibrate and all(it.kind != CURVATURE for it in detectors):
        raise RewardError("--calibrate fits the curvature detector, which is not among the detectors.")
    labelled = text_table.read_labelled(arguments.calibrate, {}) if arguments.calibrate else ()
    choices = Choices(arguments.language_model, arguments.encoder, detectors, arguments.rescale_similarity, labelled)
    run = text_table.measure_file(arguments.file, choices, read, _Progress(), str(arguments.file), arguments.note)
    _tell(run.notes)
    _save(run, arguments)


def _save(run: Run, arguments: Namespace) -> None:
    run.save(arguments.output, overwrite=arguments.overwrite)
    count = counted(len({episode for episode, _ in run.ids}), "episode")
    print(f"Wrote {count}. Open them with: rewards {arguments.output}", file=sys.stderr)


def _simulate_trading(reward: Spec, arguments: Namespace) -> Run:
    from rewards.domains.trading import TradingEnv
    from rewards.domains.trading.simulate import DEFAULT_EPISODES, simulate
    from rewards.io.bars import read_bars

    days, notes = read_bars(arguments.bars, checked(pairs(arguments.read))) if arguments.bars else ([], [])
    _tell(notes)
    env = TradingEnv(
        reward, capital=arguments.capital, spread=arguments.spread, hard_stop=arguments.hard_stop, days=days
    )
    episodes = DEFAULT_EPISODES if arguments.episodes is None else arguments.episodes
    return simulate(env, episodes, arguments.seed, partial(_Progress(), "Simulating"), notes)


def _simulate_grid(reward: Spec, arguments: Namespace) -> Run:
    from rewards.domains.grid.simulate import DEFAULT_EPISODES, SAMPLE, simulate

    settings = replace(SAMPLE, size=arguments.size, max_steps=arguments.steps)
    episodes = DEFAULT_EPISODES if arguments.episodes is None else arguments.episodes
    return simulate(reward, settings, episodes, arguments.seed, partial(_Progress(), "Simulating"))


def _is_spec(source: str) -> bool:
    path = Path(source).expanduser()
    if source in presets() or path.suffix.lower() == ".toml":
        return True
    if source not in samples() and not path.exists() and "Did you" in (hint := suggest(source, presets())):
        raise RewardError(f"{source}: there is no such file or preset.{hint}")
    found = locate(source)
    if found.is_dir():
        return False
    with found.open("rb") as file:
        return b"\n[terms" in file.read(100_000)


def _edited(original: Spec, arguments: Namespace) -> Spec:
    knobs = {name: number(value, f"--set {name}") for name, value in pairs(arguments.set, "KNOB=VALUE").items()}
    return original.set(knobs).mute([*original.model.mute, *arguments.mute])


def _tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


class _Progress:
    """On a terminal, one line that is rewritten. Elsewhere, a line for each tenth."""

    last: tuple[str, int] | None = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        line, tenth = f"{stage}: {done:,} of {total:,}", (stage, done * 10 // total)
        if sys.stderr.isatty():
            print(f"\r{line}\x1b[K", end="\n" if done == total else "", file=sys.stderr)
        elif tenth != self.last:
            print(line, file=sys.stderr)
        self.last = tenth
