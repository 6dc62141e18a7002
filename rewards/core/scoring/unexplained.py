"""How a spec's file says that it also pays what a log's own spec misses of the logged reward.

Those amounts belong to the log. The file holds only a digest of the spec that they complete, under `unexplained`.
"""

import hashlib
from dataclasses import replace

import tomlkit

from rewards.core.notes import Note
from rewards.core.run.run import Run
from rewards.core.spec import document
from rewards.core.spec.schema import UNEXPLAINED
from rewards.core.spec.spec import Spec

_UNPAID = Note(
    "other-unexplained",
    "This reward was saved with the unexplained reward of a log whose terms or weights differ from this one's. "
    "It leaves out what is unexplained here.",
)


def with_unexplained(run: Run, spec: Spec) -> Spec:
    """`spec`, carrying the run's unexplained reward if its file asks for that."""
    if spec.model.unexplained is None or spec.unexplained_id is not None or spec.model.unexplained != _digest(run):
        return spec
    return replace(spec, unexplained_id=run.unexplained_id)


def toml_on(run: Run, spec: Spec) -> str:
    """A file that pays `run` what `spec` does, any unexplained reward included."""
    if run.unexplained_id is None or spec.unexplained_id != run.unexplained_id:
        return spec.to_toml()
    digest = None if UNEXPLAINED in spec.model.mute else _digest(run)
    if digest == spec.model.unexplained:
        return spec.to_toml()
    written = digest and tomlkit.item(digest).comment("also pays what the log's own spec leaves unexplained")
    return document.with_values(spec.to_toml(), {(UNEXPLAINED,): written})


def unpaid_notes(run: Run, spec: Spec) -> list[Note]:
    """A note if the spec's file asks for another unexplained reward than the one that this run has."""
    is_unpaid = run.unexplained_id is not None and spec.unexplained_id != run.unexplained_id
    return [_UNPAID] if spec.model.unexplained is not None and is_unpaid else []


def _digest(run: Run) -> str | None:
    """Of what the run's own spec pays, so that it holds when the log is renamed, copied or grows."""
    own = run.own_spec
    if own is None or run.unexplained_id is None:
        return None
    terms = [(name, term.formula, term.when) for name, term in own.model.terms.items()]
    knobs = [(name, f"{value:.9g}") for name, value in own.knobs.items() if name != "discount"]
    return hashlib.sha256(repr((sorted(terms), sorted(knobs), own.model.total)).encode()).hexdigest()[:12]
