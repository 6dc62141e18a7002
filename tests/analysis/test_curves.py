import numpy as np
import pytest

from rewards import Spec
from rewards.analysis.curves import response_curve
from rewards.analysis.fairness import difference, estimate
from tests.helpers import run_of


def curve(formula, when="1"):
    spec = Spec.parse(f'terms.t = {{ formula = "{formula}", when = "{when}" }}')
    return response_curve(run_of(x=[0, 1, 1, 4], y=[3, 2, 1, 0], flag=[0, 1, 0, 1]), spec, spec.program.terms[0])


def test_a_curve_spans_its_signal_and_holds_flags_at_one():
    found = curve("max(0, x - 2) * flag")
    assert (found.signal, found.held, found.x[[0, -1]].tolist()) == ("x", ("flag",), [0, 4])
    assert found.y == pytest.approx(np.maximum(0, found.x - 2))
    assert {at: count for at, count in enumerate(found.histogram) if count} == {0: 1, 10: 2, 39: 1}


def test_a_running_zscore_is_drawn_as_it_ends():
    assert curve("zscore(x)").y[[0, -1]] == pytest.approx([-1, 5 / 3], abs=1e-5)  # mean 1.5, std 1.5


@pytest.mark.parametrize(("formula", "when"), [("x * y", "1"), ("x - prev(x)", "1"), ("flag", "1"), ("x", "x > 9")])
def test_other_terms_have_none(formula, when):
    assert curve(formula, when) is None


def test_intervals_widen_when_values_come_in_clusters():
    values = np.array([1, 1, 3, 3, np.nan])
    # Alone: 3.182 × 1.1547 / 2. As two clusters, the means are 1 and 3: 12.706 × 1.
    assert estimate(values, np.arange(5)) == pytest.approx((4, 2, 2 - 1.8374, 2 + 1.8374), abs=1e-4)
    assert estimate(values, np.array([0, 0, 1, 1, 2])).high == pytest.approx(2 + 12.706, abs=1e-3)
    assert estimate(values, np.zeros(5, dtype=int)).low is None


def test_a_peak_between_two_points_is_reached_and_a_pole_is_not_chased():
    assert curve("1 - 5 * abs(x - 1.01)").y.max() == pytest.approx(1)
    assert curve("abs(x - 1.01)").y.min() == pytest.approx(0, abs=1e-7)
    assert curve("1 / abs(x - 1.01)").y.max() == pytest.approx(100)


def test_the_interval_of_a_gap():
    values, first = np.array([1.0, 3, 4, 8]), np.array([True, True, False, False])
    # Apart, the standard errors are 1 and 2. Paired, the gaps are -3 and -5, with a standard error of 1.
    reach = 12.706 * 5**0.5
    assert difference(values, first, np.arange(4)) == pytest.approx((4, -4, -4 - reach, -4 + reach), abs=1e-3)
    assert difference(values, first, np.array([0, 1, 0, 1])).high == pytest.approx(-4 + 12.706, abs=1e-3)
    assert difference(values, first, np.array([0, 0, 1, 2])).low is None
