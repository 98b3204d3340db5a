"""Holds the rewritten query to the rows that the pipeline really has.

They differ when an input has changed since, when a LIMIT broke a tie another way, or when the
rewriting is wrong. Links are kept only for the keys on which they agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from backtrail._sql.engines import Engine
from backtrail._sql.planning import RESULT, Plan
from backtrail._sql.rewriting.carriers import hidden, numbered
from backtrail._sql.tables import Column, position, quote

_DIFFERING = "_backtrail_differing"


@dataclass(frozen=True)
class Comparison:
    agreed: str  # A SELECT of the rows that agree: their key as `o0`, `o1`..., and their carriers.
    unmatched: int  # Keys of the table that the query does not reproduce.
    surplus: int  # Keys that only the query gives.


def compare(engine: Engine, plan: Plan, table: str, columns: Sequence[Column]) -> Comparison:
    """`table` holds the rows that will be recorded."""
    names = [column.name for column in columns]
    key = [columns[position(name, names, "the result")] for name in plan.key]
    given = {name.casefold() for name in plan.names} - {name.casefold() for name in plan.ignore}
    others = [column for column in columns if column not in key and column.name.casefold() in given]

    def captured(column: Column) -> str:
        return engine.cast(f"c{position(column.name, plan.names, 'the query')}", column.type)

    outs, values = numbered("o", key), numbered("x", others)
    groups, tests = list(outs), ["sum(side) <> 0"]
    for value, column in zip(values, others, strict=True):
        if noise := engine.noise.get(column.type):
            finite = f"abs({value}) < 'Infinity'"
            groups.append(f"CASE WHEN {finite} THEN '' ELSE CAST({value} AS text) END")
            number = f"CASE WHEN {finite} THEN CAST({value} AS double precision) END"
            tests.append(f"abs(sum(side * {number})) > {noise} * (max(abs({number})) + 1e-3)")
        else:
            groups.append(engine.comparable(value, column.type))
    recorded = ", ".join(["1", *(quote(column.name) for column in key + others)])
    rewritten = ", ".join(["-1", *map(captured, key + others)])
    rows = (
        f"(SELECT {recorded} FROM {table} UNION ALL SELECT {rewritten} FROM {RESULT})"
        f" AS q({', '.join(['side', *outs, *values])})"
    )
    differing = engine.keep(
        _DIFFERING,
        f"SELECT {', '.join([*outs, 'max(side) AS side'])} FROM ("
        f"SELECT {', '.join([*outs, 'max(side) AS side'])} FROM {rows}"
        f" GROUP BY {', '.join(groups) or '()'} HAVING {' OR '.join(tests)}) AS q"
        f" GROUP BY {', '.join(outs) or '()'} HAVING count(*) > 0",
    )
    shown = [f"{captured(column)} AS {out}" for column, out in zip(key, outs, strict=True)]
    agreed = f"SELECT {', '.join([*(shown or ['1 AS o0']), *hidden(plan.carriers)])} FROM {RESULT}"
    if not differing:
        return Comparison(agreed, 0, 0)
    same = " AND ".join(engine.same(f"a.{out}", f"d.{out}") for out in outs) or "TRUE"
    [(unmatched,)] = engine.fetch(f"SELECT count(*) FROM {_DIFFERING} WHERE side = 1")
    differs = f"EXISTS (SELECT 1 FROM {_DIFFERING} AS d WHERE {same})"
    agreed = f"SELECT * FROM ({agreed}) AS a WHERE NOT {differs}"
    return Comparison(agreed, unmatched, differing - unmatched)
