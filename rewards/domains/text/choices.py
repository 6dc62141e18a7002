"""Which models measure a text, and how their outputs become signals."""

import math
from dataclasses import dataclass
from pathlib import Path

from rewards.core.errors import RewardError, quoted

GPT2 = "openai-community/gpt2"
E5 = "intfloat/e5-small-v2"
CURVATURE = "curvature"  # Fast-DetectGPT, from the language model's own forward pass
# p_ai = sigmoid(a × curvature + b), fitted with balanced classes on half of Liang et al.'s essays.
CALIBRATIONS = {GPT2: (2.4306, -6.4196), "distilbert/distilgpt2": (2.0834, -1.8718)}
ALIASES = {"gpt2": GPT2, "distilgpt2": "distilbert/distilgpt2"}


@dataclass(frozen=True)
class Detector:
    """One source of the chance that a text is AI-written. `p_ai` is the weighted mean of them all."""

    kind: str  # curvature, classifier or column
    name: str = ""  # the model or the column
    label: str = ""  # a classifier's label for AI text
    weight: float = 1.0

    @classmethod
    def parse(cls, text: str) -> "Detector":
        """Read `curvature`, `MODEL:LABEL` or `column:NAME`, each with an optional `=WEIGHT`.

        >>> Detector.parse("column:my_score=2")
        Detector(kind='column', name='my_score', label='', weight=2.0)
        """
        source, written_weight = text, "1"
        if "=" in text:
            source, _, written_weight = text.rpartition("=")
        try:
            weight = float(written_weight)
        except ValueError:
            weight = math.nan
        if not 0 < weight < math.inf:
            raise RewardError(
                f"the weight of the detector {quoted(source)} must be above 0, not {quoted(written_weight)}.",
                code="bad-value",
            )
        if source == CURVATURE:
            return cls(CURVATURE, weight=weight)
        if source.startswith("column:"):
            return cls("column", source.removeprefix("column:"), weight=weight)
        name, _, label = source.rpartition(":")
        if not name or not label:
            raise RewardError(
                f"{quoted(text)} is not a detector. Write curvature, MODEL:AI_LABEL or column:NAME.", code="bad-value"
            )
        return cls("classifier", name, label, weight)


@dataclass(frozen=True)
class Choices:
    """How to measure texts. A model is given by its name on the hub, or its folder."""

    language_model: str = GPT2  # for perplexity
    encoder: str = E5  # for similarity to the original
    detectors: tuple[Detector, ...] = (Detector(CURVATURE),)
    rescale_similarity: bool = False  # StealthRL's (cosine + 1) / 2
    labelled: tuple[tuple[str, bool], ...] = ()  # texts and whether each is AI-written, to calibrate the curvature on

    def __post_init__(self) -> None:
        classifiers = [detector.name for detector in self.detectors if detector.kind == "classifier"]
        for name in (self.language_model, self.encoder, *classifiers):
            if not name:
                raise RewardError("a model needs a name or a folder.", code="bad-value")
            # A name on the hub is OWNER/MODEL at most.
            is_path = name.startswith((".", "/", "~")) or "\\" in name or name.count("/") > 1
            if is_path and not Path(name).is_dir():
                raise RewardError(f"the model folder {quoted(name, 200)} doesn't exist.", code="not-found")
