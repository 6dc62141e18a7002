"""Search an environment for behaviour that a reward pays well and its outcome does not want. It needs no torch."""
