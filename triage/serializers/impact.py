from typing import Any

from rest_framework import serializers

from graphs.serializers.common import DatasetName, OrNull
from lineage_core.api.serializers import LongNameField
from triage.results import Group
from triage.selectors.impact import Affected
from triage.serializers.incidents import ColumnsField


class VersionRefSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="uid")
    version = serializers.CharField(source="name")
    written_at = serializers.DateTimeField()


class SuspectName(serializers.Serializer[Any]):
    namespace = serializers.CharField(source="dataset.namespace")
    dataset = serializers.CharField(source="dataset.name")
    version = serializers.CharField(source="version.name", allow_null=True)
    certainty = serializers.CharField(source="mark.certainty")
    evidence = serializers.CharField(source="mark.evidence")


class SuspectSerializer(SuspectName):
    run_id = serializers.CharField(source="version.run_id", allow_null=True)
    depth = serializers.IntegerField(source="mark.depth")
    columns = ColumnsField(source="mark.columns", help_text="Empty: any of them may be wrong.")
    lasts = OrNull(source="mark.lasts", help_text="Null once it is replaced.")


class AffectedSerializer(serializers.Serializer[Affected]):
    namespace = serializers.CharField(source="profile.dataset.namespace")
    dataset = serializers.CharField(source="profile.dataset.name")
    state = serializers.ChoiceField(["suspect", "replaced", "downstream"])
    bad = serializers.BooleanField(source="is_bad")
    certainty = OrNull()
    columns = ColumnsField()
    type = OrNull(source="profile.type")
    criticality = serializers.CharField(source="profile.criticality")
    served = serializers.BooleanField(source="profile.served")
    owner = serializers.CharField(source="profile.owner.team", allow_null=True)
    nearest_owner = serializers.DictField(source="nearest", allow_null=True)
    contacts = serializers.CharField(source="team.contacts", allow_null=True)
    last_good = VersionRefSerializer(allow_null=True)
    pause = serializers.CharField(source="held.state", allow_null=True)
    path = SuspectName(many=True)


class ServedSerializer(serializers.Serializer[Any]):
    namespace = serializers.CharField()
    dataset = serializers.CharField()
    version = serializers.CharField()
    pipeline = serializers.CharField()
    run = serializers.CharField()
    stage = serializers.CharField()
    groups = serializers.SerializerMethodField()

    def get_groups(self, output: dict[str, list[Group]]) -> list[Group]:
        return output["groups"]


class ChangeSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField(source="change.at")
    namespace = serializers.CharField(source="dataset.namespace")
    dataset = serializers.CharField(source="dataset.name")
    steps = serializers.IntegerField(help_text="Upstream of the bad dataset.")
    kind = serializers.CharField(source="change.kind")
    text = serializers.CharField(source="change.text")
    run_id = serializers.CharField(source="change.run", allow_null=True)


class SuspicionQuery(DatasetName):
    version = LongNameField(default="", help_text="Left out: what a reader meets now.")


class SuspicionSerializer(serializers.Serializer[Any]):
    known = serializers.BooleanField(source="found.known")
    suspect = OrNull(source="found.certainty", help_text="certain, possible or null.")
    incidents = serializers.ListField(source="found.incidents", child=serializers.IntegerField())
    last_good = VersionRefSerializer(source="found.last_good", allow_null=True)
    settled = serializers.BooleanField(help_text="False while a mark may still be on its way.")
