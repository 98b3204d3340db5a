"""The stages of a run folder's run."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from graphs.analysis.record import Edge, Stage, outer_edges
from graphs.models import Job
from lineage_core.api.serializers import NameField
from lineage_core.pages import absolute_url


class BaselineChoice(serializers.Serializer[Any]):
    baseline = NameField(required=False, allow_null=True, allow_blank=True)


class HealthyMark(serializers.Serializer[Any]):
    healthy = serializers.BooleanField()


class PipelineSerializer(serializers.Serializer[Job]):
    id = serializers.UUIDField()
    namespace = serializers.CharField()
    pipeline = serializers.CharField(source="name")
    runs = serializers.IntegerField(source="run_count")
    last_finished_at = serializers.DateTimeField(source="newest_at")


class StageOutput(serializers.Serializer[Any]):
    stage = serializers.CharField(source="name")
    namespace = serializers.CharField()
    dataset = serializers.CharField()
    version = serializers.CharField()
    fingerprint = serializers.CharField()
    owner = serializers.CharField(allow_null=True)
    rows = serializers.IntegerField(source="row_count")


class StageInput(StageOutput):
    pipeline = serializers.CharField()
    run_id = serializers.CharField()
    run_url = serializers.SerializerMethodField()
    links = serializers.SerializerMethodField()
    precision = serializers.SerializerMethodField()
    reason = serializers.SerializerMethodField()

    def get_run_url(self, source: Stage) -> str:
        return absolute_url(reverse("run", args=[source.run_id]), self.context["request"])

    def get_links(self, source: Stage) -> int | None:
        edge: Edge = self.context["edge"]
        return edge.link_count

    def get_precision(self, source: Stage) -> str | None:
        edge: Edge = self.context["edge"]
        return None if edge.link_count is None else "superset" if edge.is_superset else "exact"

    def get_reason(self, source: Stage) -> str | None:
        edge: Edge = self.context["edge"]
        return edge.reason or None


class StageSerializer(StageOutput):
    type = serializers.CharField()
    served = serializers.BooleanField()
    key = serializers.ListField(source="layout.key", child=serializers.CharField())
    code_version = serializers.CharField()
    links = serializers.IntegerField(source="link_count")
    inputs_without_rows = serializers.ListField(child=serializers.CharField())
    inputs = serializers.SerializerMethodField()

    @extend_schema_field(StageInput(many=True))
    def get_inputs(self, stage: Stage) -> list[Any]:
        record = self.context["record"]
        return [
            StageInput(record.stage(edge.source), context={**self.context, "edge": edge}).data
            for edge in outer_edges(record, stage)
        ]
