from typing import Any

from rest_framework import serializers

from graphs.serializers.common import OrNull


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
