"""Read what was typed into a search: as a formula, or as words to find in the run's texts.

A formula sees the run's signals and labels, the spec's signals and params, and the user's functions. It may also read
the episode's `return` and `advantage`, though a column named `advantage` comes first.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rewards.analysis.names import readable
from rewards.core.code.function import how_to_supply
from rewards.core.errors import RewardError, listed, quoted
from rewards.core.formula.nodes import Node, columns_read, node, signal, substitute, walk
from rewards.core.formula.parse import MAX_LENGTH, QUOTED
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.features import signal_hint
from rewards.core.scoring.shapes import check_number
from rewards.core.spec.program import compile_spec, knob_keys
from rewards.core.spec.schema import Signal, usable_name
from rewards.core.spec.spec import Spec

# The parser takes no keyword for a name, so `return` gets a stand-in. It is as long, for the places in messages.
_STAND_IN = "ret_rn"
RETURN, ADVANTAGE, PLACE = signal(_STAND_IN), signal("<advantage>"), signal("<place in training>")
OF_EPISODES = frozenset({RETURN, ADVANTAGE, PLACE})  # they have a value for each episode, and are in no column
_SEARCH = "<search>"  # its name among the spec's signals
_RETURN_OR_TEXT = re.compile(rf"{QUOTED.pattern}|\breturn\b", re.DOTALL)
_IN_QUOTES = re.compile(r""""([^"]*)"|'([^']*)'|“([^”]*)”""")
_TAG = re.compile(r"</?[A-Za-z|][\w|]*/?>")  # as in <answer>
_OF_FORMULAS = re.compile(r'[=<>"]|\w[(\[]')
_ONLY_BY_FULL_NAME = ("agent", "file")
_OF_LENGTH = re.compile(r"(?i)((ep|episode|text|completion|response|n|num)_)?(length|len|steps|chars|characters)")
_EPISODE = re.compile(r"(?i)episode (\w[\w./-]*)")  # as pages call one
_BOUND = r"\s*([<>]=?|[=!]=)\s*(\d+)"


@dataclass(frozen=True, eq=False)
class Search:
    """What was typed, and the condition on a step that it stands for."""

    text: str
    root: Node
    knobs: Mapping[str, float]  # the defaults of the functions that it calls. The spec's own knobs outrank them
    words: str | None = None  # None for a formula
    patterns: Mapping[str, str] = field(default_factory=dict)  # that find the words, by the column they are sought in
    doubt: str = ""  # for words that could be meant as a formula, why they aren't one
    hint: str = ""  # for a formula that may find nothing, how the run spells a name in it

    @property
    def of_episodes(self) -> list[Node]:
        """Those of `OF_EPISODES` that it reads."""
        return [item for item in walk([self.root]) if item in OF_EPISODES]

    @property
    def reading(self) -> str:
        """How the text was read, as a sentence."""
        if self.words is None:
            return "Read as a formula."
        how = "It is no formula, so it was read" if self.doubt and _has_signs(self.text) else "Read"
        return f"{how} as words, and sought in {listed(list(self.patterns))}."


def read_search(text: str, run: Run, spec: Spec) -> Search:
    """The search that `text` stands for on a run. Raises if it looks like a formula, and is no good one.

    It is a formula if it can be. It is words if it is in quotes, has none of a formula's signs, or is in the texts.
    """
    text = text.strip()
    if not text or len(text) > MAX_LENGTH:
        raise RewardError(f"give a formula or some words, of up to {MAX_LENGTH:,} characters.", code="bad-formula")
    if in_quotes := _IN_QUOTES.fullmatch(text):
        return _words(text, in_quotes[in_quotes.lastindex or 0], run)
    if (named := _EPISODE.fullmatch(text)) and named[1] in run.index.get_level_values("episode"):
        return _formula(f'episode == "{named[1]}"', run, spec)
    columns = _patterns(text, run)
    has_signs = _has_signs(text)
    try:
        formula = _formula(text, run, spec)
    except RewardError as error:
        cause = str(error).replace(_STAND_IN, "return")
        if not columns:
            raise RewardError(cause, code=error.code) from None
        if has_signs and not _occurs(text, run):
            hint = " Nor do the texts have these very words."
            raise RewardError(cause + (hint if set(columns) - set(run.labels) else ""), code=error.code) from None
        return _words(text, text, run, doubt=cause)
    is_bare_number = not formula.root.varies and not formula.root.knobs and not has_signs and not text.isalpha()
    return _words(text, text, run) if is_bare_number and columns else formula


def pattern_of(words: str) -> str:
    r"""The pattern that finds these very words, in any letter case.

    >>> print(pattern_of("2 + 2?"))
    (?i)2 \+ 2\?
    """
    return "(?i)" + re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", words)


def found_in(column: str, pattern: str) -> Node:
    """Whether a step's text in `column` has the pattern. A blank has none."""
    return node("true", node("matches", signal(column), data=pattern))


def _has_signs(text: str) -> bool:
    """Whether it looks like a formula."""
    return bool(_OF_FORMULAS.search(_TAG.sub("", text)))


def _occurs(words: str, run: Run) -> bool:
    """Whether some text of the run has these very words."""
    return bool(run.reduce([Query("count", _words(words, words, run).root)], {})[0].any())


def _patterns(words: str, run: Run) -> dict[str, str]:
    """The pattern for each column in which to seek the words. Pages show a label's underscores as spaces."""
    exact = pattern_of(words)
    as_name = exact.replace(" ", "[ _]")
    patterns = {}
    for column in run.texts:
        if column not in _ONLY_BY_FULL_NAME:
            patterns[column] = as_name if column in run.labels else exact
        elif column in run.groupings and _spellings(words, run, [column]):
            patterns[column] = f"(?i)^_*{as_name.removeprefix('(?i)')}_*$"
    return patterns


def _spellings(shown: str, run: Run, labels: Iterable[str]) -> list[str]:
    """The values of some labels that a page would show as `shown`, in any letter case."""
    wanted = readable(shown).casefold()
    values = (value for label in labels for value in run.groupings[label].dropna().unique())
    return [value for value in values if readable(value).casefold() == wanted]


def _words(text: str, words: str, run: Run, doubt: str = "") -> Search:
    patterns = _patterns(words, run)
    if not patterns:
        raise RewardError(f"the run has no texts in which to find {quoted(words)}.", code="missing-data")
    if not words or re.search("[\ud800-\udfff]", words):
        raise RewardError("give some words to find, as valid text.", code="bad-value")
    tests = [found_in(column, pattern) for column, pattern in patterns.items()]
    return Search(text, tests[0] if len(tests) == 1 else node("or", *tests), {}, words, patterns, doubt)


def _formula(text: str, run: Run, spec: Spec) -> Search:
    """It is compiled as one more signal of the spec, so it sees what a term would, and calls only the spec's code."""
    source = _RETURN_OR_TEXT.sub(lambda found: found[1] or _STAND_IN, text)
    signals = {**spec.model.signals, _SEARCH: Signal.model_construct(formula=source)}
    program = compile_spec(spec.model.model_copy(update={"signals": signals}), spec.code)
    root = program.signals[_SEARCH]
    if not run.store.has_signal("advantage"):
        root = substitute(root, {signal("advantage"): ADVANTAGE})
    if run.lines:  # each row is step 0 of itself, which nobody means
        names = ["step", *(["iteration"] if not run.store.has_signal("iteration") else [])]
        root = substitute(root, dict.fromkeys(map(signal, names), PLACE))
    _check_names(text, root, run, spec)
    check_number(root, run)
    knobs = {name: value for name, (_, value) in knob_keys(program.model).items()}
    return Search(text, root, knobs, hint=_misspelt(root, run))


def _misspelt(root: Node, run: Run) -> str:
    """For a formula with a label's value as pages show it, how the run has it."""
    labels = [column.name for column in columns_read(root) if column.name in run.groupings]
    for shown in (item.data for item in walk([root]) if item.op == "text"):
        if (spellings := _spellings(shown, run, labels)) and shown not in spellings:
            return f'The run spells that name "{spellings[0]}".'
    return ""


def _length_hint(name: str, text: str, run: Run) -> str:
    """What to type for the length that `name` may stand for, with the bound that `text` gives it."""
    found = re.search(rf"\b{name}{_BOUND}", text)
    bound = f"{found[1]} {found[2]}" if found else "> 200"
    texts = [column for column in run.texts if column not in run.groupings and usable_name(column)]
    hint = ""
    if run.layout.lengths.max(initial=0) > 1:
        hint += f" For an episode's number of steps, type “last and cumsum(1) {bound}”."
    if texts:
        column = "completion" if "completion" in texts else texts[0]
        hint += f" For a text's length, type “len({column}) {bound}” or “words({column}) {bound}”."
    return hint


def _check_names(text: str, root: Node, run: Run, spec: Spec) -> None:
    items = walk([root])
    if ADVANTAGE in items and run.groups is None:
        cause = f"an advantage needs groups, and {run.name} has none. Name them: --read group=COLUMN."
        raise RewardError(cause, code="missing-data")
    for item in items:
        if item.op == "call" and item.data.supplied is None:
            raise RewardError(how_to_supply(item.data.name), code="missing-code")
    may_be_absent = {item.data for item in items if item.op == "present" or item in OF_EPISODES}
    for column in columns_read(root):
        if column not in may_be_absent and column.default is None and not run.store.has_signal(column.name):
            hint = signal_hint(column.name, run, spec, also="return")
            if spellings := _spellings(column.name, run, run.groupings):
                hint = f' A label\'s value goes in quotes: "{spellings[0]}".'
            elif _OF_LENGTH.fullmatch(column.name):
                hint += _length_hint(column.name, text, run)
            raise RewardError(f"{run.name} has no signal '{column.name}'.{hint}", code="unknown-name")
