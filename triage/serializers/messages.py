from typing import Any

from rest_framework import serializers

from graphs.serializers.common import OrNull
from lineage_core import limits
from lineage_core.api.serializers import NameField, TextField
from triage.serializers.quotes import Quoting


class Telling(serializers.Serializer[Any]):
    note = TextField(default="", allow_blank=True)


class DestinationSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    url = serializers.CharField(write_only=True, max_length=limits.LONG_NAME_LENGTH)
    label = NameField(default="", allow_blank=True)  # type: ignore[assignment]


class NewWebhook(DestinationSerializer):
    secret = serializers.CharField(read_only=True, help_text="It is not shown again.")


class DeliverySerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    created_at = serializers.DateTimeField()
    state = serializers.CharField()
    attempts = serializers.IntegerField()
    error = OrNull()


class MessageSerializer(DeliverySerializer):
    team = serializers.CharField()
    title = Quoting("incident_id")
    body = Quoting("incident_id")
    reached = serializers.ListField(source="labels", child=serializers.CharField())
    instead_of = serializers.CharField(source="instead_of.team", allow_null=True)


class CallSerializer(DeliverySerializer):
    incident = serializers.IntegerField(source="incident_id")
    type = serializers.CharField(source="payload.type")
