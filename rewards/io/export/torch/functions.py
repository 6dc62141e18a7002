"""A user's functions in the torch export. They were written for an episode's steps, and get environments instead.

That is right only for a torch function that pays each step from that step alone, which `checking.py` tries.
"""

import ast
from collections.abc import Mapping

from rewards.core.code.fixed import fixed_arguments
from rewards.core.code.function import Function
from rewards.core.errors import RewardError
from rewards.core.formula.nodes import Node, signal
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.export.formulas import FormulaWriter
from rewards.io.export.functions import optional_arguments

INSTEAD = "Write it as a formula, or export with --to python."


def check_function(function: Function, run: Run | None) -> None:
    """Raise unless there is a way to show that `function` may be given a batch of environments."""
    if function.convention != "arrays":
        cause = "scores completions, and tensors hold only numbers. Export it with --to trl or --to python."
    elif not function.uses_torch:
        cause = f"takes NumPy arrays. For torch, annotate its arguments as torch.Tensor. {INSTEAD}"
    elif run is None:
        cause = (
            "was written for an episode's steps, and only a run can show that it may be given environments instead. "
            "Export it from a run: rewards export PATH --code FILE.py --to torch."
        )
    else:
        return
    raise RewardError(f"{function.name}() {cause}", code="unsupported", place=function.place)


def arguments_of(call: Node, run: Run | None) -> dict[str, Node]:
    """What a `call` node's function is given, with the signals that it takes if the run has them."""
    optional = {name: signal(name) for name in optional_arguments(call, run)}
    return dict(zip(call.data.keywords, call.args, strict=True)) | optional


class TensorWriter(FormulaWriter):
    """It writes a call of a user's function for every environment at once."""

    def __init__(self, spec: Spec, run: Run | None, reserved: set[str]) -> None:
        super().__init__(spec, run, reserved)
        self._knobs = spec.knobs

    def _user_call(self, item: Node, names: Mapping[Node, str]) -> ast.expr:
        fixed = fixed_arguments(item, self._knobs)
        keywords = []
        for name, arg in arguments_of(item, self._run).items():
            if arg.op == "knob" and not isinstance(fixed[name], bool):
                code = f"{'WEIGHTS' if arg.data in self.program.model.terms else 'PARAMS'}[{arg.data!r}]"
                known = item.data.function.arguments.get(name)
                code = f"whole({code})" if known and known.is_whole else code
            elif arg.op == "const" or isinstance(fixed.get(name), bool):
                code = repr(fixed[name])
            elif not arg.varies:
                code = f"shared({ast.unparse(self.expression(arg, names))})"
            else:
                column = f", {arg.data.name!r}" if arg.op == "signal" else ""
                code = f"environments_first(batch, {ast.unparse(self.expression(arg, names))}{column})"
                code += ".bool()" if arg.op in ("first", "last") else ""
            keywords.append(f"{name!r}: {code}")
        return ast.parse(f"on_environments(batch, {item.data.name!r}, {{{', '.join(keywords)}}})", mode="eval").body
