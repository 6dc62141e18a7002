"""Which parts of a reward a TRL trainer has already, which need new functions, and the settings that join them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from rewards.core.code.signature import REQUIRED
from rewards.core.errors import RewardError, quoted
from rewards.core.formula.nodes import ONE, Node, columns_read, walk
from rewards.core.formula.ops import Reach
from rewards.core.run.columns import find_column
from rewards.core.run.run import Run
from rewards.core.scoring.advantages import DEFAULT_RULE
from rewards.core.scoring.match.stored_advantages import LOGGED_ADVANTAGE
from rewards.core.spec.program import CompiledTerm
from rewards.core.spec.spec import Spec
from rewards.io.export.units import units
from rewards.io.record import trl_columns as names

# The signals that follow from what TRL gives every reward function, and those that it gives to none.
GIVEN = ("prompt", "completion", "step", names.COMPLETION_TOKENS, names.TRAINER_STEP)
_NOT_GIVEN = ("episode", "group", "finished", names.BATCH, names.PROMPT_TOKENS, names.KL, LOGGED_ADVANTAGE)
_NOT_COLUMNS = (  # of the arguments of functions for TRL and verl
    *("prompts", "completions", "completion_ids", "trainer_state", "log_extra", "log_metric"),
    *("data_source", "extra_info"),
)


@dataclass(frozen=True)
class TrainerFunction:
    """One of the reward functions that the trainer had."""

    name: str
    column: str  # that holds its values in the run
    term: str | None  # that pays those values as they are; None if it was removed, muted or changed
    is_read: bool  # by a formula that needs a new function


class TrlPlan:
    """A spec, sorted into what the trainer computes itself and what it must be given."""

    def __init__(self, spec: Spec, run: Run | None) -> None:
        self.spec = spec
        self.run = run
        self.rule = spec.model.advantage or DEFAULT_RULE
        self.is_rloo = self.rule.startswith("rloo")
        self._own_columns = _function_columns(spec, run)
        self.new_terms: list[CompiledTerm] = []
        self.kl_term: str | None = None
        terms_by_column: dict[str, str] = {}
        for term in (term for term in spec.program.terms if not term.muted):
            column = self._plain_column(term)
            if column == names.KL and self.kl_term is None:
                self.kl_term = term.name
            elif column and column in self._own_columns.values() and column not in terms_by_column:
                terms_by_column[column] = term.name
            else:
                self.new_terms.append(term)

        self.beta = 0.0 - spec.knobs[self.kl_term] if self.kl_term else 0.0
        self.is_clipped = self.is_rloo and spec.model.total in (names.CLIP_BEFORE_KL, None if self.beta else names.CLIP)
        has_total = spec.program.total_formula is not None and not self.is_clipped
        self.ignores_total = has_total and self.rule == "gdpo"
        self.total = spec.program.total_formula if has_total and not self.ignores_total else None

        roots = [*(root for term in self.new_terms for root in (term.when, term.formula)), self.total or ONE]
        taken = self._taken_by_code(roots)
        read = list(dict.fromkeys([*self._columns_read(roots), *(key for key in taken if key not in self._keywords)]))
        self.has_running_statistics = any(root.reach is Reach.RUN for root in roots)
        self.functions = [
            TrainerFunction(name, column, terms_by_column.get(column), column in read)
            for name, column in self._own_columns.items()
        ]
        self.dataset_columns = [name for name in read if name not in (*GIVEN, *self._own_columns.values())]
        self.dataset_keywords = list(
            dict.fromkeys([*map(self.keyword_of, self.dataset_columns), *(it for it in taken if it in self._keywords)])
        )

    @property
    def needs_functions(self) -> bool:
        """False if weights and settings express the reward."""
        return bool(self.new_terms) or self.total is not None

    @property
    def config_class(self) -> str:
        return "RLOOConfig" if self.is_rloo else "GRPOConfig"

    def settings(self) -> dict[str, object]:
        """The arguments of `config_class` that give the advantage rule."""
        if self.rule == "gdpo":
            return {"multi_objective_aggregation": "normalize_then_sum"}
        if not self.is_rloo:
            return {"scale_rewards": self.rule, "multi_objective_aggregation": "sum_then_normalize"}
        clip = tuple(self.spec.knobs[name] for name in names.CLIP_PARAMS) if self.is_clipped else None
        return {"normalize_advantages": self.rule == "rloo-batch", "beta": self.beta, "reward_clip_range": clip}

    def check(self) -> None:
        """Raise `RewardError` if no trainer could compute the reward."""
        if self.beta and (not self.is_rloo or self.total is not None):
            raise RewardError(
                f"only RLOO can pay the term {quoted(self.kl_term)}, and only outside a `total`. Mute it.",
                code="unsupported",
            )
        for column in self.dataset_columns:
            if column in _NOT_GIVEN or (column == names.SPLIT and "completion_ids" in self._keywords):
                cause = f"the reward reads {quoted(column)}, which TRL does not give to a reward function."
                raise RewardError(cause, code="unsupported")
        if not self.needs_functions and self.functions and not any(function.term for function in self.functions):
            raise RewardError("every reward function is muted or removed, so nothing is paid.", code="unsupported")

    def column_of(self, name: str) -> str:
        """The column that a formula means by `name`."""
        found = self.run.find(name) if self.run else find_column(name, list(self._own_columns.values()))
        return found or name

    def keyword_of(self, column: str) -> str:
        """The dataset's own name for a column, or for the dict that it lies in."""
        keyword = column.split("/")[0]
        original = keyword.removeprefix(names.DATASET_PREFIX)
        return original if original in self._keywords and keyword not in self._keywords else keyword

    @cached_property
    def _keywords(self) -> set[str]:
        """Those that the trainer gave its functions, if the run tells."""
        if self.run is None or names.ARGUMENTS not in self.run.columns:
            return set()
        return set(json.loads(self.run.episode(0, [names.ARGUMENTS])[0][0].as_py() or "{}"))

    def _plain_column(self, term: CompiledTerm) -> str | None:
        """The column that `term` pays as it is, if it does."""
        if term.when is not ONE or term.formula.op != "signal":
            return None
        column = term.formula.data
        if column.default is not None or column.name in units(self.spec, self.run):
            return None
        return self.column_of(column.name)

    def _taken_by_code(self, roots: Iterable[Node]) -> list[str]:
        """The columns that users' functions read by their arguments' names, and not through a formula."""
        recorded = {column.split("/")[0] for column in self.run.columns} | self._keywords if self.run else set()
        taken = []
        for call in (item.data for item in walk(roots) if item.op == "call"):
            for name, argument in call.function.arguments.items():
                if name == "ground_truth" and name not in call.keywords and call.function.convention == "verl":
                    taken.append(next((it for it in ("gts", name, "reward_model") if it in recorded), name))
                elif name not in (*call.keywords, *_NOT_COLUMNS) and (name in recorded or argument.default is REQUIRED):
                    taken.append(name)
        return taken

    def _columns_read(self, roots: Iterable[Node]) -> list[str]:
        return list(dict.fromkeys(self.column_of(column.name) for root in roots for column in columns_read(root)))


def _function_columns(spec: Spec, run: Run | None) -> dict[str, str]:
    """The column of each of the trainer's functions, by name and in order. A run's own spec knows them best."""
    for source in (run and run.own_spec, spec):
        if source and source.model.trainer.kind == "trl" and source.model.trainer.terms:
            aliases = {name: signal.column for name, signal in source.model.signals.items()}
            columns = {name: aliases.get(signal) or signal for name, signal in source.model.trainer.terms.items()}
            return {name: column for name, column in columns.items() if column != names.KL}
    return {}
