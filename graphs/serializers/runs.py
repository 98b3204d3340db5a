from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from graphs.models import Import, Run
from graphs.rows.store import StoredRecord
from graphs.selectors.jobs import JobProfile, dependencies_of, inputs_of, outputs_of
from graphs.selectors.veil import Veil
from graphs.selectors.versions import described
from graphs.serializers.common import NamedDataset, OrNull, OwnerFields, Search
from graphs.serializers.datasets import AssertionSerializer
from graphs.serializers.pipelines import StageSerializer
from graphs.serializers.versions import VersionSerializer
from lineage_core.api.serializers import BackgroundSerializer, LinkField, LongNameField


class RunQuery(Search):
    job_id = serializers.UUIDField(required=False)
    parent_id = LongNameField(required=False)
    state = serializers.ChoiceField(Run.State.choices, required=False, allow_blank=True)
    everything = serializers.BooleanField(default=False, help_text="Also dbt's statements.")


class RunSerializer(serializers.Serializer[Run]):
    id = serializers.CharField(source="uid")
    url = LinkField()
    origin = serializers.CharField()
    kind = serializers.CharField(help_text="ordinary, backfill or migration.")
    namespace = serializers.CharField(source="job.namespace")
    job = serializers.CharField(source="job.name")
    job_id = serializers.UUIDField()
    run = serializers.CharField(source="name")
    parent_id = OrNull()
    state = serializers.CharField()
    skipped = serializers.BooleanField()
    started_at = serializers.DateTimeField(allow_null=True)
    finished_at = serializers.DateTimeField(allow_null=True)
    interval = serializers.SerializerMethodField()
    code_version = OrNull()
    ran_by = OrNull()
    log_url = OrNull()
    rows_in = serializers.IntegerField(allow_null=True)
    rows_out = serializers.IntegerField(allow_null=True)
    rows_failed = serializers.IntegerField(allow_null=True)
    error = OrNull()
    warnings = serializers.SerializerMethodField()
    healthy = serializers.BooleanField()
    rows = serializers.IntegerField(source="row_count", help_text="Those stored.")
    links = serializers.IntegerField(source="link_count")
    rows_expired_at = serializers.DateTimeField(allow_null=True)
    history_expired_at = serializers.DateTimeField(allow_null=True)

    def get_warnings(self, run: Run) -> list[str]:
        return list(map(Veil.of(self.context.get("request")).unquoted, run.warnings))

    def get_interval(self, run: Run) -> dict[str, str] | None:
        text = serializers.DateTimeField().to_representation
        return run.interval and {"start": text(run.interval[0]), "end": text(run.interval[1])}


class VersionReadSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="version.uid")
    version = serializers.CharField(source="version.name")
    certainty = serializers.CharField()


class RunInputSerializer(serializers.Serializer[Any]):
    namespace = serializers.CharField(source="dataset.namespace")
    dataset = serializers.CharField(source="dataset.name")
    version = OrNull(help_text="If the run named one.")
    watermark = OrNull()
    rows = serializers.IntegerField(source="row_count", allow_null=True)
    partitions = serializers.ListField(child=serializers.DictField())
    versions_read = serializers.IntegerField()
    newest_read = VersionReadSerializer(many=True)


class RunDetailSerializer(RunSerializer):
    parameters = serializers.DictField()
    tags = serializers.ListField(child=serializers.DictField())
    code_url = OrNull()
    sql = serializers.CharField(source="sql.content", allow_null=True)
    stack_trace = OrNull()
    assertions = AssertionSerializer(many=True)
    inputs = serializers.SerializerMethodField()
    outputs = serializers.SerializerMethodField()
    stages = serializers.SerializerMethodField()

    @extend_schema_field(RunInputSerializer(many=True))
    def get_inputs(self, run: Run) -> Any:
        return RunInputSerializer(inputs_of(run), many=True).data

    @extend_schema_field(VersionSerializer(many=True))
    def get_outputs(self, run: Run) -> Any:
        return VersionSerializer(described(outputs_of(run)), many=True, context=self.context).data

    @extend_schema_field(StageSerializer(many=True))
    def get_stages(self, run: Run) -> Any:
        record = StoredRecord()
        stages = [s for s in record.stages_of(run.uid) if not s.part_of] if run.is_pipeline else []
        return StageSerializer(stages, many=True, context={**self.context, "record": record}).data


class JobSerializer(OwnerFields):
    id = serializers.UUIDField(source="job.pk")
    url = LinkField(source="job.get_absolute_url")
    namespace = serializers.CharField(source="job.namespace")
    job = serializers.CharField(source="job.name")
    kind = OrNull(source="job.stated.kind")
    last_run = RunSerializer(allow_null=True)


class DependencySerializer(serializers.Serializer[Any]):
    source = NamedDataset()  # type: ignore[assignment]
    target = NamedDataset()
    declared = serializers.BooleanField()
    evidence = serializers.CharField()


class JobDetailSerializer(JobSerializer):
    description = OrNull(source="job.stated.description")
    edges = serializers.SerializerMethodField()

    @extend_schema_field(DependencySerializer(many=True))
    def get_edges(self, profile: JobProfile) -> Any:
        return DependencySerializer(dependencies_of(profile.job), many=True).data


class ImportSerializer(BackgroundSerializer):
    run = RunSerializer(allow_null=True)
    was_known = serializers.BooleanField()

    def to_representation(self, upload: Import) -> dict[str, Any]:
        request = self.context["request"]
        error = Veil.of(request).refusal(upload, request.user)
        return super().to_representation(upload) | {"error": error}
