import pandas as pd

import rewards
from rewards import Run, Spec


def episodes(*tables):
    """A run from one dict of columns for each episode."""
    table = pd.concat(
        [pd.DataFrame(columns).assign(episode=at) for at, columns in enumerate(tables)], ignore_index=True
    )
    return Run(table.fillna(0), labels=["policy"] if "policy" in table else [])


def terms(head="", **weights):
    """A spec with one term for each column."""
    return Spec.parse(
        head + "".join(f'\n[terms.{name}]\nformula = "{name}"\nweight = {w}' for name, w in weights.items())
    )


def found(rule, run, spec=None):
    return [finding for finding in rewards.audit(run, spec) if finding.rule == rule]


def only(rule, run, spec=None):
    (finding,) = found(rule, run, spec)
    return finding


def places(finding):
    return [(it.episode, it.step) for it in finding.evidence]
