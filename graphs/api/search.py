from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.selectors.search import search
from graphs.serializers.common import Search
from graphs.serializers.datasets import DatasetSerializer
from graphs.serializers.runs import JobSerializer, RunSerializer
from lineage_core.api.views import answer
from lineage_core.pages import validated
from lineage_core.roles import READERS


class MatchesSerializer(serializers.Serializer[Any]):
    counts = serializers.DictField(child=serializers.IntegerField())
    datasets = DatasetSerializer(many=True)
    jobs = JobSerializer(many=True)
    runs = RunSerializer(many=True)


class Searching(APIView):
    """The best matches among datasets, jobs and runs. Their lists take `q` for the rest."""

    roles = {"GET": READERS}

    @extend_schema(parameters=[Search], responses=MatchesSerializer)
    def get(self, request: Request) -> Response:
        return answer(request, MatchesSerializer, search(**validated(Search, request.query_params)))
