"""Find episodes by a formula or by words, say how they differ from the rest, and make a penalty of the search."""
