"""Measure completions: perplexity, a detector's score, similarity to the original, and word counts.

A measurement that fails is missing and is reported. It never becomes a score.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, counted, quoted, suggest
from rewards.core.formula.arrays import Floats
from rewards.core.run.columns import as_numbers
from rewards.domains.text import calibration
from rewards.domains.text.batches import Report, Results, run_model
from rewards.domains.text.choices import ALIASES, CALIBRATIONS, CURVATURE, GPT2, Choices, Detector

DETECTOR_CAVEAT = (
    "The default detector is small: AUROC 0.86 on held-out essays, and at chance on GPT rewrites of human text. "
    "It is no evidence of who wrote a text."
)
_OTHER_CAVEAT = "A detector's score is no evidence of who wrote a text."


def measure(table: pa.Table, choices: Choices, report: Report) -> tuple[pa.Table, list[str]]:
    """`table` has `completion` and perhaps `original`. Gives it with the signals added, and notes on them."""
    job = _Job(table, choices, report)
    # First whatever can be wrong with the user's choices, so that it shows before the slow part.
    ready = {it: job.prepare(it) for it in choices.detectors}
    signals = {"perplexity": job.column("language", job.language, job.completions, "Perplexity", 0)}
    scores = [job.detect(detector, prepared) for detector, prepared in ready.items()]
    signals["p_ai"] = np.average(scores, axis=0, weights=[it.weight for it in ready])
    signals["similarity"] = job.similarity()
    signals["words"] = np.array([len(text.split()) for text in job.completions])
    signals["original_words"] = np.array([len(text.split()) or np.nan for text in job.originals])
    signals["cut_short"] = job.truncated
    signals |= job.extra
    if job.truncated.any():
        job.notes.append(
            f"Texts were truncated to 512 tokens, or a model's limit, in {counted(int(job.truncated.sum()), 'row')}, "
            f"first in data row {job.truncated.argmax() + 1}. The column cut_short marks them."
        )
    stock = [it.kind for it in ready] == [CURVATURE] and not choices.labelled and job.detecting == GPT2
    table = table.drop_columns([name for name in signals if name in table.column_names])
    for name, values in signals.items():
        table = table.append_column(name, pa.array(values, from_pandas=True))
    return table, [DETECTOR_CAVEAT if stock else _OTHER_CAVEAT, *job.notes]


class _Job:
    def __init__(self, table: pa.Table, choices: Choices, report: Report) -> None:
        self.table, self.choices, self.report = table, choices, report
        self.completions, self.originals = (
            [(text or "").strip() for text in table[name].to_pylist()]
            if name in table.column_names
            else [""] * len(table)
            for name in ("completion", "original")
        )
        self.language = ALIASES.get(choices.language_model, choices.language_model)
        self.detecting = self.language if choices.labelled or self.language in CALIBRATIONS else GPT2
        self.truncated = np.zeros(len(table), dtype=bool)
        self.notes: list[str] = []
        self.extra: dict[str, Floats] = {}
        self.passes: dict[tuple[str, str, tuple[str, ...]], Results] = {}

    def results(self, kind: str, model: str, texts: Sequence[str], signal: str) -> Results:
        """`texts` is one or more columns of the table, end to end."""
        key = kind, model, tuple(texts)
        if key not in self.passes:
            self.passes[key] = run_model(kind, model, texts, self.report)
        found = self.passes[key]
        cut = [text in found.readings and found.readings[text].truncated for text in texts]
        self.truncated |= np.reshape(cut, (-1, len(self.table))).any(axis=0)
        failed = [at for at, text in enumerate(texts) if text in found.failures]
        if failed:
            self.notes.append(
                f"{signal} could not be measured for {counted(len(failed), 'text')}, first in data row "
                f"{failed[0] % len(self.table) + 1}: {found.failures[texts[failed[0]]]}. It is missing there."
            )
        return found

    def column(self, kind: str, model: str, texts: Sequence[str], signal: str, index: int) -> Floats:
        return _picked(self.results(kind, model, texts, signal), texts, index)

    def prepare(self, detector: Detector) -> Floats | int | None:
        """A column's scores, or the index of a classifier's label."""
        if detector.kind == "classifier":
            from rewards.domains.text.backends import label_index

            return label_index(detector.name, detector.label)
        if detector.kind == CURVATURE:
            return None
        if detector.name not in self.table.column_names:
            raise RewardError(
                f"there is no column {quoted(detector.name)}.{suggest(detector.name, self.table.column_names)}"
            )
        scores = as_numbers(self.table[detector.name], detector.name)
        for row in np.flatnonzero((scores < 0) | (scores > 1))[:1]:
            raise RewardError(
                f"the column {quoted(detector.name)} should be from 0 to 1, but data row {row + 1} has {scores[row]:g}."
            )
        return scores

    def detect(self, detector: Detector, prepared: Floats | int | None) -> Floats:
        if isinstance(prepared, np.ndarray):
            return prepared
        if prepared is not None:
            return self.column("classifier", detector.name, self.completions, "The detector's score", prepared)
        line = CALIBRATIONS.get(self.detecting, (0.0, 0.0))
        if self.choices.labelled:
            texts = [text.strip() for text, _ in self.choices.labelled]
            curvatures = _picked(run_model("language", self.detecting, texts, self.report), texts, 1)
            line = calibration.fit(curvatures, np.array([is_ai for _, is_ai in self.choices.labelled]))
            self.notes.append(
                f"Calibrated on {len(texts):,} texts: p_ai = sigmoid({line[0]:.4f} × curvature {line[1]:+.4f})."
            )
        elif self.detecting != self.language:
            self.notes.append(
                f"The detector uses gpt2, since {self.language} has no calibration. Fit one with --calibrate."
            )
        # With one model for both, this is the pass that gave the perplexity.
        self.extra[CURVATURE] = self.column("language", self.detecting, self.completions, "The detector's score", 1)
        return calibration.probability(self.extra[CURVATURE], line)

    def similarity(self) -> Floats:
        if not any(self.originals):
            self.notes.append("There are no originals, so similarity is missing.")
            return np.full(len(self.table), np.nan)
        found = self.results(
            "encoder", self.choices.encoder, [*self.originals, *self.completions], "Similarity"
        ).readings
        cosines = np.full(len(self.table), np.nan)
        for row, pair in enumerate(zip(self.originals, self.completions, strict=True)):
            if all(text in found for text in pair):
                a, b = (found[text].values for text in pair)
                cosines[row] = np.clip(a @ b / (np.linalg.norm(a) * np.linalg.norm(b)), -1, 1)
        return (cosines + 1) / 2 if self.choices.rescale_similarity else cosines


def _picked(results: Results, texts: Sequence[str], index: int) -> Floats:
    return np.array([results.readings[text].values[index] if text in results.readings else np.nan for text in texts])
