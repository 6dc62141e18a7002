"""Benchmarks of Hunt."""
