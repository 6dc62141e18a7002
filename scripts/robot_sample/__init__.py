"""Makes the robot sample: a MuJoCo Ant learns to follow commands, and is recorded along the way."""
