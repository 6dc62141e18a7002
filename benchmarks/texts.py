"""`rewards measure`, against a loop over the texts with a forward pass for each signal.

The texts are 24 of the sample's completions. The loop makes a pass of gpt2 for perplexity, another for the detector,
and one of the encoder for each distinct text. The two agree to 1e-3.
"""

import io
import math
from collections.abc import Iterator
from contextlib import redirect_stderr
from functools import cache
from typing import Any

import pandas as pd
import torch
import transformers
from numpy.typing import ArrayLike

import rewards
from benchmarks.harness import Result, agree, empty_home, faster, race, timed
from benchmarks.workload import Workload
from rewards.cli.main import main
from rewards.domains.text.choices import CALIBRATIONS, E5, GPT2
from scripts.browser import ROOT

MEASURED = ["perplexity", "p_ai", "similarity"]


class OneAtATime:
    def __init__(self) -> None:
        logging: Any = transformers.logging
        logging.disable_progress_bar()
        self.language: Any = transformers.AutoModelForCausalLM.from_pretrained(GPT2)
        self.encoder: Any = transformers.AutoModel.from_pretrained(E5)
        self.tokenizers: Any = {name: transformers.AutoTokenizer.from_pretrained(name) for name in (GPT2, E5)}

    def tokens(self, model: str, text: str) -> Any:
        return self.tokenizers[model](text.strip(), truncation=True, max_length=512, return_tensors="pt")["input_ids"]

    def perplexity(self, text: str) -> float:
        ids = self.tokens(GPT2, text)
        return math.exp(self.language(ids, labels=ids).loss)

    def p_ai(self, text: str) -> float:
        ids = self.tokens(GPT2, text)
        log_probs = self.language(ids).logits[0, :-1].log_softmax(-1)
        probs = log_probs.exp()
        mean = (probs * log_probs).sum(-1)
        variance = (probs * log_probs.square()).sum(-1) - mean.square()
        curvature = (log_probs.gather(1, ids[0, 1:, None])[:, 0] - mean).sum() / variance.sum().sqrt()
        slope, offset = CALIBRATIONS[GPT2]
        return float(torch.sigmoid(slope * curvature + offset))

    def measure(self, table: pd.DataFrame) -> list[list[float]]:
        @cache  # an original has several completions
        def embedding(text: str) -> Any:
            return self.encoder(self.tokens(E5, text)).last_hidden_state.mean(1)

        with torch.inference_mode():
            return [
                [
                    self.perplexity(text),
                    self.p_ai(text),
                    float(torch.cosine_similarity(embedding(text), embedding(original))),
                ]
                for original, text in zip(table["original"], table["completion"], strict=True)
            ]


def measure(work: Workload) -> Iterator[Result]:
    """Both sides have their models loaded, and no measurement is cached."""
    table = pd.read_csv(ROOT / "scripts/text_sample/completions.csv").drop_duplicates("completion")
    table = table[table["completion"].str.contains(r"\S \S", na=False)].head(work.size.texts)
    table.to_csv(path := work.folder / "completions.csv", index=False)
    output, loop = work.folder / "measured", OneAtATime()

    def command(_: int) -> ArrayLike:
        with empty_home(), redirect_stderr(io.StringIO()) as said:
            if main(["measure", str(path), "-o", str(output), "--overwrite"]):
                raise RuntimeError(said.getvalue())
            return list(zip(*rewards.load(output).steps.select(MEASURED).to_pydict().values(), strict=True))

    trials = {"ours": timed(command), "the loop": timed(lambda _: loop.measure(pd.read_csv(path)))}
    times = race(trials, min(2, work.size.rounds), lambda answers: agree(answers, 1e-3))
    what = f"`rewards measure`, {len(table)} texts"
    yield faster(what, times["ours"], "one text at a time, with separate passes", times["the loop"], 1.5)
