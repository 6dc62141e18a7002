"""Bytes to a flat table, whatever the file's type."""
