import csv
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from graphs.models import Holding
from lineage_core import limits
from lineage_core.api.serializers import LinkField, LongNameField, NameField, ProgressSerializer
from triage.selectors.erasures import Report

_STATES = ["searching", "previewed", "erasing", "erased", "failed"]


@extend_schema_field({"type": "array", "items": {"type": "string"}})
class ValuesField(serializers.ListField):
    """Also takes text: a value on each line, or one line of CSV."""

    child = serializers.CharField(
        allow_blank=True, trim_whitespace=False, max_length=limits.KEY_BYTES
    )

    def to_internal_value(self, data: Any) -> list[str]:
        if isinstance(data, str):
            data = _typed(data)
        if isinstance(data, list) and len(data) > limits.VALUES_PER_ERASURE:
            raise serializers.ValidationError(f"Give at most {limits.VALUES_PER_ERASURE:,}.")
        return super().to_internal_value(data)


def _typed(text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) != 1:
        return lines
    separator = next((each for each in "\t;" if each in lines[0]), ",")
    try:
        [cells] = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    except csv.Error:
        raise serializers.ValidationError("Cannot split this line: put one on each.") from None
    return [cell.strip() for cell in cells]


class ErasureRequest(serializers.Serializer[Any]):
    reference = NameField(help_text="Of the request, such as a ticket. It is kept for good.")
    column = LongNameField()
    values = ValuesField()
    namespace = LongNameField(default="", allow_blank=True)
    pipeline = LongNameField(default="", allow_blank=True)
    dataset = LongNameField(default="", allow_blank=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if bool(attrs["namespace"]) != bool(attrs["pipeline"]) + bool(attrs["dataset"]):
            raise serializers.ValidationError(
                "To narrow it, give a namespace and either a pipeline or a dataset."
            )
        return attrs


class ErasureSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    url = LinkField()
    state = serializers.ChoiceField(_STATES)
    reference = serializers.CharField()
    column = serializers.CharField()
    value_count = serializers.IntegerField()
    namespace = serializers.CharField(source="scope.namespace", allow_null=True)
    pipeline = serializers.CharField(source="pipeline.name", allow_null=True)
    dataset = serializers.CharField(source="dataset.name", allow_null=True)
    asked_by = serializers.CharField()
    asked_at = serializers.DateTimeField()
    erased_at = serializers.DateTimeField(allow_null=True)
    progress = ProgressSerializer(source="work")
    error = serializers.JSONField(source="work.error")


class ErasureDetailSerializer(ErasureSerializer):
    summary = serializers.CharField(source="report.summary")
    rows = serializers.IntegerField(source="report.rows")
    versions = serializers.IntegerField(source="report.versions")
    exception_rows = serializers.IntegerField(source="also.exception_rows", default=0)
    traces = serializers.IntegerField(source="also.traces", default=0, help_text="Redacted.")
    unmatched = serializers.ListField(
        source="report.unmatched",
        child=serializers.CharField(),
        allow_null=True,
        help_text="The values that no row holds. Null once the values are forgotten.",
    )
    values_stay_in = serializers.ListField(
        source="report.keyed",
        child=serializers.CharField(),
        help_text="The datasets whose keys or periods hold a value.",
    )
    recorded_since = serializers.IntegerField(
        source="report.recorded_since", help_text="Later versions that may hold the cells."
    )
    stays = serializers.ListField(source="report.stays", child=serializers.CharField())

    def to_representation(self, instance: Any) -> dict[str, Any]:
        instance.report = Report(instance)
        return super().to_representation(instance)


class HoldingSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="version.uid")
    namespace = serializers.CharField(source="version.dataset.namespace")
    dataset = serializers.CharField(source="version.dataset.name")
    version = serializers.CharField(source="version.name")
    basis = serializers.ChoiceField(Holding.Basis.choices)
    rows = serializers.IntegerField(allow_null=True)
    stays = serializers.BooleanField(help_text="These rows are only listed.")
    erased_at = serializers.DateTimeField(allow_null=True)
