"""Write the spec that a reader has worked out, with the user's mapping applied and saved in it."""

import re
from collections.abc import Mapping
from typing import Any

import tomlkit

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.run.columns import leaf
from rewards.core.spec.schema import ADJUSTMENT, UNEXPLAINED, usable_name
from rewards.core.spec.spec import Spec
from rewards.io.options import Options, each, number

# Gymnasium's MuJoCo environments: the info key, and the argument of gym.make that scales it.
MUJOCO = {
    "reward_forward": "forward_reward_weight",
    "reward_ctrl": "ctrl_cost_weight",
    "reward_contact": "contact_cost_weight",
    "reward_survive": "healthy_reward",
    "reward_dist": "reward_dist_weight",
    "reward_near": "reward_near_weight",
}
ARM_CONTROL = "reward_control_weight"  # Reacher's and Pusher's name for the weight of reward_ctrl
ENDINGS_NOTE = (
    "Settings that change when an episode ends, such as healthy_z_range, can't be recomputed from a log. "
    "Record again with each setting."
)


class SpecWriter:
    """Terms are added by column. `known` has the weights that the log records, and `more` other keys of the spec."""

    def __init__(self, name: str, options: Options, known: Mapping[str, float] | None = None, **more: Any) -> None:
        self.known = known or {}
        self.name, self.options, self.more = name, options, more
        self.terms: dict[str, dict[str, Any]] = {}
        self.signals: dict[str, dict[str, str]] = {}
        self.params: dict[str, dict[str, Any]] = {}

    def signal(self, column: str) -> str:
        """A name by which formulas can read `column`."""
        if usable_name(column) and column not in self.params:
            return column
        name = re.sub(r"[^0-9A-Za-z]+", "_", leaf(column)).strip("_")
        while (
            not usable_name(name) or name in self.params or self.signals.get(name, {}).get("column", column) != column
        ):
            name = f"x_{name}"
        self.signals[name] = {"column": column}
        return name

    def add(self, column: str, weight: float, *, factor: str = "", **fields: Any) -> str:
        """A term named as its column is, which pays weight × column × factor."""
        name = column if leaf(column) in self.terms else leaf(column)
        name += "_column" * (name in (ADJUSTMENT, UNEXPLAINED, "discount", *self.params))
        self.terms[name] = {
            "weight": weight,
            "formula": " * ".join(filter(None, [self.signal(column), factor])),
            **fields,
        }
        return name

    def add_logged(self, column: str, *, factor: str = "", **fields: Any) -> str:
        """A column that was logged with its weight in it. Its knob is a multiplier on the trainer's own weight."""
        names = {"export": MUJOCO[known]} if (known := leaf(column).removeprefix("ep_")) in MUJOCO else {}
        return self.add(column, 1.0, factor=factor, **{"recorded_with": "unknown", **names, **fields})

    def _settle_exports(self) -> None:
        """An argument's name depends on the environment, which the other terms tell."""
        exports = [term.get("export") for term in self.terms.values()]
        stated = {**self.known, **stated_weights(self.options)}
        for name, term in self.terms.items():
            if term.get("export") == "ctrl_cost_weight" and "reward_dist_weight" in exports:
                term["export"] = ARM_CONTROL
            elif exports == ["healthy_reward"]:  # InvertedPendulum has no such argument
                del term["export"]
            for key in (term.get("export"), name):
                if key in stated and "recorded_with" in term:
                    term["recorded_with"] = stated[key]

    def spec(self) -> Spec:
        self._settle_exports()
        exports = [term["export"] for term in self.terms.values() if "export" in term]
        _check_names(self.options, "bucket", [*self.terms])
        _check_names(self.options, "weight", [*self.terms, *exports])
        for name, bucket in each(self.options, "bucket").items():
            self.terms[name]["bucket"] = bucket
        document = tomlkit.document()
        document.add(tomlkit.comment("Inferred from a log. A term with `recorded_with` was logged already weighted."))
        plain = {key: value for key, value in self.more.items() if value and not isinstance(value, Mapping)}
        document.update({"format": 1, "name": f"Inferred from {self.name}", **plain})
        tables = {key: value for key, value in self.more.items() if isinstance(value, Mapping)}
        if exports or tables.get("trainer") or self.params:
            paid = {
                it.get("export", name): definition(it["formula"], it.get("when")) for name, it in self.terms.items()
            }
            tables["trainer"] = {**tables.get("trainer", {}), "terms": paid}
        for key, entries in {"read": self.options, **tables, "signals": self.signals, "params": self.params}.items():
            if entries:
                document[key] = {name: _inline(value) for name, value in entries.items()}
        document["terms"] = self.terms
        return Spec.parse(tomlkit.dumps(document), f"the spec inferred from {self.name}")


def definition(formula: str, when: str | None) -> str:
    return f"{formula} when {when}" if when else formula


def stated_weights(options: Options) -> dict[str, float]:
    return {name: number(value, f"the weight of {quoted(name)}") for name, value in each(options, "weight").items()}


def with_recorded_weights(spec: Spec, options: Options) -> Spec:
    """A saved spec or a stored run's, told the weights that its columns were logged with."""
    terms, stated = spec.entries("terms"), stated_weights(options)
    _check_names(options, "weight", [*terms, *(it["export"] for it in terms.values() if "export" in it)])
    told = {
        name: stated.get(name, stated.get(it.get("export", ""))) for name, it in terms.items() if "recorded_with" in it
    }
    entries = {("terms", name): {**terms[name], "recorded_with": it} for name, it in told.items() if it is not None}
    return spec.with_entries(entries) if entries else spec


def _check_names(options: Options, family: str, known: list[str]) -> None:
    for name in each(options, family):
        if name not in known:
            raise RewardError(f"the setting {family}.{name} names no term.{suggest(name, known)}")


def _inline(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table
