"""The spec that code alone stands for: a term for each function, and for each logged part that its WEIGHTS keeps."""

import re
from collections.abc import Mapping
from typing import Any

import tomlkit

from rewards.core.code import Code
from rewards.core.errors import RewardError, did_you_mean, quoted
from rewards.core.spec.schema import usable_name

Tables = Mapping[str, Mapping[str, Mapping[str, Any]]]  # a spec's entries, by section and name
DEFINITIONS = ("signals", "params", "tiers")  # the sections whose names a formula can use


def spec_text(code: Code, own: Tables | None = None) -> str:
    """The spec's TOML. A kept name pays that term of `own`, the run's own spec, or else the signal that it names."""
    if not code.weights:
        cause = (
            "it defines no public function to be a term. Methods are none, and nor is a factory until its result is "
            "given a name. Define one, or name imported ones in WEIGHTS = {...}."
        )
        raise RewardError(cause, code="bad-code", place=code.name)
    tables: dict[str, dict[str, Any]] = {section: {} for section in (*DEFINITIONS, "terms", "functions")}
    for name, weight in code.weights.items():
        fields: Mapping[str, Any]
        if function := code.functions.get(name):
            fields = {"formula": f"{name}()"} | ({"about": function.about} if function.about else {})
            tables["functions"][name] = function.defaults
        elif own and name in own["terms"]:
            fields = {key: value for key, value in own["terms"][name].items() if key != "weight"}
            _add_definitions(fields, own, tables)
        elif usable_name(name):
            fields = {"formula": name}
        else:
            alias = "logged_" + re.sub(r"\W", lambda found: f"_{ord(found[0]):x}_", name, flags=re.ASCII)
            tables["signals"][alias] = {"column": name}
            fields = {"formula": alias}
        tables["terms"][name] = {"weight": weight, **fields}
    return tomlkit.dumps({section: entries for section, entries in tables.items() if entries})


def check_spelling(code: Code) -> None:
    """With no run to look in, a kept name that is nearly that of an unused function is taken for a slip."""
    unused = [name for name in code.functions if name not in code.weights]
    for name in code.kept:
        if hint := did_you_mean(name, unused):
            cause = f"WEIGHTS names {quoted(name)}, but there is no such function.{hint}"
            raise RewardError(cause, code="unknown-name", place=code.name)


def _add_definitions(fields: Mapping[str, Any], own: Tables, tables: dict[str, dict[str, Any]]) -> None:
    """Copy the signals, params and tier tables that an entry's formulas name, and those that they name in turn."""
    formulas = " ".join(str(fields.get(key, "")) for key in ("formula", "when", "text", "pair"))
    for name in (*re.findall(r"[A-Za-z_]\w*", formulas), *fields.get("direction", ())):
        for section in DEFINITIONS:
            if name in own[section] and name not in tables[section]:
                tables[section][name] = own[section][name]
                _add_definitions(own[section][name], own, tables)
