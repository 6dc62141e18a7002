"""Reward models as signals: tiny random ones, against the library's own outputs."""

import json
import socket

import pandas as pd
import pytest
import torch
import transformers

from rewards import RewardError, Run, Spec, load, score
from rewards.core.models import backends, reward_models
from rewards.core.run.parts import pieces
from rewards.core.scoring.online import OnlineReward
from rewards.domains.text.choices import E5, GPT2

pytestmark = pytest.mark.model
PROMPTS = ["Why is the sky blue?", "Name a fruit.", "Say nothing."]
COMPLETIONS = ["Because air scatters short waves more than long ones.", "Pear.", ""]
TABLE = pd.DataFrame({"episode": list("abc"), "prompt": PROMPTS, "completion": COMPLETIONS})
SIZES = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}


def saved(model, tokenizer, folder):
    model.eval().save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer, folder


def bert(folder, kind=transformers.BertForSequenceClassification, **more):
    torch.manual_seed(0)
    config = transformers.BertConfig(**SIZES, initializer_range=1.0, **more)
    return saved(kind(config), transformers.AutoTokenizer.from_pretrained(E5), folder)


@pytest.fixture(scope="module")
def scorer(tmp_path_factory):
    return bert(tmp_path_factory.mktemp("scorer"), num_labels=1, max_position_embeddings=32)


def spec_of(model, more=""):
    signal = f'signals.helpful = {{ model = {json.dumps(str(model))}, text = "completion"{more} }}'
    return Spec.parse(f'{signal}\nterms.helpful = {{ weight = 2, formula = "helpful" }}')


def logits(model, encoded):
    with torch.no_grad():
        return model(**encoded).logits


def test_a_logit_of_a_pair_in_memory_on_disk_and_online(scorer, tmp_path, monkeypatch):
    model, tokenizer, folder = scorer
    pairs = zip(PROMPTS, COMPLETIONS, strict=True)
    wanted = [2 * logits(model, tokenizer([prompt], [text], return_tensors="pt")).item() for prompt, text in pairs]
    spec = spec_of(folder, ', pair = "prompt"')
    assert score(Run(TABLE), spec).returns.tolist() == pytest.approx(wanted, abs=1e-4)

    monkeypatch.setattr(backends, "load", None)  # from here on, the cache has it all
    online = OnlineReward(spec)
    assert [online.pay(row).reward for row in TABLE.to_dict("records")] == pytest.approx(wanted, abs=1e-4)
    monkeypatch.setattr(pieces, "MEMORY_CELLS", 0)
    Run(TABLE).save(tmp_path / "run")
    assert score(load(tmp_path / "run"), spec).returns.tolist() == pytest.approx(wanted, abs=1e-4)


def test_a_label_gives_its_probability(tmp_path):
    *_, folder = bert(tmp_path / "model", id2label={0: "NEGATIVE", 1: "POSITIVE"})
    library = transformers.pipeline("text-classification", str(folder), top_k=None, device="cpu")
    wanted = [2 * entry["score"] for labels in library(COMPLETIONS) for entry in labels if entry["label"] == "POSITIVE"]
    spec = spec_of(folder, ', label = "POSITIVE"')
    assert score(Run(TABLE), spec).returns.tolist() == pytest.approx(wanted, abs=1e-5)
    assert spec.bounds == (0, 2)
    with pytest.raises(RewardError, match="has several labels: NEGATIVE, POSITIVE"):
        score(Run(TABLE), spec_of(folder))
    with pytest.raises(RewardError, match="has no label 'good'"):
        score(Run(TABLE), spec_of(folder, ', label = "good"'))


def test_a_model_with_a_chat_template_gets_a_chat(tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(GPT2)
    tokenizer.chat_template = "{% for m in messages %}<{{ m.role }}>{{ m.content }}{% endfor %}"
    config = transformers.LlamaConfig(**SIZES, vocab_size=len(tokenizer), num_labels=1, pad_token_id=50256)
    config.initializer_range = 1.0
    model, _, folder = saved(transformers.LlamaForSequenceClassification(config), tokenizer, tmp_path / "model")
    chats = [f"<user>{prompt}<assistant>{text}" for prompt, text in zip(PROMPTS, COMPLETIONS, strict=True)]
    wanted = [2 * logits(model, tokenizer(chat, return_tensors="pt")).item() for chat in chats]
    assert score(Run(TABLE), spec_of(folder, ', pair = "prompt"')).returns.tolist() == pytest.approx(wanted, abs=1e-4)


def test_a_long_text_and_a_missing_one_get_notes(scorer):
    table = TABLE.assign(completion=["Short.", "word " * 100, None])
    long, missing = score(Run(table), spec_of(scorer[2])).notes
    assert "saw only the start of 1 long text, first at episode b" in long
    assert "'helpful' is missing or not finite on 1 step, first at episode c" in missing


def test_a_model_without_a_trained_head_is_refused(tmp_path):
    *_, folder = bert(tmp_path / "model", transformers.BertModel, num_labels=1)
    with pytest.raises(RewardError, match="is not a text classifier"):
        score(Run(TABLE), spec_of(folder))


@pytest.fixture
def connections(monkeypatch):
    """What was looked up or connected to. Each attempt fails at once."""
    tried = []

    def refuse(*address, **_):
        tried.append(address)
        raise OSError("no connection in this test")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    return tried


def test_a_spec_starts_no_download(connections):
    with pytest.raises(RewardError, match=r"has not been downloaded.*--download"):
        score(Run(TABLE), spec_of("nobody/no-such-model"))
    assert connections == []


@pytest.mark.parametrize(
    "entries",
    [
        {"model_type": "mine", "auto_map": {"AutoConfig": "mine.A", "AutoModelForSequenceClassification": "mine.B"}},
        {"auto_map": {"AutoModelForSequenceClassification": "mine.B"}},
        {"attn_implementation": "nobody/no-such-kernel"},
        {"_attn_implementation": "kernels-community/no-such-kernel"},
    ],
)
def test_a_models_own_code_never_runs(entries, tmp_path, request):
    *_, folder = bert(tmp_path / "model", num_labels=1)
    (folder / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | entries))
    connections = request.getfixturevalue("connections")
    if "model_type" in entries:
        with pytest.raises(RewardError, match="needs code from its repository"):
            score(Run(TABLE), spec_of(folder))
    else:
        assert len(score(Run(TABLE), spec_of(folder)).returns) == 3
    assert (connections, (tmp_path / "ran").exists()) == ([], False)


def test_in_the_app_a_model_waits_for_its_button(scorer, monkeypatch):
    monkeypatch.setattr(reward_models, "_waits_for_request", True)
    spec = spec_of(scorer[2])
    with pytest.raises(reward_models.ModelNotRun, match="has not read 3 texts") as waiting:
        score(Run(TABLE), spec)
    with reward_models.requested(waiting.value.model):
        pressed = score(Run(TABLE), spec).returns
    assert score(Run(TABLE), spec).returns.equals(pressed)
    with pytest.raises(reward_models.ModelNotRun, match="has not read 1 text "):
        score(Run(TABLE.assign(completion=["New.", *COMPLETIONS[1:]])), spec)
