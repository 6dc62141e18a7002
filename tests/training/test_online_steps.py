"""What recomputing only the changed signals could get wrong."""

import numpy as np
import pytest

from rewards import Spec
from rewards.core.errors import RewardError
from rewards.core.scoring.online import OnlineReward


def paying(formula):
    return OnlineReward(Spec.parse(f'[terms.t]\nformula = "{formula}"'))


def test_a_buffer_that_is_written_in_place_is_read_again():
    online, x = paying("2 * x"), np.array(1.0)
    first = online.pay({"x": x})
    x += 2
    assert (online.pay({"x": x}).reward, first.terms) == (6, {"t": 2})


def test_the_two_zeros_differ():
    online = paying("clip(1 / x, -5, 5)")
    assert [online.pay({"x": x}).reward for x in (0.0, -0.0, 0.0)] == [5, -5, 5]


def test_memory_moves_on_while_the_signals_stand_still():
    online = paying("x - prev(prev(x)) + 10 * has(y)")
    steps = [{"x": 1, "y": 0}, {"x": 4, "y": 0}, {"x": 4}, {"x": 4}]
    assert [online.pay(it).reward for it in steps] == [10, 13, 3, 0]


def test_text_in_a_signal_is_named():
    with pytest.raises(RewardError, match="the signal 'x' should be a number, not 'fast'"):
        paying("x").pay({"x": "fast"})
