"""A run while it is being recorded, whichever route fills it."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from backtrail._errors import BacktrailError
from backtrail._record import fields, reports
from backtrail._record.destinations import ToFolder, ToServer
from backtrail._record.linking import checked
from backtrail._record.privacy import Privacy
from backtrail._record.stages import Edge, Stage, link_columns
from backtrail._record.tables import Spool, Table
from backtrail._record.writer import Writer
from backtrail._send.sender import Outcome
from backtrail._text import plain

STAGES_PER_RUN = 1_000

logger = logging.getLogger("backtrail")


class Draft:
    def __init__(self, facts: Mapping[str, Any], privacy: Privacy) -> None:
        self.facts, self.privacy = facts, privacy
        self.stages: dict[str, Stage] = {}
        self.outlines: list[Stage] = []
        """Stages that are not written, through which a private column may pass."""
        self.report: dict[str, Any] = {}
        self.exceptions: Table | None = None
        self.spool = Spool()

    def add(self, stage: Stage) -> None:
        self.stages[stage.name] = stage

    def warn_of_gaps(self, name: str) -> None:
        stage = self.stages[name]
        if stage.keyless:
            logger.warning("%s", plain(stage.keyless))
        for edge in stage.inputs:
            if edge.reason and not (edge.links and edge.links.height):
                told = f"{edge.reason} {'' if self.privacy else edge.detail}"
                logger.warning("%s has no links to %s: %s", stage.name, edge.stage, plain(told))

    def add_captured(self, stages: Sequence[Stage]) -> None:
        """A database's links were not made from the recorded rows, and may name other stages."""
        known = self.stages | {stage.name: stage for stage in stages}
        for name in dict.fromkeys(edge.stage for stage in stages for edge in stage.inputs):
            if name not in known:
                absent = Stage(name, (), Table(())).stand_in(
                    "it is no stage of this run", self.spool
                )
                self.stages[name] = known[name] = absent
        for stage in stages:
            edges = [self._settled(edge, stage, known[edge.stage]) for edge in stage.inputs]
            self.add(replace(stage, inputs=edges))

    def deliver(self, to: ToFolder | ToServer) -> Outcome:
        check_size(len(self.stages))
        return to.deliver(self._write)

    def _settled(self, edge: Edge, child: Stage, parent: Stage) -> Edge:
        """A table of one row has no key in the database, so its links came by another column."""
        columns = link_columns(child.key, parent.key)
        if edge.links and list(edge.links.columns) != columns:
            if len(keys := set(parent.rows.select(parent.key))) > 1:
                return edge.unlinked(f"Its links do not name the key of {parent.name}.")
            outs = edge.links.select(columns[: len(child.key)])
            edge = replace(
                edge, links=self.spool.rows(columns, (o + k for o in outs for k in keys))
            )
        return checked(edge, child, parent)

    def _write(self, folder: Path) -> None:
        facts = {"finished_at": datetime.now(UTC), **self.facts, **self.report}
        if facts.get("started_at", facts["finished_at"]) > facts["finished_at"]:
            del facts["started_at"]  # The clock was set back.
        stages = list(self.stages.values())
        for stage in stages:
            if (roster := stage.fields.get("roster")) and roster not in self.stages.keys() - {
                stage.name
            }:
                logger.warning("%s: its roster %r is no other stage.", stage.name, roster)
                del stage.fields["roster"]
        hidden = self.privacy.hidden([*stages, *self.outlines])
        writer = Writer(folder, stages, self.privacy, hidden)
        if self.exceptions is not None:
            facts["exceptions"] = writer.exceptions(self.exceptions, self.spool)
            facts["exception_count"] = self.exceptions.height
        writer.write(facts)


def check_size(stages: int) -> None:
    if not 0 < stages <= STAGES_PER_RUN:
        raise BacktrailError(f"A run holds from 1 to {STAGES_PER_RUN:,} stages, not {stages:,}.")


def run_facts(pipeline: str, run: str | None, namespace: str, **more: Any) -> dict[str, Any]:
    """The fields of run.json that name a run and say when and how it ran."""
    given = {field: value for field, value in more.items() if value not in (None, "")}
    now = datetime.now(UTC)
    facts: dict[str, Any] = {
        "namespace": fields.name("The namespace", namespace, fields.ADDRESS_LENGTH),
        "pipeline": fields.name("The pipeline's name", pipeline),
        "run": fields.name("The run's name", f"{now:%Y%m%dT%H%M%S.%fZ}" if run is None else run),
        "healthy": bool(given.get("healthy")),
    }
    if (kind := reports.checked_kind(given.get("kind", "ordinary"))) != "ordinary":
        facts["kind"] = kind
    if "finished_at" in given:
        facts["finished_at"] = fields.instant("finished_at", given["finished_at"])
    if "started_at" in given or "finished_at" not in given:
        facts["started_at"] = fields.instant("started_at", given.get("started_at", now))
    if "interval" in given:
        moments = [fields.instant("Each end of an interval", end) for end in given["interval"]]
        if len(moments) != 2 or moments[0] > moments[1]:
            raise BacktrailError("An interval is a start and then an end.")
        facts["interval"] = {"start": moments[0], "end": moments[1]}
    for field in given.keys() & {"code_version", "ran_by"}:
        facts[field] = fields.name(field, given[field])
    if "log_url" in given:
        facts["log_url"] = fields.name("log_url", given["log_url"], fields.ADDRESS_LENGTH)
        if not facts["log_url"].startswith(("http://", "https://")):
            raise BacktrailError("log_url must start with https:// or http://.")
    if given.get("parameters"):
        facts["parameters"] = json.loads(
            json.dumps(dict(given["parameters"]), default=str, skipkeys=True), parse_constant=str
        )
    return facts
