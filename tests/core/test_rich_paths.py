"""Arrays, running values and texts mean the same in memory, on disk, online and in the bounds."""

import random
import re

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from rewards import Run, Spec, load, score
from rewards.core.formula.ops import FUNCTIONS
from rewards.core.run.parts import pieces
from rewards.core.scoring.online import OnlineReward
from tests.core import rich
from tests.core.test_three_paths import TEMPLATES


def case(seed):
    rng = random.Random(seed)
    rows = rich.random_rich_rows(rng, gaps=seed % 2)
    spec = Spec.parse(rich.random_rich_spec(rng))
    reference = rich.RichReference(spec.to_toml(), rows)
    return rows, spec, reference, pd.DataFrame([reference.step(at) for at in range(len(rows))])


def assert_scores(run, spec, rows, steps, seed):
    scores = score(run, spec)
    for key in run.ids:
        own = steps[[(row["episode"], row["agent"]) == key for row in rows]].to_numpy()
        sums = spec.knobs["discount"] ** np.arange(len(own)) @ own
        assert scores.steps(*key).to_numpy() == pytest.approx(own, abs=1e-7), seed
        assert scores.terms.loc[key].to_numpy() == pytest.approx(sums, abs=1e-7), seed


@pytest.mark.parametrize("batch", range(4))
def test_memory_online_and_bounds_agree_with_the_reference(batch):
    for seed in range(50 * batch, 50 * batch + 50):
        rows, spec, reference, steps = case(seed)
        assert_scores(Run(rich.rich_table(rows)), spec, rows, steps, seed)
        low, high = spec.bounds
        # An environment gives whole arrays, and a recording's rows give families and blanks.
        for given in (rows, rich.rich_table(rows).to_pylist()):
            online = OnlineReward(spec)
            for at, row in enumerate(given):
                if at and row["episode"] != rows[at - 1]["episode"]:
                    online.reset()
                payment = online.pay(row, last=at == reference.mates(at)[-1], agent=row["agent"])
                assert payment.terms == pytest.approx(steps.iloc[at].to_dict(), abs=1e-7), seed
                if seed % 2 == 0 and not re.search(r"\b[tu]\b|'", spec.to_toml()):  # so no value is missing
                    assert low is None or payment.reward >= low - 1e-9, seed
                    assert high is None or payment.reward <= high + 1e-9, seed


@pytest.mark.parametrize("rows_a_piece", [1, 3])
def test_episodes_that_span_pieces_agree_with_the_reference(rows_a_piece, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "MEMORY_CELLS", 0)
    monkeypatch.setattr(pieces, "PIECE_ROWS", 1)
    for seed in range(1000 * rows_a_piece, 1000 * rows_a_piece + 12):
        rows, spec, _, steps = case(seed)
        Run(rich.rich_table(rows)).save(tmp_path / str(seed))
        path = tmp_path / str(seed) / "steps.parquet"
        pq.write_table(pq.read_table(path), path, row_group_size=rows_a_piece)
        run = load(tmp_path / str(seed))
        assert not run.in_memory
        assert_scores(run, spec, rows, steps, seed)


def test_every_function_is_in_one_of_the_random_tests():
    tables = [*rich.ON_ARRAYS.values(), *rich.ON_TEXTS.values(), rich.ON_ANY, rich.OUTER, TEMPLATES.values()]
    called = {name for table in tables for template in table for name in re.findall(r"(\w+)\(", template)}
    assert FUNCTIONS.keys() <= called
