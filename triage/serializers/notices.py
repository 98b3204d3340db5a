from typing import Any

from rest_framework import serializers

from lineage_core.api.serializers import LinkField, TextField
from triage.models import Policy, Trace
from triage.selectors.notices import Entry
from triage.serializers.inquiries import ReferencesField
from triage.wording.traces import summary


class OffValueSerializer(serializers.Serializer[Trace]):
    trace = serializers.UUIDField(source="pk")
    url = LinkField()
    run = serializers.CharField(source="run.name")
    stage = serializers.CharField()
    key = serializers.ListField(child=serializers.CharField())
    against = serializers.CharField()
    value = serializers.FloatField(source="result.value", allow_null=True)
    baseline_value = serializers.FloatField(source="result.baseline_value", allow_null=True)


class NoticeSerializer(serializers.Serializer[Entry]):
    id = serializers.IntegerField(source="notice.pk")
    namespace = serializers.CharField(source="notice.job.namespace")
    pipeline = serializers.CharField(source="notice.job.name")
    opened_at = serializers.DateTimeField(source="notice.opened_at")
    incident = serializers.IntegerField(source="incident.pk", allow_null=True)
    summary = serializers.SerializerMethodField()
    values = OffValueSerializer(source="traces", many=True)

    def get_summary(self, entry: Entry) -> str:
        return summary(entry.traces[0].key, entry.traces[0].result)


class Dismissal(serializers.Serializer[Any]):
    reason = TextField(default="", allow_blank=True)


class PolicySerializer(serializers.Serializer[Policy]):
    on_finding = serializers.ChoiceField(Policy.OnFinding.choices, required=False)
    references = ReferencesField(required=False)
