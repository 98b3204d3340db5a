from typing import Any

from drf_spectacular.utils import inline_serializer
from rest_framework import serializers


class GapSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    message = serializers.CharField()


def page_with_gaps(
    name: str, item: type[serializers.Serializer[Any]]
) -> serializers.Serializer[Any]:
    """Describes a list that says why it may not be all there is."""
    fields: dict[str, serializers.Field[Any, Any, Any, Any]] = {
        "count": serializers.IntegerField(),
        "next": serializers.URLField(allow_null=True),
        "results": item(many=True),
        "gaps": GapSerializer(many=True),
    }
    return inline_serializer(name, fields)
