"""Returns per episode, recomputed from the steps in memory with pandas, Polars and DuckDB."""

from collections.abc import Callable, Mapping
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import ArrayLike

from benchmarks.terms import TERMS, Dialect, pandas_dialect, pay

Engine = Callable[[Mapping[str, float]], ArrayLike]  # from the knobs to the returns, in the episodes' order


def with_pandas(table: pa.Table) -> Engine:
    frame = table.to_pandas()
    return lambda knobs: pay(TERMS, knobs, pandas_dialect(frame)).groupby(frame["episode"]).sum().to_numpy()


def with_polars(table: pa.Table, engine: Any = "in-memory") -> Engine:
    def first_match(cases: list[tuple[Any, Any]], otherwise: float) -> pl.Expr:
        chain: Any = pl
        for when, value in cases:
            chain = chain.when(when).then(value)
        expression: pl.Expr = chain.otherwise(otherwise)
        return expression

    frame, dialect = pl.DataFrame(table).lazy(), Dialect(pl.col, abs, first_match)

    def returns(knobs: Mapping[str, float]) -> ArrayLike:
        steps = frame.select("episode", reward=pay(TERMS, knobs, dialect))
        query = steps.group_by("episode").agg(pl.col("reward").sum()).sort("episode")
        return query.collect(engine=engine)["reward"].to_numpy()

    return returns


def with_duckdb(table: pa.Table) -> Engine:
    def first_match(cases: list[tuple[Any, Any]], otherwise: Any) -> duckdb.Expression:
        chain = duckdb.CaseExpression(*cases[0])
        for when, value in cases[1:]:
            chain = chain.when(when, value)
        return chain.otherwise(otherwise)

    database = duckdb.connect()
    database.from_arrow(table).create("steps")
    dialect = Dialect(duckdb.ColumnExpression, lambda x: duckdb.FunctionExpression("abs", x), first_match)

    def returns(knobs: Mapping[str, float]) -> ArrayLike:
        total = duckdb.FunctionExpression("sum", pay(TERMS, knobs, dialect)).alias("total")
        query = database.table("steps").aggregate([duckdb.ColumnExpression("episode"), total], "episode")
        return np.asarray(query.order("episode").fetchnumpy()["total"])

    return returns


def engines(table: pa.Table) -> dict[str, Engine]:
    """Each holds the steps in its own format before any clock starts."""
    return {
        "pandas": with_pandas(table),
        "Polars": with_polars(table),
        "Polars, streaming": with_polars(table, "streaming"),
        "DuckDB": with_duckdb(table),
    }
