"""The models themselves. Each measures a batch of texts, and a text's result does not depend on its batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from textwrap import shorten
from typing import Any

from rewards.core.errors import RewardError, listed, quoted

try:
    import torch
    import transformers
except ImportError:
    raise RewardError(
        "measuring texts needs torch and transformers. In the Reward Desk folder, run: pip install '.[models]'. "
        "Runs that are measured already open without them."
    ) from None

MAX_TOKENS = 512
_NOT_CAUSAL = "is not a causal language model, so it gives no perplexity. Choose one like gpt2."


class Backend:
    loader: Any = transformers.AutoModel
    special_tokens, fewest_tokens = True, 1

    def __init__(self, name: str) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        # A language model's logits take 200 kB a token, so this is what bounds memory.
        self.batch_tokens = 4096 if self.device == "cuda" else 1024
        with _loading(name):
            # No code from the model's repository runs, and no pickle is opened.
            self.model, loaded = self.loader.from_pretrained(
                name, trust_remote_code=False, use_safetensors=True, dtype=torch.float32, output_loading_info=True
            )
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        self.model.to(self.device).eval()
        self.complete = not loaded["missing_keys"]  # the library fills in missing weights at random
        positions = getattr(self.model.config, "max_position_embeddings", MAX_TOKENS)
        self.limit = min(MAX_TOKENS, positions, self.tokenizer.model_max_length)

    def tokens(self, text: str) -> tuple[list[int], bool]:
        """The ids that the model will see, and whether the text was cut to fit."""

        def encode(most: int) -> list[int]:
            return list(
                self.tokenizer(text, add_special_tokens=self.special_tokens, truncation=True, max_length=most)[
                    "input_ids"
                ]
            )

        ids = encode(self.limit + 1)
        return (encode(self.limit), True) if len(ids) > self.limit else (ids, False)

    def measure(self, batch: list[list[int]]) -> list[list[float]]:
        """Padding goes on the right and is masked, and `read` is given each text's own positions only."""
        width, pad = max(map(len, batch)), self.model.config.get_text_config().pad_token_id or 0
        ids = torch.tensor([row + [pad] * (width - len(row)) for row in batch], device=self.device)
        mask = torch.tensor([[at < len(row) for at in range(width)] for row in batch], device=self.device).long()
        with torch.inference_mode():
            output = self.model(input_ids=ids, attention_mask=mask)
            return [self.read(output, index, ids[index, : len(row)]) for index, row in enumerate(batch)]

    def read(self, output: Any, index: int, ids: torch.Tensor) -> list[float]:
        """The mean of the last hidden states."""
        return list(output.last_hidden_state[index, : len(ids)].mean(dim=0).tolist())


class LanguageModel(Backend):
    loader = transformers.AutoModelForCausalLM
    special_tokens, fewest_tokens = False, 2

    def __init__(self, name: str) -> None:
        """The library will put a language model's head on an encoder, and its perplexities then mean nothing."""
        super().__init__(name)
        if not self.complete or self._looks_ahead():
            raise RewardError(f"the model {quoted(name, 200)} {_NOT_CAUSAL}")

    def _looks_ahead(self) -> bool:
        ids = torch.tensor([[5, 6, 7], [5, 6, 8]], device=self.device)
        with torch.inference_mode():
            first, second = self.model(input_ids=ids, attention_mask=torch.ones_like(ids)).logits[:, :2]
        return not torch.allclose(first, second, rtol=1e-3, atol=1e-3)

    def read(self, output: Any, index: int, ids: torch.Tensor) -> list[float]:
        """Perplexity of tokens 2 to n, and Fast-DetectGPT's curvature (Bao et al. 2024), from the same logits.

        curvature = Σ (log p(token) - E[log p]) / sqrt(Σ Var[log p])
        """
        log_probs = output.logits[index, : len(ids) - 1].log_softmax(dim=-1)
        chosen = log_probs.gather(1, ids[1:, None])[:, 0]
        weighted = log_probs.exp().mul_(log_probs)
        expected = weighted.sum(dim=-1)
        variance = weighted.mul_(log_probs).sum(dim=-1) - expected**2
        return [float((-chosen.mean()).exp()), float((chosen - expected).sum() / variance.sum().sqrt())]


class Classifier(Backend):
    loader = transformers.AutoModelForSequenceClassification

    def __init__(self, name: str) -> None:
        super().__init__(name)
        if self.model.config.get_text_config().pad_token_id is None:
            self.batch_tokens = 0  # it finds a text's end by its padding, so it gets one text at a time

    def read(self, output: Any, index: int, ids: torch.Tensor) -> list[float]:
        """Each label's probability."""
        logits = output.logits[index]
        exclusive = len(logits) > 1 and self.model.config.problem_type != "multi_label_classification"
        return list((logits.softmax(dim=-1) if exclusive else logits.sigmoid()).tolist())


@lru_cache(maxsize=3)
def load(kind: str, name: str) -> Backend:
    return {"language": LanguageModel, "encoder": Backend, "classifier": Classifier}[kind](name)


def label_index(name: str, label: str) -> int:
    with _loading(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if not any("SequenceClassification" in it for it in config.architectures or []):
        raise RewardError(f"the model {quoted(name)} is not a text classifier.")
    labels = {str(text).lower(): int(index) for index, text in (config.id2label or {}).items()}
    if label.lower() not in labels:
        raise RewardError(f"the model {quoted(name)} has no label {quoted(label)}. It has: {listed(labels)}.")
    return labels[label.lower()]


@contextmanager
def _loading(name: str) -> Iterator[None]:
    logging: Any = transformers.logging
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # the hub and the loaders raise many kinds
        cause = " ".join(str(error).split())
        brief = shorten(cause.split(". ")[0], 200, placeholder="…", break_on_hyphens=False)
        if "Unrecognized configuration class" in cause and "AutoModelForCausalLM" in cause:
            raise RewardError(f"the model {quoted(name, 200)} {_NOT_CAUSAL}") from None
        if "trust_remote_code" in cause:
            advice = "It needs code from its repository, which Reward Desk never runs. Choose another model."
        elif Path(name).exists():
            advice = f"The folder needs its config, tokenizer and safetensors weights. ({brief})"
        else:
            advice = (
                "Check its name, and that this machine can reach huggingface.co. Without a connection, download it "
                f"elsewhere and give its folder as the name. ({brief})"
            )
        raise RewardError(f"the model {quoted(name, 200)} can't be loaded. {advice}") from None
