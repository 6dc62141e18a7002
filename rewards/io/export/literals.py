"""The numbers at the top of an exported module, as code for its user to edit. Users' text enters only through repr."""

import textwrap
from collections.abc import Mapping

from rewards.core.run.run import Run
from rewards.core.scoring.call_checks import paid_calls
from rewards.core.spec.calls import function_knob
from rewards.core.spec.program import otherwise_knob
from rewards.core.spec.spec import Spec
from rewards.io.export.functions import code_file
from rewards.io.export.units import units


def constants(spec: Spec, run: Run | None = None) -> str:
    """The dicts that hold every number, for the user to edit."""
    model, program = spec.model, spec.program
    members: dict[str, list[str]] = {bucket: [] for bucket in program.buckets}
    for term in program.terms:
        members[term.bucket].append(term.name)
    function_knobs = [function_knob(name, knob) for name, knobs in model.functions.items() for knob in knobs]
    dicts = {
        "WEIGHTS": {name: repr(spec.knobs[name]) for name in model.terms},
        "PARAMS": {name: repr(spec.knobs[name]) for name in (*model.params, *function_knobs, "discount")},
        "TIERS": {name: _tier_literal(spec, name) for name in model.tiers},
        "BUCKETS": {bucket: repr(names) for bucket, names in members.items()},
    }
    if factors := units(spec, run):
        dicts["UNITS"] = {column: repr(unit) for column, unit in factors.items()}
    blocks = [f"CODE = {code_file(spec)!r}  # the file with your functions"] if paid_calls(spec) else []
    return "\n".join([*blocks, *(dict_code(name, entries) for name, entries in dicts.items())])


def indented(lines: list[str]) -> str:
    """The lines one level in, each with its line break."""
    return textwrap.indent("".join(f"{line}\n" for line in lines), "    ")


def dict_code(name: str, entries: Mapping[str, str]) -> str:
    """An assignment of a dict with an entry a line, given the code of each value."""
    lines = indented([f"{key!r}: {literal}," for key, literal in entries.items()])
    return f"{name} = {{\n{lines}}}" if entries else f"{name} = {{}}"


def _tier_literal(spec: Spec, table: str) -> str:
    """The rows, a line each, and the value for no match."""
    rows = indented([f"{(row.op, row.threshold, row.value)!r}," for row in spec.rows(table)])
    parts = indented([f"[\n{rows}],", f"{spec.knobs[otherwise_knob(table)]!r},"])
    return f"(\n{parts})"
