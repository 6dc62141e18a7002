"""Any spec as a stand-alone Python module, which pays one step at a time. Users' text enters it only through repr.

The module finds the columns commands_0 and info/speed in info["commands"] and info["speed"]. An array that is None on a
step keeps its shape only if the module was exported with a run. A user's function for arrays is called on the episode
so far, and one for TRL or verl on one completion at a time.
"""

import json
import textwrap
from collections.abc import Mapping
from types import ModuleType, SimpleNamespace
from typing import Any

from rewards.core.code.completions import TRL_ARGUMENTS
from rewards.core.formula.shapes import TEXT, Shape
from rewards.core.run.run import Run
from rewards.core.scoring.call_checks import paid_calls
from rewards.core.spec.calls import function_knob
from rewards.core.spec.program import otherwise_knob
from rewards.core.spec.spec import Spec
from rewards.io.export.formulas import FormulaWriter
from rewards.io.export.functions import code_file, wishes
from rewards.io.export.support import support_for
from rewards.io.export.target import Written
from rewards.io.export.units import units

_TOLERANCE = 1e-5  # a user's function may work in single precision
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
    return Written(source(spec, run), _pay, tolerance=_TOLERANCE if spec.program.calls else Written.tolerance)


def source(spec: Spec, run: Run | None = None) -> str:
    """The text of a module whose `reward` and `reward_terms` pay what `spec` does, at its current knob values."""
    numbers = constants(spec, run)
    if paid_calls(spec):
        numbers += f"\n{_dict_code('FUNCTIONS', wishes(spec, run))}"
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


def constants(spec: Spec, run: Run | None = None) -> str:
    """The dicts that hold every number, for the user to edit."""
    model, program = spec.model, spec.program
    members: dict[str, list[str]] = {bucket: [] for bucket in program.buckets}
    for term in program.terms:
        members[term.bucket].append(term.name)
    function_knobs = [function_knob(name, knob) for name, knobs in model.functions.items() for knob in knobs]
    dicts = {
        "WEIGHTS": {name: repr(spec.knobs[name]) for name in model.terms},
        "PARAMS": {name: repr(spec.knobs[name]) for name in (*model.params, *function_knobs, "discount")},
        "TIERS": {name: _tier_literal(spec, name) for name in model.tiers},
        "BUCKETS": {bucket: repr(names) for bucket, names in members.items()},
    }
    if factors := units(spec, run):
        dicts["UNITS"] = {column: repr(unit) for column, unit in factors.items()}
    blocks = [f"CODE = {code_file(spec)!r}  # the file with your functions"] if paid_calls(spec) else []
    return "\n".join([*blocks, *(_dict_code(name, entries) for name, entries in dicts.items())])


def indented(lines: list[str]) -> str:
    """The lines one level in, each with its line break."""
    return textwrap.indent("".join(f"{line}\n" for line in lines), "    ")


def _dict_code(name: str, entries: Mapping[str, str]) -> str:
    """An assignment of a dict with an entry a line, given the code of each value."""
    lines = indented([f"{key!r}: {literal}," for key, literal in entries.items()])
    return f"{name} = {{\n{lines}}}" if entries else f"{name} = {{}}"


def _tier_literal(spec: Spec, table: str) -> str:
    """The rows, a line each, and the value for no match."""
    rows = indented([f"{(row.op, row.threshold, row.value)!r}," for row in spec.rows(table)])
    parts = indented([f"[\n{rows}],", f"{spec.knobs[otherwise_knob(table)]!r},"])
    return f"(\n{parts})"


def array_shapes(spec: Spec, run: Run | None) -> dict[str, Shape]:
    """Those of the arrays that the reward reads, as the run has them."""
    shapes = {column.name: run.store.shape_of(column.name) for column in spec.program.uses} if run else {}
    return {name: shape for name, shape in shapes.items() if shape and shape != TEXT}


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
