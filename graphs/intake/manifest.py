"""Reads `run.json`, fills in its defaults, and puts its stages in running order."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

from graphs.analysis.backfills import Exceptions, filled
from graphs.analysis.cells import canonical_key
from graphs.analysis.names import Name, run_id
from graphs.analysis.record import Control, Expectations, Layout
from graphs.intake.errors import BadFile
from graphs.intake.exception_rows import read_exceptions
from graphs.intake.folders import MANIFEST, Folder
from graphs.intake.manifest_columns import column_edges, refuse_too_many_edges
from graphs.intake.manifest_fields import REPORT_FIELDS, RunFields
from graphs.intake.tables.spelling import Spelling
from graphs.intake.text import decode
from graphs.models import Dataset
from graphs.services.drafts import RunFacts, StageFacts, VersionName
from lineage_core import limits
from lineage_core.errors import field_errors
from lineage_core.nesting import TooDeep, check_depth

_PROBLEMS_SHOWN = 5


@dataclass(frozen=True)
class InputEntry:
    source: str | VersionName
    links: str | None
    watermark: str
    is_superset: bool
    reason: str


@dataclass(frozen=True)
class StageEntry:
    facts: StageFacts
    rows: str
    spelling: Spelling
    inputs: list[InputEntry]


@dataclass(frozen=True)
class Manifest:
    facts: RunFacts
    healthy: bool
    stages: list[StageEntry]
    """Upstream first."""
    warnings: list[str]


def read_manifest(folder: Folder) -> Manifest:
    document = _parse(decode(MANIFEST, folder.read(MANIFEST, limits.MANIFEST_BYTES)))
    fields = RunFields(data=document)
    if not fields.is_valid():
        problems = [f"{path}: {text}".lstrip(": ") for path, text in field_errors(fields.errors)]
        raise BadFile(MANIFEST, " ".join(problems[:_PROBLEMS_SHOWN]))
    run = fields.validated_data
    facts = RunFacts(
        namespace=run["namespace"],
        pipeline=run["pipeline"],
        run=run["run"],
        started_at=run.get("started_at"),
        finished_at=run["finished_at"],
        interval_start=run.get("interval", {}).get("start"),
        interval_end=run.get("interval", {}).get("end"),
        code_version=run["code_version"],
        parameters=run["parameters"],
        ran_by=run["ran_by"],
        log_url=run["log_url"],
        report=filled({name: run.get(name) for name in REPORT_FIELDS}),
        exceptions=_exceptions(folder, run["exceptions"]) if "exceptions" in run else None,
    )
    refuse_too_many_edges(run["stages"])
    written = {stage["name"]: _written_by(run, stage).name for stage in run["stages"]}
    stages = _with_siblings_by_name([_stage(run, stage, written) for stage in run["stages"]])
    _refuse_repeats(stages)
    _refuse_unknown_rosters(stages)
    _refuse_stray_parts(stages)
    return Manifest(facts, run["healthy"], _in_order(stages), list(fields.unknown(document))[:20])


def _parse(text: str) -> dict[str, Any]:
    try:
        check_depth(text)
        document = json.loads(text)
    except json.JSONDecodeError as error:
        problem = f"this is not JSON ({error.msg})."
        raise BadFile(MANIFEST, problem, line=error.lineno, column=error.colno) from None
    except (TooDeep, ValueError):
        raise BadFile(MANIFEST, "a value is too large or too deeply nested.") from None
    if not isinstance(document, dict):
        raise BadFile(MANIFEST, "it must hold one JSON object.")
    return document


def _exceptions(folder: Folder, file: str) -> Exceptions:
    return read_exceptions(file, folder.read(file, limits.EXCEPTION_FILE_BYTES))


def _stage(run: dict[str, Any], stage: dict[str, Any], written: dict[str, Name]) -> StageEntry:
    inputs = [
        InputEntry(
            via.get("stage")
            or VersionName(via.get("namespace", run["namespace"]), via["dataset"], via["version"]),
            via.get("links"),
            via["watermark"],
            via["precision"] == "superset",
            via["reason"],
        )
        for via in stage.get("inputs", [])
    ]
    kind = stage.get("type", Dataset.Type.TRANSFORMATION if inputs else Dataset.Type.SOURCE)
    is_source = not inputs and kind == Dataset.Type.SOURCE
    facts = StageFacts(
        name=stage["name"],
        writes=_written_by(run, stage),
        layout=Layout(
            key=tuple(stage["key"]),
            value=stage.get("value"),
            tolerance=stage.get("tolerance"),
            period=stage.get("period"),
            ignore=tuple(sorted(stage["ignore"])),
        ),
        type=str(kind),
        is_copy=is_source and "dataset" in stage and not stage["run_id"],
        names_its_version="version" in stage,
        mode=stage["mode"],
        partition=stage["partition"],
        criticality=stage["criticality"],
        served=stage["served"],
        owner=stage["owner"],
        code_version=stage["code_version"] or run["code_version"],
        openlineage_id=run_id(stage["run_id"]),
        rows_failed=stage.get("rows_failed"),
        contract_version=stage["contract_version"],
        corrects=stage["corrects"],
        expects=Expectations(stage["roster"], tuple(map(_control, stage["controls"]))),
        part_of=stage["part_of"],
        derived=sorted(made["column"] for made in stage["derivation"]),
        column_edges=sorted(column_edges(run, stage, written)),
        sql=stage["sql"],
    )
    spelling = Spelling(*(stage.get(name, run.get(name)) for name in ("dates", "decimal")))
    return StageEntry(facts, stage["rows"], spelling, inputs)


def _written_by(run: dict[str, Any], stage: dict[str, Any]) -> VersionName:
    return VersionName(
        stage.get("namespace", run["namespace"]),
        stage.get("dataset", f"{run['pipeline']}.{stage['name']}"),
        stage.get("version", run["run"]),
    )


def _control(given: dict[str, Any]) -> Control:
    """Its period is spelled as the stage's cells will be."""
    period = canonical_key([given["period"]])[0] if "period" in given else None
    return Control(period, given.get("rows"), given.get("total"))


def _refuse_unknown_rosters(stages: list[StageEntry]) -> None:
    names = {stage.facts.name for stage in stages}
    for facts in (stage.facts for stage in stages if stage.facts.expects.roster):
        if facts.expects.roster not in names - {facts.name}:
            problem = f"the roster of {facts.name!r}, {facts.expects.roster!r}, is no other stage."
            raise BadFile(MANIFEST, problem)


def _refuse_stray_parts(stages: list[StageEntry]) -> None:
    """Intermediate rows stay inside their stage, so that pages can fold them into it."""
    whole_of = {stage.facts.name: stage.facts.part_of for stage in stages}
    for stage in stages:
        name, whole = stage.facts.name, stage.facts.part_of
        if whole and (whole_of.get(whole) != "" or stage.facts.served):
            problem = f"{name!r} is part of {whole!r}, which must be a stage and no part itself."
            raise BadFile(MANIFEST, f"{problem} A part cannot be served.")
        for via in (via for via in stage.inputs if isinstance(via.source, str)):
            if (theirs := whole_of.get(str(via.source))) and theirs != (whole or name):
                problem = f"{name!r} reads {via.source!r}, which is part of {theirs!r}."
                raise BadFile(MANIFEST, problem)


def _with_siblings_by_name(stages: list[StageEntry]) -> list[StageEntry]:
    """An input may give another stage of this run by its dataset and version."""
    writers: dict[object, str] = {
        s.facts.writes: s.facts.name for s in stages if not s.facts.is_copy
    }
    return [
        replace(
            s, inputs=[replace(via, source=writers.get(via.source, via.source)) for via in s.inputs]
        )
        for s in stages
    ]


def _refuse_repeats(stages: list[StageEntry]) -> None:
    if name := _repeated(stage.facts.name for stage in stages):
        raise BadFile(MANIFEST, f"two stages are named {name!r}.")
    if writes := _repeated(stage.facts.writes for stage in stages if not stage.facts.is_copy):
        raise BadFile(MANIFEST, f"two stages write {writes}.")
    for stage in stages:
        if source := _repeated(via.source for via in stage.inputs):
            problem = f"stage {stage.facts.name!r} lists the input {source} twice."
            raise BadFile(MANIFEST, f"{problem} Put all of its links in one file.")


def _repeated(items: Iterable[Hashable]) -> Hashable | None:
    return next((item for item, count in Counter(items).items() if count > 1), None)


def _in_order(stages: list[StageEntry]) -> list[StageEntry]:
    by_name = {stage.facts.name: stage for stage in stages}
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(by_name, ()))
    for name, stage in by_name.items():
        for source in (via.source for via in stage.inputs if isinstance(via.source, str)):
            if source not in by_name:
                raise BadFile(MANIFEST, f"stage {name!r} reads {source!r}, which is not a stage.")
            sorter.add(name, source)
    try:
        return [by_name[name] for name in sorter.static_order()]
    except CycleError as error:
        raise BadFile(MANIFEST, f"the stages form a cycle: {' -> '.join(error.args[1])}.") from None
