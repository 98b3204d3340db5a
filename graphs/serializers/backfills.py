from datetime import timedelta
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from graphs.analysis.names import Name
from graphs.analysis.timeline import Mode
from graphs.analysis.watermarks import Answer
from graphs.intake.manifest_fields import (
    AddressField,
    Fields,
    MappedFields,
    ReportFields,
    WordField,
)
from graphs.models import Backfill, Run
from graphs.selectors.backfills import summary
from graphs.serializers.common import OrNull, Search
from graphs.serializers.runs import RunSerializer
from lineage_core.api.serializers import (
    CountField,
    InstantField,
    LinkField,
    LongNameField,
    NameField,
    TextField,
)

_KINDS = [Run.Kind.BACKFILL.value, Run.Kind.MIGRATION.value]
_CLOCK_SKEW = timedelta(hours=1)


class BackfillQuery(Search):
    kind = serializers.ChoiceField(_KINDS, required=False, allow_blank=True)


class FromForm(Fields):
    def to_internal_value(self, data: Any) -> Any:
        """A form sends what was left blank."""
        if isinstance(data, dict):
            blank = "", {"namespace": "", "dataset": ""}
            data = {name: value for name, value in data.items() if value not in blank}
        return super().to_internal_value(data)


class BackfillEnd(Fields):
    namespace = AddressField()
    dataset = AddressField()

    def validate(self, attrs: dict[str, Any]) -> Name:
        return Name(attrs["namespace"], attrs["dataset"])


class BackfillRequest(FromForm, ReportFields):
    kind = WordField(_KINDS)
    name = NameField(help_text="Also of the version that it wrote.")
    source = BackfillEnd(required=False)  # type: ignore[assignment]
    target = BackfillEnd()
    state = WordField(["complete", "failed"], default="complete")
    mode = WordField([Mode.APPEND.value, Mode.REPLACE.value], default=Mode.APPEND.value)
    started_at = InstantField(required=False)
    finished_at = InstantField(required=False, help_text="By default, now.")
    since = InstantField(required=False, help_text="The start of the interval that it covers.")
    until = InstantField(required=False)
    watermark = NameField(required=False, help_text="How far the source was read.")
    rows = CountField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        end = attrs.get("finished_at", now := timezone.now())
        for field, is_wrong, problem in (
            ("finished_at", end > now + _CLOCK_SKEW, "It is in the future."),
            ("started_at", attrs.get("started_at", end) > end, "It is later than the run's end."),
            ("until", ("since" in attrs) != ("until" in attrs), "Give both since and until."),
            ("until", attrs.get("since", now) > attrs.get("until", now), "It is before since."),
            ("watermark", "watermark" in attrs and "source" not in attrs, "It needs a source."),
        ):
            if is_wrong:
                raise serializers.ValidationError({field: problem})
        return attrs


class CutoverRequest(Fields):
    decision = WordField(Backfill.Decision.values)
    reason = TextField(default="", allow_blank=True, help_text="Needed to overrule an objection.")


class ExceptionsQuery(serializers.Serializer[Any]):
    name = NameField(default="The file", help_text="For messages.")


class CutoverSerializer(serializers.Serializer[Backfill]):
    decision = serializers.ChoiceField(Backfill.Decision.values)
    by = serializers.CharField(source="decided_by")
    at = serializers.DateTimeField(source="decided_at")
    reason = OrNull()
    overruled = serializers.ListField(child=serializers.CharField())

    def to_representation(self, backfill: Backfill) -> Any:
        return super().to_representation(backfill) if backfill.decision else None


class BackfillSerializer(serializers.Serializer[Backfill]):
    id = serializers.CharField(source="run.uid")
    url = LinkField()
    kind = serializers.CharField(source="run.kind")
    summary = serializers.SerializerMethodField()
    run = RunSerializer()
    mapping = MappedFields(source="report.mapping", many=True)
    validation = OrNull(source="report.validation")
    validation_note = OrNull(source="report.validation_note")
    source_checksum = OrNull(source="report.source_checksum")
    target_checksum = OrNull(source="report.target_checksum")
    checksums = serializers.CharField(
        source="report.checksums", help_text="equal, unequal or unknown."
    )
    exception_count = serializers.IntegerField(allow_null=True)
    objections = serializers.ListField(child=serializers.CharField())
    cutover = CutoverSerializer(source="*", allow_null=True)

    def get_summary(self, backfill: Backfill) -> str:
        return summary(backfill)


class ExceptionSerializer(serializers.Serializer[Any]):
    cells = serializers.DictField(child=serializers.CharField(allow_null=True))


class CoveringSubject(FromForm):
    run_id = LongNameField(required=False)
    job_id = serializers.UUIDField(required=False)
    dataset_id = serializers.UUIDField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs) != 1:
            raise serializers.ValidationError("Give one of run_id, job_id and dataset_id.")
        return attrs


class CoveringPoint(FromForm):
    at = InstantField(required=False)
    offset = NameField(required=False, help_text="Or an id, in place of a time.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs) != 1:
            raise serializers.ValidationError("Give either a time or an offset.")
        return {"point": attrs.popitem()[1]}


class AnswerField(serializers.ChoiceField):
    def __init__(self) -> None:
        super().__init__([answer.value for answer in Answer])


class CoveredInput(serializers.Serializer[Any]):
    namespace = serializers.CharField(source="dataset.namespace", allow_null=True)
    dataset = serializers.CharField(source="dataset.name", allow_null=True)
    watermark = OrNull()
    answer = AnswerField()
    evidence = serializers.CharField()


class CoveringRun(serializers.Serializer[Any]):
    id = serializers.CharField(source="run.uid")
    url = LinkField(source="run.get_absolute_url")
    kind = serializers.CharField(source="run.kind")
    answer = AnswerField()
    inputs = CoveredInput(many=True)


class CoveringSerializer(serializers.Serializer[Any]):
    answer = AnswerField()
    summary = serializers.CharField()
    complete = serializers.BooleanField(help_text="False with too many runs to examine, or none.")
    runs = CoveringRun(many=True)
