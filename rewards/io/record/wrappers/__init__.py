"""Environments that record themselves: a module for each library."""
