"""Pretrained models that measure texts. Only `backends` loads torch."""
