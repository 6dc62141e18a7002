"""What a step is made of, whatever it is paid: kept for later rewards, and never taken for a term or a label."""

import re

TRANSITION = ("observation", "action", "next_observation", "terminated", "truncated")
_WITH_ELEMENTS = re.compile(rf"({'|'.join(TRANSITION)})(_\d+|/.+)?")


def is_transition(column: str) -> bool:
    """Whether a column is one of `TRANSITION`, or an element or a field of one.

    >>> [is_transition(name) for name in ("action", "action_3", "observation/goal", "action_cost", "info/action")]
    [True, True, True, False, False]
    """
    return bool(_WITH_ELEMENTS.fullmatch(column))
