"""A DuckLake's history: a version for each snapshot that changed a table."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from backtrail._columns.document import UNNAMED, Document
from backtrail._columns.reading import seems_one
from graphs.analysis.names import Name
from graphs.analysis.portable import Input, Portable, names_in, versions_in
from graphs.intake.documents.catalogs import Catalog, LakeColumn, Snapshot, Table
from graphs.intake.documents.reading import as_kept, document_in
from graphs.intake.loose import Loose
from lineage_core.errors import BacktrailError, NotFound
from lineage_core.wording import some

_QUOTED = re.compile(r'"[^"]*"')
# Compaction, and the flushing of inlined rows, leave a table's content as it was.
_IN_PLACE = re.compile(
    r"\b(?:inserted_into_table|deleted_from_table|inlined_insert|inlined_delete|altered_table)"
    r":(\d{1,19})"
)
_TICK = timedelta(microseconds=1)


class History:
    def __init__(self, catalog: Catalog, *, namespace: str) -> None:
        self.warnings: list[str] = []
        self._snapshots, self._namespace = catalog.snapshots, namespace
        self._spellings = {f"{t.schema}.{t.table}".casefold(): t.name for t in catalog.tables}
        self._by_id = defaultdict[int, list[Table]](list)
        self._begun = defaultdict[int, list[Table]](list)
        self._ended = defaultdict[int | None, list[Table]](list)
        for table in catalog.tables:
            self._by_id[table.id].append(table)
            self._begun[table.begin].append(table)
            self._ended[table.end].append(table)
        self._columns = defaultdict[int, list[LakeColumn]](list)
        for column in catalog.columns:
            self._columns[column.table_id].append(column)

    def versions(self, tables: Sequence[str] = ()) -> Iterator[Portable]:
        """Of these tables, or of all; the oldest first."""
        wanted, last = {self._known(table) for table in tables}, None
        for snapshot in self._snapshots:
            if (at := Loose(snapshot.time).moment) is None:
                raise BacktrailError(f"Snapshot {snapshot.id} has no readable time.")
            # Writers' clocks differ, and the ids give the true order.
            at = last = max(at, last + _TICK) if last else at
            changed = {each.dataset.name: each for each in self._changed(snapshot, at)}
            if chosen := [name for name in changed if name in wanted or not wanted]:
                yield from self._derived(snapshot, changed, chosen)

    def _changed(self, snapshot: Snapshot, at: datetime) -> Iterator[Portable]:
        """A later one outranks an earlier one of its name: a replaced table is not dropped."""

        def version(table: Table, lifecycle: str, *inputs: Input) -> Portable:
            columns = (c for c in self._columns[table.id] if _holds(c, snapshot.id))
            schema = [{"name": c.name, "type": c.type} for c in columns if lifecycle != "DROP"]
            name = Name(self._namespace, table.name)
            return Portable(name, str(snapshot.id), at, None, inputs, schema, lifecycle=lifecycle)

        for id_ in _IN_PLACE.findall(_QUOTED.sub("", snapshot.changes or "")):
            yield from (
                version(t, "ALTER") for t in self._by_id[int(id_)] if _holds(t, snapshot.id)
            )
        renamed = {table.id for table in self._begun[snapshot.id]}
        yield from (version(t, "DROP") for t in self._ended[snapshot.id] if t.id not in renamed)
        for table in self._begun[snapshot.id]:
            former = (t.name for t in self._by_id[table.id] if t.end == snapshot.id)
            inputs = [Input(Name(self._namespace, name)) for name in former]
            yield version(table, "RENAME" if inputs else "CREATE", *inputs)

    def _derived(
        self, snapshot: Snapshot, changed: dict[str, Portable], chosen: list[str]
    ) -> Iterable[Portable]:
        """With the document's intermediate tables, without which its lineage would break off."""
        written = [name for name, each in changed.items() if each.lifecycle != "DROP"]
        try:
            told = self._told(snapshot, written, changed[chosen[0]].at)
        except BacktrailError as error:
            self.warnings.append(f"Snapshot {snapshot.id} gives no derivation. {error}")
            told = {}
        between = [each for name, each in told.items() if not self._in_lake(name)]
        if told and told.keys().isdisjoint(written):
            self.warnings.append(
                f"Snapshot {snapshot.id} gives no derivation. Its document describes "
                f"{some([*told])}, and it wrote {some(written) or 'no table'}."
            )
        found = [
            replace(told[name], schema=each.schema, lifecycle=each.lifecycle)
            if name in told and name in written
            else each
            for name, each in changed.items()
            if name in chosen
        ]
        found = between * any(each.derivation for each in found) + found
        # Inputs go by time, since the document may describe tables that were written earlier.
        return [replace(v, inputs=[Input(i.dataset) for i in v.inputs]) for v in found]

    def _told(self, snapshot: Snapshot, written: list[str], at: datetime) -> dict[str, Portable]:
        data = (snapshot.extra_info or "").encode(errors="replace")
        if not seems_one(data):
            return {}
        document = document_in(data)
        names = self._names(document)
        if UNNAMED in document.made and not self._in_lake(UNNAMED) and len(written) == 1:
            names[UNNAMED] = Name(self._namespace, written[0])
        found = versions_in(document, names, now=at, version=str(snapshot.id), written_at=at)
        return {
            each.dataset.name: as_kept(replace(each, version=str(snapshot.id), at=at))
            for id_, each in found.items()
            if id_ in document.made
        }

    def _names(self, document: Document) -> dict[str, Name]:
        return {
            id_: name._replace(name=self._in_lake(name.name) or name.name)
            if name.namespace == self._namespace
            else name
            for id_, name in names_in(document, self._namespace).items()
        }

    def _in_lake(self, name: str) -> str | None:
        """From `table`, `schema.table` or `lake.schema.table`, in any letter case."""
        name = name.replace('"', "").casefold()
        spellings = f"main.{name}", name, name.partition(".")[2]
        return next(filter(None, map(self._spellings.get, spellings)), None)

    def _known(self, table: str) -> str:
        if (name := self._in_lake(table)) is None:
            names = some(sorted(set(self._spellings.values())), 10) or "none"
            raise NotFound(f"The lake has no table {table!r}. It has {names}.")
        return name


def _holds(row: Table | LakeColumn, snapshot: int) -> bool:
    return row.begin <= snapshot and (row.end is None or snapshot < row.end)
