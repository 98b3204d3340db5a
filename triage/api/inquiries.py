from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.text import slugify
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.models import Run
from graphs.selectors.pipelines import pipeline_run, run_by_name
from graphs.selectors.veil import Veil
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.views import IgnoresAccept, answer
from lineage_core.pages import validated
from lineage_core.roles import READERS
from lineage_core.spreadsheets import csv_download
from triage import tables
from triage.models import Comparison, RowGroup
from triage.selectors import rows as selectors
from triage.serializers import inquiries as serializers
from triage.services.comparisons import comparison_request
from triage.services.traces import trace_request


class TraceCreate(APIView):
    """Ask why a row is off."""

    roles = {"POST": READERS}

    @extend_schema(request=serializers.TraceRequest, responses={202: serializers.TraceSerializer})
    @confined
    def post(self, request: Request) -> Response:
        asked = validated(serializers.TraceRequest, request.data)
        run, veil = _take_run(request, asked), Veil.of(request)
        trace = trace_request(run=run, **asked, actor=str(request.user), veil=veil)
        return answer(request, serializers.TraceSerializer, trace, 202)


class InquiryDetail(RetrieveAPIView[Any]):
    roles = {"GET": READERS}

    @confined
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        inquiry = self.get_object()
        limit_of(request).require([inquiry.run.job.namespace], "That run")
        return Response(self.get_serializer(inquiry).data)


class TraceDetail(InquiryDetail):
    """Gives a trace's state, and its answer once it has one."""

    serializer_class = serializers.TraceSerializer
    queryset = selectors.traces()


class ComparisonCreate(APIView):
    """Compare two runs, stage by stage."""

    roles = {"POST": READERS}

    @extend_schema(
        request=serializers.ComparisonRequest, responses={202: serializers.ComparisonSerializer}
    )
    @confined
    def post(self, request: Request) -> Response:
        asked = validated(serializers.ComparisonRequest, request.data)
        made = comparison_request(run=_take_run(request, asked), **asked)
        return answer(request, serializers.ComparisonSerializer, made, 202)


class ComparisonDetail(InquiryDetail):
    """Gives a comparison's state, and its answer once it has one."""

    serializer_class = serializers.ComparisonSerializer
    queryset = Comparison.objects.select_related("work", "run__job", "baseline")


class Rows(ListAPIView[Any]):
    roles = {"GET": READERS}
    serializer_class = serializers.RowSerializer
    queryset = RowGroup.objects.none()

    @confined
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        rows: Any = self.get_queryset()
        limit_of(request).require(rows.outside, "That stage")
        shown = self.get_serializer(self.paginate_queryset(rows), many=True)
        return self.get_paginated_response(shown.data)


@extend_schema(parameters=[serializers.StageQuery])
class StageRows(Rows):
    """A stage's rows beside the baseline's, the furthest off first."""

    def get_queryset(self) -> Any:
        asked = validated(serializers.StageQuery, self.request.query_params)
        run = pipeline_run(self.kwargs["uid"])
        limit_of(self.request).require([run.job.namespace], "That run")
        return selectors.rows_of_stage(run=run, **asked, veil=Veil.of(self.request))


class GroupRows(Rows):
    """The rows of a finding, or of a stage of a trace or comparison, in key order."""

    def get_queryset(self) -> Any:
        group = get_object_or_404(RowGroup, pk=self.kwargs["pk"])
        return selectors.rows_of_group(group, Veil.of(self.request))


class GroupDownload(IgnoresAccept):
    roles = {"GET": READERS}

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    @confined
    def get(self, request: Request, pk: str) -> StreamingHttpResponse:
        """Gives the rows behind a finding or a count as CSV."""
        group = get_object_or_404(RowGroup, pk=pk)
        rows = selectors.rows_of_group(group, Veil.of(request))
        limit_of(request).require(rows.outside, "That stage")
        return csv_download(slugify(group.name), tables.csv_rows(rows))


def _take_run(request: Request, asked: dict[str, Any]) -> Run:
    named = {name: asked.pop(name, None) for name in ("pipeline", "run", "namespace")}
    return run_by_name(**named, limit=limit_of(request))
