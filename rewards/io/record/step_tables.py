"""Buffered episodes as the tables of a recording's parts.

The parts are read as one table, so a column keeps its name and form from the first of them to the last. A value of
another form goes in a column of its own, and spoils none of the others.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import quoted
from rewards.io.infer.names import END_FLAGS, REWARD_NAME
from rewards.io.record import cells
from rewards.io.record.cells import Form, Values
from rewards.io.record.episodes import BufferedEpisode, info_columns, reward_column, transition_column
from rewards.io.record.packing import Packer
from rewards.io.record.reports import Reports
from rewards.io.record.signals import ACTION, FLAGS, NEXT_OBSERVATION, OBSERVATION, outranked_by
from rewards.io.tables.sheet import plain

MOST_COLUMNS = 4096
_MOST_FORMS = 4  # of one signal
_NO_AGENT = "unknown"

# A key of `info` that would be taken for one of these columns is written as info/NAME.
_RESERVED = frozenset({"episode", "step", "reward", "finished"})
_ENDINGS = frozenset(map(plain, END_FLAGS))  # however they are spelled
_AGENTS = ("agent", "agentid")  # likewise

_Columns = dict[str, pa.Array]
_Signal = tuple[str, str]  # where a signal comes from ("info", "env" or "label"), and its key there


class StepTables:
    """Makes the tables of one recording. `keep` has the names in TRANSITION to write.

    Episodes hold their observations and actions as `observations` and `actions` pack them.
    """

    def __init__(self, keep: Sequence[str], reports: Reports) -> None:
        self.observations = Packer(OBSERVATION, reports.drop, OBSERVATION in keep or NEXT_OBSERVATION in keep)
        self.actions = Packer(ACTION, reports.drop, ACTION in keep)
        self._keep = keep
        self.reports = reports
        self._names: dict[Hashable, str] = {}  # each column's, by what it holds
        self._taken: set[str] = set()
        self._forms: dict[_Signal, list[Form]] = {}  # in the order in which they came
        self._outranked: set[str] = set()  # names in TRANSITION that `info` has too
        self._reward_forms: Counter[str] = Counter()  # how many rewards were numbers, and how many vectors
        self._is_first = True
        self._agent: str | None = None  # the column that names the agent, if the first table had one

    def table(self, episodes: Sequence[BufferedEpisode]) -> pa.Table:
        """A row for each step: its keys, the reward, the episode's labels, the keys of `info`, and the transition."""
        lengths = [episode.rows for episode in episodes]
        episode_of_row = np.repeat(np.arange(len(episodes)), lengths)

        columns = self._rewards(reward_column(episodes))
        for name, column in self._labels([episode.labels or {} for episode in episodes]).items():
            columns[name] = column.take(episode_of_row)
        columns["finished"] = pa.array(np.repeat([episode.finished for episode in episodes], lengths))
        for key, values in islice(info_columns(episodes), 2 * MOST_COLUMNS):
            columns |= self._info_columns(str(key), values)
        self._settle_agent(columns, sum(lengths))
        for name in self._keep:
            columns |= self._transition_columns(name, transition_column(episodes, name), lengths)
        keys = {
            "episode": pa.array(np.repeat([episode.number for episode in episodes], lengths)),
            "step": pa.array(_step_numbers(episodes, columns[self._agent].to_pylist() if self._agent else None)),
        }
        return pa.table(keys | columns)

    def one_step_episodes(self, rows: pa.Table, first_number: int, labels: Mapping[str, Any]) -> pa.Table:
        """`rows` as finished episodes, numbered from `first_number`. Its columns keep their types."""
        columns = {"episode": pa.array(np.arange(len(rows)) + first_number), "finished": pa.repeat(True, len(rows))}
        columns |= {name: pa.repeat(column[0], len(rows)) for name, column in self._labels([labels]).items()}
        columns |= {f"info/{name}" if name in columns else name: rows[name] for name in rows.column_names}
        return pa.table(columns)

    def _rewards(self, rewards: list[Any]) -> _Columns:
        """`reward`, or `reward_0`, `reward_1` and so on, whichever most steps have had so far."""
        forms = cells.by_form(rewards, splits_vectors=False)
        vectors = sum(isinstance(reward, np.ndarray) for reward in rewards) if forms.keys() - {"number"} else 0
        blanks = sum(reward is None for reward in rewards) if vectors or not forms else 0
        self._reward_forms.update(number=len(rewards) - vectors - blanks, vector=vectors)
        if all(self._reward_forms.values()):
            self.reports.warn("Some rewards are numbers and some are vectors. Those of the rarer kind are left out.")
        if self._reward_forms["vector"] <= self._reward_forms["number"]:
            column = pa.array(cells.as_floats(forms.get("number", [])))
            return {"reward": column} if pc.any(pc.invert(pc.is_nan(column))).as_py() else {}
        if not vectors:
            return {}
        positions = cells.elements([reward if isinstance(reward, np.ndarray) else None for reward in rewards])
        return self._numbered(("env", "reward"), "reward", positions)

    def _labels(self, labels: Sequence[Mapping[str, Any]]) -> _Columns:
        """A column of text for each label, with a row for each of `labels`."""
        columns: _Columns = {}
        for key, values in _by_key(labels):
            if name := self._name(("label", key), str(key), "label"):
                columns[name] = self._texts(name, values)
        return columns

    def _info_columns(self, key: str, values: Sequence[Any]) -> _Columns:
        same_name = outranked_by(key)
        if same_name is not None and same_name in self._keep and any(value is not None for value in values):
            self._outrank(same_name, key)
        return self._signal_columns(("info", key), values)

    def _outrank(self, name: str, key: str) -> None:
        """Let a key of `info` have a name in TRANSITION, unless earlier parts have given it to the environment's."""
        if any(taken == name or taken.startswith(f"{name}/") for taken in self._taken) and name not in self._outranked:
            self.reports.warn(f"The key {quoted(key)} came late to `info`, so `{name}` is still the environment's.")
        else:
            self._outranked.add(name)

    def _transition_columns(self, name: str, values: Sequence[Any], lengths: list[int]) -> _Columns:
        kinds = set(map(type, values))
        if kinds == {type(None)}:
            return {}
        if name in self._outranked:
            self.reports.note(f"`info` has a key called {name}, which is kept in place of the environment's own.")
            return {}
        if name in FLAGS:
            self._taken.add(name)
            flags = np.frombuffer(bytearray(values), bool) if kinds == {bool} else np.array(values, bool)
            if not self._agent:  # a flag before an episode's last row would get the whole log refused
                flags[np.delete(np.arange(len(flags)), np.cumsum(lengths) - 1)] = False
            return {name: pa.array(flags)}
        packer = self.actions if name == ACTION else self.observations
        snapshots = packer.unpack(values, kinds)
        if dict not in kinds:
            return self._signal_columns(("env", name), snapshots)
        columns: _Columns = {}
        for path, members in _by_key([item if isinstance(item, dict) else {packer.name: item} for item in snapshots]):
            if any(member is not None for member in members):
                columns |= self._signal_columns(("env", name + path.removeprefix(packer.name)), members)
        return columns

    def _signal_columns(self, signal: _Signal, values: Values) -> _Columns:
        """The columns of one signal: usually one, or one for each element of a short vector in `info`."""
        source, key = signal
        forms = cells.by_form(values, splits_vectors=source == "info")
        if "text" in forms and REWARD_NAME.search(key):  # a log is refused if it has a term that is spelled out
            forms = cells.by_form([_as_number(value) for value in values], splits_vectors=source == "info")
        if not forms and signal not in self._forms:  # a spec may read it all the same
            name = self._name((signal, 0), key, source)
            return {name: pa.nulls(len(values))} if name else {}
        known = self._forms.setdefault(signal, [])
        columns: _Columns = {}
        for form, of_form in forms.items():
            if form not in known:
                if len(known) == _MOST_FORMS:
                    self.reports.drop(key, "its shape keeps changing")
                    continue
                known.append(form)
            columns |= self._form_columns(signal, form, of_form)
        return columns

    def _form_columns(self, signal: _Signal, form: Form, values: Values) -> _Columns:
        source, key = signal
        known = self._forms[signal]
        wanted = key if form == known[0] else key + cells.suffix(form)
        if form != known[0]:
            self.reports.warn(
                f"{quoted(key)} is {cells.described(known[0])} on some steps and {cells.described(form)} on others, "
                f"where it is kept as {quoted(wanted)}."
            )
        if form == "vector":
            return self._numbered(signal, wanted, cells.elements(values))
        if isinstance(form, tuple) and plain(key) in (*_AGENTS, "group", "policy", "seed"):  # these hold ids
            wanted = f"{source}/{wanted}"
        name = self._name((signal, known.index(form)), wanted, source)
        if not name:
            return {}
        makers: dict[Form, Callable[[str, Values], pa.Array]] = {"number": self._numbers, "text": self._texts}
        return {name: makers[form](key, values) if form in makers else cells.arrays(values)}

    def _numbered(self, signal: _Signal, stem: str, positions: list[pa.Array]) -> _Columns:
        names = (self._name((signal, "at", index), f"{stem}_{index}", signal[0]) for index in range(len(positions)))
        return {name: column for name, column in zip(names, positions, strict=True) if name}

    def _numbers(self, key: str, values: Values) -> pa.Array:
        column, is_whole = cells.numbers(values)
        if not is_whole:
            self.reports.drop(key, "it is too large for a float")
        return column

    def _texts(self, key: str, values: Values) -> pa.Array:
        column, is_whole = cells.texts(values)
        if not is_whole:
            self.reports.warn(f"{quoted(key)} holds text that is not valid Unicode. U+FFFD stands in for those parts.")
        return column

    def _name(self, content: Hashable, wanted: str, source: str) -> str | None:
        """The name of the column for `content`: `wanted`, or SOURCE/wanted if that is not free. None if it has none."""
        if content not in self._names:
            if len(self._names) == MOST_COLUMNS:
                self.reports.warn(f"A recording has up to {MOST_COLUMNS:,} columns. Further signals are left out.")
                return None
            name = cells.valid_text(wanted).strip() or "unnamed"
            while name in self._taken or self._is_reserved(name):
                name = f"{source}/{name}"
            self._names[content] = name
            self._taken.add(name)
        return self._names[content]

    def _is_reserved(self, name: str) -> bool:
        is_late_agent = not self._is_first and plain(name) in _AGENTS  # the earlier parts' rows would have none
        return name in _RESERVED or plain(name) in _ENDINGS or is_late_agent

    def _settle_agent(self, columns: _Columns, rows: int) -> None:
        """If the recording has agents, give each row in `columns` one, as text."""
        if self._is_first:
            named = [name for alias in _AGENTS for name in columns if plain(name) == alias]
            self._agent = "agent" if "agent" in columns else next(iter(named), None)
            self._is_first = False
        if self._agent:
            agents = columns.get(self._agent, pa.nulls(rows))
            is_missing = pc.is_null(agents, nan_is_null=True)
            if pc.any(is_missing).as_py():
                self.reports.warn(f"Some steps name no agent, and are kept under the agent {quoted(_NO_AGENT)}.")
            columns[self._agent] = pc.if_else(is_missing, _NO_AGENT, agents.cast(pa.string()))


def _by_key(rows: Sequence[Mapping[Any, Any]]) -> Iterable[tuple[Any, list[Any]]]:
    """Each key of any of `rows`, with its value in each of them or None."""
    return ((key, [row.get(key) for row in rows]) for key in dict.fromkeys(chain.from_iterable(rows)))


def _as_number(value: Any) -> Any:
    """The number that a text spells. Anything else stays as it is."""
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value


def _step_numbers(episodes: Sequence[BufferedEpisode], agents: list[str] | None) -> np.ndarray[Any, Any]:
    """Each row's number among the steps of its episode and agent, going on from those in earlier parts."""
    numbers = []
    agent_of_row = iter(agents or ())
    for episode in episodes:
        written = episode.steps_written
        if agents is None:
            numbers.append(np.arange(episode.rows) + written[None])
            written[None] += episode.rows
            continue
        steps = np.empty(episode.rows, np.int64)
        for row in range(len(steps)):
            agent = next(agent_of_row)
            steps[row] = written[agent]
            written[agent] += 1
        numbers.append(steps)
    return np.concatenate(numbers)
