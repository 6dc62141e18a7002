"""Put the report together: a page that reads without scripts, and the data and code that bring it to life."""

import base64
import gzip
import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2

from rewards.analysis.changes import changes
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.reports.offline import payloads as views
from rewards.reports.offline import privacy, summary
from rewards.reports.story import findings, slides
from rewards.reports.story.model import Story
from rewards.ui import components


def check(run: Run, story: Story, *, texts: bool) -> None:
    """Raise if the story can't be in this run's report."""
    if not texts:
        privacy.check(run, story)
    slides.check(run if texts else privacy.without_texts(run), story)


def html(run: Run, spec: Spec, original: Spec, baseline: Spec, story: Story, *, texts: bool) -> str:
    """`original` is `spec` as it was opened, which the reader's --set arguments apply to."""
    run = run if texts else privacy.without_texts(run)
    named, named_baseline = story.labelled(spec), story.labelled(baseline)  # one name for a term throughout
    scores = score(run, named)
    found, charts = findings.of(run, named), summary.breakdown(scores)
    picks = views.replay_scenes(score(run, spec))
    scenes = [views.scene_view(run, story, index, original) for index in range(len(story.scenes))]
    replays = [views.scene_view(run, story.with_scenes([it]), 0, original) for it in picks.values()]
    for scene in () if texts else (*scenes, *replays):
        privacy.blank(scene)
    start = views.start_of(run, spec, original)
    mixer = views.mixer_view(scores, score(run, named_baseline), story.labelled(original), start)
    live = {
        "scenes": scenes,
        "replays": replays,
        "mixer": mixer,
        "figures": [chart["figure"] for chart in charts],
        "styles": components.styles("offline"),
    }
    script = components.bundle("report.js")
    plotly, plotly_hash = _plotly()
    knobs = mixer["data"]["panel"]["knobs"]
    return _template().render(
        title=story.title,
        run=Path(run.name).name,
        spec=spec,
        tiles=summary.tiles(run, spec, baseline, story, found),
        changes=changes(named_baseline, named),
        scenes=[it["data"] for it in scenes],
        findings=found,
        charts=charts,
        replays=list(picks),
        all_fixed=all(knob["locked"] for knob in knobs),
        source=summary.source(run, spec, baseline),
        notes=scores.notes,
        style=(components.WEB / "report.css").read_text(encoding="utf-8"),
        font=_font(),
        script=script,
        hashes=[_hash(script.encode()), plotly_hash],
        data=_squeezed(components.pack(live)),
        plotly=plotly,
    )


@cache
def _template() -> jinja2.Template:
    text = (Path(__file__).parent / "page.html.jinja").read_text(encoding="utf-8")
    escaping = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return escaping.from_string(text)


@cache
def _plotly() -> tuple[str, str]:
    code = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return _squeezed(code), _hash(code)


def _font() -> str | None:
    """The app's typeface, which the charts' labels are measured for."""
    found = next(Path(str(files("streamlit"))).glob("static/**/SourceSans*Upright*.woff2"), None)
    return base64.b64encode(found.read_bytes()).decode() if found else None


def _squeezed(data: bytes) -> str:
    return base64.b64encode(gzip.compress(data, 6, mtime=0)).decode()


def _hash(code: bytes) -> str:
    return base64.b64encode(hashlib.sha256(code).digest()).decode()
