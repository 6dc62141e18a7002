import pickle

import pytest

from rewards import RewardError, Spec
from rewards.core.spec.schema import TierRow

EXAMPLE = """\
# Why this reward exists.
format = 1
name = "Example"
outcome = "profit"   # what we want
advantage = "group"

[signals]
speed = { min = 0, max = 40 }
crashed = { min = 0, max = 1, default = 0 }
fast = { formula = "speed > limit" }

[params]
limit = { value = 25, min = 0, max = 40 }  # km/h
bare = 2  # a bare number

[tiers.grade]
rows = [  # first match wins
  # the jackpot
  { id = "big_win", op = ">=", threshold = 0.5, value = 0.7 },  # rare
  { id = "loss", op = "<", threshold = 0.0, value = -0.2 },  # common
  # more to come
]

[terms.speeding]
bucket = "shaping"
weight = -0.1  # per km/h
formula = "speed - limit"
when = "fast and not crashed"
kind = "penalty"

[terms.graded]
formula = "grade(speed)"

[bands]
good = 1.0

[audit]
expect = ["careful > idle > reckless"]
ignore = [{ rule = "dead-term", term = "speeding", why = "no fast roads" }]
"""


@pytest.fixture
def spec():
    return Spec.parse(EXAMPLE, "example.toml")


def test_knobs(spec):
    assert spec.knobs == {
        "speeding": -0.1,
        "graded": 1,
        "limit": 25,
        "bare": 2,
        "grade.big_win.threshold": 0.5,
        "grade.big_win.value": 0.7,
        "grade.loss.threshold": 0,
        "grade.loss.value": -0.2,
        "grade.otherwise": 0,
        "discount": 1,
    }


def test_set_returns_a_copy_and_may_leave_the_slider_range(spec):
    assert spec.set({"limit": 99}).knobs["limit"] == 99
    assert spec.knobs["limit"] == 25
    with pytest.raises(TypeError):
        spec.knobs["limit"] = 1


def test_saving_changes_the_numbers_and_nothing_else(spec, tmp_path):
    assert spec.to_toml() == EXAMPLE
    spec.set({"speeding": -0.3, "limit": 30.5, "bare": 2.5, "grade.loss.value": -0.25}).save(tmp_path / "a.toml")
    wanted = EXAMPLE.replace("-0.1", "-0.3").replace("= 25", "= 30.5").replace("-0.2 ", "-0.25 ")
    assert (tmp_path / "a.toml").read_text() == wanted.replace("bare = 2", "bare = 2.5")


def test_knobs_that_the_file_left_at_their_defaults_are_written(spec):
    edited = spec.set({"graded": 2, "discount": 0.9, "grade.otherwise": 0.1}).mute(["shaping"])
    again = Spec.parse(edited.to_toml())
    assert again.knobs == edited.knobs
    assert again.model.mute == ["shaping"]
    assert again == edited


def test_comments_travel_with_reordered_rows(spec):
    win, loss = spec.set({"grade.loss.value": -1.5}).rows("grade")
    new = TierRow(id="new", op=">", threshold=0.1, value=0.2)
    assert """rows = [  # first match wins
  { id = "loss", op = "<", threshold = 0.0, value = -1.5 },  # common
  {id = "new", op = ">", threshold = 0.1, value = 0.2},
  # the jackpot
  { id = "big_win", op = ">=", threshold = 0.5, value = 0.7 },  # rare
  # more to come
]""" in spec.with_rows("grade", [loss, new, win]).to_toml()


def test_rows_written_as_tables_can_be_edited():
    rows = "".join(f'[[tiers.g.rows]]\nid = "{row}"  # {row}!\nop = ">"\nthreshold = 0\nvalue = 1\n' for row in "ab")
    spec = Spec.parse(rows + "[terms.t]")
    swapped = spec.with_rows("g", spec.rows("g")[::-1])
    assert [row.id for row in swapped.rows("g")] == ["b", "a"]
    assert 'id = "b"  # b!' in swapped.to_toml()
    assert spec.with_rows("g", []).rows("g") == []


def test_save_does_not_replace_a_file_unasked(spec, write):
    path = write("mine.toml", "precious")
    with pytest.raises(RewardError, match="already exists"):
        spec.save(path)
    assert path.read_text() == "precious"
    spec.save(path, overwrite=True)
    assert Spec.load(path) == spec


def test_a_spec_survives_being_sent_to_another_process(spec):
    assert pickle.loads(pickle.dumps(spec.set({"limit": 3}))) == spec.set({"limit": 3})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows(write, encoding):
    text = EXAMPLE.replace("Example", "Café").replace("\n", "\r\n")
    assert Spec.load(write("w.toml", text.encode(encoding))).name == "Café"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "line 2, format: this spec is in format 2.*Upgrade"),
        ("weight =", "wieght =", "line 26, terms.speeding.wieght: unknown key. Did you mean 'weight'"),
        ("-0.1 ", '"-0.1" ', "line 26, terms.speeding.weight: it should be a number, not '-0.1'"),
        ("-0.1 ", "nan ", "line 26, terms.speeding.weight: it should be a finite number"),
        ('op = "<"', 'op = "=<"', r"line 20, tiers.grade.rows\[2\].op: it should be '>='"),
        ('id = "loss"', 'id = "big_win"', "line 20, .*two knobs are named 'grade.big_win.threshold'"),
        ("bare = 2", "graded = 2", "line 14, params.graded: two knobs are named 'graded'"),
        ("bare = 2", "speed = 2", "params.speed: 'speed' is both a param and a signal"),
        ("bare = 2", "last = 2", "params.last: .*reserved word"),
        ("[terms.graded]", "[terms.discount]", "terms.discount: two knobs are named 'discount'"),
        ('"shaping"', '"adjustment"', "terms.speeding.bucket: a name can't be"),
        ("speed > limit", "fast + 1", "line 10, signals.fast: it depends on itself: fast → fast"),
        ("min = 0, max = 1,", "min = 2, max = 1,", r"line 9, signals.crashed: min \(2\) is above max \(1\)"),
        ("format = 1", "discount = 1.5", "line 2, discount: it should be less than or equal to 1"),
        ("format = 1", 'mute = ["shapin"]', "line 2, mute: .*Did you mean 'shaping'"),
        ("format = 1", 'total = "buckets.shapin"', "line 2, total: .*Did you mean 'shaping'"),
        ('name = "Example"', 'name = "Example', "not valid TOML.*line 3"),
        (EXAMPLE, " \n", "the spec is empty"),
        (EXAMPLE, "format = 1", "the spec has no terms"),
    ],
    ids=lambda text: text[:20],
)
def test_a_broken_spec_names_the_place_and_cause(old, new, message):
    with pytest.raises(RewardError, match=f"^example.toml.*{message}"):
        Spec.parse(EXAMPLE.replace(old, new), "example.toml")


@pytest.mark.parametrize(
    ("knobs", "message"),
    [
        ({"speding": 1}, "no knob 'speding'. Did you mean 'speeding'"),
        ({"limit": float("inf")}, "needs a finite number"),
        ({"limit": "3"}, "needs a finite number"),
        ({"discount": 2}, "from 0 to 1"),
    ],
)
def test_bad_knobs(spec, knobs, message):
    with pytest.raises(RewardError, match=message):
        spec.set(knobs)
