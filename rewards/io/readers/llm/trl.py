"""The completions that TRL's GRPO trainer logs. They hold no total, weight or group: the advantages tell those."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.code.chats import chat_text
from rewards.core.errors import RewardError, listed
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers
from rewards.core.run.run import Run
from rewards.core.scoring.match.stored_advantages import LOGGED_ADVANTAGE
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.io.building import Inferred, Log
from rewards.io.folders import natural_order
from rewards.io.infer.advantage_fit import Recovered, recover
from rewards.io.infer.inferred_spec import REWARD_NAME, chosen_terms
from rewards.io.infer.spec_writer import SpecWriter, stated_weights
from rewards.io.options import Options, number
from rewards.io.reader import Reader, ReaderSetting, Source, refusal
from rewards.io.readers.llm.completions import completions_run, completions_table, prompt_numbers
from rewards.io.record.trl_columns import ARGUMENTS
from rewards.io.tables.sheet import Sheet, with_column

_ROLES = {"prompt": ["prompt"], "completion": ["completion"], LOGGED_ADVANTAGE: ["advantage"], "batch": ["step"]}
_STATE = "trainer_state.json"
_FIT_ROWS = 4000

History = dict[int, dict[str, Any]]  # the means that trainer_state.json holds, by training step


def _read(source: Source, options: Options) -> Log:
    sheet, arguments = _with_chats_decoded(source.sheet)
    table = completions_table(sheet, _ROLES, options)
    if arguments is not None:
        table = table.append_column(ARGUMENTS, arguments)
    group_size = _group_size(table, options)
    run = completions_run(table, np.arange(len(table)) // group_size, source, "TRL")
    state = _state_near(source.path) if source.files else None
    history = _history(state) if state else {}
    return Log(run, infer=partial(_infer, group_size=group_size, history=history, options=options))


def _with_chats_decoded(sheet: Sheet) -> tuple[Sheet, pa.Array | None]:
    """The sheet with chats as text, and each row's messages for users' functions; None if there are no chats."""
    columns = {f"{role}s": str(sheet.column([role])) for role in ("prompt", "completion")}
    table = sheet.table
    if not any(pa.types.is_nested(table[column].type) for column in columns.values()):
        return sheet, None
    given = {}
    for keyword, column in columns.items():
        given[keyword] = [_messages(cell, table[column].type) for cell in table[column].to_pylist()]
        table = with_column(table, column, pa.array(map(chat_text, given[keyword]), pa.string()))
    rows = (dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True))
    return replace(sheet, table=table), pa.array([json.dumps(row, default=str).encode() for row in rows], pa.binary())


def _messages(cell: Any, kind: pa.DataType) -> Any:
    """A chat. Where the files of one log store chats in different types, they were joined as JSON text."""
    if isinstance(cell, str) and cell.startswith("["):
        with suppress(ValueError):
            return [json.loads(message) if isinstance(message, str) else message for message in json.loads(cell)]
    return _decoded(cell, kind)


def _decoded(value: Any, kind: pa.DataType) -> Any:
    """Where messages differ in shape, as with tool calls or pictures, TRL stores them or their contents as JSON."""
    if value is None:
        return None
    if isinstance(kind, pa.JsonType):
        with suppress(ValueError):
            parsed = json.loads(value)
            return parsed if isinstance(parsed, str | list | dict) else value  # the text "12" is stored unquoted
    if isinstance(value, list):
        return [_decoded(item, kind.value_type) for item in value]
    if isinstance(value, dict):
        return {key: _decoded(item, kind.field(key).type) for key, item in value.items() if item is not None}
    return value


def _group_size(table: pa.Table, options: Options) -> int:
    advantages = np.nan_to_num(as_numbers(table[LOGGED_ADVANTAGE], "advantage"))
    if "group_size" in options:
        size = int(number(options["group_size"], "group_size"))
        groups = f"groups of {size}"
    else:
        size = _likely_group_size(prompt_numbers(table), advantages)
        groups = "equal groups that share a prompt"
    if size < 2 or len(table) % size:
        raise RewardError(
            f"its {len(table):,} rows don't fall into {groups}. Give the size: --read group_size=N.", code="bad-value"
        )
    return size


def _likely_group_size(prompts: Ints, advantages: Floats) -> int:
    """The largest block within which the prompt never changes. Neighbouring groups may share a prompt."""
    block = int(np.gcd.reduce([*(np.flatnonzero(np.diff(prompts)) + 1), len(prompts)]))
    if advantages.any():
        # Advantages add up to zero in each group, which shows a smaller size where every prompt is repeated.
        for size in range(2, block + 1):
            if block % size == 0 and np.abs(advantages.reshape(-1, size).sum(axis=1)).max() < 1e-3:
                return size
    return block


def _state_near(file: Path) -> Path | None:
    """The trainer's state that goes with a file of completions: beside it, above it, or in the last checkpoint."""
    folder = file.resolve().parent
    checkpoints = sorted(folder.parent.glob("checkpoint-*"), key=natural_order, reverse=True)
    states = (place / _STATE for place in (folder, folder.parent, *checkpoints))
    return next((state for state in states if state.is_file()), None)


def _history(state: Path) -> History:
    try:
        return {entry["step"]: entry for entry in json.loads(state.read_bytes())["log_history"] if "reward" in entry}
    except (ValueError, KeyError, TypeError):
        raise RewardError(f"{state} is damaged. Mend it or move it away.", code="unreadable") from None


def _infer(run: Run, group_size: int, history: History, options: Options) -> Inferred:
    """The terms are those that the user or the trainer's state names, or else the columns that the advantages show."""
    columns = [name for name in run.signals if name not in ("batch", LOGGED_ADVANTAGE)]
    in_history = [name for name in columns if any(f"rewards/{name}/mean" in entry for entry in history.values())]
    named = chosen_terms(run, options) or in_history
    stated = stated_weights(options)
    redundant = [] if named else _redundant(run, columns)
    columns = [name for name in columns if name not in redundant]

    recovered = _recover(run, named or columns, group_size, history, stated)
    known = recovered.weights if recovered else {}
    terms = named or [name for name in columns if known.get(name) or REWARD_NAME.search(name)] or columns
    if not terms:
        raise RewardError("it has no column of numbers for any reward function.", code="missing-data")
    weights = {name: stated.get(name, known.get(name, 1.0)) for name in terms}

    text = f"A group is {group_size} completions in a row. {_provenance(recovered, stated)}"
    notes = [Note("recovered-weights", text)]
    if assumed := [name for name in terms if name not in stated and name not in known]:
        text = f"TRL's default weight of 1 is assumed for {listed(assumed)}. Give one with --read weight.NAME=W."
        notes.append(Note("assumed-weights", text))
    if not named and (others := [name for name in columns if name not in terms]):
        text = f"Not taken as rewards: {listed(others)}. If one is, list them all: --read terms=A,B."
        notes.append(Note("not-terms", text))
    if redundant:
        text = f"Left out, as earlier columns fit as well: {listed(redundant)}. Choose with --read terms=A,B."
        notes.append(Note("tied-columns", text))
    return Inferred(_spec(run.name, options, weights, recovered.rule if recovered else "group"), notes)


@np.errstate(all="ignore")
def _redundant(run: Run, columns: list[str]) -> list[str]:
    """Columns that follow from earlier ones, as a word count does from a reward for brevity. Rewards come first."""
    table = pd.DataFrame({name: run.numbers(name) for name in columns})[:_FIT_ROWS]
    redundant = []
    for position, name in enumerate(columns):
        if REWARD_NAME.search(name) or table[name].nunique() <= 2:
            continue
        if any(abs(table[name].corr(table[earlier], min_periods=3)) > 1 - 1e-9 for earlier in columns[:position]):
            redundant.append(name)
    return redundant


def _provenance(recovered: Recovered | None, stated: dict[str, float]) -> str:
    """A sentence or two on where the weights come from."""
    if recovered is None:
        return "The weights can't be recovered from the stored advantages."
    if not recovered.scaled:
        return (
            "The weights' ratios are recovered from the stored advantages. Their scale hardly shows there: the closest "
            "fit is taken, with TRL's default of 1 for one of them if that fits too."
        )
    if stated:
        scale = "the weight that you gave"
    elif recovered.rule == "none":
        scale = "the advantages"
    else:
        scale = _STATE
    return f"The weights are recovered from the stored advantages, and their scale from {scale}."


def _spec(name: str, options: Options, weights: dict[str, float], rule: str) -> Spec:
    writer = SpecWriter(name, options, advantage=rule, outcome=options.get("outcome"), trainer={"kind": "trl"})
    for column, weight in weights.items():
        writer.add(column, weight)
    return writer.spec()


def _recover(
    run: Run, columns: list[str], group_size: int, history: History, stated: dict[str, float]
) -> Recovered | None:
    """The weights and the rule that give the stored advantages of the first batches."""
    batches = run.steps["batch"].to_numpy()
    last_batch = batches[min(len(batches), _FIT_ROWS) - 1]
    head = Run(run.steps[: int((batches <= last_batch).sum())])
    table = pd.DataFrame({column: head.numbers(column) for column in columns}).replace([np.inf, -np.inf], np.nan)
    if table.empty:
        return None

    @cache
    def spec_of(terms: tuple[str, ...], rule: str) -> Spec:
        return _spec("", {}, dict.fromkeys(terms, 1.0), rule)

    def advantages_under(weights: dict[str, float], rule: str) -> Floats:
        spec = spec_of(tuple(weights), rule)
        knobs = dict(zip(spec.model.terms, weights.values(), strict=True))
        return np.asarray(score(head, spec.set(knobs)).advantages)

    def scale_of(ratios: dict[str, float]) -> float | None:
        anchor = next((column for column in ratios if stated.get(column)), None)
        if anchor is not None:
            return stated[anchor] / ratios[anchor]
        paid = table[list(ratios)].mul(list(ratios.values())).sum(axis=1, min_count=1)
        return _scale_to_history(paid.groupby(batches[: len(paid)]).mean().to_dict(), history)

    groups = np.arange(len(table)) // group_size
    stored = np.nan_to_num(np.asarray(head.numbers(LOGGED_ADVANTAGE)))
    recovered = recover(table, groups, stored, advantages_under, scale_of)
    if recovered is None:
        return None
    # A column that varies within groups and leaves no trace in the advantages had weight 0.
    varies = table.groupby(groups).std().max() > 1e-9
    weights = {name: recovered.weights.get(name, 0.0) for name in columns if varies[name] or name in recovered.weights}
    return replace(recovered, weights=weights)


def _scale_to_history(means: dict[Any, float], history: History) -> float | None:
    """The factor that turns each batch's mean reward into the one that the trainer logged, if one does."""
    steps = [step for step in means if step in history]
    own = np.array([means[step] for step in steps])
    logged = np.array([history[step]["reward"] for step in steps])
    if not own.any():
        return None
    factor = float(own @ logged / (own @ own))
    # A logged mean covers several steps unless logging_steps is 1, and then it does not fit.
    return factor if factor and np.allclose(factor * own, logged, atol=1e-4) else None


TRL = Reader(
    "TRL",
    matches=lambda source: source.sheet.has("prompt", "completion", "advantage"),
    read=_read,
    settings={"group_size": ReaderSetting("TRL's num_generations")},
    joins_files=True,
    subfolder="completions",
    companions=(_STATE,),
)
TRAINER_STATE = refusal(
    "a trainer's state",
    lambda source: "global_step" in source.sheet.beside and "max_steps" in source.sheet.beside,
    "a trainer's state has only means for each step, so nothing can be re-weighted. Open the folder of "
    "completions beside it, which TRL writes with log_completions=True.",
)
