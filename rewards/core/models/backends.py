"""The models themselves. Each measures a batch of texts, and a text's result does not depend on its batch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from textwrap import shorten
from typing import Any

from rewards.core.errors import RewardError, listed, quoted
from rewards.core.models.cache import identity, is_on_disk

try:
    import torch
    import transformers
except ImportError:
    raise RewardError(
        "running a model needs torch and transformers. In the Reward Desk folder, run: pip install '.[models]'. "
        "Runs that are measured already open without them.",
        code="missing-extra",
    ) from None

MAX_TOKENS = 512
MAX_REWARD_TOKENS = 4096


class Backend:
    """A model and its tokenizer, by its name on the hub or its folder. Unless a subclass says more, an encoder."""

    loader: Any = transformers.AutoModel
    most_tokens = MAX_TOKENS
    may_download = True
    fewest_tokens = 1  # that a text needs to be measured

    def __init__(self, name: str) -> None:
        self.device = _best_device()
        # A language model's logits take 200 kB a token, so this is what bounds memory.
        self.batch_tokens = 4096 if self.device == "cuda" else 1024
        with _loading(name):
            # No code from the model's repository runs, and no pickle is opened.
            where = {"trust_remote_code": False, "local_files_only": not self.may_download}
            self.model, loading_info = self.loader.from_pretrained(
                name,
                **where,
                use_safetensors=True,
                attn_implementation=None,  # a config may name a kernel on the hub
                dtype=self._precision(),
                output_loading_info=True,
            )
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, **where)
            self.model.to(self.device).eval()
        self.has_all_weights = not loading_info["missing_keys"]  # the library fills in missing weights at random
        positions = getattr(self.model.config, "max_position_embeddings", -1)  # XLNet says -1 for no limit
        limits = self.most_tokens, positions, self.tokenizer.model_max_length
        self.most_tokens = min(limit for limit in limits if limit > 0)

    def _precision(self) -> Any:
        return torch.float32

    def tokens(self, text: str) -> tuple[list[Any], bool]:
        """The tokens that the model will see, and whether the text was cut to fit."""
        ids = self._encode(text, self.most_tokens + 1)
        if len(ids) > self.most_tokens:
            return self._encode(text, self.most_tokens), True
        return ids, False

    def _encode(self, text: str, most: int) -> list[Any]:
        return list(self.tokenizer(text, truncation=True, max_length=most)["input_ids"])

    def measure(self, batch: list[list[Any]], **inputs: Any) -> list[list[float]]:
        """What `read` gives for each text in `batch`, which holds their tokens. `inputs` are more for the model.

        Padding goes on the right and is masked, and `read` is given each text's own positions only.
        """
        width = max(map(len, batch))
        pad = self.model.config.get_text_config().pad_token_id or 0
        ids = torch.tensor([row + [pad] * (width - len(row)) for row in batch], device=self.device)
        is_token = [[position < len(row) for position in range(width)] for row in batch]
        mask = torch.tensor(is_token, device=self.device).long()
        with torch.inference_mode():
            output = self.model(input_ids=ids, attention_mask=mask, **inputs)
            return [self.read(output, index, ids[index, : len(row)]) for index, row in enumerate(batch)]

    def read(self, output: Any, index: int, ids: torch.Tensor) -> list[float]:
        """The measurement of text `index` in a batch, whose tokens are `ids`: the mean of its last hidden states."""
        return list(output.last_hidden_state[index, : len(ids)].mean(dim=0).tolist())


class Encoder(Backend):
    """A model that embeds a text. Of one that also has a decoder, such as T5, only the encoder runs."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        if hasattr(self.model, "encoder") and hasattr(self.model, "decoder"):
            self.model = self.model.encoder


class LanguageModel(Backend):
    """A causal language model. It measures a text's perplexity and curvature."""

    loader = transformers.AutoModelForCausalLM
    fewest_tokens = 2

    def __init__(self, name: str) -> None:
        """The library will put a language model's head on an encoder, and its perplexities then mean nothing."""
        super().__init__(name)
        if not self.has_all_weights or self._looks_ahead():
            raise _not_causal(name)

    def _encode(self, text: str, most: int) -> list[Any]:
        """With the start token if the tokenizer adds one, as Gemma's does, and never with an end token."""
        start = [token for token in self.tokenizer("a")["input_ids"][:1] if token == self.tokenizer.bos_token_id]
        encoded = self.tokenizer(text, add_special_tokens=False, truncation=True, max_length=most - len(start))
        return [*start, *encoded["input_ids"]]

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
        config = self.model.config.get_text_config()
        if config.pad_token_id is None or getattr(config, "summary_type", None) == "last":
            self.batch_tokens = 0  # it would take padding for the text's end, so it gets one text at a time

    def read(self, output: Any, index: int, ids: torch.Tensor) -> list[float]:
        """Each label's probability."""
        logits = output.logits[index].float()
        exclusive = len(logits) > 1 and self.model.config.problem_type != "multi_label_classification"
        return list((logits.softmax(dim=-1) if exclusive else logits.sigmoid()).tolist())


class Scorer(Classifier):
    """A reward model. Its input is JSON: a list of the text, and perhaps its prompt. A token is an id and a type."""

    most_tokens = MAX_REWARD_TOKENS
    may_download = False

    def __init__(self, name: str, label: str) -> None:
        """Without a `label`, it gives its one logit."""
        folder = str(Path(name).expanduser())
        if not is_on_disk(name):
            cause = f"the model {quoted(name, 200)} is not a folder, and has not been downloaded."
            raise RewardError(f"{cause} To fetch it from the hub, give a command --download.", code="not-found")
        super().__init__(folder)
        if not self.has_all_weights:  # the library would give it a random head
            raise _not_a_classifier(name)
        config = self.model.config
        self.label = _position_of(label, name, config) if label else None
        if self.label is None and config.num_labels > 1:
            cause = f"the model {quoted(name, 200)} has several labels: {listed(config.id2label.values())}."
            raise RewardError(f'{cause} Say which one is wanted, with label = "…".', code="ambiguous")

    def _precision(self) -> Any:
        """On a GPU, that of its weights: a large one would not fit otherwise."""
        return "auto" if self.device == "cuda" else torch.float32

    def _encode(self, text: str, most: int) -> list[Any]:
        """The prompt comes first, as a reward model is trained: in its chat template, if it has one."""
        parts = [part.encode(errors="replace").decode() for part in reversed(json.loads(text))]
        encoded: Any
        if len(parts) > 1 and self.tokenizer.chat_template:
            chat = [{"role": role, "content": part} for role, part in zip(("user", "assistant"), parts, strict=True)]
            encoded = self.tokenizer.apply_chat_template(chat, truncation=True, max_length=most, return_dict=True)
        else:  # as a batch of one, where an empty second text is still a text
            batch = self.tokenizer(*([part] for part in parts), truncation=True, max_length=most)
            encoded = {key: rows[0] for key, rows in batch.items()}
        ids = encoded["input_ids"]
        return list(zip(ids, encoded.get("token_type_ids", [0] * len(ids)), strict=True))

    def measure(self, batch: list[list[Any]], **inputs: Any) -> list[list[float]]:
        types = [torch.tensor([kind for _, kind in row], device=self.device) for row in batch]
        if "token_type_ids" in self.tokenizer.model_input_names:
            inputs["token_type_ids"] = torch.nn.utils.rnn.pad_sequence(types, batch_first=True)
        return super().measure([[token for token, _ in row] for row in batch], **inputs)

    def read(self, output: Any, index: int, ids: torch.Tensor) -> list[float]:
        """The logit, or the label's probability."""
        return [float(output.logits[index, 0]) if self.label is None else super().read(output, index, ids)[self.label]]


def load(kind: str, name: str) -> Backend:
    """The model `name`, as a "language" model, an "encoder", a "classifier" or "reward:LABEL".

    The last three that were loaded stay in memory, while their files stay the same.
    """
    return _load(kind, name, identity(name))


@lru_cache(maxsize=3)
def _load(kind: str, name: str, _identity: str) -> Backend:
    if kind.startswith("reward:"):
        return Scorer(name, kind.removeprefix("reward:"))
    return {"language": LanguageModel, "encoder": Encoder, "classifier": Classifier}[kind](name)


def download(name: str) -> None:
    """Fetch a classifier's config, tokenizer and safetensors weights from the hub."""
    Classifier(name)


def label_index(name: str, label: str) -> int:
    """Where `label`, in any letter case, is among the outputs of the classifier `name`. No weights are loaded."""
    with _loading(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if not any("SequenceClassification" in architecture for architecture in config.architectures or []):
        raise _not_a_classifier(name)
    return _position_of(label, name, config)


def _position_of(label: str, name: str, config: Any) -> int:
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


def _not_a_classifier(name: str) -> RewardError:
    return RewardError(f"the model {quoted(name, 200)} is not a text classifier.", code="unsupported")


def _not_causal(name: str) -> RewardError:
    return RewardError(
        f"the model {quoted(name, 200)} is not a causal language model, so it gives no perplexity. "
        "Choose one like gpt2.",
        code="unsupported",
    )
