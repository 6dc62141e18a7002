"""The text sample's passages and completions."""
