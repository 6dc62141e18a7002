"""What trainers and trackers log as training goes on."""

READERS = (
    "rewards.io.readers.curves.training_folder:TRAINING_FOLDER",
    "rewards.io.readers.curves.files:CURVE_FILE",
    "rewards.io.readers.curves.monitor:MONITOR",
    "rewards.io.readers.curves.progress:PROGRESS",
)
