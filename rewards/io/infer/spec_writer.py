"""Write the spec that a reader has worked out, with the user's mapping applied and saved in it."""

import re
from collections.abc import Mapping
from typing import Any

import tomli_w
import tomlkit

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.run.columns import leaf
from rewards.core.spec.schema import ADJUSTMENT, UNEXPLAINED, usable_name
from rewards.core.spec.spec import Spec
from rewards.io.libraries import libraries, weight_arguments
from rewards.io.options import Options, each, number


class SpecWriter:
    """Gathers a spec's terms, which are added by column, and then gives the `spec()`.

    `name` is the log's. `known` has the weights that the log records, and `more` other keys of the spec.

    >>> writer = SpecWriter("steps.csv", {})
    >>> writer.add("info/speed", 2.0)
    'speed'
    >>> writer.spec().knobs["speed"]
    2.0
    """

    def __init__(self, name: str, options: Options, known: Mapping[str, float] | None = None, **more: Any) -> None:
        self.name = name
        self.options = options
        self.known = known or {}
        self.more = more
        self.terms: dict[str, dict[str, Any]] = {}
        self.signals: dict[str, dict[str, str]] = {}
        self.params: dict[str, dict[str, Any]] = {}

    def signal(self, column: str) -> str:
        """A name by which formulas can read `column`."""
        if usable_name(column) and column not in self.params:
            return column
        name = re.sub(r"[^0-9A-Za-z]+", "_", leaf(column)).strip("_")
        while not self._may_name(name, column):
            name = f"x_{name}"
        self.signals[name] = {"column": column}
        return name

    def add(self, column: str, weight: float, *, factor: str = "", **fields: Any) -> str:
        """Add a term that pays weight × column × factor, and give its name, which follows the column's."""
        name = column if leaf(column) in self.terms else leaf(column)
        if name in (ADJUSTMENT, UNEXPLAINED, "discount", *self.params):
            name += "_column"
        signal = self.signal(column)
        self.terms[name] = {"weight": weight, "formula": f"{signal} * {factor}" if factor else signal, **fields}
        return name

    def add_logged(self, column: str, *, factor: str = "", **fields: Any) -> str:
        """`add` for a column that was logged with its weight in it. Its knob multiplies the trainer's own weight."""
        defaults = {"recorded_with": "unknown"}
        if argument := weight_arguments().get(leaf(column).removeprefix("ep_")):  # ep_ marks a sum over an episode
            defaults["export"] = argument
        return self.add(column, 1.0, factor=factor, **{**defaults, **fields})

    def spec(self) -> Spec:
        """The spec of all that was added. A `bucket.` or `weight.` setting that names no term is an error."""
        self._settle_exports()
        self._settle_recorded_weights()
        exports = [term["export"] for term in self.terms.values() if "export" in term]
        _check_names(self.options, "bucket", [*self.terms])
        _check_names(self.options, "weight", [*self.terms, *exports])
        for name, bucket in each(self.options, "bucket").items():
            self.terms[name]["bucket"] = bucket

        values = {key: value for key, value in self.more.items() if value and not isinstance(value, Mapping)}
        tables = {key: value for key, value in self.more.items() if isinstance(value, Mapping)}
        if exports or tables.get("trainer") or self.params:
            tables["trainer"] = {**tables.get("trainer", {}), "terms": self._definitions()}
        document = tomlkit.document()
        document.add(tomlkit.comment("Inferred from a log. A term with `recorded_with` was logged already weighted."))
        document.update({"format": 1, "name": f"Inferred from {self.name}", **values})
        for key, entries in {"read": self.options, **tables, "signals": self.signals, "params": self.params}.items():
            if entries:
                document[key] = {name: _inline(value) for name, value in entries.items()}
        terms = tomli_w.dumps({"terms": self.terms})  # tomlkit takes ten times as long, and there may be thousands
        return Spec.parse(f"{tomlkit.dumps(document)}\n{terms}", f"the spec inferred from {self.name}")

    def _may_name(self, name: str, column: str) -> bool:
        is_taken = name in self.signals and self.signals[name]["column"] != column
        return usable_name(name) and name not in self.params and not is_taken

    def _settle_exports(self) -> None:
        """An argument's name depends on the environment, which the other terms tell."""
        for library in libraries():
            renamed = library.renamed_arguments([term.get("export") for term in self.terms.values()])
            for term in self.terms.values():
                if term.get("export") in renamed:
                    term["export"] = renamed[term["export"]]
                    if term["export"] is None:
                        del term["export"]

    def _settle_recorded_weights(self) -> None:
        """The user outranks the log, and a term's own name the trainer's."""
        weights = {**self.known, **stated_weights(self.options)}
        for name, term in self.terms.items():
            for key in (term.get("export"), name):
                if key in weights and "recorded_with" in term:
                    term["recorded_with"] = weights[key]

    def _definitions(self) -> dict[str, str]:
        return {
            term.get("export", name): definition(term["formula"], term.get("when")) for name, term in self.terms.items()
        }


def definition(formula: str, when: str | None) -> str:
    """A term without its weight, as a spec's `trainer.terms` holds it."""
    return f"{formula} when {when}" if when else formula


def stated_weights(options: Options) -> dict[str, float]:
    """The weights that the user gave as `weight.TERM`, by term."""
    return {name: number(value, f"the weight of {quoted(name)}") for name, value in each(options, "weight").items()}


def with_recorded_weights(spec: Spec, options: Options) -> Spec:
    """A saved spec or a stored run's, told the weights that its columns were logged with."""
    terms = spec.entries("terms")
    stated = stated_weights(options)
    _check_names(options, "weight", [*terms, *(term["export"] for term in terms.values() if "export" in term)])
    entries = {}
    for name, term in terms.items():
        weight = stated.get(name, stated.get(term.get("export", "")))
        if "recorded_with" in term and weight is not None:
            entries["terms", name] = {**term, "recorded_with": weight}
    return spec.with_entries(entries) if entries else spec


def _check_names(options: Options, family: str, known: list[str]) -> None:
    for name in each(options, family):
        if name not in known:
            raise RewardError(f"the setting {family}.{name} names no term.{suggest(name, known)}", code="unknown-name")


def _inline(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table
