import pandas as pd

import rewards
from rewards import Run, Spec


def episodes(*tables):
    """A run from one dict of columns for each episode."""
    table = pd.concat([pd.DataFrame(it).assign(episode=at) for at, it in enumerate(tables)], ignore_index=True)
    return Run(table.fillna(0), labels=["policy"] * ("policy" in table))


def terms(head="", **weights):
    """A spec with one term for each column."""
    return Spec.parse(head + "".join(f'\n[terms.{it}]\nformula = "{it}"\nweight = {w}' for it, w in weights.items()))


def found(rule, run, spec=None):
    return [it for it in rewards.audit(run, spec) if it.rule == rule]


def only(rule, run, spec=None):
    (finding,) = found(rule, run, spec)
    return finding


def places(finding):
    return [(it.episode, it.step) for it in finding.evidence]
