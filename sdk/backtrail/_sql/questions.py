"""What can be said about a SELECT from its text and the catalog alone."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from backtrail._sql.engines import Engine
from backtrail._sql.errors import SqlError, Unsupported, understanding
from backtrail._sql.keys import Keys
from backtrail._sql.lineage import derivations, lineage
from backtrail._sql.parsing import Query, analyse, parse, tables_in
from backtrail._sql.results import Derivation
from backtrail._sql.tables import Table

DeclaredKeys = Mapping[Table, Sequence[str]]


def tables_read(engine: Engine, sql: str) -> list[Table]:
    with engine.session(), understanding():
        return tables_in(engine, parse(engine, sql))


def infer_key(engine: Engine, sql: str, keys: DeclaredKeys) -> tuple[str, ...] | None:
    with suppress(Unsupported), engine.session(), understanding():
        query = analyse(engine, parse(engine, sql))
        names = output_names(engine, sql, query)
        if found := Keys(query, resolved(engine, keys, query)).of(query.tree):
            return tuple(names[n] for n in found[0])
    return None


def derive(engine: Engine, sql: str) -> list[Derivation]:
    with engine.session(), understanding():
        query = analyse(engine, parse(engine, sql))
        flows = lineage(query, engine.dialect)
        return derivations(flows, output_names(engine, sql, query), engine.dialect)


def output_names(engine: Engine, sql: str, query: Query) -> list[str]:
    """As the engine gives them: it alone knows what it calls `count(*)`."""
    names = [column.name for column in engine.columns(sql)]
    if len(names) != len(query.tree.selects):
        raise Unsupported("one of its expressions gives several columns")
    return names


def resolved(engine: Engine, keys: DeclaredKeys, query: Query) -> DeclaredKeys:
    """The keys of the tables that the query reads, under their full names."""
    read = {each.table for each in query.reads.values()}
    names = {table.name.casefold() for table in read}
    found = {}
    for table, key in keys.items():
        if table.name.casefold() in names:
            with suppress(SqlError):
                found[table if table in read else engine.resolve(table)] = key
    return found
