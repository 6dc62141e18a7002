import pandas as pd

from rewards import Run, Spec, score


def run_of(**columns):
    return Run(pd.DataFrame(columns))


def per_step(formula, extra="", **columns):
    """What one term pays on each step of one episode."""
    spec = Spec.parse(f'{extra}\n[terms.t]\nformula = "{formula}"')
    return score(run_of(**columns), spec).steps("0")["t"].tolist()
