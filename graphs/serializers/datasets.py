from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from graphs.models import Criticality, Dataset
from graphs.selectors import datasets
from graphs.selectors.profiles import Profile
from graphs.serializers.common import (
    DatasetName,
    Listing,
    NamedDataset,
    OrNull,
    OwnerFields,
)
from lineage_core.api.serializers import LinkField, LongNameField, WebAddressField


class DatasetQuery(Listing):
    dataset = LongNameField(default="", allow_blank=True)


class DatasetSettings(serializers.Serializer[Any]):
    """A blank gives the last word back to the pipelines."""

    kind = serializers.ChoiceField(Dataset.Kind.choices, required=False, allow_blank=True)
    type = serializers.ChoiceField(Dataset.Type.choices, required=False, allow_blank=True)
    criticality = serializers.ChoiceField(Criticality.choices, required=False, allow_blank=True)
    writes = serializers.ChoiceField(Dataset.Writes.choices, required=False, allow_blank=True)
    documentation_url = WebAddressField(required=False)
    runbook_url = WebAddressField(required=False)
    dashboard_url = WebAddressField(required=False)


class DatasetSerializer(OwnerFields):
    id = serializers.UUIDField(source="asked_for.pk")
    url = LinkField(source="dataset.get_absolute_url")
    namespace = serializers.CharField(source="asked_for.namespace")
    dataset = serializers.CharField(source="asked_for.name")
    aliases = NamedDataset(many=True)
    kind = serializers.CharField()
    type = OrNull()
    criticality = serializers.CharField()
    served = serializers.BooleanField()
    written_at = serializers.DateTimeField(allow_null=True)
    suspect = OrNull(source="suspicion", help_text="What a reader would meet: certain or possible.")


class ColumnSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    type = OrNull()
    description = OrNull()


class AssertionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    column = OrNull()
    outcome = serializers.CharField()
    severity = OrNull()
    expected = OrNull()
    actual = OrNull()
    run_id = serializers.CharField(source="run.uid")


class DatasetDetailSerializer(DatasetSerializer):
    description = OrNull(source="stated.description")
    tags = serializers.ListField(
        source="stated.tags", allow_null=True, child=serializers.DictField()
    )
    schema = ColumnSerializer(many=True, allow_null=True)
    settings = DatasetSettings()
    overdue = serializers.SerializerMethodField()
    assertions = serializers.SerializerMethodField()

    def get_overdue(self, profile: Profile) -> bool | None:
        return profile.overdue if profile.dataset.due_at else None

    @extend_schema_field(AssertionSerializer(many=True))
    def get_assertions(self, profile: Profile) -> Any:
        return AssertionSerializer(datasets.newest_assertions(profile.dataset), many=True).data


class AliasRequest(serializers.Serializer[Any]):
    dataset = DatasetName()
    same_as = DatasetName(help_text="The name to show.")
    same = serializers.BooleanField(default=True, help_text="False undoes or rules out an alias.")


class NamePair(serializers.Serializer[Any]):
    dataset = NamedDataset()
    same_as = NamedDataset()


class AliasSerializer(NamePair):
    origin = serializers.CharField()
    undone = serializers.BooleanField()
    joined = serializers.BooleanField()


class SuggestionSerializer(NamePair):
    reason = serializers.CharField()
