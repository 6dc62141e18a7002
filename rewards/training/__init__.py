"""The retraining preview: train small policies under a spec, and record what they do. torch loads only to train."""
