"""A module with a TRL reward function for each term that the trainer lacks. Users' text enters it only through repr.

A formula becomes a function of one completion's signals. `runtime/trl.py.txt` makes reward functions of those.

They read plain or chat completions, and the dataset's columns by keyword. A missing value is None, and a `total` is one
more function. Formulas that build on the trainer's own functions don't call them again. A reward that reads what TRL
gives to no function, such as `prompt_tokens`, is refused.
"""

import ast
import re
from collections.abc import Mapping
from typing import Any

from rewards.core.code.chats import reads_chats
from rewards.core.formula.nodes import ONE, Node
from rewards.core.spec.program import CompiledTerm
from rewards.io.export.formulas import FormulaWriter, array_shapes
from rewards.io.export.functions import wishes
from rewards.io.export.literals import constants, dict_code, indented
from rewards.io.export.support import NUMPY_FILES, defined_names, support_for
from rewards.io.export.trl.plan import TrainerFunction, TrlPlan

_RUNTIME = (*NUMPY_FILES, "trl")
_OWN_NAMES = (
    *("config", "reward_funcs", "total_of", "condition"),
    *("YOURS", "TERMS", "ADJUSTMENTS", "DATASET_COLUMNS"),
)
_ABOUT = '''\
"""A reward for TRL, exported from Reward Desk. Save it as reward.py, beside your training script:

    import reward

    args = {config}(**reward.config, output_dir=...)
    trainer = {trainer}(model, reward_funcs={functions}, args=args, ...)
{yours}"""'''
_ABOUT_YOURS = """
`yours` is the list of reward functions that the trainer had, in the order of YOURS at the end of this file.
"""
# What a formula may name besides its signals. A completion is an episode of one step.
_SURROUNDINGS = {"first": "Number(1)", "last": "Number(1)", "memory": "{}"}


def source(plan: TrlPlan) -> str:
    """The text of the module. It has `reward_funcs` and `config`, and `with_yours` if it needs the trainer's own."""
    writer = _ModuleWriter(plan)
    terms = [writer.term(term) for term in plan.new_terms]
    if plan.total is not None:
        writer.total(plan.total)
    yours = plan.functions if any(function.term or function.is_read for function in plan.functions) else []
    head = [constants(plan.spec, plan.run), f"DATASET_COLUMNS = {plan.dataset_columns!r}"]
    if functions := wishes(plan.spec, plan.run):
        head.append(dict_code("FUNCTIONS", functions))
    body = "\n\n\n".join(["\n".join([*head, _config(plan)]), *writer.definitions])
    tail = (
        f"{_listing('YOURS', [_yours(function) for function in yours])}\n{_listing('TERMS', terms)}\n"
        f"ADJUSTMENTS = [{'adjustment' if plan.total is not None else ''}]\n"
        "reward_funcs = [*(yours for yours in YOURS if yours.term), *TERMS, *ADJUSTMENTS]"
    )
    support = support_for(f"{body}\n{tail}\n{'with_yours' if yours else ''}", _RUNTIME)
    about = _ABOUT.format(
        config=plan.config_class,
        trainer=plan.config_class.replace("Config", "Trainer"),
        functions="reward.with_yours(yours)" if yours else "reward.reward_funcs",
        yours=_ABOUT_YOURS if yours else "",
    )
    return f"{about}\n\n{support.imports}\n\n{body}\n\n\n{support.definitions}\n\n\n{tail}\n"


def _config(plan: TrlPlan) -> str:
    """A dict and not a GRPOConfig, since making one of those sets up the devices."""
    paid = [*(function.term for function in plan.functions if function.term), *(term.name for term in plan.new_terms)]
    weights = [f"WEIGHTS[{name!r}]" for name in paid] + ["1.0"] * (plan.total is not None)
    lines = ["'reward_weights': [", *(f"    {weight}," for weight in weights), "],"]
    lines += [f"{key!r}: {value!r}," for key, value in plan.settings().items()]
    return f"\nconfig = {{\n{indented(lines)}}}"


def _yours(function: TrainerFunction) -> str:
    arguments = [repr(function.name)]
    if function.term:
        arguments.append(f"term={function.term!r}")
    if function.is_read:
        arguments.append(f"column={function.column!r}")
    return f"Yours({', '.join(arguments)})"


def _listing(name: str, items: list[str]) -> str:
    return f"{name} = [\n{indented([f'{item},' for item in items])}]" if items else f"{name} = []"


class _ModuleWriter:
    """Gathers the `definitions` of the functions that work out formulas."""

    def __init__(self, plan: TrlPlan) -> None:
        self.plan = plan
        self._shapes = array_shapes(plan.spec, plan.run)
        self.definitions: list[str] = []
        self._calls: dict[Node, str] = {}
        self._taken = {*_OWN_NAMES, *defined_names(_RUNTIME)}

    def term(self, term: CompiledTerm) -> str:
        """Define a term's function, and give the code of its entry in TERMS."""
        name, writer = self._new_name(f"{term.name}_term"), self._formula_writer()
        if term.when is not ONE:
            condition = writer.code(("terms", term.name, "when"), term.when)
            writer.lines += [f"condition = {condition}", "active = holds(condition)"]
        value = writer.code(("terms", term.name, "formula"), term.formula)
        if term.when is not ONE:
            value = f"({value}) if active else inactive(condition)"
        self._define(name, "signals", writer, value)
        return f"Term({term.name!r}, {name}{'' if term.when is ONE else ', has_condition=True'})"

    def total(self, root: Node) -> None:
        writer = self._formula_writer()
        self._define("total_of", "signals, buckets, total", writer, writer.code(("total",), root))

    def batch_call(self, item: Node, names: Mapping[Node, str]) -> str:
        """The name of a function that gives one completion's arguments for a call. It is defined on first use."""
        if item not in self._calls:
            function, writer = item.data.function, self._formula_writer()
            varying: list[str] = []
            fixed: list[str] = []
            for keyword, arg in zip(item.data.keywords, item.args, strict=True):
                (varying if arg.varies else fixed).append(f"{keyword!r}: {ast.unparse(writer.expression(arg, names))}")
            wants_chats = tuple(reads_chats(function, recorded_as_chats=form) for form in (False, True))
            result = f"{function.name!r}, {{{', '.join(varying)}}}, {{{', '.join(fixed)}}}, {wants_chats}"
            self._calls[item] = self._new_name(f"{function.name}_call")
            self._define(self._calls[item], "signals", writer, result)
        return self._calls[item]

    def _formula_writer(self) -> FormulaWriter:
        return _BatchFormulaWriter(self, self.plan.spec, self.plan.run, reserved=self._taken, shapes=self._shapes)

    def _define(self, name: str, parameters: str, writer: FormulaWriter, result: str) -> None:
        lines = [*writer.inputs, *writer.lines, ast.unparse(ast.parse(f"return {result}"))]
        used = {part.id for part in ast.walk(ast.parse("\n".join(lines))) if isinstance(part, ast.Name)}
        surroundings = {**_SURROUNDINGS, "state": f"STATES.setdefault({name!r}, {{}})"}
        lines[:0] = [f"{variable} = {value}" for variable, value in surroundings.items() if variable in used]
        self.definitions.append(f"def {name}({parameters}):\n{indented(lines)}".rstrip())

    def _new_name(self, wanted: str) -> str:
        name = re.sub(r"^(?=\d|_)", "x", re.sub(r"\W", "_", wanted, flags=re.ASCII))
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


class _BatchFormulaWriter(FormulaWriter):
    """Writes a call of a function for TRL as a look-up in what it gave the whole batch."""

    def __init__(self, module: _ModuleWriter, *args: Any, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        self._module = module

    def expression(self, item: Node, names: Mapping[Node, str]) -> ast.expr:
        if item.op != "call" or item in names or item.data.function.convention != "trl":
            return super().expression(item, names)
        return ast.Call(ast.Name("called"), [ast.Name("signals"), ast.Name(self._module.batch_call(item, names))], [])
