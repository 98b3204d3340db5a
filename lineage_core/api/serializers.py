from typing import Any

from rest_framework import serializers

from lineage_core import limits
from lineage_core.models import Work
from lineage_core.pages import absolute_url


class NameField(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=limits.NAME_LENGTH, **kwargs)


class LinkField(serializers.URLField):
    """The whole address of an object's page."""

    def __init__(self) -> None:
        super().__init__(source="get_absolute_url", read_only=True)

    def to_representation(self, path: str) -> str:
        return absolute_url(path, self.context.get("request"))


class ProgressSerializer(serializers.Serializer[Work]):
    step = serializers.CharField()
    fraction = serializers.FloatField()
    stalled = serializers.BooleanField(source="is_stalled")


class BackgroundSerializer(serializers.Serializer[Any]):
    """The fields of anything that a worker finishes later."""

    id = serializers.UUIDField()
    status = serializers.ChoiceField(Work.Status.choices, source="work.status")
    progress = ProgressSerializer(source="work")
    error = serializers.JSONField(source="work.error")
