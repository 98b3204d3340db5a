from typing import Any

from rest_framework import serializers

from graphs.serializers.common import OrNull
from lineage_core.api.serializers import LongNameField


class EventQuery(serializers.Serializer[Any]):
    run_id = LongNameField(default="", allow_blank=True)


class EventSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="digest")
    kind = serializers.CharField()
    subject = serializers.CharField()
    run_id = OrNull()
    at = serializers.DateTimeField()
    received_at = serializers.DateTimeField()
    sender = serializers.CharField()
    state = serializers.CharField()


class RejectionSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField()
    sender = serializers.CharField()
    reason = serializers.CharField()
    excerpt = serializers.CharField()


class ReceiptSerializer(serializers.Serializer[Any]):
    new = serializers.BooleanField(help_text="False if this very event was already stored.")


class BatchSummary(serializers.Serializer[Any]):
    received = serializers.IntegerField()
    successful = serializers.IntegerField()
    failed = serializers.IntegerField()
    retriable = serializers.IntegerField(default=0)
    non_retriable = serializers.IntegerField(source="failed")


class FailedEvent(serializers.Serializer[Any]):
    index = serializers.IntegerField()
    reason = serializers.CharField()
    retriable = serializers.BooleanField(default=False)


class BatchReceiptSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField(["success", "partial_success"])
    summary = BatchSummary()
    failed_events = FailedEvent(many=True)
