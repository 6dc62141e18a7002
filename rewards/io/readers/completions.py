"""Completions logged by TRL's GRPO trainer, or dumped by verl: an episode a row, in groups."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, counted, listed
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.run.columns import as_numbers, is_numeric
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import LOGGED_ADVANTAGE, reconciled
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.io.infer.advantage_fit import Recovered, recover
from rewards.io.infer.inferred_spec import REWARD_NAME, chosen_terms, infer_spec
from rewards.io.infer.spec_writer import SpecWriter, stated_weights
from rewards.io.options import Options, number
from rewards.io.tables.cells import is_mostly_numbers
from rewards.io.tables.sheet import Sheet

_FIT_ROWS = 4000


def is_trl(sheet: Sheet) -> bool:
    return all(sheet.column([name]) for name in ("prompt", "completion", "advantage"))


def is_verl(sheet: Sheet) -> bool:
    return all(sheet.column([name]) for name in ("input", "output", "score"))


def read_verl(sheet: Sheet, options: Options, name: str) -> Run:
    """verl may reorder a batch, so a group is the rows of one step that share an input."""
    roles = {"prompt": ["input"], "completion": ["output"], "reward": ["score"], "batch": ["step"]}
    table = _with_text(sheet.in_units(options), roles)
    as_numbers(table["reward"], "score")
    keys = pd.MultiIndex.from_arrays([table[it].to_pandas() for it in ("batch", "prompt")])
    run = _run(table, keys.factorize()[0], name, "verl")
    candidates = [it for it in run.signals if it not in ("batch", "gts", "reward_column")]  # validation repeats score
    spec, notes = infer_spec(run, candidates, options.get("outcome"), options, timed=False)
    notes.append("Advantages follow TRL's group rule. verl's differ slightly: its epsilon is 1e-6, not 1e-4.")
    return reconciled(run, spec, notes)


def read_trl(sheet: Sheet, options: Options, name: str, state: Path | None) -> Run:
    """There is no total, weight or group in these files. `state` is the trainer_state.json beside them, if any."""
    roles = {"prompt": ["prompt"], "completion": ["completion"], LOGGED_ADVANTAGE: ["advantage"], "batch": ["step"]}
    table = _with_text(sheet.in_units(options), roles)
    stored = np.nan_to_num(as_numbers(table[LOGGED_ADVANTAGE], "advantage"))
    size = int(number(options["group_size"], "group_size")) if "group_size" in options else _group_size(table, stored)
    if size < 2 or len(table) % size:
        groups = f"groups of {size}" if "group_size" in options else "equal groups that share a prompt"
        raise RewardError(f"its {len(table):,} rows don't fall into {groups}. Give the size: --read group_size=N.")
    run = _run(table, np.arange(len(table)) // size, name, "TRL")
    logged = _trainer_state(state)
    columns = [it for it in run.signals if it not in ("batch", LOGGED_ADVANTAGE)]
    named = chosen_terms(run, options)
    named = named or [it for it in columns if any(f"rewards/{it}/mean" in entry for entry in logged.values())]
    stated = stated_weights(options)
    repeats = [] if named else _repeats(run, columns)
    columns = [it for it in columns if it not in repeats]
    found = _recover(run, named or columns, size, logged, stated)
    known = found.weights if found else {}
    terms = named or [it for it in columns if known.get(it) or REWARD_NAME.search(it)] or columns
    if not terms:
        raise RewardError("it has no column of numbers for any reward function.")
    weights = {**dict.fromkeys(terms, 1.0), **known, **stated}
    notes = [f"A group is {size} completions in a row. {_provenance(found, stated)}"]
    if unknown := [it for it in terms if it not in stated and it not in known]:
        notes.append(f"TRL's default weight of 1 is assumed for {listed(unknown)}. Give one with --read weight.NAME=W.")
    if others := [it for it in columns if it not in terms and not named]:
        notes.append(f"Not taken as rewards: {listed(others)}. If one is, list them all: --read terms=A,B.")
    if repeats:
        notes.append(f"Left out, as earlier columns fit as well: {listed(repeats)}. Choose with --read terms=A,B.")
    rule = found.rule if found else "group"
    return reconciled(run, _spec(name, options, {it: weights[it] for it in terms}, rule), notes)


def _repeats(run: Run, columns: list[str]) -> list[str]:
    """Columns that follow from earlier ones, as a word count does from a reward for brevity. Rewards come first."""
    table = pd.DataFrame({name: run.numbers(name) for name in columns})[:_FIT_ROWS]
    repeats = []
    for at, name in enumerate(columns):
        for earlier in columns[:at] if not REWARD_NAME.search(name) else ():
            with np.errstate(all="ignore"):
                if table[name].nunique() > 2 and abs(table[name].corr(table[earlier], min_periods=3)) > 1 - 1e-9:
                    repeats.append(name)
                    break
    return repeats


def _provenance(found: Recovered | None, stated: dict[str, float]) -> str:
    if found is None:
        return "The weights can't be recovered from the stored advantages."
    if found.scaled:
        source = (
            "the weight that you gave" if stated else "the advantages" if found.rule == "none" else "trainer_state.json"
        )
        return f"The weights are recovered from the stored advantages, and their scale from {source}."
    return (
        "The weights' ratios are recovered from the stored advantages. Their scale hardly shows there: the closest fit "
        "is taken, with TRL's default of 1 for one of them if that fits too."
    )


def _spec(name: str, options: Options, weights: dict[str, float], rule: str) -> Spec:
    writer = SpecWriter(name, options, advantage=rule, outcome=options.get("outcome"), trainer={"kind": "trl"})
    for column, weight in weights.items():
        writer.add(column, weight)
    return writer.spec()


def _recover(
    run: Run, columns: list[str], size: int, logged: dict[int, Any], stated: dict[str, float]
) -> Recovered | None:
    batches = run.steps["batch"].to_numpy()
    head = Run(run.steps[: int((batches <= batches[min(len(batches), _FIT_ROWS) - 1]).sum())])
    table = pd.DataFrame({column: head.numbers(column) for column in columns}).replace([np.inf, -np.inf], np.nan)
    if table.empty:
        return None
    specs: dict[tuple[str, ...], Spec] = {}

    def model(weights: dict[str, float], rule: str) -> Floats:
        spec = specs.get(key := (rule, *weights)) or specs.setdefault(key, _spec("", {}, weights, rule))
        advantages = score(head, spec.set(dict(zip(spec.model.terms, weights.values(), strict=True)))).advantages
        return np.asarray(advantages)

    def rescale(ratios: dict[str, float]) -> float | None:
        for column in (it for it in ratios if stated.get(it)):
            return stated[column] / ratios[column]
        paid = table[list(ratios)].mul(list(ratios.values())).sum(axis=1, min_count=1)
        means = paid.groupby(batches[: len(paid)]).mean()
        pairs = np.array([(mean, logged[step]["reward"]) for step, mean in means.items() if step in logged]).reshape(
            -1, 2
        )
        factor = pairs[:, 0] @ pairs[:, 1] / (pairs[:, 0] @ pairs[:, 0]) if pairs[:, 0].any() else None
        # A logged mean covers several steps unless logging_steps is 1, and then it does not fit.
        return factor if factor and np.allclose(factor * pairs[:, 0], pairs[:, 1], atol=1e-4) else None

    stored = np.nan_to_num(np.asarray(head.numbers(LOGGED_ADVANTAGE)))
    found = recover(table, np.arange(len(table)) // size, stored, model, rescale)
    # A column that varies within groups and leaves no trace in the advantages had weight 0.
    varies = table.groupby(np.arange(len(table)) // size).std().max() > 1e-9
    return found and replace(
        found, weights={it: found.weights.get(it, 0.0) for it in columns if varies[it] or it in found.weights}
    )


def _group_size(table: pa.Table, stored: Floats) -> int:
    """The largest block within which the prompt never changes. Neighbouring groups may share a prompt."""
    keys = pd.MultiIndex.from_arrays([table[it].to_pandas() for it in ("batch", "prompt")]).factorize()[0]
    block = int(np.gcd.reduce([*(np.flatnonzero(np.diff(keys)) + 1), len(keys)]))
    sizes = [it for it in range(2, block + 1) if block % it == 0]
    # Advantages add up to zero in each group, which shows a smaller size where every prompt is repeated.
    centred = [it for it in sizes if stored.any() and np.abs(stored.reshape(-1, it).sum(axis=1)).max() < 1e-3]
    return centred[0] if centred else block


def _trainer_state(path: Path | None) -> dict[int, Any]:
    try:
        history = json.loads(path.read_bytes())["log_history"] if path else []
        return {entry["step"]: entry for entry in history if "reward" in entry}
    except (ValueError, KeyError, TypeError):
        raise RewardError(f"{path} is damaged. Mend it or move it away.") from None


def _with_text(sheet: Sheet, roles: dict[str, list[str]]) -> pa.Table:
    """Standard names, a batch column, and chats as plain text."""
    table = sheet.with_roles(roles, {})[0].table
    if "batch" not in table.column_names:
        table = table.append_column("batch", pa.array(np.zeros(len(table), dtype=int)))
    for name in filter(REWARD_NAME.search, table.column_names):
        if name != "reward" and is_mostly_numbers(table[name]):
            as_numbers(table[name], name)
    if (blank := np.flatnonzero(np.isnan(as_numbers(table["batch"], "step")))).size:
        raise RewardError(f"data row {blank[0] + 1} has no step.")
    for name in ("prompt", "completion"):
        texts = [chat_text(it) for it in table[name].to_pylist()]
        table = table.set_column(table.column_names.index(name), name, pa.array(texts, pa.string()))
    return table.select(
        [
            it
            for it in table.column_names
            if it in ("prompt", "completion") or is_numeric(table[it].type) or pa.types.is_string(table[it].type)
        ]
    )


def chat_text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(it, dict) for it in value):
        return "\n".join(f"{it.get('role')}: " * (len(value) > 1) + _content(it) for it in value)
    return "" if value is None else str(value)


def _content(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, list):  # a multimodal message's parts
        return "".join(str(it.get("text") or "") if isinstance(it, dict) else str(it) for it in content)
    return str(content)


def _run(table: pa.Table, groups: Ints, name: str, source: str) -> Run:
    table = table.drop_columns([it for it in ("episode", "group") if it in table.column_names])
    table = table.append_column("episode", pa.array(np.arange(len(table)))).append_column("group", pa.array(groups))
    return Run(table, labels=["batch"], name=name, origin=f"{source}: {counted(len(table), 'completion')}")
