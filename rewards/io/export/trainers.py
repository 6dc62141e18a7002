"""Weights under a trainer's own names and signs. Users' text enters the code only through repr."""

from collections.abc import Container

from rewards.core.errors import RewardError, listed
from rewards.core.spec.program import CompiledTerm
from rewards.core.spec.schema import usable_name
from rewards.core.spec.spec import Spec
from rewards.io.infer.spec_writer import definition
from rewards.io.libraries import libraries
from rewards.io.libraries.library import BEYOND_WEIGHTS

_NO_ID = "# The log doesn't say which environment it is from. Set env_id to its id.\n"
_ISAAC_LAB = """\
# In the environment configuration's __post_init__. In mjlab, where a function builds it, set self = cfg first.
# A curriculum that sets one of these weights (modify_reward_weight; in mjlab, reward_weight) overwrites it during
# training, so change it there too.
# A direct task has no `rewards`. Give these weights to the scales that its _get_rewards reads from the configuration.
"""


class UnknownWeights(RewardError):
    """Columns were logged already weighted, and the weights that they were logged with are not known.

    `terms` has the trainer's name for each such term.
    """

    def __init__(self, terms: dict[str, str]) -> None:
        flags = " ".join(f"--read weight.{name}=W" for name in terms)
        super().__init__(
            f"the log holds {listed(terms)} already weighted, and not the weights. Give what the trainer had for "
            f"{listed(terms.values())}: {flags}",
            code="missing-data",
        )
        self.terms = terms


def gymnasium(spec: Spec, recorded_in: str | None = None) -> str:
    """Python that makes the spec's environment, or else the one with the id `recorded_in`, with its weights."""
    kind = spec.model.trainer.kind
    if kind == "vector":
        weights = list(weights_of(spec).values())
        imports = "import numpy as np\nfrom mo_gymnasium.wrappers import LinearReward"
        return f"{imports}\n\nenv = LinearReward(env, weight=np.array({weights!r}))\n"
    env_id = spec.model.trainer.env or recorded_in
    library = next((library for library in libraries() if kind and library.kind == kind), None)
    if library is None:
        code = _call_with_arguments(spec, env_id)
    else:
        code = library.gymnasium_code(spec, weights_of(spec, has_total=library.has_total), _as_code(env_id))
    return code if env_id or "gym.make(" not in code else f"{_NO_ID}{code}"


def isaaclab(spec: Spec) -> str:
    """Python that sets the weights in the configuration of an Isaac Lab or mjlab environment, whose logs look alike."""
    check_trainer(spec, "isaaclab")
    weights = weights_of(spec, changes_only=True)
    by_key = by_attribute = ""
    for name, weight in weights.items():
        term = f"self.rewards.{name}" if usable_name(name) else f"getattr(self.rewards, {name!r})"
        by_attribute += f"    {term}.weight = {weight!r}\n"
        by_key += f"    self.rewards[{name!r}].weight = {weight!r}\n"
    lines = f"if not isinstance(self.rewards, dict):  # Isaac Lab\n{by_attribute}else:  # mjlab\n{by_key}"
    return f"{_ISAAC_LAB}{_unchanged(spec, weights)}{lines if weights else ''}"


def _as_code(env_id: str | None) -> str:
    return repr(env_id) if env_id else "env_id"


def _call_with_arguments(spec: Spec, env_id: str | None) -> str:
    """A call of gym.make in which each weight is an argument."""
    try:
        arguments = weights_of(spec, changes_only=True)
    except UnknownWeights as unknown:
        _check_named(spec, unknown.terms)  # or the answer would be of no use
        for library in libraries():
            library.settled_arguments(spec, dict.fromkeys(unknown.terms.values(), 1.0), env_id)
        raise
    _check_named(spec, arguments)
    remarks = _unchanged(spec, arguments)
    for library in libraries():
        arguments = library.settled_arguments(spec, arguments, env_id)
        remarks += "".join(f"# {remark}\n" for remark in library.argument_remarks(spec, env_id))
    lines = "".join(
        f"    {key}={value!r},\n" if usable_name(key) else f"    **{{{key!r}: {value!r}}},\n"
        for key, value in arguments.items()
    )
    call = f"env = gym.make(\n    {_as_code(env_id)},\n{lines}    # Keep any other arguments that you had.\n)\n"
    return f"import gymnasium as gym\n\n{remarks}{call}"


def _check_named(spec: Spec, exported: Container[str]) -> None:
    if unnamed := [name for name, term in spec.model.terms.items() if not term.export and name in exported]:
        place = f" in {spec.model.trainer.env}" if spec.model.trainer.env else ""
        raise RewardError(
            f"no argument of gym.make is known for {listed(unnamed)}{place}. If there is one, give it as the term's "
            f"`export` name. {BEYOND_WEIGHTS}",
            code="missing-data",
        )


def check_trainer(spec: Spec, target: str) -> None:
    """A spec that names no trainer may go to any."""
    trainer = spec.model.trainer
    if not trainer.kind and not trainer.env:
        return
    own = trainer.kind if trainer.kind in ("trl", "isaaclab") else "gymnasium"
    if own != target:
        raise RewardError(
            f"this reward comes from another trainer. Export it to {own}, python or torch.", code="unsupported"
        )


def _unchanged(spec: Spec, exported: dict[str, float]) -> str:
    """A comment that names the terms that are not exported; empty if all are."""
    left = [term.export or name for name, term in spec.model.terms.items() if (term.export or name) not in exported]
    return f"# Unchanged, so keep what you had: {left!r}\n" if left else ""


def weights_of(spec: Spec, *, changes_only: bool = False, has_total: bool = False) -> dict[str, float]:
    """Each term's weight in the trainer, by the trainer's name for it.

    With `changes_only`, an untouched one of unknown size is left out. `has_total` says that the trainer computes the
    spec's `total` itself.
    """
    if spec.program.total() is not None and not has_total:
        raise RewardError(
            f"this reward has a `total`, which weights alone can't express. {BEYOND_WEIGHTS}", code="unsupported"
        )
    if has_total and spec.model.mute:
        raise RewardError(
            "muting leaves the normalisation's range alone, which the environment can't. Set the weight to 0.",
            code="unsupported",
        )
    computed = _computed(spec)
    weights = dict.fromkeys(computed, 0.0)  # a term that was removed from the spec is still in the trainer
    unknown = {}
    for compiled in spec.program.terms:
        name = compiled.name
        term = spec.model.terms[name]
        _check_computed(spec, compiled, computed)
        knob = 0.0 if compiled.muted else spec.knobs[name]
        if term.recorded_with == 0 and knob != 1:
            raise RewardError(
                f"'{name}' was recorded at weight 0, so this run can't show what another weight would pay.",
                code="missing-data",
            )
        if term.recorded_with != "unknown" or knob == 0:
            scale = term.recorded_with if isinstance(term.recorded_with, float) else 1.0
            weights[term.export or name] = float(f"{knob * scale:.12g}") + 0.0  # adding 0 turns -0.0 into 0.0
        elif knob != 1 or not changes_only:
            unknown[name] = term.export or name
        else:
            weights.pop(term.export or name, None)
    if unknown:
        raise UnknownWeights(unknown)
    return weights


def _computed(spec: Spec) -> dict[str, str]:
    """The definition of each of the trainer's terms, under any `export` name that one has been given since."""
    exports = {name: term.export for name, term in spec.model.terms.items()}
    return {exports.get(name) or name: formula for name, formula in spec.model.trainer.terms.items()}


def _check_computed(spec: Spec, compiled: CompiledTerm, computed: dict[str, str]) -> None:
    """The trainer must compute the term as the spec does, up to its weight."""
    name = compiled.name
    term = spec.model.terms[name]
    # A column that was logged weighted can't be a derived signal, unless one has taken its name since.
    mentioned = spec.program.mentions.get(("terms", name, "formula"), ())
    is_logged = term.recorded_with is not None or spec.model.trainer.kind == "highway"
    is_redefined = is_logged and any(spec.model.signals[signal].formula for signal in mentioned)
    if computed and (is_redefined or computed.get(term.export or name) != definition(term.formula, term.when)):
        raise RewardError(
            f"the term '{name}' is new or changed, so the trainer has no weight for it. {BEYOND_WEIGHTS}",
            code="unsupported",
        )
    if not computed and (term.when or compiled.formula.op != "signal"):
        raise RewardError(
            f"the term '{name}' is more than a weight on one column, so weights alone can't express it. "
            f"{BEYOND_WEIGHTS}",
            code="unsupported",
        )
