"""What the home page lists besides incidents, pauses and notices."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from graphs.selectors.datasets import overdue
from graphs.selectors.jobs import failing
from graphs.selectors.profiles import profiles_of
from graphs.serializers.datasets import DatasetSerializer
from graphs.serializers.runs import RunSerializer
from lineage_core.api.views import Lists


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
