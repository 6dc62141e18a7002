"""MO-Gymnasium's LinearReward, which puts the objectives in `info` beside the weights that it gave them."""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np

from rewards.core.errors import listed
from rewards.core.notes import Note
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.io.building import Inferred
from rewards.io.infer.regression import Regression
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.libraries.checking import reproduces
from rewards.io.libraries.library import Library
from rewards.io.options import Options

_OBJECTIVES, _WEIGHTS = "vector_reward", "reward_weights"


class MoGymnasium(Library):
    """The objectives are the terms, though the environment's other columns may add up to the reward as well."""

    def whole_spec(self, run: Run, options: Options, outcome: str | None, facts: Mapping[str, Any]) -> Inferred | None:
        """None unless weights on the objectives give the logged reward."""
        objectives, logged = _elements(run, _OBJECTIVES), _elements(run, _WEIGHTS)
        if not objectives:
            return None
        writer = SpecWriter(run.name, options, outcome=outcome)
        about: str | None
        if len(logged) == len(objectives):
            about = _add_with_logged_weights(writer, run, dict(zip(objectives, logged, strict=True)))
        else:
            about = _add_with_fitted_weights(writer, run, objectives)
        if about is None or not reproduces(run, spec := writer.spec()):
            return None
        return Inferred(spec, [Note("known-library", f"These are MO-Gymnasium's objectives, by position, {about}.")])


def _elements(run: Run, array: str) -> list[str]:
    """The columns ARRAY_0, ARRAY_1 and so on, wherever in `info` they are."""
    columns = {leaf(name): name for name in run.signals}
    return [columns[name] for name in takewhile(columns.__contains__, (f"{array}_{index}" for index in count()))]


def _add_with_logged_weights(writer: SpecWriter, run: Run, weight_columns: dict[str, str]) -> str:
    weights = {objective: np.unique(np.asarray(run.numbers(column))) for objective, column in weight_columns.items()}
    if any(len(values) > 1 or not np.isfinite(values).all() for values in weights.values()):
        for objective, column in weight_columns.items():
            writer.add(objective, 1.0, factor=writer.signal(column))
        return f"each times its entry in {_WEIGHTS}, which changes during the run"
    for objective, (weight,) in weights.items():
        in_single = float(str(np.float32(weight)))  # 0.3, and not the 0.30000001192 that single precision makes of it
        writer.add(objective, in_single if np.float32(weight) == weight else float(weight))
    writer.more["trainer"] = {"kind": "vector"}
    return f"with the weights in {_WEIGHTS}"


def _add_with_fitted_weights(writer: SpecWriter, run: Run, objectives: list[str]) -> str | None:
    columns = {name: np.asarray(run.numbers(name)) for name in objectives}
    fit = Regression(columns, np.asarray(run.numbers("reward"))).solve()
    if fit is None or fit.offset:
        return None
    for name in objectives:
        writer.add(name, fit.weights.get(name, 0.0))
    writer.more["trainer"] = {"kind": "vector"}
    unseen = [leaf(name) for name, values in columns.items() if not np.nan_to_num(values).any()]
    unknown = f". Zero throughout, so its weight is unknown and starts at 0: {listed(unseen)}" if unseen else ""
    return f"with weights fitted to the log{unknown}"
