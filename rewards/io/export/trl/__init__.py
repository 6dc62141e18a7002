"""A reward for TRL's trainers: weights where those are enough, and otherwise a module of reward functions."""

from rewards.core.errors import RewardError, listed
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.export.target import CALL_TOLERANCE, Written
from rewards.io.export.trainers import check_trainer, weights_of
from rewards.io.export.trl.module import source
from rewards.io.export.trl.plan import GIVEN, TrlPlan
from rewards.io.export.trl.trial import ModuleTrial


def write(spec: Spec, run: Run | None) -> Written:
    """The least that gives a trainer the spec's reward and advantage rule."""
    check_trainer(spec, "trl")
    plan = TrlPlan(spec, run)
    if (weights := _weights_of_columns(plan)) is not None:
        return _weights_only(plan, weights)
    plan.check()
    if plan.needs_functions:
        tolerance = CALL_TOLERANCE if spec.program.calls else Written.tolerance
        return Written(source(plan), ModuleTrial(plan).pay, tolerance=tolerance, notes=_notes(plan))
    weights = {function.name: spec.knobs[function.term] if function.term else 0.0 for function in plan.functions}
    return _weights_only(plan, weights)


def _weights_of_columns(plan: TrlPlan) -> dict[str, float] | None:
    """Where the trainer's functions are not known, a weight on a column is taken for one on a function."""
    if plan.functions or any(column in GIVEN for column in plan.dataset_columns):
        return None
    try:
        return weights_of(plan.spec)
    except RewardError as error:
        if error.code != "unsupported":
            raise
        return None


def _weights_only(plan: TrlPlan, weights: dict[str, float]) -> Written:
    rounded = [float(f"{weight:.12g}") + 0.0 for weight in weights.values()]  # adding 0 turns -0.0 into 0.0
    settings = plan.settings()
    if "scale_rewards" in settings:  # older releases of TRL have no other aggregation, and no such argument
        del settings["multi_objective_aggregation"]
    lines = [f"reward_weights={rounded!r}", *(f"{key}={value!r}".replace("'", '"') for key, value in settings.items())]
    arguments = "".join(f"    {line},\n" for line in lines)
    code = (
        f"from trl import {plan.config_class}\n\n# In the order of reward_funcs: {list(weights)!r}\n"
        f"config = {plan.config_class}(\n{arguments})\n"
    )
    reason = "it sets the weights of functions that only the trainer has"
    return Written(code, reason, weights_only=True, notes=_notes(plan) if plan.ignores_total else ())


def _notes(plan: TrlPlan) -> list[str]:
    notes = []
    if plan.dataset_keywords:
        notes.append(f"The trainer's dataset must have these columns: {listed(plan.dataset_keywords)}.")
    if plan.ignores_total:
        notes.append("The rule gdpo weights each term on its own, so the `total` is left out.")
    if plan.has_running_statistics:
        notes.append(
            "zscore runs over the completions that each process sees, and starts afresh with each training run."
        )
    return notes
