from datetime import UTC, datetime
from typing import Any, TypeVar

from django.db.models import Model
from rest_framework import serializers

from lineage_core import limits
from lineage_core.addresses import is_web_address, without_passwords
from lineage_core.models import Work
from lineage_core.pages import absolute_url

M = TypeVar("M", bound=Model)


class NameField(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=limits.NAME_LENGTH, **kwargs)


class LongNameField(serializers.CharField):
    """Of a dataset, job or version. Such a name is opaque, down to its spaces."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=limits.LONG_NAME_LENGTH, trim_whitespace=False, **kwargs)

    def to_internal_value(self, data: Any) -> str:
        return without_passwords(super().to_internal_value(data))


class ByName(serializers.SlugRelatedField[M]):
    """What is given is checked as a name before it reaches a query."""

    def to_internal_value(self, data: Any) -> M:
        return super().to_internal_value(NameField(trim_whitespace=False).run_validation(data))


class TextField(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=limits.TEXT_LENGTH, **kwargs)


class CountField(serializers.IntegerField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=limits.COUNT, **kwargs)


class InstantField(serializers.CharField):
    def to_internal_value(self, data: Any) -> Any:
        text = super().to_internal_value(data)
        try:
            moment = datetime.fromisoformat(text.upper())
            if moment.tzinfo is None:
                raise serializers.ValidationError(f"{text!r} needs an offset, such as Z or +01:00.")
            return moment.astimezone(UTC)
        except (ValueError, OverflowError):
            problem = f"{text[:80]!r} is not a time like 2026-03-08T02:00:00Z."
            raise serializers.ValidationError(problem) from None


class WebAddressField(serializers.CharField):
    """Django's URL validator refuses a host with no dot, and internal tools often have none."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=limits.LONG_NAME_LENGTH, allow_blank=True, **kwargs)

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        if not is_web_address(text):
            raise serializers.ValidationError("It must start with https:// or http://.")
        return without_passwords(text)


class LinkField(serializers.URLField):
    """The whole address of an object's page."""

    def __init__(self, source: str = "get_absolute_url", **kwargs: Any) -> None:
        super().__init__(source=source, read_only=True, **kwargs)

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
