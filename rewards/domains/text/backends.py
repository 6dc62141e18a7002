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
        "Runs that are measured already open without them.",
        code="missing-extra",
    ) from None

MAX_TOKENS = 512


class Backend:
    """A model and its tokenizer, by its name on the hub or its folder. Unless a subclass says more, an encoder."""

    loader: Any = transformers.AutoModel
    special_tokens = True
    fewest_tokens = 1  # that a text needs to be measured

    def __init__(self, name: str) -> None:
        self.device = _best_device()
        # A language model's logits take 200 kB a token, so this is what bounds memory.
        self.batch_tokens = 4096 if self.device == "cuda" else 1024
        with _loading(name):
            # No code from the model's repository runs, and no pickle is opened.
            self.model, loading_info = self.loader.from_pretrained(
                name, trust_remote_code=False, use_safetensors=True, dtype=torch.float32, output_loading_info=True
            )
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        self.model.to(self.device).eval()
        self.has_all_weights = not loading_info["missing_keys"]  # the library fills in missing weights at random
        positions = getattr(self.model.config, "max_position_embeddings", MAX_TOKENS)
        self.most_tokens = min(MAX_TOKENS, positions, self.tokenizer.model_max_length)

    def tokens(self, text: str) -> tuple[list[int], bool]:
        """The ids that the model will see, and whether the text was cut to fit."""
        ids = self._encode(text, self.most_tokens + 1)
        if len(ids) > self.most_tokens:
            return self._encode(text, self.most_tokens), True
        return ids, False

    def _encode(self, text: str, most: int) -> list[int]:
        encoded = self.tokenizer(text, add_special_tokens=self.special_tokens, truncation=True, max_length=most)
        return list(encoded["input_ids"])

    def measure(self, batch: list[list[int]]) -> list[list[float]]:
        """What `read` gives for each text in `batch`, which holds their ids.

        Padding goes on the right and is masked, and `read` is given each text's own positions only.
        """
        width = max(map(len, batch))
        pad = self.model.config.get_text_config().pad_token_id or 0
        ids = torch.tensor([row + [pad] * (width - len(row)) for row in batch], device=self.device)
        is_token = [[position < len(row) for position in range(width)] for row in batch]
        mask = torch.tensor(is_token, device=self.device).long()
        with torch.inference_mode():
            output = self.model(input_ids=ids, attention_mask=mask)
            return [self.read(output, index, ids[index, : len(row)]) for index, row in enumerate(batch)]

    def read(self, output: Any, index: int, ids: torch.Tensor) -> list[float]:
        """The measurement of text `index` in a batch, whose tokens are `ids`: the mean of its last hidden states."""
        return list(output.last_hidden_state[index, : len(ids)].mean(dim=0).tolist())


class LanguageModel(Backend):
    """A causal language model. It measures a text's perplexity and curvature."""

    loader = transformers.AutoModelForCausalLM
    special_tokens = False
    fewest_tokens = 2

    def __init__(self, name: str) -> None:
        """The library will put a language model's head on an encoder, and its perplexities then mean nothing."""
        super().__init__(name)
        if not self.has_all_weights or self._looks_ahead():
            raise _not_causal(name)

    def _looks_ahead(self) -> bool:
        """Whether changing the last token changes the logits before it."""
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
    """A text classifier, such as a trained detector."""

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
    """The model `name`, as a "language" model, an "encoder" or a "classifier". The last three stay in memory."""
    return {"language": LanguageModel, "encoder": Backend, "classifier": Classifier}[kind](name)


def label_index(name: str, label: str) -> int:
    """Where `label`, in any letter case, is among the outputs of the classifier `name`. No weights are loaded."""
    with _loading(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if not any("SequenceClassification" in architecture for architecture in config.architectures or []):
        raise RewardError(f"the model {quoted(name)} is not a text classifier.", code="unsupported")
    labels = {str(text).lower(): int(index) for index, text in (config.id2label or {}).items()}
    if label.lower() not in labels:
        raise RewardError(
            f"the model {quoted(name)} has no label {quoted(label)}. It has: {listed(labels)}.", code="unknown-name"
        )
    return labels[label.lower()]


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    if torch.backends.mps.is_available():
        return "mps"
    return "cpu"


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Keep the library quiet while it loads the model `name`, and turn whatever it raises into advice."""
    logging: Any = transformers.logging
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # the hub and the loaders raise many kinds
        raise _loading_error(name, error) from None


def _loading_error(name: str, error: Exception) -> RewardError:
    """The library tells these causes apart only in its message."""
    cause = " ".join(str(error).split())
    if "Unrecognized configuration class" in cause and "AutoModelForCausalLM" in cause:
        return _not_causal(name)
    failure = f"the model {quoted(name, 200)} can't be loaded."
    if "trust_remote_code" in cause:
        advice = "It needs code from its repository, which Reward Desk never runs. Choose another model."
        return RewardError(f"{failure} {advice}", code="unsupported")
    first_sentence = shorten(cause.split(". ")[0], 200, placeholder="…", break_on_hyphens=False)
    if Path(name).exists():
        advice = "The folder needs its config, tokenizer and safetensors weights."
        return RewardError(f"{failure} {advice} ({first_sentence})", code="unreadable")
    advice = (
        "Check its name, and that this machine can reach huggingface.co. Without a connection, download it "
        "elsewhere and give its folder as the name."
    )
    return RewardError(f"{failure} {advice} ({first_sentence})", code="not-found")


def _not_causal(name: str) -> RewardError:
    return RewardError(
        f"the model {quoted(name, 200)} is not a causal language model, so it gives no perplexity. "
        "Choose one like gpt2.",
        code="unsupported",
    )
