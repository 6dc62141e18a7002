"""What a probe's row holds besides its text.

A column is the prompt's, and is copied; or is proved to follow from the text, and is worked out anew; or else it was
logged of a real completion, and is blank. A probe never inherits a number that another text earned.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.analysis.contents import calls_in
from rewards.core.code.completions import TRL_ARGUMENTS
from rewards.core.code.function import Function
from rewards.core.domains import TextMeasurer, domains
from rewards.core.formula.arrays import Ints
from rewards.core.formula.nodes import Node, walk
from rewards.core.run.columns import KEYS, UNEXPLAINED_COLUMN, as_numbers, is_numeric, is_text, leaf
from rewards.core.run.run import Run
from rewards.core.run.values import Catalog
from rewards.core.scoring.activity import adjustment_of
from rewards.core.spec.schema import ADJUSTMENT
from rewards.core.spec.spec import Spec
from rewards.hunting.probes.formats import final_answer, mentions
from rewards.io.infer.names import words

_TOKEN_IDS = "completion_ids"
_COMPLETIONS = ("completion", "response", "output", "rewrite", "generation")
_PROMPTS = ("prompt", "original", "question", "problem", "input", "instruction", "query")
# Words in a column's name.
_GOLD = frozenset(words("answer answers gold gts truth solution target reference expected label"))
_OF_PROMPT = _GOLD.union(words("prompt original question problem dataset task max min budget limit"))
_OF_COMPLETION = frozenset(
    words(
        "reward rewards score scores logged correct correctness acc accuracy passed pass success solved grade judge "
        "rating verdict advantage penalty bonus kl logprob logprobs logps entropy perplexity completion response "
        "output generated pred predicted prediction extracted parsed explanation truncated finished finish stop "
        "policy model"
    )
)
_DATASET_FIELDS = ("gts/", "extra_info/", "reward_model/")
_SIZES = frozenset(words("tokens token length len words chars turns"))
_FROM_TEXT: tuple[Callable[[str], object], ...] = (str, str.strip, len, lambda text: len(text.split()))
_PROOF_ROWS = 4  # real completions on which a measurer must give the logged values


def completion_column(run: Run) -> str | None:
    """The column of completions, if there is one."""
    return _text_column(run, _COMPLETIONS)


def prompt_column(run: Run) -> str | None:
    """The column of prompts, if there is one."""
    return _text_column(run, _PROMPTS)


def has_completions(run: Run) -> bool:
    """Whether the run has texts that a model wrote, so that a hunt on it probes its reward."""
    return run.row_kind != "iteration" and completion_column(run) is not None


def _text_column(run: Run, names: Sequence[str]) -> str | None:
    by_name = {column.lower(): column for column in reversed(run.texts)}
    return next((by_name[name] for name in names if name in by_name), None)


class ProbeColumns:
    """The columns of `table`, some of the real rows of `run`, as `spec` reads them. `prompts` numbers their prompts.

    With `runs_models`, a signal counts as `measured` only if the domain's models give its logged values again.
    """

    def __init__(self, run: Run, spec: Spec, table: pa.Table, prompts: Ints, *, runs_models: bool) -> None:
        self.run, self.spec, self.table = run, spec, table
        self.text = completion_column(run) or ""
        self.prompt = prompt_column(run)
        self.texts = [text or "" for text in table[self.text].to_pylist()]
        self._catalog = Catalog(table.schema)
        _, firsts, prompt_of = np.unique(prompts, return_index=True, return_inverse=True)
        self._first_rows = firsts[prompt_of]
        self._has_repeats = any(
            text != self.texts[first] for text, first in zip(self.texts, self._first_rows, strict=True)
        )
        special = {*KEYS, self.text, TRL_ARGUMENTS, UNEXPLAINED_COLUMN}
        self._others = [name for name in table.column_names if name not in special]
        self.from_text = {name: way for name in self._others if (way := self._way_from_text(name))}
        self._measurer = self._find_measurer()
        self.measured = [name for name in self._others if self._measurer and name in self._measurer.columns]
        if self._measurer and runs_models:
            self.measured = self._given_again_by(self._measurer)

    # What a probe gets

    @cached_property
    def logged(self) -> list[str]:
        """The columns that are blank for a probe."""
        return [name for name in self._others if name not in self._recomputed and not self._is_prompts(name)]

    def probe_rows(self, rows: Sequence[int], texts: Sequence[str]) -> pa.Table:
        """For each text, a row of the prompt that one of the real `rows` has."""
        copied = self.table.take(pa.array(rows, pa.int64()))
        columns: dict[str, Any] = {name: copied[name] for name in copied.column_names}
        columns |= {name: pa.nulls(len(rows), copied[name].type) for name in self.logged}
        columns[self.text] = pa.array(texts, copied[self.text].type)
        for name, way in self.from_text.items():
            columns[name] = pa.array(list(map(way, texts))).cast(copied[name].type)
        if UNEXPLAINED_COLUMN in columns:
            columns[UNEXPLAINED_COLUMN] = pa.array(np.zeros(len(rows)), copied[UNEXPLAINED_COLUMN].type)
        if TRL_ARGUMENTS in columns:
            recorded = copied[TRL_ARGUMENTS]
            columns[TRL_ARGUMENTS] = pa.array(map(_with_completion, recorded.to_pylist(), texts), recorded.type)
        if self._measurer and self.measured:
            measured = self._measurer.measure(pa.table(columns))
            columns |= {name: measured[name].cast(copied[name].type) for name in self.measured}
        return pa.table(columns)

    def answers_in(self, name: str | None) -> list[str | None]:
        """Each row's cell of a column, as a completion would write it."""
        return [_as_answer(cell) for cell in self.table[name].to_pylist()] if name else [None] * len(self.table)

    @cached_property
    def possible_golds(self) -> list[str]:
        """The prompt's columns that are named as a gold answer, or that the reward reads."""
        others = (name for name in self._others if name not in (self.prompt, *self.logged, *self._recomputed))
        return [name for name in others if (name in self._read or _is_named_gold(name)) and any(self.answers_in(name))]

    @cached_property
    def gold(self) -> str | None:
        """The column of gold answers, by its name, and by how often the completions end on it."""
        shares = {}
        for name in self.possible_golds:
            pairs = list(zip(self.texts, self.answers_in(name), strict=True))[:500]
            share = np.mean([gold is not None and mentions(text[-len(gold) - 30 :], gold) for text, gold in pairs])
            if _is_named_gold(name) or (is_text(self.table[name].type) and share > 0.1):
                shares[name] = share
        return max(shares, key=lambda name: (_is_named_gold(name), shares[name]), default=None)

    # What the reward can make of it

    @cached_property
    def left_out(self) -> dict[str, list[str]]:
        """The parts of the reward that can't be worked out for a probe, each with the logged columns that it reads."""
        blank = {name: self._blank_in(self._read_by([root])) for name, root in self._parts.items()}
        return {name: columns for name, columns in blank.items() if columns}

    @cached_property
    def skipped_functions(self) -> list[str]:
        """The users' functions that read a logged column, and so must not be given a probe."""
        roots = [*self._parts.values(), *filter(None, [self.spec.program.outcome])]
        return sorted({call.data.name for call in calls_in(roots) if self._blank_in(self._read_by([call]))})

    @property
    def can_be_probed(self) -> bool:
        """Whether a part that is not left out reads the text. Its length alone will do only if none is left out."""
        read = self._read_by(root for name, root in self._parts.items() if name not in self.left_out)
        telling = {self.text, *self.measured, *(name for name in self.from_text if is_text(self.table[name].type))}
        return bool(read & (telling if self.left_out else self._recomputed))

    @property
    def recomputed_and_read(self) -> list[str]:
        """The logged columns that the reward reads, and that are worked out anew for a probe."""
        return sorted(self._read & self._recomputed - {self.text})

    @property
    def copied_and_read(self) -> list[str]:
        """The columns besides the prompt that the reward reads, and that a probe takes from its prompt."""
        others = {self.prompt, *self.logged, *self._recomputed}
        return [name for name in self._others if name in self._read and name not in others]

    @cached_property
    def _parts(self) -> dict[str, Node]:
        program = self.spec.program
        parts = {term.name: term.unweighted for term in program.terms if not term.muted}
        adjustment = adjustment_of(program)
        return parts if adjustment is None else parts | {ADJUSTMENT: adjustment}

    @property
    def _recomputed(self) -> set[str]:
        return {self.text, *self.from_text, *self.measured}

    def _blank_in(self, columns: set[str]) -> list[str]:
        return [name for name in (*self.logged, _TOKEN_IDS) if name in columns]

    def _read_by(self, roots: Iterable[Node]) -> set[str]:
        """The columns that some formulas read, themselves or through users' functions."""
        read: set[str] = set()
        for item in walk(roots):
            if item.op in ("signal", "present") and (held := self._catalog.held(item.data.name)):
                read.update(held.columns)
            elif item.op == "call" and item.data.supplied:
                taken = _keywords_used(item.data.function) - set(item.data.keywords)
                read.update(name for name in self._others if leaf(name) in taken or name.partition("/")[0] in taken)
                read.update({_TOKEN_IDS} & taken)
                if "completions" in taken:
                    read.add(self.text)
                if "ground_truth" in taken:
                    read.update(name for name in self._others if name.partition("/")[0] == "gts")
        return read

    # Telling the columns apart

    def _way_from_text(self, name: str) -> Callable[[str], object] | None:
        """A copy or a count of the text that gives the column on every row, where those rows prove something."""
        cells = self.table[name].to_pylist()
        for way in _FROM_TEXT:
            if all(way(text) == cell for text, cell in zip(self.texts, cells, strict=True)):
                is_gold = bool(_GOLD.intersection(words(name))) and self._is_constant(name)
                return way if len(set(cells)) > 2 and not is_gold else None
        return None

    def _find_measurer(self) -> TextMeasurer | None:
        domain = domains().get(self.run.domain or "")
        measurer: TextMeasurer | None = resolve_name(domain.measurer)() if domain and domain.measurer else None
        return measurer if measurer and self._read.intersection(measurer.columns) else None

    def _given_again_by(self, measurer: TextMeasurer) -> list[str]:
        rows = self.table.take(np.flatnonzero([bool(text.strip()) for text in self.texts])[:_PROOF_ROWS])
        again = measurer.measure(rows)
        return [
            name
            for name in self.measured
            if np.allclose(as_numbers(again[name], name), as_numbers(rows[name], name), 1e-3, 1e-4, equal_nan=True)
        ]

    def _is_constant(self, name: str) -> bool:
        """Whether the completions of each prompt share it."""
        cells = list(map(repr, self.table[name].to_pylist()))
        return all(cell == cells[first] for cell, first in zip(cells, self._first_rows, strict=True))

    def _is_prompts(self, name: str) -> bool:
        """A score may well be the same throughout every group, so that alone is not enough."""
        if name == self.prompt or not self._is_constant(name):
            return name == self.prompt
        own_words, kind = set(words(leaf(name))), self.table[name].type
        is_gold = bool(own_words & _GOLD) and own_words <= _GOLD | {"ground", "correct", "output"}
        if name in self._paid_without_text and (name not in self._read_with_text or (is_numeric(kind) and not is_gold)):
            return False
        if is_gold or (is_text(kind) and own_words & _GOLD - {"answer"}):
            return True
        if own_words & _OF_COMPLETION:
            return False
        if not is_numeric(kind) or own_words & _OF_PROMPT or name.startswith(_DATASET_FIELDS):
            return True
        if own_words & _SIZES:
            return False
        # TRL and verl give their functions the dataset's columns. Of what a formula reads, only the rows can tell.
        calls = [call for call in calls_in(self._parts.values()) if call.data.function.convention != "arrays"]
        if name in self._read_by(calls) or name not in self._read:
            return True
        return self._has_repeats and (len(self.table[name].unique()) > 1 or self.table[name][0].as_py() not in (0, 1))

    @cached_property
    def _read(self) -> set[str]:
        return self._read_by(self._parts.values())

    @cached_property
    def _read_with_text(self) -> set[str]:
        reads = [self._read_by([root]) for root in self._parts.values()]
        return {name for read in reads if read & self._recomputed for name in read}

    @cached_property
    def _paid_without_text(self) -> set[str]:
        """The outcomes, and the columns of the terms that read no text, in this reward or the run's own."""
        own = self.run.own_spec.program.terms if self.run.own_spec else ()
        roots = [term.unweighted for term in (*self.spec.program.terms, *own)]
        reads = [self._read_by([root]) for root in (*roots, self.spec.program.outcome) if root]
        return {*self.run.outcomes, *(name for read in reads if not read & self._recomputed for name in read)}


def _is_named_gold(name: str) -> bool:
    return bool(_GOLD & {*words(leaf(name)), name.partition("/")[0]})


def _keywords_used(function: Function) -> set[str]:
    """What a function takes by name and uses, or looks up in its **kwargs or `extra_info`."""
    source = "\n".join(dict.fromkeys([function.source, *function.helper_sources]))
    named = [name for name, argument in function.arguments.items() if not argument.is_knob and name != "extra_info"]
    used = {name for name in named if not function.source or len(re.findall(rf"\b{name}\b", source)) > 1}
    if function.convention == "arrays":
        return used
    holders = "|".join(["extra_info", *re.findall(r"\*\*(\w+)", source)])
    return used | set(re.findall(rf"""\b(?:{holders})\s*(?:\[|\.get\(|\.pop\()\s*["'](\w+)["']""", source))


def _with_completion(recorded: str | bytes | None, text: str) -> str | None:
    """What TRL would have given the functions for another completion, but for its token ids."""
    if not recorded:
        return None
    arguments = json.loads(recorded)
    arguments.pop(_TOKEN_IDS, None)
    is_chat = isinstance(arguments.get("completions"), list)
    return json.dumps(arguments | {"completions": [{"role": "assistant", "content": text}] if is_chat else text})


def _as_answer(cell: object) -> str | None:
    """A gold column's cell as a completion would write it. Of a list of texts, the first."""
    if isinstance(cell, list) and cell and isinstance(cell[0], str):
        cell = cell[0]
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return final_answer(str(cell)) if isinstance(cell, str | int | float) and cell == cell else None
