from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from graphs.analysis.cells import canonical_key
from graphs.selectors.veil import Veil
from graphs.serializers.derivations import DiffSerializer
from graphs.serializers.pipelines import BaselineChoice
from lineage_core import limits
from lineage_core.api.serializers import BackgroundSerializer, LinkField, LongNameField, NameField
from lineage_core.models import Work
from triage.models import Comparison, Trace
from triage.results import ComparisonResult, TraceResult
from triage.selectors.revisions import revisions_of
from triage.selectors.rows import ListedRow, TraceQuestion
from triage.selectors.veiled import veiled
from triage.wording import traces as wording
from triage.wording.values import change_text


class KeyPartField(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data) if isinstance(data, bool) else data)


class ReferencesField(serializers.ListField):
    """Periods to compare with: a list, or text with commas between them."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(child=NameField(), max_length=limits.PINNED_PERIODS, **kwargs)

    def to_internal_value(self, data: Any) -> list[str]:
        given = [p for p in data.split(",") if p.strip()] if isinstance(data, str) else data
        return sorted({*canonical_key(super().to_internal_value(given))}) if given != [] else []


class ComparisonRequest(BaselineChoice):
    pipeline = NameField()
    run = NameField(help_text="Its name.")
    namespace = LongNameField(
        required=False, allow_null=True, help_text="If several hold such a pipeline."
    )


class Pinned(serializers.Serializer[Any]):
    references = ReferencesField(required=False, allow_null=True)


class TraceRequest(ComparisonRequest, Pinned):
    stage = NameField()
    key = serializers.ListField(
        child=KeyPartField(
            allow_blank=True, allow_null=True, trim_whitespace=False, max_length=limits.KEY_BYTES
        ),
        allow_empty=False,
        max_length=limits.KEY_COLUMNS,
        help_text="The row's cell in each key column.",
    )
    against = serializers.ChoiceField(
        Trace.Against.choices,
        required=False,
        allow_null=True,
        help_text="Left out: the twin, if it holds the row.",
    )
    bands = serializers.BooleanField(default=True, help_text="Pass over rows within tolerance.")


class StageQuery(BaselineChoice):
    stage = NameField()
    q = NameField(default="", allow_blank=True, help_text="Words that the key must hold.")


class InquirySerializer(BackgroundSerializer):
    """Once it is done, the fields of its result follow."""

    url = LinkField()
    run_id = serializers.CharField(source="run.uid")
    pipeline = serializers.CharField(source="run.job.name")
    namespace = serializers.CharField(source="run.job.namespace")
    run = serializers.CharField(source="run.name")
    baseline = serializers.CharField(source="baseline.name", allow_null=True)

    def to_representation(self, inquiry: Trace | Comparison) -> dict[str, Any]:
        done = inquiry.work.status == Work.Status.DONE
        return super().to_representation(inquiry) | (inquiry.result if done else {})


class ComparisonSerializer(InquirySerializer):
    result_type = ComparisonResult


class StageDiffSerializer(DiffSerializer):
    stage = serializers.CharField(source="version.run.name")


class TraceSerializer(InquirySerializer):
    result_type = TraceResult

    stage = serializers.CharField()
    key = serializers.ListField(child=serializers.CharField())
    bands = serializers.BooleanField()
    references = serializers.ListField(child=serializers.CharField())
    hidden = serializers.ListField(
        child=serializers.CharField(), help_text="The columns whose cells the caller may not see."
    )
    outside = serializers.ListField(
        child=serializers.CharField(), help_text="Namespaces whose cells it hides from the caller."
    )
    summary = serializers.SerializerMethodField()

    def to_representation(self, inquiry: Any) -> dict[str, Any]:
        veil = self.context.get("veil") or Veil.of(self.context.get("request"))
        return super().to_representation(veiled(inquiry, veil))

    derivations = serializers.SerializerMethodField()

    @extend_schema_field(StageDiffSerializer(many=True))
    def get_derivations(self, trace: Trace) -> Any:
        found = revisions_of(trace.result["findings"] if trace.result else [])
        return StageDiffSerializer(list(found.values()), many=True, context=self.context).data

    def get_summary(self, trace: Trace) -> str | None:
        return wording.summary(trace.key, trace.result) if trace.result else None


class RowSerializer(serializers.Serializer[ListedRow]):
    key = serializers.ListField(source="row.key", child=serializers.CharField())
    status = serializers.CharField(source="row.status.word")
    value = serializers.FloatField(source="row.value", allow_null=True)
    baseline_value = serializers.FloatField(source="row.baseline_value", allow_null=True)
    now = serializers.ListField(source="row.now", child=serializers.DictField())
    baseline = serializers.ListField(source="row.baseline", child=serializers.DictField())
    changed = serializers.ListField(source="row.changed", child=serializers.CharField())
    change = serializers.SerializerMethodField()
    trace = serializers.SerializerMethodField()

    def get_change(self, listed: ListedRow) -> str:
        return change_text(listed.row.value, listed.row.baseline_value)

    def get_trace(self, listed: ListedRow) -> TraceQuestion | None:
        return listed.trace
