"""A version as OpenLineage events, from which the intake makes the same version again."""

from collections.abc import Iterator
from typing import Any

from backtrail._columns.graph import INDIRECT, How
from graphs.analysis.derivations import Derivation
from graphs.analysis.names import Name
from graphs.analysis.portable import Portable
from graphs.analysis.timeline import Status

_PRODUCER = "urn:backtrail"
_SPEC = "https://openlineage.io/spec"
_KINDS = {Status.PUBLISHED: "COMPLETE", Status.UNFINISHED: "RUNNING", Status.FAILED: "FAIL"}
_SCHEMAS = {
    "columnLineage": ("1-2-0/ColumnLineageDatasetFacet", "ColumnLineageDatasetFacet"),
    "extractionError": ("1-1-2/ExtractionErrorRunFacet", "ExtractionErrorRunFacet"),
    "lifecycleStateChange": (
        "1-0-1/LifecycleStateChangeDatasetFacet",
        "LifecycleStateChangeDatasetFacet",
    ),
    "lineage": ("1-0-0/LineageFacet", "LineageDatasetFacet"),
    "schema": ("1-2-0/SchemaDatasetFacet", "SchemaDatasetFacet"),
    "sql": ("1-1-0/SQLJobFacet", "SQLJobFacet"),
    "version": ("1-0-1/DatasetVersionDatasetFacet", "DatasetVersionDatasetFacet"),
}
_PARTIAL = {
    "totalTasks": 1,
    "failedTasks": 1,
    "errors": [{"errorMessage": "Its inputs are not all known."}],
}


def events_of(made: Portable) -> list[dict[str, Any]]:
    last = event_of(made)
    if made.started_at is None:
        return [last]
    bare = Portable(made.dataset, "", made.started_at, job=made.job, run=made.run_id)
    return [event_of(bare, "START"), last]


def event_of(made: Portable, kind: str = "") -> dict[str, Any]:
    """The one that says everything."""
    output = _named(
        made.dataset,
        version=_told(datasetVersion=made.version),
        schema=made.schema and {"fields": [_told(**column) for column in made.schema]},
        lifecycleStateChange=_told(lifecycleStateChange=made.lifecycle),
        **(_lineage(made.derivation) if made.derivation else {}),
    )
    return {
        "eventType": kind or _KINDS[Status(made.status)],
        "eventTime": made.at.isoformat(),
        "producer": _PRODUCER,
        "schemaURL": f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": made.run_id, **_facets(extractionError=made.partial and _PARTIAL)},
        "job": _named(made.writer, sql=_told(query=made.sql)),
        "inputs": list(_inputs(made)),
        "outputs": [output],
    }


def _inputs(made: Portable) -> Iterator[dict[str, Any]]:
    """Beside a named version, a read of what nobody recorded needs a name too, or it is lost."""
    pinned = {dataset for dataset, version in made.inputs if version}
    for dataset, version in made.inputs:
        called = version or ("unrecorded" if dataset in pinned else "")
        yield _named(dataset, version=_told(datasetVersion=called))


def _lineage(derivation: Derivation) -> dict[str, Any]:
    sources: dict[str, list[dict[str, Any]]] = {column: [] for column in derivation.columns}
    for source, field, column, how in derivation.edges:
        told = {**source._asdict(), "field": field, "transformations": list(_steps(how))}
        sources.setdefault(column, []).append(told)
    facets = {"columnLineage": {"fields": {c: {"inputFields": s} for c, s in sources.items()}}}
    if in_part := set(derivation.undescribed):
        # Only explicit lineage can say that a column has further sources: the job itself is one.
        sources |= {name: sources.get(name, []) for name in derivation.undescribed}
        fields = {
            column: {
                "inputs": [each | {"type": "DATASET"} for each in found]
                + [{"type": "JOB"}] * (column in in_part)
            }
            for column, found in sources.items()
        }
        facets["lineage"] = {"fields": fields}
    return facets


def _steps(how: How) -> Iterator[dict[str, Any]]:
    for kind in how.kinds or [""]:
        yield _told(
            type="INDIRECT" if kind in INDIRECT else "DIRECT",
            subtype="" if kind == "indirect" else kind.upper(),
            description=how.expression,
            rule=how.rule,
            masking=how.masks,
        )


def _named(name: Name, **facets: Any) -> dict[str, Any]:
    return name._asdict() | _facets(**facets)


def _facets(**given: Any) -> dict[str, Any]:
    def signed(name: str, facet: dict[str, Any]) -> dict[str, Any]:
        file, definition = _SCHEMAS[name]
        address = f"{_SPEC}/facets/{file}.json#/$defs/{definition}"
        return {"_producer": _PRODUCER, "_schemaURL": address, **facet}

    return _told(facets={name: signed(name, facet) for name, facet in given.items() if facet})


def _told(**fields: object) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
