from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from graphs.analysis.record import Edge, Stage
from graphs.models import Job, Run
from graphs.rows.store import StoredRecord
from lineage_core.api.serializers import BackgroundSerializer, LinkField, NameField
from lineage_core.pages import absolute_url


class BaselineChoice(serializers.Serializer[Any]):
    baseline = NameField(required=False, allow_null=True, allow_blank=True)


class HealthyMark(serializers.Serializer[Any]):
    healthy = serializers.BooleanField()


class PipelineSerializer(serializers.Serializer[Job]):
    id = serializers.IntegerField()
    namespace = serializers.CharField()
    pipeline = serializers.CharField(source="name")
    runs = serializers.IntegerField(source="run_count")
    last_finished_at = serializers.DateTimeField(source="newest_at")


class RunSerializer(serializers.Serializer[Run]):
    id = serializers.CharField(source="uid")
    url = LinkField()
    namespace = serializers.CharField(source="job.namespace")
    pipeline = serializers.CharField(source="job.name")
    run = serializers.CharField(source="name")
    started_at = serializers.DateTimeField(allow_null=True)
    finished_at = serializers.DateTimeField()
    interval = serializers.SerializerMethodField()
    code_version = serializers.CharField()
    healthy = serializers.BooleanField()
    rows = serializers.IntegerField(source="row_count")
    links = serializers.IntegerField(source="link_count")
    warnings = serializers.ListField(child=serializers.CharField())

    def get_interval(self, run: Run) -> dict[str, str] | None:
        if not (run.interval_start and run.interval_end):
            return None
        text = serializers.DateTimeField().to_representation
        return {"start": text(run.interval_start), "end": text(run.interval_end)}


class VersionSerializer(serializers.Serializer[Any]):
    stage = serializers.CharField(source="name")
    namespace = serializers.CharField()
    dataset = serializers.CharField()
    version = serializers.CharField()
    fingerprint = serializers.CharField()
    owner = serializers.CharField(allow_null=True)
    rows = serializers.IntegerField(source="row_count")


class InputSerializer(VersionSerializer):
    pipeline = serializers.CharField()
    run_id = serializers.CharField()
    run_url = serializers.SerializerMethodField()
    links = serializers.SerializerMethodField()

    def get_run_url(self, source: Stage) -> str:
        return absolute_url(reverse("run", args=[source.run_id]), self.context["request"])

    def get_links(self, source: Stage) -> int | None:
        edge: Edge = self.context["edge"]
        return edge.link_count


class StageSerializer(VersionSerializer):
    type = serializers.CharField()
    served = serializers.BooleanField()
    key = serializers.ListField(source="layout.key", child=serializers.CharField())
    code_version = serializers.CharField()
    links = serializers.IntegerField(source="link_count")
    inputs = serializers.SerializerMethodField()

    @extend_schema_field(InputSerializer(many=True))
    def get_inputs(self, stage: Stage) -> list[Any]:
        record = self.context["record"]
        return [
            InputSerializer(record.stage(edge.source), context={**self.context, "edge": edge}).data
            for edge in stage.edges
        ]


class RunDetailSerializer(RunSerializer):
    stages = serializers.SerializerMethodField()

    @extend_schema_field(StageSerializer(many=True))
    def get_stages(self, run: Run) -> Any:
        record = StoredRecord()
        return StageSerializer(
            record.stages_of(run.uid), many=True, context={**self.context, "record": record}
        ).data


class ImportSerializer(BackgroundSerializer):
    run = RunSerializer(allow_null=True)
    was_known = serializers.BooleanField()
