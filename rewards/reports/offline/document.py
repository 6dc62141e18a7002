"""Put the report together: a page that reads without scripts, and the data and code that bring it to life."""

import base64
import gzip
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from rewards.analysis.changes import changes
from rewards.analysis.comparing.request import CompareRequest
from rewards.analysis.search.finding import share_picked
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.reports.offline import compared, constants, payloads, privacy, summary
from rewards.reports.offline.commands import CommandWriter, RunSource, ScoreCommand, SpecDownload
from rewards.reports.story import cautions, filters, findings, slides, updating
from rewards.reports.story.earlier import earlier_rewards
from rewards.reports.story.model import Scene, Story
from rewards.views import assets
from rewards.views.text import without_flags

_PAGE = Path(__file__).parent / "page.html.jinja"


def check(run: Run, story: Story, *, texts: bool) -> None:
    """Raise a `RewardError` if the story can't be in this run's report, with the run's `texts` or without them."""
    if not texts:
        privacy.check(run, story)
    slides.check(run, story, censored=None if texts else privacy.without_texts)


def withheld_specs(
    run: Run, spec: Spec, story: Story, source: RunSource, compare: CompareRequest | None = None
) -> list[SpecDownload]:
    """The files that the commands of a report without texts need, and that it can't hold since they quote texts."""
    writer = CommandWriter(run, source, privacy.has_texts(run))
    commands = [command for scene in story.scenes for _, command, _ in _commands_of(writer, scene)]
    commands += [writer.command(spec), *(compared.commands(compare, writer).values() if compare else ())]
    return list(dict.fromkeys(command.withheld for command in commands if command.withheld))


def step_data_in(
    run: Run, spec: Spec, original: Spec, baseline: Spec, story: Story, *, texts: bool, compare: CompareRequest | None
) -> str | None:
    """What `html` would `tell` of the per-step data in this report; None if it would hold none."""
    shown = run if texts else privacy.without_texts(run)

    def sentence() -> str | None:
        writer = CommandWriter(run, RunSource([run.name]))
        replays = compared.section(shown, spec, compare, writer).replays if compare else {}
        return payloads.live_parts(run, (spec, original, baseline), story, replays, texts=texts, steps=True).step_data

    return run.cached(("report's step data", spec, story.to_toml(), texts, compare), sentence, lambda _: 1000)


def html(
    run: Run,
    spec: Spec,
    original: Spec,
    baseline: Spec,
    story: Story,
    *,
    texts: bool,
    source: RunSource | None = None,
    compare: CompareRequest | None = None,
    step_data: bool = True,
    tell: Callable[[str], object] | None = None,
    exploit_in: cautions.ExploitIn | None = None,
) -> str:
    """The report on `run` under `spec`, as one page that needs no network.

    `original` is `spec` as it was opened, which sets the sliders' ranges. Changes are listed against `baseline`.
    With `texts` false, the run's prompts and completions are left out, and the texts in formulas. `source` is how
    the reader's commands name the run; by default, by its name alone. `compare` adds a section of rewards side by side.

    Sliders such as thresholds need per-step data, and `tell` gets a sentence on what goes in. Without `step_data`,
    none does, and they are fixed. `exploit_in` knows what hunts have found.
    """
    behind = updating.behind(story, run, spec)
    story = updating.with_columns_marked(story, run, spec)
    hides_constants = not texts and privacy.has_texts(run)
    writer = CommandWriter(run, source or RunSource.of([Path(run.name)], {}), hides_constants)
    command = writer.command(spec)
    earlier = earlier_rewards(run, spec, original, baseline)
    with_texts = run
    if not texts:
        run = privacy.without_texts(run)
    # The story's labels, so that a term has one name throughout.
    labelled = story.labelled(spec)
    scores = score(run, labelled)
    found = findings.of(run, labelled)
    charts = summary.breakdown(scores)

    section = compare and compared.section(run, spec, compare, writer, texts=texts)
    disputed = section.replays if section else {}
    live = payloads.live_parts(with_texts, (spec, original, baseline), story, disputed, texts=texts, steps=step_data)
    if tell and live.step_data:
        tell(live.step_data)
    mixer, scenes, replays = live.mixer, live.scenes, live.replays
    mixer["command"] = command.as_data()
    for part, scene in zip(scenes, story.scenes, strict=True):
        part["commands"] = _scene_commands(writer, scene)
        part["data"] |= updating.marks(
            with_texts, scene, (spec, original, baseline), part["data"]["reward"], exploit_in
        )
    changed = {it.heading: changes(story.labelled(it.spec), labelled, run) for it in earlier}
    if hides_constants:
        changed = {heading: constants.blanked_changes(found) for heading, found in changed.items()}
        for part in (*scenes, *replays, mixer):
            constants.blank_part(part["data"])
    for_script = {
        "scenes": scenes,
        "replays": replays,
        "mixer": mixer,
        "figures": [chart["figure"] for chart in charts],
        "styles": assets.styles("offline"),
    }

    script = assets.bundle("report")
    plotly, plotly_hash = _plotly()
    return assets.template(_PAGE).render(
        title=story.title,
        run=Path(run.name).name,
        spec=spec,
        where=run.where,
        narrowed=run.where and share_picked(run, run.picked),
        has_other_filters=any(scene.where and scene.where != run.where for scene in story.scenes),
        of_iterations=run.row_kind == "iteration",
        tiles=summary.tiles(run, spec, earlier[-1] if earlier else None, story, found),
        spec_text=constants.blanked_toml(spec) if hides_constants else spec.to_toml(),
        behind=updating.notice(behind) if behind else "",
        changes=changed,
        scenes=[scene["data"] for scene in scenes],
        audit=found,
        charts=charts,
        replays=[part["tab"] for part in replays],
        all_fixed=not live.has_sliders,
        why_fixed=live.why_fixed,
        is_sampled=bool(mixer["recipe"] and mixer["recipe"]["sampled"]),
        source=summary.source(run, spec, original, baseline),
        command=command,
        notes=[without_flags(note) for note in scores.notes],
        compared=section,
        style="".join(map(assets.style_sheet, ["theme", "report", *(["palette", "comparison"] if section else [])])),
        font=assets.font(),
        script=script,
        hashes=[_script_hash(script.encode()), plotly_hash],
        data=_gzip_base64(assets.pack(for_script)),
        plotly=plotly,
    )


def _scene_commands(writer: CommandWriter, scene: Scene) -> list[dict[str, Any]]:
    """A command for the scene's reward, or for each that it compares. The sliders move only the scene's own."""
    return [
        command.as_data() | {"label": name, "follows": follows}
        for name, command, follows in _commands_of(writer, scene)
    ]


def _commands_of(writer: CommandWriter, scene: Scene) -> Iterator[tuple[str, ScoreCommand, bool]]:
    writer = replace(writer, run=filters.run_for(writer.run, scene))
    per = None if scene.view == "replay" else scene.per
    own = scene.reward.on(writer.run)
    if scene.view != "compare" or not scene.rewards:
        yield "Your settings", writer.command(own, per), True
        return
    specs = {name: reward.on(writer.run) for name, reward in scene.rewards.items()}
    moving = next((name for name, spec in specs.items() if spec == own), None)
    for name, spec in specs.items():
        yield name, writer.command(spec, per), name == moving


@cache
def _plotly() -> tuple[str, str]:
    """Plotly's script, compressed for the page, and its hash."""
    code = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return _gzip_base64(code), _script_hash(code)


def _gzip_base64(data: bytes) -> str:
    return base64.b64encode(gzip.compress(data, 6, mtime=0)).decode()


def _script_hash(code: bytes) -> str:
    """What the page's Content-Security-Policy names a script by, to let it run."""
    return base64.b64encode(hashlib.sha256(code).digest()).decode()
