from typing import Any

from rest_framework import serializers

from graphs.models import Criticality
from graphs.serializers.common import DatasetName, OrNull
from graphs.serializers.gaps import GapSerializer
from lineage_core import limits, roles
from lineage_core.api.serializers import (
    ByName,
    InstantField,
    LinkField,
    LongNameField,
    NameField,
    TextField,
)
from lineage_core.models import AuditEntry, User
from triage.models import Incident
from triage.selectors.quotes import IncidentVeil
from triage.serializers.quotes import Quoting
from triage.wording.activity import entry_text

YEARS = range(1900, 3000)
_SOURCES = ("dataset", "run_id", "trace")
_NEEDS = {
    "dataset": "namespace",
    "version": "dataset",
    "since": "dataset",
    "until": "since",
    "assertion": "run_id",
    "finding": "trace",
}


class SkipsBlanks(serializers.Serializer[Any]):
    """A form sends its empty fields too."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict):
            required = {name for name, field in self.fields.items() if field.required}
            data = {k: v for k, v in data.items() if k in required or v not in ("", None)}
        return super().to_internal_value(data)


class MomentField(InstantField):
    def to_internal_value(self, data: Any) -> Any:
        moment = super().to_internal_value(data)
        if moment.year not in YEARS:
            raise serializers.ValidationError(f"The year {moment.year} is out of range.")
        return moment


class AssigneeField(ByName[User]):
    default_error_messages = {"does_not_exist": "No responder is named {value!r}."}

    def __init__(self) -> None:
        responders = User.objects.filter(role__in=roles.RESPONDERS)
        super().__init__(
            slug_field="username", queryset=responders, required=False, allow_null=True
        )


class ColumnsField(serializers.ListField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(child=LongNameField(), max_length=limits.COLUMNS_PER_STAGE, **kwargs)


class Subject(SkipsBlanks):
    """What an incident may be opened on."""

    namespace = LongNameField(required=False)
    dataset = LongNameField(required=False, help_text="Alone, it means its newest version.")
    version = LongNameField(
        required=False, help_text="Its name, or the id of the run that wrote it."
    )
    since = MomentField(required=False)
    until = MomentField(required=False)
    run_id = LongNameField(required=False)
    assertion = LongNameField(
        required=False, help_text="The name of a test that failed in the run."
    )
    trace = serializers.UUIDField(required=False)
    finding = serializers.IntegerField(required=False, min_value=0, help_text="Left out: all.")


class IncidentRequest(Subject):
    title = serializers.CharField(max_length=limits.TITLE_LENGTH)
    ahead = serializers.BooleanField(
        default=False, help_text="The version's events are yet to come."
    )
    severity = serializers.ChoiceField(Criticality.choices, default="")
    assignee = AssigneeField()
    note = TextField(default="")
    columns = ColumnsField(default=list, help_text="If only these are bad.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        for given, needed in _NEEDS.items():
            if given in attrs and needed not in attrs:
                raise serializers.ValidationError({needed: f"It is needed with {given}."})
        if sum(name in attrs for name in _SOURCES) != 1:
            raise serializers.ValidationError(f"Give exactly one of {', '.join(_SOURCES)}.")
        if "version" in attrs and "since" in attrs:
            raise serializers.ValidationError("Give a version or a window of time, not both.")
        return attrs


class IncidentQuery(serializers.Serializer[Any]):
    status = serializers.ChoiceField(["open", "closed"], default="", allow_blank=True)


class IncidentChanges(serializers.Serializer[Any]):
    title = serializers.CharField(required=False, max_length=limits.TITLE_LENGTH)
    severity = serializers.ChoiceField(Criticality.choices, required=False)
    assignee = AssigneeField()
    reason = TextField(default="", allow_blank=True)


class Reason(serializers.Serializer[Any]):
    reason = TextField()


class Comment(serializers.Serializer[Any]):
    text = TextField()


class Closing(Reason):
    outcome = serializers.ChoiceField(Incident.Outcome.values)
    confirm = serializers.BooleanField(default=False, help_text="Close it despite any warnings.")


class Ruling(SkipsBlanks, DatasetName, Reason):
    version = LongNameField(required=False)


class Narrowing(SkipsBlanks, Reason):
    columns = ColumnsField(help_text="Empty: all of them again.")
    namespace = LongNameField(required=False)
    dataset = LongNameField(required=False, help_text="Needed if several were reported.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("namespace" in attrs) != ("dataset" in attrs):
            raise serializers.ValidationError("Give both namespace and dataset, or neither.")
        return attrs


class IncidentSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="incident.pk")
    url = LinkField(source="incident.get_absolute_url")
    title = Quoting("incident.pk", source="incident.title")
    status = serializers.ChoiceField(["open", "closed"], source="incident.status")
    outcome = OrNull(source="incident.outcome")
    severity = serializers.CharField(source="incident.severity")
    assignee = serializers.CharField(source="incident.assignee", allow_null=True)
    opened_by = serializers.CharField(source="incident.opened_by")
    opened_at = serializers.DateTimeField(source="incident.opened_at")
    acknowledged_at = serializers.DateTimeField(source="incident.acknowledged_at", allow_null=True)
    closed_at = serializers.DateTimeField(source="incident.closed_at", allow_null=True)
    onset = serializers.DateTimeField(source="incident.marking.onset", allow_null=True)
    marking = serializers.BooleanField(source="incident.marking.is_behind", help_text="Under way.")
    suspect = serializers.IntegerField(help_text="How many datasets are so now.")
    paused = serializers.IntegerField()
    steps_left = serializers.IntegerField()


class Opened(IncidentSerializer):
    joined = serializers.BooleanField(help_text="An open incident already had this cause.")


class IncidentFacts(serializers.Serializer[Any]):
    summary = serializers.CharField()
    causes = serializers.ListField(child=serializers.CharField())
    gaps = GapSerializer(many=True)


class IncidentDetailSerializer(IncidentSerializer, IncidentFacts):
    """Describes the answer, which is both together."""


class EntrySerializer(serializers.Serializer[AuditEntry]):
    number = serializers.IntegerField()
    at = serializers.DateTimeField()
    actor = NameField()
    action = serializers.CharField()
    subject = serializers.CharField()
    incident = serializers.IntegerField(allow_null=True)
    reason = serializers.CharField()
    details = serializers.DictField()
    digest = serializers.CharField()
    text = serializers.SerializerMethodField()

    def to_representation(self, entry: AuditEntry) -> dict[str, Any]:
        return super().to_representation(IncidentVeil.of(self.context.get("request")).entry(entry))

    def get_text(self, entry: AuditEntry) -> str:
        return entry_text(entry)
