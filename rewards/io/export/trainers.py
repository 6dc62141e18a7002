"""Weights under a trainer's own names and signs. Users' text enters the code only through repr."""

from collections.abc import Container

from rewards.core.errors import RewardError, listed
from rewards.core.spec.program import CompiledTerm
from rewards.core.spec.schema import usable_name
from rewards.core.spec.spec import Spec
from rewards.io.infer.spec_writer import ARM_CONTROL, definition

_INSTEAD = "Export it as Python, or pay the spec itself with rewards.SpecReward(env, spec)."
_COSTS = ("ctrl_cost_weight", "contact_cost_weight", ARM_CONTROL)


class UnknownWeights(RewardError):
    """Columns were logged already weighted, and the weights that they were logged with are not known."""

    def __init__(self, terms: dict[str, str]) -> None:
        asks = " ".join(f"--read weight.{name}=W" for name in terms)
        super().__init__(
            f"the log holds {listed(terms)} already weighted, and not the weights. Give what the trainer had for "
            f"{listed(terms.values())}: {asks}"
        )
        self.terms = terms


def gymnasium(spec: Spec) -> str:
    trainer = spec.model.trainer
    env = repr(trainer.env) if trainer.env else "env_id"
    if trainer.kind == "vector":
        weights = list(_weights(spec).values())
        imports = "import numpy as np\nfrom mo_gymnasium.wrappers import LinearReward"
        return f"{imports}\n\nenv = LinearReward(env, weight=np.array({weights!r}))\n"
    if trainer.kind == "simple_spread":
        tied = _weights(spec)
        ratio = -tied.get("collisions", 0.0)
        if abs(sum(tied.values()) + 1) > 1e-9 or not 0 <= ratio <= 1 or len(tied) != 2:
            raise RewardError(
                "simple_spread has one setting, local_ratio: collisions must weigh -local_ratio and min_dists "
                "-(1 - local_ratio), so the two must add up to -1. Export it as Python instead."
            )
        call = f"env = simple_spread.parallel_env(local_ratio={ratio + 0.0!r})"
        return f"# With your own import of simple_spread, and any other arguments that you had:\n{call}\n"
    if trainer.kind == "highway":
        config: dict[str, object] = dict(_weights(spec, shaped=True))
        config |= {it.export: bool(spec.knobs[name]) for name, it in spec.model.params.items() if it.export}
        entries = "".join(f"        {key!r}: {value!r},\n" for key, value in config.items())
        return f"import gymnasium as gym\n\nenv = gym.make(\n    {env},\n    config={{\n{entries}    }},\n)\n"
    try:
        arguments = _weights(spec, changes_only=True)
    except UnknownWeights as unknown:
        _check_named(spec, unknown.terms)  # or the answer would be of no use
        raise
    _check_named(spec, arguments)
    remarks = _unchanged(spec, arguments)
    for name, term in spec.model.terms.items():
        if term.export in _COSTS and isinstance(term.recorded_with, float) and term.recorded_with < 0:
            raise RewardError(f"the environment subtracts this cost, so give {term.export} as a positive number.")
        if term.export == "contact_cost_weight" and spec.knobs[name] != 1 and "Ant" not in env:
            remarks += f"# In Humanoid, which clips it, multiply contact_cost_range by {spec.knobs[name]:g} too.\n"
    lines = "".join(
        f"    {key}={value!r},\n" if usable_name(key) else f"    **{{{key!r}: {value!r}}},\n"
        for key, value in arguments.items()
    )
    call = f"env = gym.make(\n    {env},\n{lines}    # Keep any other arguments that you had.\n)\n"
    return f"import gymnasium as gym\n\n{remarks}{call}"


def trl(spec: Spec) -> str:
    _check_trainer(spec, "trl")
    weights, rule = _weights(spec), spec.model.advantage
    setting = (
        'multi_objective_aggregation="normalize_then_sum"' if rule == "gdpo" else f'scale_rewards="{rule or "group"}"'
    )
    return (
        f"from trl import GRPOConfig\n\n# In the order of reward_funcs: {list(weights)!r}\n"
        f"config = GRPOConfig(\n    reward_weights={list(weights.values())!r},\n    {setting},\n)\n"
    )


def isaaclab(spec: Spec) -> str:
    _check_trainer(spec, "isaaclab")
    weights = _weights(spec, changes_only=True)
    places = (f"self.rewards.{name}" if usable_name(name) else f"getattr(self.rewards, {name!r})" for name in weights)
    lines = "".join(f"{place}.weight = {value!r}\n" for place, value in zip(places, weights.values(), strict=True))
    return f"# In the environment configuration's __post_init__:\n{_unchanged(spec, weights)}{lines}"


def _check_named(spec: Spec, exported: Container[str]) -> None:
    if unnamed := [name for name, term in spec.model.terms.items() if not term.export and name in exported]:
        raise RewardError(
            f"no argument of gym.make is known for {listed(unnamed)}. If there is one, give it as the term's `export` "
            f"name. {_INSTEAD}"
        )


def _check_trainer(spec: Spec, kind: str) -> None:
    trainer = spec.model.trainer
    own = trainer.kind if trainer.kind in ("trl", "isaaclab") else "gymnasium" if trainer.kind or trainer.env else kind
    if own != kind:
        raise RewardError(f"this reward comes from another trainer. Export it to {own}, or as Python.")


def _unchanged(spec: Spec, exported: dict[str, float]) -> str:
    left = [term.export or name for name, term in spec.model.terms.items() if (term.export or name) not in exported]
    return f"# Unchanged, so keep what you had: {left!r}\n" if left else ""


def _weights(spec: Spec, *, changes_only: bool = False, shaped: bool = False) -> dict[str, float]:
    """Each term's weight in the trainer. With `changes_only`, an untouched one of unknown size is left out."""
    if spec.program.total() is not None and not shaped:
        raise RewardError(f"this reward has a `total`, which weights alone can't express. {_INSTEAD}")
    if shaped and spec.model.mute:
        raise RewardError(
            "muting leaves the normalisation's range alone, which the environment can't. Set the weight to 0."
        )
    # A term that was removed from the spec is still in the trainer, where it must weigh 0.
    computed = _computed(spec)
    weights, unknown = dict.fromkeys(computed, 0.0), {}
    for compiled in spec.program.terms:
        name, term = compiled.name, spec.model.terms[compiled.name]
        _check_computed(spec, compiled, computed)
        knob = 0.0 if compiled.muted else spec.knobs[name]
        if term.recorded_with == 0 and knob != 1:
            raise RewardError(
                f"'{name}' was recorded at weight 0, so this run can't show what another weight would pay."
            )
        if term.recorded_with != "unknown" or knob == 0:
            scale = term.recorded_with if isinstance(term.recorded_with, float) else 1.0
            weights[term.export or name] = float(f"{knob * scale:.12g}") + 0.0
        elif knob != 1 or not changes_only:
            unknown[name] = term.export or name
        else:
            weights.pop(term.export or name, None)
    if unknown:
        raise UnknownWeights(unknown)
    return weights


def _computed(spec: Spec) -> dict[str, str]:
    """The trainer's terms, under any `export` name that one has been given since."""
    names = {name: term.export for name, term in spec.model.terms.items()}
    return {names.get(name) or name: formula for name, formula in spec.model.trainer.terms.items()}


def _check_computed(spec: Spec, compiled: CompiledTerm, known: dict[str, str]) -> None:
    """The trainer must compute the term as the spec does, up to its weight."""
    name, term = compiled.name, spec.model.terms[compiled.name]
    if known and known.get(term.export or name) != definition(term.formula, term.when):
        raise RewardError(f"the term '{name}' is new or changed, so the trainer has no weight for it. {_INSTEAD}")
    if not known and (term.when or compiled.formula.op != "signal"):
        raise RewardError(
            f"the term '{name}' is more than a weight on one column, so weights alone can't express it. {_INSTEAD}"
        )
