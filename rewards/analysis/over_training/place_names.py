"""What the names of columns, files and checkpoints tell of a place in training."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# What a column that counts training may be called, by its letters alone. An earlier one is preferred.
_COUNTERS = (
    ("Training step", r"(train|trainer|training|learner|optimizer|gradient)(steps?|timesteps?)"),
    ("Checkpoint", r"(checkpoint|ckpt|snapshot)(steps?|id|index|number)?"),
    ("Iteration", r"(train|training)?(iterations?|iter|itr)"),
    ("Update", r"(n|num)?updates?"),
    ("Global step", r"globalsteps?"),
    ("Environment steps", r"(total|num|env|totalenv)(steps|timesteps)"),
    ("Epoch", r"(train|training)?epoch"),
    ("Generation", r"generation"),
)
_NUMBER = r"(?P<digits>\d+(?:[_,]\d{3}(?!\d))*(?:\.\d+)?(?:e\+?\d{1,2})?)(?P<unit>[kmb](?![a-z]))?"
_WORD = r"(?P<word>checkpoint|ckpt|chkpt|snapshot|timestep|step|iteration|iter|itr|epoch|update|generation|gen)s?"
_ANY = re.compile(_NUMBER, re.IGNORECASE)
_AFTER_WORD = re.compile(rf"(?<![a-z]){_WORD}[-_= ]?{_NUMBER}", re.IGNORECASE)
_BEFORE_WORD = re.compile(rf"{_NUMBER}[-_ ]?{_WORD}(?![a-z])", re.IGNORECASE)
_SAVED = re.compile(r"(?:^|/)(?:model|policy|rollouts?|eval)?[-_]?(?P<digits>\d+)(?P<unit>)(?:\.\w+)?$", re.IGNORECASE)
_SETTING = re.compile(r"(ctx|context|len|length|tokens?|buffer|batch|size|vocab|horizon|max)", re.IGNORECASE)
_EVALUATION = r"eval|evals|evaluations?|val|valid|validation|test"
_IS_EVALUATION = re.compile(rf"(?<![a-z])({_EVALUATION})(?![a-z])", re.IGNORECASE)
_SPLIT_OR_WORKER = re.compile(
    rf"(?<![a-z])({_EVALUATION}|train|training|rollouts?|(worker|rank|env|actor|proc|process)[-_]?\d+)(?![a-z])"
    r"|\d+(?=\.monitor)|monitor|\.\w+$",
    re.IGNORECASE,
)
_UNITS = {"": 1.0, "k": 1e3, "m": 1e6, "b": 1e9}


class NamedPlace(NamedTuple):
    """The number in a name such as 'ppo_ckpt_8k', and the name without it."""

    at: float
    stem: str


def counter_named(column: str) -> tuple[int, str] | None:
    """If a column is named as a count of training: its rank among such names, and a title for its axis.

    >>> counter_named("train_steps"), counter_named("seed")
    ((0, 'Training step'), None)
    """
    letters = re.sub(r"[^a-z]", "", column.rpartition("/")[2].lower())
    return next(((rank, title) for rank, (title, names) in enumerate(_COUNTERS) if re.fullmatch(names, letters)), None)


def training_places(names: Sequence[str], *, are_files: bool = False) -> dict[str, NamedPlace]:
    """The places of those names that say how far training had come. A bare number may be a seed or a worker's.

    >>> {name: place.at for name, place in training_places(["ckpt_8k", "ckpt_100", "random"]).items()}
    {'ckpt_8k': 8000.0, 'ckpt_100': 100.0}
    >>> training_places(["seed_1", "seed_2"])
    {}
    """
    for pattern in (_AFTER_WORD, _BEFORE_WORD):
        if places := _varying(names, pattern):
            return places
    places = numbered_places(names)
    in_thousands = any(re.search(r"\dk(?![a-z])", name, re.IGNORECASE) for name in places)
    if in_thousands and not any(_SETTING.search(place.stem) for place in places.values()):
        return places
    places = _varying(names, _SAVED) if are_files else {}
    gaps = np.diff(np.unique([place.at for place in places.values()]))
    regular = gaps[: max(2, len(gaps) - 1)]  # the last of several saves may come early
    is_periodic = len(regular) > 1 and regular[0] >= 5 and (regular == regular[0]).all()
    return places if is_periodic else {}


def numbered_places(names: Sequence[str]) -> dict[str, NamedPlace]:
    """The places of the names that have a number, whatever it counts."""
    return _varying(names, _ANY)


def names_evaluation(name: str) -> bool:
    """Whether the name of a split or a file says that its episodes are of an evaluation."""
    return _IS_EVALUATION.search(name) is not None


def training_run_in(file: str) -> str:
    """What is left of a file's name without its split and its worker. Files that agree in it are of one training.

    >>> training_run_in("ppo/0.monitor.csv"), training_run_in("ppo/evaluations.npz")
    ('ppo', 'ppo')
    """
    return re.sub(r"([-_./ ])[-_./ ]+", r"\1", _SPLIT_OR_WORKER.sub("", file)).strip("-_./ ")


def _varying(names: Sequence[str], pattern: re.Pattern[str]) -> dict[str, NamedPlace]:
    """By the first of the pattern's matches whose number differs between the names; empty if none does."""
    matches = {name: list(pattern.finditer(name)) for name in names}
    for index in range(max(map(len, matches.values()), default=0)):
        places = {name: _place(found[index]) for name, found in matches.items() if index < len(found)}
        if len({place.at for place in places.values()}) > 1:
            return places
    return {}


def _place(match: re.Match[str]) -> NamedPlace:
    at = float(re.sub("[_,]", "", match["digits"])) * _UNITS[(match["unit"] or "").lower()]
    return NamedPlace(at, match.string[: match.start()] + match.string[match.end() :])
