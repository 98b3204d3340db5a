"""Learns each node's table, columns and column lineage from the catalog. It reads no rows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from backtrail import _sql
from backtrail._capture import ephemerals
from backtrail._capture.artifacts import Artifacts
from backtrail._capture.meta import Meta
from backtrail._dbt.project import Node
from backtrail._record.cells import column_name


@dataclass
class Model:
    """A model, seed, snapshot or source, filled in as more is learned of it."""

    node: Node
    name: str
    meta: Meta
    parents: Sequence["Model"]
    table: _sql.Table | None = None
    columns: dict[str, str] = field(default_factory=dict)
    """Their types, in lower case."""
    sql: str | None = None
    problem: str = ""
    """Why it has no table, or no SQL to follow."""
    reads: Sequence[_sql.Table] = ()
    derivation: dict[str, _sql.Derivation] = field(default_factory=dict)
    key: tuple[str, ...] = ()
    key_from: str = ""
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def is_ephemeral(self) -> bool:
        return bool(self.node["config"].get("materialized") == "ephemeral")


class Survey:
    """What has no table of its own gets a temporary view, and so becomes a stage like any other."""

    def __init__(self, artifacts: Artifacts, connection: Any) -> None:
        self.engine = _sql.engine_for(connection)
        self._artifacts, self._connection = artifacts, connection
        self._views: set[str] = set()
        self._files: dict[str, str] = {}
        self.models: dict[str, Model] = {}
        self.by_table: dict[_sql.Table, Model] = {}
        for key, node in artifacts.nodes.items():
            parents = [self.models[parent] for parent in artifacts.parents(key)]
            model = Model(node, artifacts.stage_names[key], Meta.of(node), parents)
            self.models[key] = model
            self._find_sql(model)
            self._find_table(model)
            if model.table:
                self.by_table.setdefault(model.table, model)

    def _find_sql(self, model: Model) -> None:
        kind = model.node["resource_type"]
        if kind == "snapshot":
            model.problem = "A snapshot keeps rows that its query no longer gives."
        elif kind == "model" and model.node.get("language", "sql") != "sql":
            model.problem = "It is not written in SQL."
        elif kind == "model" and (sql := self._artifacts.sql(model.node)):
            for file in sorted(self._files, key=len, reverse=True):
                sql = sql.replace(file, self._files[file])
            model.sql = ephemerals.without(sql, self._views, self.engine.dialect)
        elif kind == "model":
            model.problem = "dbt has not compiled it."

    def _find_table(self, model: Model) -> None:
        relation = model.node.get("relation_name") or ""
        try:
            if model.is_ephemeral:
                relation = self._view(ephemerals.PREFIX + model.node["alias"], model.sql)
            elif re.match(r"'|[\w.]*\(", relation):  # dbt-duckdb's external_location
                view = self._view(
                    f"__backtrail__file_{len(self._views)}", f"SELECT * FROM {relation}"
                )
                relation = self._files.setdefault(relation, view)
            table = self.engine.resolve(_sql.Table.parse(relation, self.engine.dialect))
            model.columns = {
                column_name(c.name): c.type.lower() for c in self.engine.columns(table)
            }
        except _sql.SqlError as error:
            model.problem = str(error)
            return
        model.table = table
        if model.sql:
            with suppress(_sql.SqlError):
                model.reads = _sql.tables_read(self.engine, model.sql)
                derived = _sql.derive(self.engine, model.sql)
                model.derivation = {column_name(made.column): made for made in derived}

    def _view(self, name: str, sql: str | None) -> str:
        if not sql or not re.fullmatch(r"\w+", name):
            raise _sql.SqlError("dbt has not compiled it")
        try:
            self._connection.execute(f"CREATE TEMPORARY VIEW {name} AS (\n{sql}\n)")
        except Exception as error:  # Each driver has errors of its own.
            raise _sql.SqlError(f"it cannot be made a temporary view: {error}") from None
        self._views.add(name)
        return name
