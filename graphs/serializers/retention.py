from typing import Any

from rest_framework import serializers

from graphs.selectors.needs import Why
from graphs.selectors.retention import DryRun, Entry, Part
from graphs.selectors.usage import Storage, Usage
from lineage_core import limits
from lineage_core.api.serializers import LinkField
from lineage_core.models import Work


class DaysField(serializers.IntegerField):
    """A form sends a blank for "for ever"."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=1, max_value=limits.RETENTION_DAYS, allow_null=True, **kwargs)

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return super().validate_empty_values(None if data == "" else data)


class RetentionDays(serializers.Serializer[Any]):
    rows_days = DaysField(help_text="For rows and links. Null: for ever.")
    history_days = DaysField(help_text="For events, SQL and traces. Null: for ever.")


class TrialDays(serializers.Serializer[Any]):
    rows_days = DaysField(required=False, help_text="To try in place of that pipeline's own.")
    history_days = DaysField(required=False, help_text="Likewise.")


class DryRunQuery(TrialDays):
    job_id = serializers.UUIDField(required=False, help_text="Only this pipeline's share.")

    def validate(self, asked: dict[str, Any]) -> dict[str, Any]:
        if asked and "job_id" not in asked:
            raise serializers.ValidationError("To try days out, name the pipeline by its job_id.")
        return asked


class RetentionSerializer(RetentionDays):
    job_id = serializers.UUIDField()
    namespace = serializers.CharField(source="job.namespace")
    pipeline = serializers.CharField(source="job.name")
    url = LinkField()


class BytesSerializer(serializers.Serializer[Any]):
    rows = serializers.IntegerField()
    links = serializers.IntegerField()
    caches = serializers.IntegerField()
    events = serializers.IntegerField()
    history = serializers.IntegerField(help_text="SQL, stack traces, passed tests and traces.")
    total = serializers.IntegerField()


class UsageSerializer(serializers.Serializer[Usage]):
    retention = RetentionSerializer(source="policy")
    runs = serializers.IntegerField()
    bytes = BytesSerializer()


class AppliedSerializer(serializers.Serializer[Work]):
    status = serializers.CharField()
    finished_at = serializers.DateTimeField(allow_null=True)
    error = serializers.JSONField()


class StorageFacts(serializers.Serializer[Storage]):
    summary = serializers.CharField()
    bytes = BytesSerializer()
    measured_at = serializers.DateTimeField(help_text="Of a large record, it may be long past.")
    last_applied = AppliedSerializer(allow_null=True)


class StoragePage(StorageFacts):
    """Describes the answer, which is a list with these facts beside it."""

    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    results = UsageSerializer(many=True)


class KeptSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(source="why", help_text=f"One of: {', '.join(Why)}.")
    message = serializers.CharField(source="text")


class OldRunSerializer(serializers.Serializer[Entry]):
    run_id = serializers.CharField(source="uid")
    job = serializers.CharField()
    run = serializers.CharField(source="name")
    at = serializers.DateTimeField()
    part = serializers.CharField(help_text=f"{' or '.join(Part)}.")
    kept = KeptSerializer(source="need", allow_null=True, help_text="Null: it would be removed.")


class DryRunFacts(serializers.Serializer[DryRun]):
    summary = serializers.CharField()
    bytes_freed = BytesSerializer(source="bytes")


class DryRunPage(DryRunFacts):
    """Describes the answer, which is a list with these facts beside it."""

    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    results = OldRunSerializer(many=True)
