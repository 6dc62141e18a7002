"""Datasets for offline learning and imitation."""

READERS = (
    "rewards.io.readers.datasets.minari:MINARI_METADATA",
    "rewards.io.readers.datasets.minari_arrow:MINARI_FOLDER",
    "rewards.io.readers.datasets.minari_arrow:MINARI_EPISODES",
    "rewards.io.readers.datasets.minari_arrow:MINARI_LONE_EPISODE",
    "rewards.io.readers.datasets.hdf5_layouts:HDF5",
    "rewards.io.readers.datasets.lerobot:LEROBOT_FOLDER",
    "rewards.io.readers.datasets.lerobot:LEROBOT_FRAMES",
    "rewards.io.readers.datasets.lerobot:LEROBOT_INFO",
)
