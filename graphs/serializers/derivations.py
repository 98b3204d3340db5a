from typing import Any

from rest_framework import serializers

from graphs.selectors.revisions import Label
from graphs.serializers.common import OrNull
from lineage_core.api.serializers import LinkField


class HowSerializer(serializers.Serializer[Any]):
    transformation = OrNull(source="kind")
    direct = serializers.BooleanField(source="is_direct", help_text="False: it only picks rows.")
    expression = OrNull()
    rule = OrNull()
    masking = serializers.BooleanField(source="masks")


class ColumnEdgeSerializer(serializers.Serializer[Any]):
    source_namespace = serializers.CharField(source="source.namespace")
    source_dataset = serializers.CharField(source="source.name")
    source_column = serializers.CharField()
    column = serializers.CharField()
    how = HowSerializer()


class DerivationSerializer(serializers.Serializer[Any]):
    columns = serializers.ListField(child=serializers.CharField())
    undescribed = serializers.ListField(
        child=serializers.CharField(), help_text="Columns that may come from anything."
    )
    edges = ColumnEdgeSerializer(many=True)


class HistoryQuery(serializers.Serializer[Any]):
    changes_only = serializers.BooleanField(default=False, help_text="The first and the changed.")


class DiffQuery(serializers.Serializer[Any]):
    against = serializers.UUIDField(
        default=None, allow_null=True, help_text="Left out: the last version with a derivation."
    )


class ComparedVersion(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="uid")
    url = LinkField(source="get_absolute_url")
    version = serializers.CharField(source="name")
    written_at = serializers.DateTimeField()
    code_version = OrNull(source="run.code_version")


class RevisionSerializer(serializers.Serializer[Any]):
    version = ComparedVersion()
    against = ComparedVersion(source="earlier", allow_null=True)
    derivation = serializers.ChoiceField([label.value for label in Label], source="label")
    breaking = serializers.IntegerField(help_text="How many of its changes are.")
    sql_changed = serializers.BooleanField(allow_null=True)
    undescribed = serializers.ListField(
        source="derivation.undescribed",
        child=serializers.CharField(),
        allow_null=True,
        help_text="Columns that may have changed unseen.",
    )


class ColumnChangeSerializer(serializers.Serializer[Any]):
    change = serializers.CharField(source="what")
    breaking = serializers.BooleanField()
    source_namespace = OrNull(source="source.table.namespace")
    source_dataset = OrNull(source="source.table.name")
    source_column = OrNull(source="source.name", help_text="Null: the column itself came or went.")
    column = serializers.CharField(source="target.name")
    before = HowSerializer(allow_null=True)
    after = HowSerializer(allow_null=True)


class DiffSerializer(RevisionSerializer):
    changes = ColumnChangeSerializer(many=True)
