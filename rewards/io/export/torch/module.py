"""The text of the exported module. Users' text enters it only through repr.

On the first call every environment starts an episode. Without `last`, the signals `terminated` and `truncated` are
read. All environments share one `zscore`. A user's function is exported only from a run.
"""

from rewards.core.errors import RewardError, quoted
from rewards.core.formula.nodes import ONE, Column, Node, walk
from rewards.core.formula.shapes import TEXT
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.export.literals import constants, indented
from rewards.io.export.support import defined_names, support_for
from rewards.io.export.torch.functions import TensorWriter, arguments_of, check_function
from rewards.io.export.torch.spelling import RUNTIME, TensorSpelling

_TEXT_FUNCTIONS = {"words", "number", "matches", "count", "extract"}
_ABOUT = '''\
"""A reward exported from Reward Desk, for a batch of environments.

    state = {{}}  # keep it for the whole run: it is what the formulas remember
    ...
    rewards = reward(signals, state, reset=steps_in_episode == 1{last})

Call it once a step, before any environment is reset. `signals` has a tensor for each of SIGNALS, whose first axis is
the environment; a plain number or a first axis of length 1 stands for all. `reset` is a mask of the environments that
start an episode on this step. The result has a number for each, in float32 unless a signal is float64, on the
signals' device. No step waits for that device.
"""'''
_BODY = """\
NAME = {name!r}
SIGNALS = [
{signals}]
{constants}


def reward(signals, state=None, reset=None, last=None):
    return sum(reward_terms(signals, state, reset, last).values())


def reward_terms(signals, state=None, reset=None, last=None):
    # In here the environment is each value's last axis, so that torch broadcasts as NumPy does on one step's values.
    # Missing is NaN.
    batch = Batch(signals, state, reset)
{inputs}
    terms = {{}}
{payments}\
    return terms"""


def source(spec: Spec, run: Run | None = None) -> str:
    """The text of a module whose `reward` and `reward_terms` pay what `spec` does, at its current knob values."""
    roots = roots_of(spec)
    for place, root in roots.items():
        _check_exportable(place, root, run)
    writer = TensorWriter(spec, run, reserved={"batch", "reset", "slice", "SIGNALS", *defined_names(RUNTIME)})
    for term in spec.program.terms:
        payment = "paid(0, 0)" if term.muted else writer.payment(term, f"WEIGHTS[{term.name!r}]")
        writer.lines.append(f"terms[{term.name!r}] = {payment}")
    if spec.program.total_formula is not None:
        writer.lines += [
            "buckets = {name: sum(terms[term] for term in members) for name, members in BUCKETS.items()}",
            "total = sum(terms.values())",
        ]
        total = writer.code(("total",), spec.program.total_formula)
        writer.lines.append(f"terms['adjustment'] = paid(1, {total}) - total")

    graph = walk(roots.values())
    given = [arg for item in graph if item.op == "call" for arg in arguments_of(item, run).values()]
    leaves = [item for item in (*graph, *given) if not item.args]
    columns = {leaf.data.name: leaf.data for leaf in leaves if leaf.op in ("signal", "present")}
    flags = {"first": "first = batch.starts.to(batch.dtype)", "last": "last = ending(batch, last)"}
    used_flags = {leaf.op: flags[leaf.op] for leaf in leaves if leaf.op in flags}
    spelling = TensorSpelling()
    body = _BODY.format(
        name=spec.name,
        signals=indented([_listed_signal(column, spec, run) for column in columns.values()]),
        constants=constants(spec, run),
        inputs=indented([*used_flags.values(), *spelling.respelled(writer.inputs)]),
        payments=indented(spelling.respelled(writer.lines)),
    )
    support = support_for(body, RUNTIME)
    about = _ABOUT.format(last=", last=dones" if "last" in used_flags else "")
    return f"{about}\n\n{support.imports}\n\n{body}\n\n\n{support.definitions}\n"


def roots_of(spec: Spec) -> dict[str, Node]:
    """Each graph that the module computes, by the words for it in a message."""
    roots = {}
    for term in spec.program.terms:
        if not term.muted:
            roots[f"the condition of the term {quoted(term.name)}"] = term.when
            roots[f"the term {quoted(term.name)}"] = term.formula
    return {**roots, "`total`": spec.program.total_formula or ONE}


def _listed_signal(column: Column, spec: Spec, run: Run | None) -> str:
    """A line of SIGNALS, with the shape that the run has."""
    remarks = []
    if run is not None and (shape := run.store.shape_of(column.name)):
        remarks.append(f"(environments, {', '.join(map(str, shape))})")
    if column.default is not None or column in spec.program.optional:
        remarks.append("optional")
    return f"{column.name!r},  # {', '.join(remarks)}" if remarks else f"{column.name!r},"


def _check_exportable(place: str, root: Node, run: Run | None) -> None:
    for item in reversed(walk([root])):
        if item.op == "call":
            check_function(item.data.function, run)
        if item.op == "model":
            cause = f"the reward model {quoted(item.data.name)}, which works on texts"
        elif item.op == "text":
            cause = f"the text {quoted(item.data)}"
        elif item.op == "contains":
            cause = "`in`, which works on texts"
        elif item.op in _TEXT_FUNCTIONS:
            cause = f"{item.op}(), which works on texts"
        elif item.op in ("signal", "present") and run is not None and run.store.shape_of(item.data.name) == TEXT:
            cause = f"the text signal {quoted(item.data.name)}"
        else:
            continue
        raise RewardError(
            f"{place} uses {cause}, and tensors hold only numbers. Export it with --to trl or --to python.",
            code="unsupported",
        )
