"""With the real gpt2 and e5-small-v2, which are downloaded on the first run."""

import csv
import json
import math
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from rewards import RewardError, load
from rewards.core.models import backends
from rewards.core.models.batches import run_model
from rewards.domains.text import calibration
from rewards.domains.text.choices import E5, GPT2

TEXTS = [
    "The train was late again, so I walked along the river to work.",
    "Yes indeed.",
    "Purple ideas negotiate beneath the carburettor of Tuesday, " * 6 + "and then it rained.",
]


def quiet(*_):
    pass


@pytest.fixture
def measured(cli, tmp_path):
    def run(table, *options):
        pd.DataFrame(table).to_csv(tmp_path / "texts.csv", index=False)
        code, _, err = cli("measure", tmp_path / "texts.csv", "-o", tmp_path / "run", "--overwrite", *options)
        if code:
            raise RewardError(err)
        return load(tmp_path / "run")

    return run


def test_perplexity_matches_stealthrls(real, measured):
    truth = pd.read_csv(real / "text/perplexity.csv")
    run = measured(truth[["text"]])
    assert run.steps["perplexity"].to_pylist() == pytest.approx(truth["perplexity"].tolist(), rel=1e-3)
    assert run.steps["cut_short"].to_pylist() == (truth["n_tokens_full"] > 512).tolist()
    assert any("truncated" in note and "2 rows" in note for note in run.notes)


def test_real_pairs_need_no_settings(real, measured, scored, tmp_path):
    run = measured(pd.read_csv(real / "text/pairs.csv").head(4))
    assert min(run.steps["similarity"].to_pylist()) > 0.85
    assert [episode["advantage"] for episode in scored(tmp_path / "run")["episodes"]] == [None] * 4


@pytest.mark.parametrize(("kind", "model"), [("language", GPT2), ("encoder", E5)])
def test_a_text_scores_the_same_alone_and_in_a_batch(kind, model):
    backend = backends.load(kind, model)
    ids = [backend.tokens(text)[0] for text in TEXTS]
    for own, together in zip(ids, backend.measure(ids), strict=True):
        assert together == pytest.approx(backend.measure([own])[0], rel=1e-4, abs=1e-4)


def test_curvature_is_the_papers_formula_on_the_librarys_logits(measured):
    backend = backends.load("language", GPT2)
    ids = torch.tensor([backend.tokens(TEXTS[0])[0]], device=backend.device)
    with torch.no_grad():
        output = backend.model(ids, labels=ids)
    spread = torch.distributions.Categorical(logits=output.logits[0, :-1].double())
    variance = (spread.probs * (spread.logits + spread.entropy()[:, None]) ** 2).sum()
    curvature = float((spread.log_prob(ids[0, 1:]) + spread.entropy()).sum() / variance.sqrt())
    (row,) = measured({"original": TEXTS[:1], "completion": TEXTS[:1]}).steps.to_pylist()
    assert row["perplexity"] == pytest.approx(math.exp(output.loss), rel=1e-4)
    assert row["p_ai"] == pytest.approx(1 / (1 + math.exp(6.4196 - 2.4306 * curvature)), rel=1e-3)
    assert (row["similarity"], row["words"]) == (pytest.approx(1), 13)


def test_one_pass_serves_both_and_an_interrupted_job_resumes(measured, monkeypatch):
    backend, seen = backends.load("language", GPT2), []
    measure = backend.measure

    def counting(batch):
        if len(seen) == 1:
            seen.append(None)
            raise KeyboardInterrupt
        seen.extend(batch)
        return measure(batch)

    monkeypatch.setattr(backend, "measure", counting)
    monkeypatch.setattr(backend, "batch_tokens", 1)
    with pytest.raises(KeyboardInterrupt):
        run_model("language", GPT2, TEXTS, quiet)
    measured({"completion": [*TEXTS, TEXTS[0]]})
    assert len([it for it in seen if it]) == 3


def test_a_failure_is_missing_and_reported_and_spares_its_batch(measured, monkeypatch):
    backend = backends.load("language", GPT2)
    measure = backend.measure

    def flaky(batch):
        if any(len(ids) > 40 for ids in batch):
            raise RuntimeError("out of memory")
        return measure(batch)

    monkeypatch.setattr(backend, "measure", flaky)
    run = measured({"original": TEXTS[0], "completion": [*TEXTS, "", "No"]})
    assert [value is None for value in run.steps["p_ai"].to_pylist()] == [False, False, True, True, True]
    assert any("2 texts, first in data row 3: out of memory" in note for note in run.notes)
    assert run.steps["group"].to_pylist() == ["1"] * 5


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier")
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.BertConfig(**sizes, id2label={0: "human", 1: "AI"}, initializer_range=1.0)
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(E5).save_pretrained(folder)
    return folder


def test_an_ensemble_of_a_classifier_and_a_column(measured, classifier):
    table = {"original": TEXTS[0], "completion": TEXTS[1:], "mine": [0.2, 1.0]}
    run = measured(table, "--detector", f"{classifier}:ai=3", "--detector", "column:mine", "--rescale-similarity")
    library = transformers.pipeline("text-classification", str(classifier), top_k=None, device="cpu")
    ai = [next(entry["score"] for entry in labels if entry["label"] == "AI") for labels in library(TEXTS[1:])]
    assert run.steps["p_ai"].to_pylist() == pytest.approx([(3 * ai[0] + 0.2) / 4, (3 * ai[1] + 1) / 4], abs=1e-5)
    raw = measured(table).steps["similarity"].to_numpy()
    assert run.steps["similarity"].to_numpy() == pytest.approx((raw + 1) / 2)
    with pytest.raises(RewardError, match=r"no label 'robot'. It has: human, ai"):
        measured(table, "--detector", f"{classifier}:robot")


def test_calibration_weighs_both_kinds_equally():
    # AI texts are 1 in 4 at curvature 0 and 3 in 4 at 1, once the humans' double count is undone.
    x = np.array([0] * 12 + [1] * 4 + [0] * 2 + [1] * 6, dtype=float)
    assert calibration.fit(x, np.arange(24) >= 16) == pytest.approx((2 * math.log(3), -math.log(3)), abs=1e-3)


def test_a_calibration_of_ones_own_is_used(measured, tmp_path):
    stilted = [(f"Zinc {word} orbits the custard, wrongly.", 1) for word in ("ham", "oak", "jet", "ink", "fog")]
    plain = [(f"Thank you very much for your {word}.", 0) for word in ("help", "time", "support", "letter", "patience")]
    with (tmp_path / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "is_ai"), *stilted, *plain])
    run = measured({"completion": [stilted[0][0], plain[0][0]]}, "--calibrate", tmp_path / "labels.csv")
    assert [it > 0.5 for it in run.steps["p_ai"].to_pylist()] == [True, False]  # the reverse of the default


def test_too_few_labelled_texts_are_blamed_on_their_own_file(measured, write):
    with pytest.raises(RewardError, match=r"rewards: \S*few.csv: .* this file has 1 and 2"):
        measured({"completion": TEXTS}, "--calibrate", write("few.csv", "text,is_ai\na b,1\nc d,0\ne f,0\n"))


def test_a_masked_model_with_all_its_weights_is_no_language_model(measured, tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    masked = transformers.BertForMaskedLM(transformers.BertConfig(**sizes, initializer_range=1.0))
    masked.save_pretrained(tmp_path / "masked")
    transformers.AutoTokenizer.from_pretrained(E5).save_pretrained(tmp_path / "masked")
    with pytest.raises(RewardError, match="is not a causal language model"):
        measured({"completion": TEXTS}, "--language-model", tmp_path / "masked")


def test_a_one_token_text_is_cached_too():
    texts, reports = ["No", TEXTS[0]], []
    for _ in range(2):
        found = run_model("language", GPT2, texts, lambda *it: reports.append(it[1:]))
        assert (found.failures, list(found.readings)) == ({"No": "it has too few tokens"}, TEXTS[:1])
    assert reports == [(0, 2), (2, 2)]


def test_a_models_own_code_never_runs(measured, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    custom = {"AutoConfig": "custom.Config", "AutoModelForCausalLM": "custom.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "custom", "auto_map": custom}))
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(RewardError, match="never runs"):
        measured({"completion": TEXTS}, "--language-model", folder)
    assert not (tmp_path / "ran").exists()


def test_without_a_connection_it_says_what_to_do(write, tmp_path):
    offline = {
        **os.environ,
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_CACHE": str(tmp_path / "hub"),
    }
    command = [
        sys.executable,
        "-m",
        "rewards",
        "measure",
        write("t.csv", "original,completion\na b,c d\n"),
        "-o",
        tmp_path / "run",
    ]
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert done.returncode == 2
    assert "can reach huggingface.co" in done.stderr and "Traceback" not in done.stderr
    assert done.stderr.count("https:") == done.stderr.count("'https://huggingface.co'")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"a": ["x y"], "b": ["z w"]}, [], "no 'completion' column, only a, b"),
        ({"completion": ["x y"], "is_esl": [3]}, [], "'is_esl' should be 1 or 0, but data row 1 has 3"),
        ({"completion": ["x y"], "mine": [80]}, ["--detector", "column:mine"], "from 0 to 1, but data row 1 has 80"),
        ({"completion": ["x y"]}, ["--detector", "some/model"], "is not a detector"),
        ({"completion": ["x y"]}, ["--detector", "curvature=0"], "must be above 0"),
        ({"completion": ["x y"]}, ["--language-model", E5], "e5-small-v2' is not a causal language model"),
        ({"completion": ["x y"]}, ["--encoder", "./nope"], "rewards: the model folder './nope' doesn't exist"),
        ({"completion": ["x y"]}, ["--detector", "./nope:ai"], "rewards: the model folder './nope' doesn't exist"),
    ],
)
def test_bad_input(measured, table, options, message):
    with pytest.raises(RewardError, match=message):
        measured(table, *options)
