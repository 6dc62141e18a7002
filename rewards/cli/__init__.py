"""The `rewards` command."""
