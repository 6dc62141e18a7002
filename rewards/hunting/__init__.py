"""Search an environment for behaviour that a reward pays well and its outcome does not want. It needs no torch.

`hunt.py` goes through the stages. Searchers put behaviours forward, the heats compare them on common seeds, and the
few of the archive play the finals on fresh ones, which `verdict/` judges. Those episodes are the result's run.

Each stage sends work to an `ArenaPool`, which has a process and an `Arena` for each core. The arena reads every
term's amount and the outcome from the environment's own `OnlineReward`. `HuntBudget` counts seconds or steps. Under
steps, no choice may depend on the clock or the cores.

For completions, `probes/` writes and scores non-answers, and `analysis/audit/probed` judges them. A domain's
`measurer` works out its signals for new texts.
"""
