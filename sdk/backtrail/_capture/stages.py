"""Turns the surveyed models into the stages of a run."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from backtrail import _sql
from backtrail._capture import guesses
from backtrail._capture.survey import Model, Survey
from backtrail._dbt import names
from backtrail._record.captures import FAILURES, Captures, unrecorded
from backtrail._record.fields import stage_fields
from backtrail._record.stages import STAND_IN, Edge, Stage
from backtrail._record.tables import Spool, Table
from backtrail._text import plain

logger = logging.getLogger("backtrail")


@dataclass(frozen=True)
class Scope:
    selected: Collection[str]
    exposed: Collection[str]
    namespace: str
    period: tuple[str, str] | None
    budget: int


class Stages:
    def __init__(self, survey: Survey, scope: Scope, spool: Spool) -> None:
        self._survey, self._scope = survey, scope
        self._captures = Captures(survey.engine, spool, self._stage_of, scope.budget)
        chosen = [survey.models[key] for key in survey.models if key in scope.selected]
        self._chosen = {m.name for m in chosen if m.table or not m.is_ephemeral}
        read = {parent.name for model in chosen for parent in self._reads(model)}
        self.models = [m for m in survey.models.values() if m.name in self._chosen | read]
        exposed = {survey.models[key].name for key in scope.exposed} & self._chosen
        leaves = {m.name for m in chosen if m.node["resource_type"] == "model"} - read
        self._served = exposed or leaves

    def captured(self) -> list[Stage]:
        """Downstream first, since what a model's readers used decides how much of it is needed."""
        stages: list[Stage] = []
        for number, model in enumerate(reversed(self.models), 1):
            logger.info("[%d/%d] %s", number, len(self.models), plain(model.name))
            period = self.period(model)
            found = self._capture(model, period)
            if period and (why := _too_narrow(model, found[-1], stages)):
                logger.info("%s is recorded whole: %s.", plain(model.name), plain(why))
                found = self._capture(model, None)
            stages[:0] = found
        return stages

    def outlines(self) -> Iterator[Stage]:
        for model in self._survey.models.values():
            stage = Stage(
                model.name,
                model.key,
                Table(tuple(model.columns)),
                inputs=[Edge(parent.name) for parent in model.parents],
                is_opaque=bool(model.parents and not model.derivation),
            )
            yield self._captures.derived(stage, list(model.derivation.values()))

    def stage(self, model: Model) -> Stage:
        fields = {
            "served": model.name in self._served or None,
            **model.fields,
            **model.meta.fields,
            "namespace": self._scope.namespace,
            "dataset": names.datasets(model.node)[0],
        }
        if model.name in self._chosen:
            checksum = model.node.get("checksum", {}).get("checksum", "")
            fields["code_version"] = checksum[:12] if model.sql else None
        else:
            fields["type"] = None  # A copy of what was read, and so a source.
        return Stage(model.name, model.key, Table(()), stage_fields(model.name, fields))

    def plan(self, model: Model, period: _sql.Period | None) -> _sql.Plan | None:
        if not (model.sql and model.table and model.name in self._chosen):
            return None
        # Any column tells the one row of a grand total.
        keys = {p.table: p.key or list(p.columns)[:1] for p in self._reads(model) if p.table}
        return _sql.plan(
            self._survey.engine,
            model.sql,
            key=model.key,
            keys=keys,
            stored=model.table,
            period=period,
            ignore=model.fields["ignore"],
        )

    def period(self, model: Model) -> _sql.Period | None:
        column = self.stage(model).fields.get("period", "")
        kind = model.columns.get(column, "")
        if not self._scope.period:
            return None
        if guesses.TEXT.match(kind):  # As text, 2026-07 sorts before 2026-07-01.
            return _sql.Period(column, *(day.removesuffix("-01") for day in self._scope.period))
        return _sql.Period(column, *self._scope.period) if guesses.TEMPORAL.match(kind) else None

    def _capture(self, model: Model, period: _sql.Period | None) -> list[Stage]:
        stage, is_chosen = self.stage(model), model.name in self._chosen
        reads = [parent.name for parent in self._reads(model)] if is_chosen else []
        try:
            if not model.table:
                raise _sql.SqlError(model.problem)
            if not (plan := self.plan(model, period)):
                stage = self._captures.table(stage, model.table, period)
                return [replace(stage, inputs=[Edge(name, reason=model.problem) for name in reads])]
            *parts, stage = self._captures.query(replace(stage, sql=model.sql or ""), plan)
        except FAILURES as error:
            logger.warning("%s: %s", plain(model.name), plain(str(error)))
            return [self._captures.failed(stage, error, reads)]
        # dbt knows what a model read, even where its SQL could not be understood.
        known = {edge.stage for edge in stage.inputs}
        unseen = [
            Edge(name, reason=plan.reason) for name in reads if plan.reason and name not in known
        ]
        return [*parts, replace(stage, inputs=[*stage.inputs, *unseen])]

    def _reads(self, model: Model) -> list[Model]:
        """An ephemeral model that has no view stays inside its readers."""
        found: dict[str, Model] = {}
        for parent in model.parents:
            if parent.table:
                parent = self._survey.by_table[parent.table]  # A source may name a seed's table.
            inside = parent.is_ephemeral and not parent.table
            found |= {read.name: read for read in (self._reads(parent) if inside else [parent])}
        for table in model.reads:
            if read := self._survey.by_table.get(table):
                found[read.name] = read
        return [read for read in found.values() if read is not model]

    def _stage_of(self, table: _sql.Table) -> str:
        model = self._survey.by_table.get(table)
        return model.name if model else unrecorded(table)


def _too_narrow(model: Model, stage: Stage, readers: Sequence[Stage]) -> str:
    """A row whose ancestors were cut off would take the blame for them."""
    if stage.key == (STAND_IN,):
        return ""
    if not stage.rows.height and guesses.TEXT.match(model.columns[stage.fields["period"]]):
        return "its period is text, and none of it lies in the range"
    keys = set(stage.rows.select(stage.key))
    for reader in readers:
        for links in (edge.links for edge in reader.inputs if edge.stage == stage.name):
            if links and not keys.issuperset(links.select(links.columns[len(reader.key) :])):
                return f"{reader.part_of or reader.name} reads rows of other periods"
    return ""
