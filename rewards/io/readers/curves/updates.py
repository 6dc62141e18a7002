"""What tells a trainer's history from an episode's steps, when both are numbered rows with a reward."""

import re
from collections.abc import Iterable

from rewards.io.infer.names import is_episode_id, is_length, is_statistic, words
from rewards.io.readers.curves.names import AXES
from rewards.io.tables.sheet import plain

_OF_A_LOSS = (
    "train|training|eval|val|valid|validation|test|total|mean|avg|average|step|batch|policy|value|actor|critic|pg|vf|v|"
    "pi|q|td|ppo|dpo|grpo|rl|lm|sft|surrogate|function|gradient|model"
)
# What only an optimiser has, by a pattern over a name's words. A stop_loss or a profit_loss is not its loss.
_FIGURES = {
    "loss": re.compile(rf"^(({_OF_A_LOSS}) )*loss(es)?( ({_OF_A_LOSS}))*$"),
    "learning rate": re.compile(r"\b(lr|learning rate)$"),
    "divergence": re.compile(r"\b(approx)?kl\b"),
    "gradient": re.compile(r"\bgrad(ient)? ?norm\b"),
    "entropy": re.compile(r"\bentropy( loss)?$"),
    "clipping": re.compile(r"\bclip ?(frac|fraction|ratio)\b"),
    "value fit": re.compile(r"\bexplained var"),
    "epoch": re.compile(r"^(train )?epoch$"),
    "chosen": re.compile(r"\b(rewards?|logps|logits) chosen$|\bchosen rewards?$"),
    "rejected": re.compile(r"\b(rewards?|logps|logits) rejected$|\brejected rewards?$"),
}
_OF_A_STEP = frozenset({"action", "actions", "observation", "observations", "obs", "state", "terminal"})


def optimiser_figures(names: Iterable[str]) -> list[str]:
    """Those of `names` that a trainer logs of an update: the first of each kind.

    >>> optimiser_figures(["step", "policy_loss", "value_loss", "objective/kl", "stop_loss", "reward"])
    ['policy_loss', 'objective/kl']
    """
    spelt = {name: " ".join(words(name)) for name in names}
    firsts = (next((name for name in spelt if figure.search(spelt[name])), None) for figure in _FIGURES.values())
    return list(dict.fromkeys(filter(None, firsts)))


def shows_episodes(name: str) -> bool:
    """Whether a column is an episode's id or length, or what one of its steps saw or did.

    >>> [shows_episodes(name) for name in ("game_id", "ep_len", "action_0", "action_std", "completion_length", "steps")]
    [True, True, True, False, False, False]
    """
    own = words(name)
    if not own or is_statistic(name) or plain(name) in AXES:
        return False
    is_of_a_step = own[0] in _OF_A_STEP and not optimiser_figures([name]) and "loss" not in own
    return is_episode_id(name) or is_length(name) or is_of_a_step
