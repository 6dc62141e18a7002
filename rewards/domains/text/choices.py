"""Which models measure a text, and how their outputs become signals."""

import math
from dataclasses import dataclass
from pathlib import Path

from rewards.core.errors import RewardError, quoted

GPT2, E5 = "openai-community/gpt2", "intfloat/e5-small-v2"
CURVATURE = "curvature"  # Fast-DetectGPT, from the language model's own forward pass
# p_ai = sigmoid(a × curvature + b), fitted with balanced classes on half of Liang et al.'s essays.
CALIBRATIONS = {GPT2: (2.4306, -6.4196), "distilbert/distilgpt2": (2.0834, -1.8718)}
ALIASES = {"gpt2": GPT2, "distilgpt2": "distilbert/distilgpt2"}


@dataclass(frozen=True)
class Detector:
    kind: str  # curvature, classifier or column
    name: str = ""  # the model or the column
    label: str = ""  # a classifier's label for AI text
    weight: float = 1.0

    @classmethod
    def parse(cls, text: str) -> "Detector":
        """`curvature`, `MODEL:LABEL` or `column:NAME`, each with an optional `=WEIGHT`."""
        body, _, share = text.rpartition("=") if "=" in text else (text, "", "1")
        try:
            weight = float(share)
        except ValueError:
            weight = math.nan
        if not 0 < weight < math.inf:
            raise RewardError(f"the weight of the detector {quoted(body)} must be above 0, not {quoted(share)}.")
        if body == CURVATURE:
            return cls(CURVATURE, weight=weight)
        if body.startswith("column:"):
            return cls("column", body.removeprefix("column:"), weight=weight)
        name, _, label = body.rpartition(":")
        if not name or not label:
            raise RewardError(f"{quoted(text)} is not a detector. Write curvature, MODEL:AI_LABEL or column:NAME.")
        return cls("classifier", name, label, weight)


@dataclass(frozen=True)
class Choices:
    language_model: str = GPT2
    encoder: str = E5
    detectors: tuple[Detector, ...] = (Detector(CURVATURE),)
    rescale_similarity: bool = False  # StealthRL's (cosine + 1) / 2
    labelled: tuple[tuple[str, bool], ...] = ()  # texts and whether each is AI-written, to calibrate the curvature on

    def __post_init__(self) -> None:
        classifiers = [it.name for it in self.detectors if it.kind == "classifier"]
        for name in (self.language_model, self.encoder, *classifiers):
            if not name:
                raise RewardError("a model needs a name or a folder.")
            # A name on the hub is OWNER/MODEL at most.
            is_path = name.startswith((".", "/", "~")) or "\\" in name or name.count("/") > 1
            if is_path and not Path(name).is_dir():
                raise RewardError(f"the model folder {quoted(name, 200)} doesn't exist.")
