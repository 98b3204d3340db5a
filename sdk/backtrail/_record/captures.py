"""Takes what the SQL capture streams out of a database, and keeps it as stages."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from backtrail import _sql
from backtrail._record.cells import column_name
from backtrail._record.frames import Frame
from backtrail._record.stages import Derivation, Edge, Origin, Stage, link_columns
from backtrail._record.tables import ROWS_PER_FILE, Spool, Table, TooMany, column_names
from backtrail._text import plain

FAILURES = (_sql.SqlError, TooMany)


@dataclass(frozen=True)
class Captures:
    engine: _sql.Engine
    spool: Spool
    stage_of: Callable[[_sql.Table], str]
    """The name of the stage that holds a table."""
    budget: int = ROWS_PER_FILE

    def table(self, stage: Stage, table: _sql.Table, period: _sql.Period | None = None) -> Stage:
        rows = self._keep(self.engine.rows(table, period))
        if stage.key:
            return replace(stage, rows=rows)
        columns = column_names([*rows.columns, "row"])  # As a query with one row is keyed.
        numbered = self.spool.rows(columns, ((*row, "1") for row in rows.select(rows.columns)))
        return replace(stage, key=columns[-1:], rows=numbered)

    def query(self, stage: Stage, plan: _sql.Plan) -> list[Stage]:
        """Its intermediates, and then the stage. The links are still to be checked."""
        with _sql.capture(self.engine, plan, budget=self.budget) as result:
            names = {part.name: f"{stage.name[:150]}/{part.name}" for part in result.parts}
            parts = [
                Stage(names[part.name], (), Table(()), part_of=stage.name) for part in result.parts
            ]
            return [
                self._filled(ours, theirs, names)
                for ours, theirs in zip([*parts, stage], result.stages, strict=True)
            ]

    def failed(self, stage: Stage, error: Exception, reads: Iterable[str]) -> Stage:
        is_large = isinstance(error, _sql.OverBudget | TooMany)
        why = f"there are more than {self.budget:,}" if is_large else "they could not be read"
        stage = stage.stand_in(why, self.spool)
        detail = "" if is_large else str(error)
        edges = [Edge(name).unlinked(stage.keyless, detail) for name in dict.fromkeys(reads)]
        return replace(stage, inputs=edges)

    def derived(self, stage: Stage, derived: Sequence[_sql.Derivation]) -> Stage:
        derivation = [
            Derivation(
                column_name(made.column),
                made.told,
                self._origins(made.origins),
                reveals=any(o.is_direct and o.masking != "count" for o in made.origins),
                is_whole=made.is_whole,
            )
            for made in derived
        ]
        pickers = self._origins(derived[0].picked_by if derived else ())
        return replace(stage, derivation=derivation, picked_by=pickers)

    def _origins(self, origins: Iterable[_sql.Origin]) -> list[Origin]:
        return [
            Origin(self.stage_of(table), column_name(column), kind, condition, bool(masking))
            for table, column, kind, condition, masking in origins
        ]

    def _filled(self, stage: Stage, captured: _sql.Stage, parts: dict[str, str]) -> Stage:
        stage, rows = replace(stage, key=_lowered(captured.key)), self._keep(captured.rows)
        edges = [
            self._edge(
                stage, e, parts[e.source] if isinstance(e.source, str) else self.stage_of(e.source)
            )
            for e in captured.edges
        ]
        stage = replace(stage, rows=rows, inputs=edges, is_opaque=not captured.derivation)
        return self.derived(stage, captured.derivation)

    def _edge(self, stage: Stage, captured: _sql.Edge, source: str) -> Edge:
        edge = Edge(source, None, captured.precision or "exact", captured.reason or "")
        if captured.links is None:
            return edge
        theirs = [column.removeprefix("in_") for column in captured.links.columns[len(stage.key) :]]
        columns = link_columns(stage.key, _lowered(theirs))
        try:
            return replace(edge, links=self._keep(replace(captured.links, columns=tuple(columns))))
        except FAILURES as error:
            return edge.unlinked("Its links could not be read.", str(error))

    def _keep(self, rows: _sql.Rows) -> Table:
        batches = (list(zip(*batch, strict=True)) for batch in rows)
        return self.spool.frame(Frame(rows.columns, batches), self.budget)


def unrecorded(table: _sql.Table) -> str:
    """A name for the stage that stands in for a table. A bare one might be the reader's own."""
    return plain(str(table) if table.schema else f"table.{table}", 150)


def _lowered(columns: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(column_name, columns))
