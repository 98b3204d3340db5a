"""Row links and column lineage for a SELECT, worked out by the user's own database.

Importing this package needs sqlglot, so the rest of the SDK imports it only when it is used.

    engine = engine_for(connection)
    keys = {table: ["id"] for table in tables_read(engine, sql)}
    key = infer_key(engine, sql, keys)
    planned = plan(engine, sql, key=key, keys=keys, stored=Table("sales", schema="marts"))
    print(planned.sql)
    with capture(engine, planned, budget=1_000_000) as result:
        for stage in result.stages:
            ...  # Read `stage.rows` and each `edge.links`, one after another.

`engine_for(connection) -> Engine`
    Also lists a table's columns and streams its rows.
`tables_read(engine, sql) -> list[Table]`
    Resolved tables, in order of first mention.
`infer_key(engine, sql, keys) -> tuple[str, ...] | None`
    Output columns that identify a row, if `keys` identify the rows of the tables read.
`derive(engine, sql) -> list[Derivation]`
    Column lineage alone. It reads no rows.
`plan(engine, sql, *, key, keys, stored=None, period=None, ignore=()) -> Plan`
    Reads no rows and never raises. `Plan.sql` is the dry run, and `Plan.reason` says why there
    will be no links.
`capture(engine, plan, *, budget=None) -> ContextManager[Capture]`
    Whatever cannot be linked becomes an edge with a reason.

Every failure is a `SqlError`. `capture` raises one only when there are no rows to record: they
cannot be read, they lack the key, or there are more than `budget` (`OverBudget`).
"""

from backtrail._sql.capturing import capture
from backtrail._sql.engines import Engine, engine_for
from backtrail._sql.errors import OverBudget, SqlError
from backtrail._sql.planning import Plan, plan
from backtrail._sql.questions import derive, infer_key, tables_read
from backtrail._sql.results import Capture, Derivation, Edge, Origin, Rows, Stage
from backtrail._sql.tables import Column, Period, Table

__all__ = [
    "Capture",
    "Column",
    "Derivation",
    "Edge",
    "Engine",
    "Origin",
    "OverBudget",
    "Period",
    "Plan",
    "Rows",
    "SqlError",
    "Stage",
    "Table",
    "capture",
    "derive",
    "engine_for",
    "infer_key",
    "plan",
    "tables_read",
]
