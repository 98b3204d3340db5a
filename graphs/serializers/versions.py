from datetime import datetime
from typing import Any

from rest_framework import serializers

from graphs.models import Dataset
from graphs.selectors.erasures import erased_at
from graphs.selectors.versions import Described
from graphs.serializers.common import DatasetName, OrNull, VersionName
from graphs.serializers.datasets import ColumnSerializer
from graphs.serializers.derivations import DerivationSerializer, HowSerializer
from graphs.serializers.gaps import GapSerializer
from lineage_core import limits
from lineage_core.api.serializers import InstantField, LinkField, LongNameField, NameField


class VersionSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="version.uid")
    url = LinkField(source="version.get_absolute_url")
    namespace = serializers.CharField(source="version.dataset.namespace")
    dataset = serializers.CharField(source="version.dataset.name")
    version = serializers.CharField(source="version.name")
    run_id = serializers.CharField(source="version.run.uid")
    status = serializers.CharField(source="version.status")
    written_at = serializers.DateTimeField(source="version.written_at")
    mode = OrNull(source="version.mode", help_text="Null: a replacement is assumed.")
    mode_evidence = OrNull(source="version.mode_evidence")
    partitions = serializers.ListField(source="version.partitions", child=serializers.DictField())
    fingerprint = OrNull()
    rows = serializers.IntegerField(source="row_count", allow_null=True)
    bytes = serializers.IntegerField(source="version.byte_count", allow_null=True)
    rows_expired_at = serializers.DateTimeField(allow_null=True)
    contract_version = OrNull()
    corrects = OrNull()
    silent_mutation = serializers.BooleanField()
    written_again = serializers.BooleanField()
    suspect = OrNull(source="suspicion")


class VersionDetailSerializer(VersionSerializer):
    schema = ColumnSerializer(source="version.schema.content", many=True, allow_null=True)
    code_version = OrNull(source="version.run.code_version")
    derivation = DerivationSerializer(allow_null=True)
    erased_at = serializers.SerializerMethodField()

    def get_erased_at(self, found: Described) -> datetime | None:
        return erased_at(found.version)


class ArtifactRequest(DatasetName):
    version = NameField()
    sha256 = serializers.RegexField(
        r"\A[0-9a-fA-F]{64}\Z", error_messages={"invalid": "It must be 64 hexadecimal digits."}
    )
    run_id = NameField(required=False, allow_blank=True, help_text="The run that wrote it.")
    written_at = InstantField(required=False)
    type = serializers.ChoiceField(Dataset.Type.choices, required=False, allow_blank=True)
    contract_version = NameField(required=False, allow_blank=True)
    corrects = NameField(required=False, allow_blank=True)
    inputs = serializers.ListField(child=VersionName(), default=list, max_length=100)


class EdgeRequest(serializers.Serializer[Any]):
    source = VersionName()  # type: ignore[assignment]
    target = VersionName()


class WalkQuery(DatasetName):
    version = LongNameField(required=False, help_text="Left out: today's graph of datasets.")
    depth = serializers.IntegerField(required=False, min_value=1, max_value=limits.STEPS_PER_WALK)
    ranked = serializers.BooleanField(default=False, help_text="The most critical first.")
    column = LongNameField(required=False, allow_blank=True, help_text="Follow only its edges.")


class ImpactQuery(WalkQuery):
    ranked = serializers.BooleanField(default=True)


class StopName(serializers.Serializer[Any]):
    namespace = serializers.CharField()
    dataset = serializers.CharField(source="name")
    column = OrNull()
    version = serializers.CharField(source="version.name", allow_null=True)
    run_id = serializers.CharField(source="version.run_id", allow_null=True)


class StopSerializer(StopName):
    status = serializers.CharField(source="version.status", allow_null=True)
    depth = serializers.IntegerField()
    certainty = serializers.CharField()
    evidence = serializers.CharField()
    via = StopName(help_text="The stop before this one, on the path that explains it.")
    how = HowSerializer(allow_null=True, help_text="Of the column edge from there.")
    owner = serializers.CharField(source="profile.owner.team", allow_null=True)
    type = OrNull(source="profile.type")
    criticality = serializers.CharField(source="profile.criticality")


class WalkFacts(serializers.Serializer[Any]):
    acyclic = serializers.BooleanField(source="reached.acyclic")
    complete = serializers.BooleanField(help_text="False: there may be more than is listed.")
    root_sources = StopName(many=True)
    orphan_roots = StopName(many=True)
    partly_known = StopName(many=True)


class ColumnWalkFacts(WalkFacts):
    known_column = serializers.BooleanField(required=False, source="knows_its_column")
    unknown = StopName(
        many=True, required=False, help_text="Tables beyond which column lineage is missing."
    )


class WalkSerializer(ColumnWalkFacts):
    """Describes the answer, which is a list with these facts beside it."""

    gaps = GapSerializer(many=True, help_text="What has come in, and is not in the graph.")
    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    results = StopSerializer(many=True)
