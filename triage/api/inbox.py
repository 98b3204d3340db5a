"""What the home page lists besides incidents and pauses."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphs.selectors.datasets import overdue
from graphs.selectors.jobs import failing
from graphs.selectors.profiles import profiles_of
from graphs.serializers.datasets import DatasetSerializer
from graphs.serializers.runs import RunSerializer
from lineage_core.api.views import Lists
from triage.selectors.inbox import OffValues, served_values_off
from triage.serializers.inquiries import RowSerializer


class OffSerializer(serializers.Serializer[OffValues]):
    namespace = serializers.CharField(source="run.job.namespace")
    pipeline = serializers.CharField(source="run.job.name")
    run = serializers.CharField(source="run.name")
    stage = serializers.CharField()
    baseline = serializers.CharField(source="baseline.name")
    count = serializers.IntegerField()
    furthest = RowSerializer(many=True)


class Failing(Lists):
    """Failed runs whose job has not completed since."""

    @extend_schema(responses=RunSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(failing(), RunSerializer)


class Overdue(Lists):
    """Datasets that have missed their usual rhythm."""

    @extend_schema(responses=DatasetSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(overdue(), DatasetSerializer, profiles_of)


class Off(Lists):
    """Served values that differ from their healthy baseline."""

    @extend_schema(responses=OffSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(list(served_values_off()), OffSerializer)
