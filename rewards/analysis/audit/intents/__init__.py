"""The rules that hold a reward to what its spec says it is meant to do."""
