"""Families of models that differ from BERT and GPT-2, each tiny and random, against the library's own outputs."""

import math

import pytest
import torch
import transformers

from rewards.core.models.batches import run_model
from rewards.domains.text.choices import E5, GPT2

pytestmark = pytest.mark.model
TEXTS = ["The train was late again, so I walked along the river to work.", "Yes indeed."]


def saved(model, folder, tokenizer):
    model.eval().save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def readings(kind, name):
    results = run_model(kind, name, TEXTS, lambda *_: None)
    assert results.failures == {}
    return [results.readings[text].values.tolist() for text in TEXTS]


def xlnet(**more):
    return transformers.XLNetConfig(vocab_size=30522, d_model=8, n_layer=1, n_head=1, d_inner=8, **more)


def t5():
    return transformers.T5Config(vocab_size=30522, d_model=8, d_kv=8, d_ff=8, num_layers=1, num_heads=1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: transformers.XLNetModel(xlnet()),
        lambda: transformers.T5EncoderModel(t5()),
        lambda: transformers.T5ForConditionalGeneration(t5()),
    ],
    ids=["XLNet", "T5's encoder", "T5"],
)
def test_an_encoder_gives_the_mean_of_its_last_states(make, tmp_path):
    model, tokenizer = make(), transformers.AutoTokenizer.from_pretrained(E5)
    found = readings("encoder", saved(model, tmp_path / "model", tokenizer))
    for text, embedding in zip(TEXTS, found, strict=True):
        states = getattr(model, "encoder", model)(input_ids=torch.tensor([tokenizer(text).input_ids]))[0]
        assert embedding == pytest.approx(states[0].mean(dim=0).tolist(), abs=1e-4)


def test_a_classifier_that_reads_its_last_position_is_given_no_padding(tmp_path):
    model = transformers.XLNetForSequenceClassification(xlnet(initializer_range=1.0))
    tokenizer = transformers.AutoTokenizer.from_pretrained(E5)
    for text, chances in zip(TEXTS, readings("classifier", saved(model, tmp_path / "model", tokenizer)), strict=True):
        logits = model(input_ids=torch.tensor([tokenizer(text).input_ids])).logits[0]
        assert chances == pytest.approx(logits.softmax(dim=-1).tolist(), abs=1e-4)


def test_a_language_model_gets_the_start_token_that_its_tokenizer_adds(tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(GPT2, add_bos_token=True)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "head_dim": 8, "initializer_range": 1.0}
    config = transformers.GemmaConfig(vocab_size=len(tokenizer), num_attention_heads=1, num_key_value_heads=1, **sizes)
    model = transformers.GemmaForCausalLM(config)
    found = readings("language", saved(model, tmp_path / "model", tokenizer))
    for text, (perplexity, _) in zip(TEXTS, found, strict=True):
        ids = torch.tensor([tokenizer(text).input_ids])
        assert ids[0, 0] == tokenizer.bos_token_id
        assert perplexity == pytest.approx(math.exp(model(ids, labels=ids).loss.item()), rel=1e-3)
