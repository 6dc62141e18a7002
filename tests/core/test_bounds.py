import pytest

from rewards import Spec

TIERS = """tiers.g.rows = [
  { id = "a", op = ">=", threshold = 5, value = 100 },
  { id = "b", op = ">=", threshold = 1, value = 2 },
  { id = "hidden", op = ">=", threshold = 2, value = 50 },
]"""


def spec_of(term, top=""):
    return Spec.parse(f"{top}\nsignals.x = {{ min = -1, max = 3 }}\nparams.k = 2\n{TIERS}\n[terms.t]\n{term}")


@pytest.mark.parametrize(
    ("term", "bounds"),
    [
        ('formula = "x"\nweight = -2', (-6, 2)),
        ('formula = "x + 2"', (1, 5)),
        ('formula = "x + 2"\nwhen = "x > 0"', (0, 5)),
        ('formula = "x + 2"\nwhen = "x > -5"', (1, 5)),
        ('formula = "x"\nwhen = "x > 9"', (0, 0)),
        ('formula = "x ** 2"', (0, 9)),
        ('formula = "max(0, x - k) / (3 - k)"', (0, 1)),
        ('formula = "1 + sqrt(x + 1)"', (1, 3)),
        ('formula = "1 + sqrt(x - 2)"', (0, 2)),  # missing below 2, and then it pays 0
        ('formula = "g(x)"', (0, 2)),  # 5 is out of range, and the third row is shadowed
        ('formula = "1 / x"', (None, None)),
        ('formula = "abs(undeclared)"', (0, None)),
        ('formula = "undeclared"\nweight = 0', (0, 0)),
        ('formula = "2 + sin(x)"', (1, 3)),
        ('formula = "2 + cos(1 / x)"', (0, 3)),  # missing at 0
        ('formula = "clip(zscore(x), -3, 3)"', (-3, 3)),
    ],
)
def test_bounds(term, bounds):
    assert spec_of(term).bounds == pytest.approx(bounds)


def test_bounds_follow_knobs_total_and_muting():
    spec = spec_of('formula = "x * k"', 'total = "max(-1, sum)"')
    assert spec.bounds == (-1, 6)
    assert spec.set({"k": 0.5}).bounds == (-0.5, 1.5)
    assert spec.mute(["t"]).bounds == (0, 0)
