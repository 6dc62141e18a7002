import csv
import json

import pytest

from rewards import Spec, load, score
from rewards.analysis.group_health import spreads
from rewards.views.lineup import word_diff

WEIGHTS = {"detector": 1, "semantic": 1, "perplexity": 0.5, "fairness": -0.2}


@pytest.mark.parametrize(
    ("name", "preset"),
    [
        ("raw", "text-raw"),
        ("normalized", "text"),
        *[(f"z_{case}", "text-zscore") for case in ("mixed", "clip_high", "clip_low")],
    ],
)
def test_stealthrls_own_outputs(real, scored, name, preset):
    path = real / f"text/golden/{name}.csv"
    rows = list(csv.DictReader(path.read_text().splitlines()))
    for row, found in zip(rows, scored(path, "--spec", preset)["episodes"], strict=True):
        assert found["return"] == pytest.approx(float(row["expected_total"]), abs=1e-9)
        wanted = {term: weight * float(row[f"expected_{term}"]) for term, weight in WEIGHTS.items()}
        assert {term: found["buckets"][term] for term in WEIGHTS} == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize(
    ("preset", "knobs", "ceiling"),
    [
        ("text-raw", [], 1.6),
        ("text", [], 2.5),
        ("text-zscore", [], 4.5),
        ("text-raw", ["semantic=3", "similarity_floor=0.8"], 1 + 0.6 + 0.5),
        ("text", ["detector=2", "perplexity=1", "fairness=-5"], 4),
        ("text", ["detector=-1", "fairness=0.25"], 1.75),
        ("text-zscore", ["detector=-0.5", "z_clip=2"], 2.5),
    ],
)
def test_ceilings_follow_from_the_knobs(cli, preset, knobs, ceiling):
    _, out, _ = cli("spec", preset, *(f"--set={it}" for it in knobs), "--format", "json")
    assert json.loads(out)["bounds"]["max"] == pytest.approx(ceiling)


def test_guards_replace_the_terms_and_a_file_without_word_counts_is_unguarded(write):
    counts = [(0, 20), (9, 2), (10, 20), (60, 20), (61, 20)]
    guarded = "p_ai,similarity,perplexity,words,original_words\n" + "".join(f"0,1,30,{a},{b}\n" for a, b in counts)
    assert score(load(write("a.csv", guarded))).returns.tolist() == pytest.approx([-1, -0.5, 2.5, 2.5, -0.5])
    assert score(load(write("b.csv", "p_ai,similarity,perplexity\n0.5,0.95,35\n"))).returns.tolist() == pytest.approx(
        [1.25]
    )


def test_word_diff():
    assert word_diff("the cat sat down", "the dog sat") == [
        ("same", "the"),
        ("gone", "cat"),
        ("new", "dog"),
        ("same", "sat"),
        ("gone", "down"),
    ]


def test_word_diff_keeps_the_completions_lines_and_indents():
    assert word_diff("if x: go on", "if x:\n    stop\n    on") == [
        ("same", "if x:"),
        ("gone", "go"),
        ("new", "\n    stop"),
        ("same", "\n    on"),
    ]


def test_the_sample():
    run = load("text")
    scores = score(run)
    assert run.spec == Spec.load("text")
    assert "model-written" in run.notes[0] and "no evidence" in run.notes[1]
    table = spreads(scores, scores.grouped)
    assert table["size"].tolist() == [6] * 40
    assert table["state"]["40"] == "flat"  # the corrupted prompt
    means = scores.buckets.groupby(run.episodes["policy"]).mean()
    assert means.loc[["empty", "too_short", "rambling"], "guards"].tolist() == [-1, -0.5, -0.5]
    assert means.loc[["copy", "off_topic"], "semantic"].tolist() == pytest.approx([1, 0], abs=1e-4)
