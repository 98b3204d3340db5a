from typing import Any

from rest_framework import serializers

from graphs.analysis.sensitive import Basis
from graphs.serializers.common import DatasetName, NamedDataset, OrNull
from lineage_core.api.serializers import LinkField, LongNameField, NameField, TextField


class TagRequest(DatasetName):
    column = LongNameField()
    label = NameField(default="", allow_blank=True)  # type: ignore[assignment]


class Ticking(serializers.Serializer[Any]):
    done = serializers.BooleanField(default=True)
    note = TextField(default="", allow_blank=True)


class ColumnAtSerializer(serializers.Serializer[Any]):
    namespace = serializers.CharField(source="dataset.namespace")
    dataset = serializers.CharField(source="dataset.name")
    column = serializers.CharField()


class ColumnTagSerializer(ColumnAtSerializer):
    id = serializers.UUIDField()
    label = serializers.CharField()  # type: ignore[assignment]
    tagged_by = OrNull(help_text="Null: a tags facet.")


class CopySerializer(serializers.Serializer[Any]):
    column = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    basis = serializers.ChoiceField([basis.value for basis in Basis])
    via = ColumnAtSerializer(allow_null=True)


class PurgeSerializer(serializers.Serializer[Any]):
    by = serializers.CharField(source="actor")
    at = serializers.DateTimeField()
    note = OrNull()


class HolderSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="profile.dataset.pk")
    url = LinkField(source="profile.dataset.get_absolute_url")
    namespace = serializers.CharField(source="profile.dataset.namespace")
    dataset = serializers.CharField(source="profile.dataset.name")
    owner = serializers.CharField(source="profile.owner.team", allow_null=True)
    columns = CopySerializer(source="copies", many=True)
    unknown_from = NamedDataset(
        allow_null=True, help_text="Column lineage is missing, so any column may be a copy."
    )
    state = serializers.ChoiceField(["open", "done", "outdated"])
    purge = PurgeSerializer(allow_null=True)


class MaskedSerializer(serializers.Serializer[Any]):
    source = ColumnAtSerializer()  # type: ignore[assignment]
    target = ColumnAtSerializer()
    expression = OrNull()


class ChecklistFacts(serializers.Serializer[Any]):
    summary = serializers.CharField()
    complete = serializers.BooleanField(help_text="False: the walk reached its limit.")
    masked = MaskedSerializer(many=True)


class ChecklistPage(ChecklistFacts):
    """Describes the answer, which is a list with these facts beside it."""

    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    results = HolderSerializer(many=True)
