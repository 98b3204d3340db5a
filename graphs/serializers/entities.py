from typing import Any

from rest_framework import serializers

from graphs.models.entities import EntityName
from graphs.selectors.projections import State
from graphs.serializers.common import OrNull
from lineage_core import limits
from lineage_core.api.serializers import CountField, InstantField, LinkField, NameField
from lineage_core.errors import BacktrailError, TooLarge, field_errors
from lineage_core.nesting import parse_body

_EXACT_FLOATS = 2**53
_EVENT_NAMES = 200


class IdField(serializers.CharField):
    """Opaque, down to its spaces. The numbers 42 and 42.0 are the id "42"."""

    def __init__(self, max_length: int = limits.ENTITY_ID_LENGTH, **kwargs: Any) -> None:
        super().__init__(max_length=max_length, trim_whitespace=False, **kwargs)

    def to_internal_value(self, data: Any) -> str:
        if isinstance(data, float):
            if not abs(data) < _EXACT_FLOATS:
                raise serializers.ValidationError("That number has lost digits. Send it as text.")
            data = int(data) if data.is_integer() else data
        text = super().to_internal_value(data)
        if text.isspace() and not self.allow_blank:
            self.fail("blank")
        return text if text.strip() else ""


class Detail(IdField):
    """May be left out, null or blank, which are all the same."""

    def __init__(self, max_length: int = limits.NAME_LENGTH, **kwargs: Any) -> None:
        super().__init__(max_length, default="", allow_blank=True, allow_null=True, **kwargs)

    def run_validation(self, data: Any = serializers.empty) -> str:
        return super().run_validation(data) or ""

    def to_representation(self, value: str) -> Any:
        return value or None


class EntityPath(serializers.Serializer[Any]):
    type = IdField(limits.ENTITY_TYPE_LENGTH)
    id = IdField(source="key", help_text="Text or a number. It comes back as text.")

    def validate_type(self, name: str) -> str:
        if "/" in name:
            raise serializers.ValidationError("A type is one step of a route, so it holds no /.")
        return name


class EntityRef(EntityPath):
    def validate(self, attrs: dict[str, str]) -> EntityName:
        return EntityName(**attrs)


class Timed(serializers.Serializer[Any]):
    at = InstantField(default=None, allow_null=True, help_text="By default, when it arrives.")


class EntityLinkRequest(Timed):
    source = EntityRef(help_text="The upstream end.")  # type: ignore[assignment]
    target = EntityRef()
    relationship = NameField()
    source_version = Detail()
    target_version = Detail()
    transformation = Detail()
    rule_version = Detail()
    run_id = Detail(limits.RUN_ID_LENGTH)
    input_hash = Detail(help_text="Of the source, as it was read.")
    output_hash = Detail(help_text="Of the target, as it was written.")
    correlation_id = Detail(limits.ENTITY_ID_LENGTH)


class EntityEventRequest(Timed):
    id = IdField()
    name = NameField()
    aggregate = EntityRef(default=None, allow_null=True)
    aggregate_version = CountField(default=None, allow_null=True)
    causation_id = Detail(limits.ENTITY_ID_LENGTH)
    correlation_id = Detail(limits.ENTITY_ID_LENGTH)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if (attrs["aggregate"] is None) != (attrs["aggregate_version"] is None):
            raise serializers.ValidationError("Give both aggregate and its version, or neither.")
        return attrs


class ProjectionReport(Timed):
    projection = NameField()
    projection_version = CountField(help_text="Raise it to build the projection anew.")
    event_id = IdField(help_text="The event that it has just applied.")
    aggregate = EntityRef()
    aggregate_version = CountField()
    handles = serializers.ListField(
        child=NameField(),
        default=list,
        max_length=_EVENT_NAMES,
        help_text="The names of the events that it applies. By default, all.",
    )


def batch_in(body: bytes, shape: type[Timed]) -> tuple[list[dict[str, Any]], list[str]]:
    """The items, and the names of any fields in them that are unknown. It stops at a bad item."""
    items = parse_body(body)
    if not isinstance(items, list):
        raise BacktrailError("The body must be a JSON list, even of one item.")
    if len(items) > limits.ENTITY_BATCH_ITEMS:
        raise TooLarge(f"A batch may hold {limits.ENTITY_BATCH_ITEMS:,} items.")
    checker, checked, unknown = shape(), [], set()
    for index, item in enumerate(items):
        try:
            fields = checker.run_validation(item)
        except serializers.ValidationError as error:
            problems = dict(field_errors(error.detail, f"[{index}]"))
            message = " ".join(f"{path}: {text}" for path, text in problems.items())
            raise BacktrailError(message, fields=problems) from None
        checked.append(fields)
        unknown |= item.keys() - checker.fields.keys()
    return checked, [ascii(name[:80])[1:-1] for name in sorted(unknown)[:20]]


class EntityReceipt(serializers.Serializer[Any]):
    received = serializers.IntegerField()
    new = serializers.IntegerField(help_text="The rest changed nothing.")
    ignored_fields = serializers.ListField(child=serializers.CharField())


class EntityQuery(serializers.Serializer[Any]):
    id = Detail(limits.LONG_NAME_LENGTH, help_text="Of an entity of any type.")
    correlation_id = Detail(limits.ENTITY_ID_LENGTH)


class EntitySerializer(EntityRef):
    url = LinkField()


class EntityWalkQuery(serializers.Serializer[Any]):
    depth = serializers.IntegerField(required=False, min_value=1, max_value=limits.LINKS_PER_WALK)
    as_of = CountField(required=False, help_text="Set by `next`, so that pages do not shift.")


class EntityStop(EntityRef):
    depth = serializers.IntegerField()


class EntityWalkSerializer(serializers.Serializer[Any]):
    """Describes the answer."""

    complete = serializers.BooleanField(help_text="False: there is more than is counted.")
    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    results = EntityStop(many=True)


class EntityStepSerializer(EntityLinkRequest):
    at = serializers.DateTimeField()  # type: ignore[assignment]
    sender = serializers.CharField()
    run_url = LinkField(source="run.get_absolute_url", allow_null=True)
    hash_matches = serializers.BooleanField(
        allow_null=True, help_text="Whether `input_hash` is an earlier step's `output_hash`."
    )


class EntityEventSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="entity.key")
    name = serializers.CharField()
    aggregate_version = serializers.IntegerField()
    causation_id = OrNull()
    correlation_id = OrNull()
    at = serializers.DateTimeField()


class MissedEvent(serializers.Serializer[Any]):
    id = serializers.CharField()
    name = serializers.CharField()
    aggregate_version = serializers.IntegerField()
    at = serializers.DateTimeField()


class CheckpointSerializer(serializers.Serializer[Any]):
    event_id = serializers.CharField()
    aggregate_version = serializers.IntegerField()
    projection_version = serializers.IntegerField()
    at = serializers.DateTimeField()


class ProjectionStanding(serializers.Serializer[Any]):
    projection = serializers.CharField()
    state = serializers.ChoiceField([state.value for state in State])
    summary = serializers.CharField(source="*")
    applied = CheckpointSerializer(source="checkpoint", allow_null=True)
    missed = MissedEvent(source="first_missed", many=True, help_text="The oldest few.")
    missed_count = serializers.IntegerField()
