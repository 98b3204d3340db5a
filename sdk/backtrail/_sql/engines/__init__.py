"""One small class for each database. A new one is a subclass of `Engine` and a line below."""

from typing import Any

from backtrail._sql.engines.base import Engine
from backtrail._sql.engines.duckdb import DuckDB
from backtrail._sql.engines.postgres import Postgres
from backtrail._sql.errors import SqlError

__all__ = ["Engine", "engine_for"]

_ENGINES: tuple[type[Engine], ...] = (DuckDB, Postgres)


def engine_for(connection: Any) -> Engine:
    # By name, so that no driver is imported for the sake of another.
    classes = {
        (kind.__module__.partition(".")[0].lstrip("_"), kind.__name__)
        for kind in type(connection).__mro__
    }
    for engine in _ENGINES:
        if engine.connection_class in classes:
            return engine(connection)
    raise SqlError(f"Expected a DuckDB or psycopg 3 connection, not {type(connection).__name__}")
