"""A number is written the same way by Python and by the browser."""

import math

import numpy as np

from rewards.analysis.names import amount, amounts, percent
from tests.drag.in_node import in_node

COLUMNS = [
    ([7.0, -0.0312, math.nan], ["7.00", "−0.03", "–"]),
    ([2.0, -1250.4], ["2", "−1,250"]),
    ([3.0, -4.0], ["3", "−4"]),
    ([120.26, -0.01], ["120.3", "0.0"]),
    ([0.0, 0.0042], ["0.00000", "0.00420"]),
    ([0.795, -0.05], ["0.795", "−0.050"]),
    ([2.5e-6, -1e-9], ["2.50e−6", "−1.00e−9"]),
    ([3e12, 1.0], ["3.00e+12", "1.00"]),
    ([8.625, -0.125, 1.005], ["8.63", "−0.13", "1.01"]),
    ([1000.5, -2.5], ["1,001", "−3"]),
    ([math.inf], ["–"]),
]
ALONE = [(12345.6, "12,346"), (-2.5, "−2.50"), (1 / 30, "0.0333"), (0.5, "0.5"), (-1e-13, "0"), (math.nan, "–")]
# Halves go away from 0: those that a float holds exactly, those that it holds a little under, and a sum's near miss.
ALONE += [(8.625, "8.63"), (-8.625, "−8.63"), (100.25, "100.3"), (-1250.5, "−1,251"), (0.3125, "0.313")]
ALONE += [(1.125e9, "1.13e+9"), (2.675, "2.68"), (math.nextafter(8.625, 0), "8.63"), (8.62499, "8.62")]


def test_python_and_the_browser_write_numbers_alike():
    data = {"columns": [np.array(values) for values, _ in COLUMNS], "alone": np.array([value for value, _ in ALONE])}
    columns, alone, with_signs = in_node(
        {"amounts": "figures/columns.js", "amount": "dom.js"},
        """return [data.columns.map((column) => amounts(column)), Array.from(data.alone, amount),
                   amounts([1.5, 0.001, -2], { signed: true })]""",
        data,
    )
    assert columns == [amounts(values) for values, _ in COLUMNS] == [texts for _, texts in COLUMNS]
    assert alone == [amount(value) for value, _ in ALONE] == [text for _, text in ALONE]
    assert with_signs == amounts([1.5, 0.001, -2], signed=True) == ["+1.50", "0.00", "−2.00"]


def test_half_a_percent_goes_up_in_python_and_in_the_browser():
    shares = [0.125, 0.145, 0.1449, 1.0]  # a float holds 100 × 0.145 a little under 14.5
    in_browser = in_node({"percent": "dom.js"}, "return data.shares.map(percent)", {"shares": shares})
    assert in_browser == [percent(share) for share in shares] == ["13%", "15%", "14%", "100%"]
