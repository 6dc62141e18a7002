"""Datasets for offline learning and imitation."""

READERS = (
    "rewards.io.readers.datasets.minari:MINARI_METADATA",
    "rewards.io.readers.datasets.minari:MINARI",
)
