"""What trainers and trackers log as training goes on."""

READERS = (
    "rewards.io.readers.curves.monitor:MONITOR",
    "rewards.io.readers.curves.isaac:ISAAC_LAB",
)
