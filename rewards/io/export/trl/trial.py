"""Call an exported module's reward functions on recorded completions, as a trainer would."""

import json
from collections.abc import Callable
from itertools import groupby
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.schema import ADJUSTMENT
from rewards.io.export.trl.plan import GIVEN, TrlPlan
from rewards.io.record import trl_columns as names

Row = dict[str, Any]


class ModuleTrial:
    """The trainer's own functions are played by their recorded values."""

    def __init__(self, plan: TrlPlan) -> None:
        self.plan = plan
        self._rows: list[Row] = []  # of the batch under way

    def pay(self, module: ModuleType, sample: Run) -> dict[str, Floats]:
        """What each term pays each completion of `sample`, at the weights in the module's config."""
        plan = self.plan
        functions = module.reward_funcs
        if module.YOURS:
            functions = module.with_yours([self._stand_in(function.column) for function in plan.functions])
        terms = [*(function.term for function in plan.functions if function.term), *(it.name for it in plan.new_terms)]
        terms += [ADJUSTMENT] * (plan.total is not None)
        values: dict[str, list[float | None]] = {term: [] for term in terms}
        for _, rows in groupby(sample.steps.to_pylist(), lambda row: row.get(names.BATCH, row.get("group"))):
            self._rows = list(rows)
            arguments = self._arguments()
            for term, function in zip(terms, functions, strict=True):
                values[term] += function(**arguments)
        weights = zip(terms, module.config["reward_weights"], strict=True)
        paid = {term: weight * np.nan_to_num(np.array(values[term], dtype=np.float64)) for term, weight in weights}
        if plan.total is not None or plan.ignores_total:
            # No advantage depends on the total under GDPO, or for a completion that stays out of its group.
            is_moot = plan.ignores_total or [value is None for value in values[ADJUSTMENT]]
            paid[ADJUSTMENT] = np.where(is_moot, score(sample, plan.spec).terms[ADJUSTMENT], paid.get(ADJUSTMENT, 0.0))
        return paid | self._left_to_settings(module.config, paid, sample)

    def _stand_in(self, column: str) -> Callable[..., list[Any]]:
        return lambda **_: [row[column] for row in self._rows]

    def _arguments(self) -> dict[str, Any]:
        """The keywords that were recorded, and for a log without them, those that its columns stand for."""
        given = [{**self._from_columns(row), **json.loads(row.get(names.ARGUMENTS) or "{}")} for row in self._rows]
        arguments: dict[str, Any] = {key: [row.get(key) for row in given] for row in given for key in row}
        if "trainer_state" in arguments:
            arguments["trainer_state"] = SimpleNamespace(**arguments["trainer_state"][0])
        return arguments | {"log_extra": _ignore, "log_metric": _ignore}

    def _from_columns(self, row: Row) -> Row:
        keywords: Row = {"prompts": row.get("prompt"), "completions": row.get("completion")}
        not_given = {*GIVEN, names.ARGUMENTS, *(function.column for function in self.plan.functions)}
        recorded = json.loads(row.get(names.ARGUMENTS) or "{}")
        for column, value in row.items():
            if column in not_given or self.plan.keyword_of(column) in recorded:
                continue
            *outer, key = column.split("/")
            inner = keywords
            for part in outer:
                inner = inner.setdefault(part, {})
            inner[key] = value
        return keywords

    def _left_to_settings(self, config: dict[str, Any], paid: dict[str, Floats], sample: Run) -> dict[str, Floats]:
        """RLOO clips the sum and takes off the KL itself."""
        parts = {}
        if self.plan.kl_term:
            parts[self.plan.kl_term] = -config.get("beta", 0.0) * np.nan_to_num(np.asarray(sample.numbers(names.KL)))
        if clip := config.get("reward_clip_range"):
            total = np.sum(list(paid.values()), axis=0)
            parts[ADJUSTMENT] = np.clip(total, *clip) - total
        return parts


def _ignore(*_: object) -> None:
    """In place of the trainer's logging."""
