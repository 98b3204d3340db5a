from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from graphs.analysis.columns import ANY
from graphs.models import Criticality
from graphs.serializers.common import DatasetName, OrNull, Search
from graphs.serializers.gaps import GapSerializer
from lineage_core import limits
from lineage_core.api.serializers import LinkField, LongNameField, TextField
from triage.models import ChangePlan
from triage.selectors.change_plans import SHOWN, Line, Review
from triage.selectors.consumers import Basis
from triage.wording.change_plans import rollout, summary
from triage.wording.requirements import use_text


class ColumnField(serializers.CharField):
    def __init__(self) -> None:
        super().__init__(default="", allow_blank=True, max_length=limits.LONG_NAME_LENGTH)


class Proposal(DatasetName):
    column = ColumnField()
    kind = serializers.ChoiceField(ChangePlan.Kind.values)


class ChangeRequest(Proposal):
    note = TextField(default="", allow_blank=True, help_text="From what to what, and why.")


class ConsumerQuery(serializers.Serializer[Any]):
    show = serializers.ChoiceField(list(SHOWN), default="consumers")
    owner = LongNameField(default="", allow_blank=True)


class Picking(Search):
    """The query of the page that asks."""

    dataset = serializers.UUIDField(default=None)
    column = ColumnField()
    kind = serializers.ChoiceField(ChangePlan.Kind.values, default=ChangePlan.Kind.RENAME.value)


class ChangeMove(serializers.Serializer[Any]):
    state = serializers.ChoiceField(ChangePlan.State.values)
    reason = TextField(
        default="", allow_blank=True, help_text="Needed to finish before it's ready."
    )


class ChecklistEntries(serializers.Serializer[Any]):
    consumers = serializers.ListField(
        child=serializers.UUIDField(), min_length=1, max_length=limits.PAGE_SIZE
    )
    requirement = TextField(required=False, allow_blank=True, help_text="Blank: the suggestion.")
    met = serializers.BooleanField(required=False)
    fixture = TextField(required=False, allow_blank=True)
    signed_off = serializers.BooleanField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs) == 1:
            raise serializers.ValidationError("Give requirement, met, fixture or signed_off.")
        return attrs


class ConsumerSerializer(serializers.Serializer[Line]):
    id = serializers.UUIDField(source="consumer.id")
    wave = serializers.IntegerField(allow_null=True)
    namespace = serializers.CharField(source="consumer.namespace")
    name = serializers.CharField(source="consumer.name")
    kind = serializers.CharField(source="consumer.kind", help_text="A dataset's kind, or job.")
    type = OrNull(source="consumer.type")
    owner = OrNull(source="consumer.owner")
    criticality = serializers.ChoiceField(Criticality.values, source="consumer.criticality")
    basis = serializers.ChoiceField([each.value for each in Basis], source="consumer.basis")
    columns = serializers.SerializerMethodField()
    use = serializers.SerializerMethodField()
    path = serializers.ListField(child=serializers.CharField(), source="consumer.path")
    in_cycle = serializers.BooleanField(source="consumer.in_cycle")
    new = serializers.BooleanField(source="is_new")
    gone = serializers.BooleanField(source="is_gone")
    done = serializers.BooleanField(source="is_done")
    requirement = OrNull()
    met_by = OrNull(source="checklist.met_by")
    met_at = serializers.DateTimeField(source="checklist.met_at", allow_null=True)
    fixture = OrNull(source="checklist.fixture")
    fixture_by = OrNull(source="checklist.fixture_by")
    fixture_at = serializers.DateTimeField(source="checklist.fixture_at", allow_null=True)
    signed_off = serializers.BooleanField(source="is_signed", help_text="And it has not lapsed.")
    signed_by = OrNull(source="checklist.signed_by")
    signed_at = serializers.DateTimeField(source="checklist.signed_at", allow_null=True)

    def get_columns(self, line: Line) -> list[str]:
        return [name for name in line.consumer.columns if name != ANY]

    def get_use(self, line: Line) -> str | None:
        return use_text(line.consumer) or None


class ChangePlanSerializer(serializers.Serializer[ChangePlan]):
    id = serializers.IntegerField()
    url = LinkField()
    title = serializers.CharField(source="__str__")
    namespace = serializers.CharField(source="dataset.namespace")
    dataset = serializers.CharField(source="dataset.name")
    column = OrNull()
    kind = serializers.ChoiceField(ChangePlan.Kind.values)
    note = OrNull()
    state = serializers.ChoiceField(ChangePlan.State.values)
    saved_at = serializers.DateTimeField()
    saved_by = serializers.CharField()
    closed_at = serializers.DateTimeField(allow_null=True)
    closed_by = OrNull()
    reason = OrNull()


class RolloutSerializer(serializers.Serializer[Any]):
    first = serializers.CharField()
    waves = serializers.CharField()
    last = serializers.CharField()


class VerdictSerializer(serializers.Serializer[Review]):
    summary = serializers.SerializerMethodField()
    ready = serializers.BooleanField(source="is_ready")
    gaps = GapSerializer(source="survey.gaps", many=True)
    counts = serializers.SerializerMethodField(help_text="Of each list that `show` can ask for.")
    rollout = serializers.SerializerMethodField()

    def get_summary(self, review: Review) -> str:
        return summary(review)

    def get_counts(self, review: Review) -> dict[str, int]:
        return {show: len(review.shown(show=show)) for show in SHOWN}

    @extend_schema_field(RolloutSerializer)
    def get_rollout(self, review: Review) -> dict[str, str]:
        return rollout(review.plan)._asdict()


class ChangePreview(VerdictSerializer):
    """For the API's description alone."""

    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    results = ConsumerSerializer(many=True)


class ReviewSerializer(VerdictSerializer):
    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        of_plan = ChangePlanSerializer().get_fields()
        for name, field in of_plan.items():
            field.source = f"plan.{field.source or name}"
        return of_plan | super().get_fields()


class ExportSerializer(ReviewSerializer):
    consumers = ConsumerSerializer(source="lines", many=True)
    gone = ConsumerSerializer(many=True)
    ruled_out = ConsumerSerializer(many=True)
