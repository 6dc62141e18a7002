"""What the text in a table's cells holds: flags, numbers, lists or dicts."""
