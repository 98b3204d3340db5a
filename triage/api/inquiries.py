from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.models import Run
from graphs.selectors.pipelines import pipeline_run, run_by_name
from lineage_core.api.views import IgnoresAccept, answer
from lineage_core.pages import validated
from lineage_core.roles import READERS
from triage import tables
from triage.models import Comparison, RowGroup, Trace
from triage.selectors import rows as selectors
from triage.serializers import inquiries as serializers
from triage.services.comparisons import comparison_request
from triage.services.traces import trace_request


class TraceCreate(APIView):
    """Ask why a row is off."""

    roles = {"POST": READERS}

    @extend_schema(request=serializers.TraceRequest, responses={202: serializers.TraceSerializer})
    def post(self, request: Request) -> Response:
        asked = validated(serializers.TraceRequest, request.data)
        trace = trace_request(run=_take_run(asked), **asked, actor=str(request.user))
        return answer(request, serializers.TraceSerializer, trace, 202)


class TraceDetail(RetrieveAPIView[Trace]):
    roles = {"GET": READERS}
    serializer_class = serializers.TraceSerializer
    queryset = selectors.traces()


class ComparisonCreate(APIView):
    """Compare two runs, stage by stage."""

    roles = {"POST": READERS}

    @extend_schema(
        request=serializers.ComparisonRequest, responses={202: serializers.ComparisonSerializer}
    )
    def post(self, request: Request) -> Response:
        asked = validated(serializers.ComparisonRequest, request.data)
        made = comparison_request(run=_take_run(asked), **asked)
        return answer(request, serializers.ComparisonSerializer, made, 202)


class ComparisonDetail(RetrieveAPIView[Comparison]):
    roles = {"GET": READERS}
    serializer_class = serializers.ComparisonSerializer
    queryset = Comparison.objects.select_related("work", "run__job", "baseline")


class Rows(ListAPIView[Any]):
    roles = {"GET": READERS}
    serializer_class = serializers.RowSerializer
    queryset = RowGroup.objects.none()


@extend_schema(parameters=[serializers.StageQuery])
class StageRows(Rows):
    """A stage's rows beside the baseline's, the furthest off first."""

    def get_queryset(self) -> Any:
        asked = validated(serializers.StageQuery, self.request.query_params)
        return selectors.rows_of_stage(run=pipeline_run(self.kwargs["uid"]), **asked)


class GroupRows(Rows):
    """The rows of a finding, or of a stage of a trace or comparison, in key order."""

    def get_queryset(self) -> Any:
        return selectors.rows_of_group(get_object_or_404(RowGroup, pk=self.kwargs["pk"]))


class GroupDownload(IgnoresAccept):
    roles = {"GET": READERS}

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, pk: str) -> StreamingHttpResponse:
        group = get_object_or_404(RowGroup, pk=pk)
        disposition = content_disposition_header(True, f"{slugify(group.name)}.csv")
        return StreamingHttpResponse(
            tables.csv_lines(selectors.rows_of_group(group)),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": disposition},
        )


def _take_run(asked: dict[str, Any]) -> Run:
    return run_by_name(**{name: asked.pop(name, None) for name in ("pipeline", "run", "namespace")})
