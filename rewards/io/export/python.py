"""Any spec as a stand-alone Python module, which pays one step at a time. Users' text enters it only through repr.

The module finds the columns commands_0 and info/speed in info["commands"] and info["speed"]. An array that is None on a
step keeps its shape only if the module was exported with a run. A user's function for arrays is called on the episode
so far, and one for TRL or verl on one completion at a time.
"""

import json
from types import ModuleType, SimpleNamespace
from typing import Any

from rewards.core.code.completions import TRL_ARGUMENTS
from rewards.core.run.run import Run
from rewards.core.scoring.call_checks import paid_calls
from rewards.core.spec.spec import Spec
from rewards.io.export.formulas import FormulaWriter, array_shapes
from rewards.io.export.functions import wishes
from rewards.io.export.literals import constants, dict_code, indented
from rewards.io.export.support import support_for
from rewards.io.export.target import CALL_TOLERANCE, Written

# What a recording holds beside `info`, and what the usage example gives for each.
_BESIDE_INFO = {
    "observation": "observation",
    "action": "action",
    "next_observation": "next_observation",
    "reward": "env_reward",
    "step": "step",
    "terminated": "terminated",
    "truncated": "truncated",
    "finished": "done",
}
_ABOUT = '''\
"""A reward exported from Reward Desk.

    state = {{}}  # keep it for the whole run: it is what the formulas remember
    ...
    next_observation, env_reward, terminated, truncated, info = env.step(action)
    done = terminated or truncated
    value = reward(info, state, last=done{keywords})

The first argument is a dict of this step's numbers, arrays and texts, which may be nested. Give any other signal by
keyword. A step with last=True ends that agent's episode.
"""'''
_BODY = """\
NAME = {name!r}
{constants}


def reward(signals, state=None, last=False, agent=None, **more):
    return sum(reward_terms(signals, state, last, agent, **more).values())


def reward_terms(signals, state=None, last=False, agent=None, **more):
    signals = flat({{**more, **signals}})
    state = {{}} if state is None else state
    first, last = Number(('episode', agent) not in state), Number(last)
    memory = state.setdefault(('episode', agent), {{}})
{inputs}
    terms = {{}}
{payments}\
    if last:
        del state['episode', agent]
    return terms"""


def write(spec: Spec, run: Run | None) -> Written:
    """The module, and how to run it."""
    return Written(source(spec, run), _pay, tolerance=CALL_TOLERANCE if spec.program.calls else Written.tolerance)


def source(spec: Spec, run: Run | None = None) -> str:
    """The text of a module whose `reward` and `reward_terms` pay what `spec` does, at its current knob values."""
    numbers = constants(spec, run)
    if paid_calls(spec):
        numbers += f"\n{dict_code('FUNCTIONS', wishes(spec, run))}"
    writer = FormulaWriter(spec, run, shapes=array_shapes(spec, run))
    for term in spec.program.terms:
        payment = "0.0  # muted" if term.muted else writer.payment(term, f"WEIGHTS[{term.name!r}]")
        writer.lines.append(f"terms[{term.name!r}] = {payment}")
    if spec.program.total_formula is not None:
        writer.lines += [
            "buckets = {name: Number(sum(terms[term] for term in members)) for name, members in BUCKETS.items()}",
            "total = Number(sum(buckets.values()))",
        ]
        total = writer.code(("total",), spec.program.total_formula)
        writer.lines.append(f"terms['adjustment'] = paid(1, {total}) - float(total)")
    body = _BODY.format(
        name=spec.name,
        constants=numbers,
        inputs=indented(writer.inputs),
        payments=indented(writer.lines),
    )
    support = support_for(body)
    return f"{_ABOUT.format(keywords=_keywords(spec))}\n\n{support.imports}\n\n{body}\n\n\n{support.definitions}\n"


def _keywords(spec: Spec) -> str:
    """For the usage example, what the reward reads that is not in `info`."""
    read = {column.name.rstrip("0123456789").removesuffix("_") for column in spec.program.uses}
    return "".join(f", {name}={value}" for name, value in _BESIDE_INFO.items() if name in read)


def _pay(module: ModuleType, sample: Run) -> dict[str, list[float]]:
    state: dict[object, object] = {}
    paid = []
    for row, (signals, last) in enumerate(zip(sample.steps.to_pylist(), sample.layout.last, strict=True)):
        try:
            paid.append(module.reward_terms(_with_trl_arguments(signals), state, last))
        except Exception as error:
            error.add_note(f"at {sample.place(row)}")
            raise
    return {term: [step[term] for step in paid] for term in paid[0]}


def _with_trl_arguments(row: dict[str, Any]) -> dict[str, Any]:
    """A row with what else a trainer would give to the user's functions."""
    arguments = json.loads(row.pop(TRL_ARGUMENTS, None) or "{}")
    if "trainer_step" in row:
        arguments["trainer_state"] = SimpleNamespace(global_step=row["trainer_step"])
    if row.get("completion_tokens") is not None:  # a function that reads more than their number has no score
        arguments.setdefault("completion_ids", [0] * int(row["completion_tokens"]))
    return {**arguments, **row}
