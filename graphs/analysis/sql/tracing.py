"""Follows each write with the SDK's tracer, and puts the results together."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from sqlglot.dialects.dialect import Dialect

from backtrail._columns.expressions import shortened
from backtrail._columns.graph import How
from backtrail._sql import results
from backtrail._sql.errors import SqlError, Unsupported, understanding
from backtrail._sql.lineage import derivations, lineage
from backtrail._sql.parsing import UNSEEN, analyse, drop_unused_ctes, tables_in
from graphs.analysis.derivations import ColumnEdge, Derivation
from graphs.analysis.names import Name
from graphs.analysis.sql.catalog import Catalog, Known, matches
from graphs.analysis.sql.effort import Exhausted, at_most
from graphs.analysis.sql.inference import infer
from graphs.analysis.sql.writes import By, Write, writes_in
from lineage_core import limits

_OTHERS = "*"
"""Among the undescribed, it stands for columns whose names are not known."""

_WORK = 1_000_000  # For all of a script, in the tracer's units.
_PICKS = 50_000  # Edges that pick rows. A short query can give many, and results stay cached.
_BY_NAME = (By.RESULT, By.NAME)
_SPELLINGS = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "awsathena": "athena"}

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # Its warnings quote other people's SQL.


@lru_cache(maxsize=128)
def derived(
    sql: str, dialects: tuple[str, ...], inputs: tuple[Known, ...], outputs: tuple[Known, ...]
) -> dict[Name, Derivation]:
    """The first of `dialects` that sqlglot knows is used. SQL that is not followed gives none."""
    dialect = _dialect(dialects)
    with suppress(Exhausted), at_most(calls=limits.SQL_STEPS):
        return _derived(sql, dialect, inputs, outputs)
    return {}


def _derived(
    sql: str, dialect: str, inputs: Sequence[Known], outputs: Sequence[Known]
) -> dict[Name, Derivation]:
    found, writes = {}, []
    with suppress(SqlError), understanding():
        writes = writes_in(sql, dialect)
    targets = matches({write.target for write in writes if write.target}, outputs)
    for output in outputs:
        own = [write for write in writes if write.target and targets.get(write.target) is output]
        if len(writes) == len(outputs) == 1 and not writes[0].target:
            own = writes
        with suppress(SqlError), understanding():
            traced = [_Traced(each, dialect, inputs, output, 1 / len(writes)) for each in own]
            if traced and (derivation := _together(traced, output)):
                found[output.name] = derivation
    return found


def _dialect(names: Sequence[str]) -> str:
    words = (_SPELLINGS.get(name, name) for name in names if name.isalnum())
    known = next((word for word in words if Dialect.get(word)), "")
    return f"{known}, normalization_strategy=case_insensitive"


class _Traced:
    """One write."""

    def __init__(
        self, write: Write, dialect: str, inputs: Sequence[Known], output: Known, share: float
    ) -> None:
        if not (tree := write.query):
            raise Unsupported("one of its statements is not followed")
        drop_unused_ctes(tree)
        tables = tables_in(Catalog(dialect, {}), tree)
        self._output, self._inputs = output, {each.name for each in inputs}
        itself = {table for table in tables if table == write.target}
        self._datasets = (
            matches(tables, [output])
            | matches(set(tables) - itself, inputs)
            | dict.fromkeys(itself, output)
        )
        catalog = Catalog(dialect, {table: self._datasets.get(table) for table in tables})
        results_in = output.columns if write.columns is By.RESULT else ()
        infer(tree, catalog, map(str.lower, results_in), share)
        flows = lineage(analyse(catalog, tree), dialect, _WORK * share)
        made = derivations(flows, flows.names, dialect)
        self.columns = dict(self._named(write, made))
        self.has_others = write.columns in _BY_NAME and len(self.columns) < len(made)
        self.picked_by, self.conditions = made[0].picked_by, made[0].conditions
        self.is_whole = not flows.rows.unknown and all(map(self._is_known, self.picked_by))

    def _named(
        self, write: Write, made: list[results.Derivation]
    ) -> Iterator[tuple[str, results.Derivation]]:
        names = [each.column for each in made]
        if write.columns in _BY_NAME:
            unique = {name for name, count in Counter(names).items() if count == 1} - {UNSEEN}
            yield from ((m.column, m) for m in made if m.column in unique and _is_named(m.column))
        elif UNSEEN in names or (write.columns is By.POSITION and not self._output.is_whole):
            raise Unsupported("nothing tells which column goes where")
        elif write.columns is By.POSITION:
            yield from zip(map(str.lower, self._output.columns), made, strict=True)
        elif isinstance(write.columns, list) and write.columns:
            yield from zip(write.columns, made, strict=True)

    def describes(self, column: str) -> bool:
        if not (made := self.columns.get(column)):
            return self.is_whole and not self.has_others
        moved = (o for o in made.origins if o.is_direct and o.column != column)
        return (
            made.is_whole
            and self.is_whole
            and all(map(self._is_known, made.origins))
            # What the output held in another column came from who knows where.
            and all(self._source(origin) for origin in moved)
        )

    def edges(self, column: str, spelled: str) -> Iterator[ColumnEdge]:
        made = self.columns.get(column)
        own = [(origin, made.told) for origin in made.origins] if made else []
        for origin, told in (*own, *((origin, origin.condition) for origin in self.picked_by)):
            if source := self._source(origin):
                how = How((origin.kind,), shortened(told), masks=bool(origin.masking))
                yield ColumnEdge(*source, spelled, how)

    def _is_known(self, origin: results.Origin) -> bool:
        return self._datasets.get(origin.table) is self._output or bool(self._source(origin))

    def _source(self, origin: results.Origin) -> tuple[Name, str] | None:
        known = self._datasets.get(origin.table)
        column = known.spelling(origin.column) if known and known.name in self._inputs else None
        return (known.name, column) if known and column else None


def _is_named(column: str) -> bool:
    """sqlglot makes up a name for an expression that has none."""
    return not re.fullmatch(r"_col_\d+", column)


def _together(writes: Sequence[_Traced], output: Known) -> Derivation | None:
    """Whatever picks the rows of one write counts for the columns of all."""
    written = dict.fromkeys(column for write in writes for column in write.columns)
    if output.is_whole and written.keys().isdisjoint(map(str.lower, output.columns)):
        return None  # This query made something else.
    columns = {column: spelled for column in written if (spelled := output.spelling(column))}
    if len(columns) * sum(len(write.picked_by) for write in writes) > _PICKS:
        return None
    edges = [e for write in writes for column in columns.items() for e in write.edges(*column)]
    described = [name for c, name in columns.items() if all(w.describes(c) for w in writes)]
    others = [_OTHERS] if any(write.has_others for write in writes) and not output.is_whole else []
    schema = [*output.columns, *columns.values(), *others]
    return Derivation.of(edges, described, schema) if edges else None
