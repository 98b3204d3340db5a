from typing import Any

from rest_framework import serializers

from graphs.analysis.claims import Level
from lineage_core.api.serializers import LongNameField, NameField


class Search(serializers.Serializer[Any]):
    q = serializers.CharField(default="", allow_blank=True, max_length=2_000)


class Listing(Search):
    namespace = LongNameField(default="", allow_blank=True)
    everything = serializers.BooleanField(
        default=False, help_text="Also aliases, and dbt's statements and test outputs."
    )


class DatasetName(serializers.Serializer[Any]):
    namespace = LongNameField()
    dataset = LongNameField()


class VersionName(DatasetName):
    version = LongNameField(help_text="Its name, or the id of the run that wrote it.")


class NamedDataset(serializers.Serializer[Any]):
    namespace = serializers.CharField()
    dataset = serializers.CharField(source="name")


class OwnerFields(serializers.Serializer[Any]):
    owner = NameField(source="owner.team", allow_null=True)
    owner_by = serializers.ChoiceField(
        [level.value for level in Level], source="owner.level", allow_null=True
    )


class OrNull(serializers.CharField):
    """The models keep "" for what is not known, and the API says null."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(allow_null=True, **kwargs)

    def to_representation(self, value: str) -> Any:
        return value or None
