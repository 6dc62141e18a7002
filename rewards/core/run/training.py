"""What a log tells of training besides its rows: the axis that it went along, and other curves, such as evaluation."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

ANY_AXIS = "Step"  # for a log that doesn't say what its steps count


class LoggedCurve(BaseModel):
    """Means over training that are not among a run's rows."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    run: str = ""  # which of several training runs it is of
    split: Literal["training", "evaluation"]
    at: list[float]  # on the training axis
    columns: dict[str, list[float | None]]  # `reward`, and any parts under the names that the run's rows have for them

    @model_validator(mode="after")
    def _has_a_value_for_each_point(self) -> Self:
        if not self.at or any(len(values) != len(self.at) for values in self.columns.values()):
            raise ValueError("a curve needs points, and a value of each column for each")
        return self


class TrainingCurves(BaseModel):
    """In a run of iterations, a row's id is its place on the axis, after the name of its run and a slash."""

    model_config = ConfigDict(frozen=True)

    axis: str = ANY_AXIS
    split: Literal["training", "evaluation"] = "training"  # that the rows are of
    curves: list[LoggedCurve] = []


def joined_training(by_label: Mapping[str, TrainingCurves | None]) -> TrainingCurves | None:
    """That of several runs which become one, with each run's label in front of its curves' own."""
    known = {label: training for label, training in by_label.items() if training}
    if not known:
        return None
    axes = {training.axis for training in known.values()}
    curves = [
        curve.model_copy(update={"run": f"{label}/{curve.run}" if curve.run else label})
        for label, training in known.items()
        for curve in training.curves
    ]
    split = next(iter(known.values())).split
    return TrainingCurves(axis=axes.pop() if len(axes) == 1 else ANY_AXIS, split=split, curves=curves)
