"""Small runs whose right weights are known."""

import numpy as np
import pandas as pd

from rewards import Run, Spec


def spec_of(weights, extra="", **settings):
    """A term for each weight, over the column of its name. `settings` are more lines for some terms."""
    terms = (
        f'[terms.{name}]\nformula = "{name}"\nweight = {float(weight)!r}\n{settings.get(name, "")}'
        for name, weight in weights.items()
    )
    return Spec.parse("\n".join([extra, *terms]))


def one_step_run(**columns):
    """An episode for each row, named 0, 1, 2…"""
    table = pd.DataFrame(columns)
    labels = ["policy"] if "policy" in table else []
    return Run(table.assign(episode=table.get("episode", range(len(table)))), labels=labels)


def hidden_weights(seed, count=200, *, far=0.0, tell=lambda values: values, noise=0.0):
    """Episodes with ten correlated features of unlike sizes, and the outcome `tell(features @ hidden)`.

    Gives the run, a spec whose weights have the right signs but are up to 10 ** `far` times off, and the hidden
    weights.
    """
    random = np.random.default_rng(seed)
    sizes = 10 ** random.uniform(-1.5, 1.5, 10)
    features = (
        random.normal(size=(count, 10)) + 0.7 * random.normal(size=(count, 1)) + random.uniform(0, 3, 10)
    ) * sizes
    hidden = random.choice([-1, 1], 10) * random.uniform(0.2, 2, 10) / sizes
    truth = features @ hidden
    names = [f"f{index}" for index in range(10)]
    goal = tell(truth + noise * truth.std() * random.normal(size=count))
    start = hidden * 10 ** random.uniform(-far, far, 10) if far else np.sign(hidden)
    run = one_step_run(**dict(zip(names, features.T, strict=True)), goal=goal)
    return run, spec_of(dict(zip(names, start, strict=True))), dict(zip(names, hidden, strict=True))
