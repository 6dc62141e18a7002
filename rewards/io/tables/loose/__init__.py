"""Logs that are laid out as no table, but hold one."""
