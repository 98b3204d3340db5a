"""What a run's events say of it as a backfill or migration."""

from typing import Any, NamedTuple

from graphs.analysis.backfills import Report, filled
from graphs.intake.loose import Loose
from graphs.intake.manifest_fields import ReportFields
from graphs.intake.openlineage.accumulate import Accumulated
from graphs.models import Document, Run, Version
from lineage_core.errors import field_errors

_FIELDS = {
    "kind": "kind",
    "mapping": "mapping",
    "validation": "validation",
    "validationNote": "validation_note",
    "sourceChecksum": "source_checksum",
    "targetChecksum": "target_checksum",
    "exceptionCount": "exception_count",
}


class Reported(NamedTuple):
    fields: dict[str, Any] | None
    """None if they say nothing of it."""
    warnings: list[str]


def report_in(told: Accumulated, dag_run: Loose) -> Reported:
    """Each field has its own last word, so an event that ends a run need not repeat its kind."""
    given = {
        name: value.value
        for event in told.events
        for name, value in Loose(event.run_facets)["backtrail"].items()
        if name in _FIELDS
    }
    fields, warnings = dict[str, Any](), []
    if dag_run["run_type"].word == "BACKFILL":
        fields["kind"] = Run.Kind.BACKFILL.value
    for name, value in sorted(given.items()):
        checked = ReportFields(data={_FIELDS[name]: value})
        if checked.is_valid():
            fields |= filled(checked.validated_data)
        else:
            _, problem = next(field_errors(checked.errors))
            warnings.append(f"The backtrail facet's {name} was not read. {problem}")
    return Reported(fields if fields or given else None, warnings)


def derive_from_mapping(told: Accumulated, versions: list[Version], reported: Reported) -> None:
    """A mapping names no dataset, so it is lineage only between one input and one output."""
    if reported.fields and len(told.inputs) == len(versions) == 1 and not versions[0].derivation:
        [source], [version] = told.inputs, versions
        schema = [column["name"] for column in version.schema.content] if version.schema else []
        version.derivation = Document.of(Report(**reported.fields).derivation(source, schema))
