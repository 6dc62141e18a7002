"""Readers: one module a format, and `loader` to choose among them."""
