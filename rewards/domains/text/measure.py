"""Measure completions: perplexity, a detector's score, similarity to the original, and word counts.

A measurement that fails is missing and is reported. It never becomes a score.

- Perplexity is of the completion alone: exp of the mean loss of tokens 2 to n, with outer whitespace stripped, and a
  start token only if the tokenizer adds one (gpt2's doesn't).
- The default `p_ai` is a sigmoid of Fast-DetectGPT's curvature, from the same forward pass. Only gpt2 and distilgpt2
  come calibrated. With another language model the detector stays on gpt2 until it is calibrated.
- Similarity is the raw cosine of mean-pooled embeddings. StealthRL's (cosine + 1) / 2 lets most unrelated essays on one
  topic over the floor.

Results are cached by text and model, so an interrupted job resumes. A hub model is known by its name: if its weights
change, delete `measurements.sqlite` in the user's cache folder (or REWARD_DESK_HOME).
"""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
import pyarrow as pa

from rewards.core.domains import TextMeasurer
from rewards.core.errors import RewardError, counted, quoted, suggest
from rewards.core.formula.arrays import Floats
from rewards.core.models.batches import Report, Results, run_model
from rewards.core.models.cache import is_on_disk
from rewards.core.notes import CAVEAT, Note
from rewards.core.run.columns import as_numbers
from rewards.domains.text import calibration
from rewards.domains.text.choices import ALIASES, CALIBRATIONS, CURVATURE, GPT2, Choices, Detector
from rewards.io.tables.sheet import without_columns

_DEFAULT_DETECTOR_CAVEAT = Note(
    CAVEAT,
    "The default detector is small: AUROC 0.86 on held-out essays, and at chance on GPT rewrites of human text. "
    "It is no evidence of who wrote a text.",
)
_OTHER_DETECTOR_CAVEAT = Note(CAVEAT, "A detector's score is no evidence of who wrote a text.")
_PERPLEXITY_INDEX, _CURVATURE_INDEX = 0, 1  # in what a language model gives for a text
_DETECTOR_SCORE = "The detector's score"


def measure(table: pa.Table, choices: Choices, report: Report) -> tuple[pa.Table, list[Note]]:
    """`table` has `completion` and perhaps `original`. Gives it with the signals added, and notes on them."""
    job = _MeasuringJob(table, choices, report)
    # First whatever can be wrong with the user's choices, so that it shows before the slow part.
    detectors = {detector: job.prepare(detector) for detector in choices.detectors}
    signals = {"perplexity": job.perplexity()}
    scores = [job.detect(detector, prepared) for detector, prepared in detectors.items()]
    signals["p_ai"] = np.average(scores, axis=0, weights=[detector.weight for detector in detectors])
    signals["similarity"] = job.similarity()
    signals["words"] = np.array([len(text.split()) for text in job.completions])
    signals["original_words"] = np.array([len(text.split()) or np.nan for text in job.originals])
    signals["cut_short"] = job.truncated
    if job.curvatures is not None:
        signals[CURVATURE] = job.curvatures
    table = without_columns(table, signals)
    for name, values in signals.items():
        table = table.append_column(name, pa.array(values, from_pandas=True))

    kinds = [detector.kind for detector in detectors]
    is_default = kinds == [CURVATURE] and not choices.labelled and job.curvature_model == GPT2
    notes = [_DEFAULT_DETECTOR_CAVEAT if is_default else _OTHER_DETECTOR_CAVEAT, *job.notes]
    if job.truncated.any():
        text = (
            f"Texts were truncated to 512 tokens, or a model's limit, in {counted(int(job.truncated.sum()), 'row')}, "
            f"first in data row {job.truncated.argmax() + 1}. The column cut_short marks them."
        )
        notes.append(Note("texts-truncated", text))
    return table, notes


def default_measurer() -> TextMeasurer | None:
    """`measure` with the default models, if they can run without a download."""
    choices = Choices()
    if not (find_spec("transformers") and is_on_disk(choices.language_model) and is_on_disk(choices.encoder)):
        return None
    columns = ("perplexity", "p_ai", "similarity", CURVATURE, "cut_short")
    return TextMeasurer(columns, lambda table: measure(table, choices, lambda *_: None)[0])


class _MeasuringJob:
    """The models' passes over one table, and what they showed on the way: notes, and which rows were truncated."""

    def __init__(self, table: pa.Table, choices: Choices, report: Report) -> None:
        self.table = table
        self.choices = choices
        self.report = report
        self.completions = _texts(table, "completion")
        self.originals = _texts(table, "original")
        self.language_model = ALIASES.get(choices.language_model, choices.language_model)
        is_calibrated = choices.labelled or self.language_model in CALIBRATIONS
        self.curvature_model = self.language_model if is_calibrated else GPT2
        self.truncated = np.zeros(len(table), dtype=bool)
        self.curvatures: Floats | None = None
        self.notes: list[Note] = []
        self._passes: dict[tuple[str, str, tuple[str, ...]], Results] = {}

    def prepare(self, detector: Detector) -> Floats | int | None:
        """What `detect` needs: a column's scores, the index of a classifier's label, or None for the curvature."""
        if detector.kind == "classifier":
            from rewards.core.models.backends import label_index

            return label_index(detector.name, detector.label)
        if detector.kind == CURVATURE:
            return None
        return _column_scores(self.table, detector.name)

    def perplexity(self) -> Floats:
        return self._of_completions("language", self.language_model, "Perplexity", _PERPLEXITY_INDEX)

    def detect(self, detector: Detector, prepared: Floats | int | None) -> Floats:
        """One detector's probability that a model wrote each completion."""
        if isinstance(prepared, np.ndarray):
            return prepared
        if prepared is not None:
            return self._of_completions("classifier", detector.name, _DETECTOR_SCORE, prepared)
        line = self._calibration()
        # With one model for both, this is the pass that gave the perplexity.
        self.curvatures = self._of_completions("language", self.curvature_model, _DETECTOR_SCORE, _CURVATURE_INDEX)
        return calibration.probability(self.curvatures, line)

    def similarity(self) -> Floats:
        """The cosine between each completion's embedding and its original's."""
        cosines = np.full(len(self.table), np.nan)
        if not any(self.originals):
            self.notes.append(Note("no-originals", "There are no originals, so similarity is missing."))
            return cosines
        texts = [*self.originals, *self.completions]
        embeddings = self._results("encoder", self.choices.encoder, texts, "Similarity").readings
        for row, pair in enumerate(zip(self.originals, self.completions, strict=True)):
            if all(text in embeddings for text in pair):
                original, completion = (embeddings[text].values for text in pair)
                lengths = np.linalg.norm(original) * np.linalg.norm(completion)
                cosines[row] = np.clip(original @ completion / lengths, -1, 1)
        return (cosines + 1) / 2 if self.choices.rescale_similarity else cosines

    def _calibration(self) -> tuple[float, float]:
        """The slope and the intercept that turn a curvature into log-odds."""
        if not self.choices.labelled:
            if self.curvature_model != self.language_model:
                text = (
                    f"The detector uses gpt2, since {self.language_model} has no calibration. Fit one with --calibrate."
                )
                self.notes.append(Note("no-calibration", text))
            return CALIBRATIONS[self.curvature_model]
        texts = [text.strip() for text, _ in self.choices.labelled]
        curvatures = _picked(run_model("language", self.curvature_model, texts, self.report), texts, _CURVATURE_INDEX)
        slope, intercept = calibration.fit(curvatures, np.array([is_ai for _, is_ai in self.choices.labelled]))
        text = f"Calibrated on {len(texts):,} texts: p_ai = sigmoid({slope:.4f} × curvature {intercept:+.4f})."
        self.notes.append(Note("calibrated", text))
        return slope, intercept

    def _of_completions(self, kind: str, model: str, signal: str, index: int) -> Floats:
        return _picked(self._results(kind, model, self.completions, signal), self.completions, index)

    def _results(self, kind: str, model: str, texts: Sequence[str], signal: str) -> Results:
        """`texts` is one or more columns of the table, end to end. `signal` is what a note calls the measurement."""
        key = kind, model, tuple(texts)
        if key not in self._passes:
            self._passes[key] = run_model(kind, model, texts, self.report)
        results = self._passes[key]
        is_cut = [text in results.readings and results.readings[text].truncated for text in texts]
        self.truncated |= np.reshape(is_cut, (-1, len(self.table))).any(axis=0)
        if failed := [position for position, text in enumerate(texts) if text in results.failures]:
            text = (
                f"{signal} could not be measured for {counted(len(failed), 'text')}, first in data row "
                f"{failed[0] % len(self.table) + 1}: {results.failures[texts[failed[0]]]}. It is missing there."
            )
            self.notes.append(Note("not-measured", text))
        return results


def _texts(table: pa.Table, column: str) -> list[str]:
    """A column's texts, which are empty where it is blank or the table lacks it."""
    if column not in table.column_names:
        return ["" for _ in range(len(table))]
    return [(text or "").strip() for text in table[column].to_pylist()]


def _column_scores(table: pa.Table, column: str) -> Floats:
    """The probabilities that the user brings from a detector of their own."""
    if column not in table.column_names:
        hint = suggest(column, table.column_names)
        raise RewardError(f"there is no column {quoted(column)}.{hint}", code="unknown-name")
    scores = as_numbers(table[column], column)
    is_wrong = (scores < 0) | (scores > 1)
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise RewardError(
            f"the column {quoted(column)} should be from 0 to 1, but data row {row + 1} has {scores[row]:g}.",
            code="bad-value",
        )
    return scores


def _picked(results: Results, texts: Sequence[str], index: int) -> Floats:
    """One value of each text's reading, with NaN where there is none."""
    return np.array([results.readings[text].values[index] if text in results.readings else np.nan for text in texts])
