"""The audit of a run of completions that Hunt has added non-answers to: the rule `pays-non-answers`."""
