from typing import Any

from rest_framework import serializers

from graphs.serializers.common import DatasetName, NamedDataset
from lineage_core import limits
from lineage_core.api.serializers import LinkField, NameField, TextField
from triage.serializers.incidents import Reason
from triage.serializers.quotes import Quoting


def _datasets(child: DatasetName, **options: Any) -> serializers.ListField:
    most = limits.DATASETS_PER_REQUEST
    options["error_messages"] = {"empty": "Choose at least one."}
    return serializers.ListField(child=child, allow_empty=False, max_length=most, **options)


class Resuming(Reason):
    datasets = _datasets(DatasetName(), required=False, allow_null=True, help_text="Left out: all.")


class Pausing(Resuming):
    notify = serializers.BooleanField(default=False, help_text="Also tell the owners.")


class Changed(serializers.Serializer[Any]):
    datasets = NamedDataset(many=True, help_text="Those that this request changed.")


class PreviewSerializer(serializers.Serializer[Any]):
    namespace = serializers.CharField(source="affected.profile.dataset.namespace")
    dataset = serializers.CharField(source="affected.profile.dataset.name")
    job = serializers.CharField(source="affected.profile.writer", allow_null=True)
    team = serializers.CharField(source="affected.team", allow_null=True)
    criticality = serializers.CharField(source="affected.profile.criticality")
    outlook = serializers.CharField(help_text="The state that its pause would start in.")


class HeldSerializer(serializers.Serializer[Any]):
    incident = serializers.IntegerField(source="pause.incident_id")
    namespace = serializers.CharField(source="pause.dataset.namespace")
    dataset = serializers.CharField(source="pause.dataset.name")
    state = serializers.CharField()
    reason = Quoting("pause.incident_id", source="pause.reason")
    by = serializers.CharField(source="pause.actor")
    since = serializers.DateTimeField(source="pause.paused_at")
    seen_at = serializers.DateTimeField(source="pause.seen_at", allow_null=True)
    published_anyway = serializers.ListField(source="in_spite", child=serializers.UUIDField())


class Asked(DatasetName):
    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        only_read = serializers.BooleanField(
            default=False, help_text="The caller does not write it."
        )
        return super().get_fields() | {"read_only": only_read}  # The name is taken on the class.


class GateRequest(serializers.Serializer[Any]):
    datasets = _datasets(Asked())
    passes = serializers.ListField(child=NameField(), default=list, max_length=100)
    override = TextField(default="", help_text="Why it must publish although it is paused.")
    log_only = serializers.BooleanField(default=False, help_text="The caller will not obey.")


class BarrierSerializer(serializers.Serializer[Any]):
    incident = serializers.IntegerField(source="pause.incident_id")
    title = Quoting("pause.incident_id", source="pause.incident.title")
    url = LinkField(source="pause.incident.get_absolute_url")
    reason = Quoting("pause.incident_id", source="pause.reason")
    by = serializers.CharField(source="pause.actor")
    since = serializers.DateTimeField(source="pause.paused_at")
    let_through = serializers.ChoiceField(["pass", "override"], allow_null=True)


class GateAnswer(serializers.Serializer[Any]):
    namespace = serializers.CharField(source="name.namespace")
    dataset = serializers.CharField(source="name.name")
    open = serializers.BooleanField()
    known = serializers.BooleanField()
    incidents = serializers.ListField(child=serializers.IntegerField())
    pauses = BarrierSerializer(source="barriers", many=True)


class GateAnswers(serializers.Serializer[Any]):
    results = GateAnswer(many=True)
