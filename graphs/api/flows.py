"""Manual flows, and the read logs in which to find them."""

from uuid import UUID

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.intake import flow_fields as fields
from graphs.intake.flows import load_file, rows_of
from graphs.intake.read_logs import compare_file
from graphs.selectors.flows import flows
from graphs.selectors.read_logs import Readers, read_logs
from graphs.serializers import flows as shapes
from graphs.serializers.specs import FileQuery
from graphs.services.flows import flow_edit, flow_register, flow_remove, flow_review
from graphs.services.read_logs import reader_dismiss, reader_register
from lineage_core import limits
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.parsers import LeaveUnread, file_body
from lineage_core.api.views import IgnoresAccept, Lists, answer
from lineage_core.pages import validated
from lineage_core.roles import READERS, RECORDERS, RESPONDERS
from lineage_core.spreadsheets import csv_download

_FILES = {"text/csv": OpenApiTypes.BINARY, "application/jsonl": OpenApiTypes.BINARY}


class FlowList(Lists):
    roles = {"GET": READERS, "POST": RECORDERS}

    @extend_schema(parameters=[shapes.FlowQuery], responses=shapes.FlowSerializer(many=True))
    @confined
    def get(self, request: Request) -> Response:
        """The next to be reviewed first."""
        found = flows(**validated(shapes.FlowQuery, request.query_params))
        return self.listed_within(
            lambda limit: limit.on("target__namespace"), found, shapes.FlowSerializer
        )

    @extend_schema(request=fields.NewFlow, responses={201: shapes.FlowSerializer})
    @confined
    def post(self, request: Request) -> Response:
        """A flow between the same two names is updated, and not repeated."""
        told = validated(fields.NewFlow, request.data)
        limit_of(request).require([told["target"].namespace], "The target")
        flow = flow_register(**told, actor=str(request.user))
        return answer(request, shapes.FlowSerializer, flow, 201)


class FlowDetail(APIView):
    roles = {"GET": READERS, "PATCH": RESPONDERS, "DELETE": RESPONDERS}

    @extend_schema(responses=shapes.FlowSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Gives a manual flow."""
        return answer(request, shapes.FlowSerializer, get_object_or_404(flows(), pk=pk))

    @extend_schema(request=fields.FlowChange, responses=shapes.FlowSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Changes a manual flow."""
        changes = validated(fields.FlowChange, request.data)
        flow = flow_edit(pk=pk, **changes, actor=str(request.user))
        return answer(request, shapes.FlowSerializer, flow)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Withdraws a manual flow."""
        flow_remove(pk=pk, actor=str(request.user))
        return Response(status=204)


class FlowReview(APIView):
    """Say that a flow still happens as told, which moves its review date on."""

    roles = {"POST": RESPONDERS}

    @extend_schema(request=fields.FlowReview, responses=shapes.FlowSerializer)
    def post(self, request: Request, pk: int) -> Response:
        asked = validated(fields.FlowReview, request.data)
        flow = flow_review(pk=pk, **asked, actor=str(request.user))
        return answer(request, shapes.FlowSerializer, flow)


class FlowDownload(IgnoresAccept):
    """A file that can be edited and uploaded again."""

    roles = {"GET": READERS}

    @extend_schema(parameters=[shapes.FlowQuery], responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> StreamingHttpResponse:
        found = list(flows(**validated(shapes.FlowQuery, request.query_params)))
        return csv_download("flows", rows_of(found))


class FlowUpload(APIView):
    """Takes a CSV file as the body. It is loaded whole or refused whole."""

    roles = {"POST": RECORDERS}
    parser_classes = [LeaveUnread]
    body_limit = limits.DECLARED_FILE_BYTES

    @extend_schema(parameters=[FileQuery], request=_FILES, responses=shapes.FlowReceipt)
    def post(self, request: Request) -> Response:
        name = validated(FileQuery, request.query_params)["name"]
        data = file_body(request, self.body_limit)
        return answer(request, shapes.FlowReceipt, load_file(name, data, actor=str(request.user)))


class ReadLogList(Lists):
    roles = {"GET": READERS, "POST": RECORDERS}
    parser_classes = [LeaveUnread]
    body_limit = limits.READ_LOG_BYTES

    @extend_schema(responses=shapes.ReadLogSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The last compared first."""
        return self.listed(read_logs(), shapes.ReadLogSerializer)

    @extend_schema(
        parameters=[shapes.ReadLogQuery], request=_FILES, responses={201: shapes.ReadLogReceipt}
    )
    def post(self, request: Request) -> Response:
        """Takes a log of who read what and when as the body, and compares it with the graph."""
        asked = validated(shapes.ReadLogQuery, request.query_params)
        compared = compare_file(
            asked.pop("name"),
            file_body(request, self.body_limit),
            namespace=asked.pop("namespace").strip(),
            chosen={name.removesuffix("_column"): heading for name, heading in asked.items()},
            actor=str(request.user),
        )
        return answer(request, shapes.ReadLogReceipt, compared, 201)


class ReaderList(Lists):
    """Each pair of reader and table in the logs, the busiest first."""

    @extend_schema(parameters=[shapes.ReaderQuery], responses=shapes.ReaderSerializer(many=True))
    def get(self, request: Request) -> Response:
        asked = validated(shapes.ReaderQuery, request.query_params)
        return self.listed(Readers.of_all_logs().matching(**asked), shapes.ReaderSerializer)


class ReaderRegister(APIView):
    """Make a manual flow of it. Whatever is left out follows from the log."""

    roles = {"POST": RESPONDERS}

    @extend_schema(request=fields.FlowChange, responses={201: shapes.FlowSerializer})
    def post(self, request: Request, pk: UUID) -> Response:
        given = validated(fields.FlowChange, request.data)
        flow = reader_register(pk=pk, **given, actor=str(request.user))
        return answer(request, shapes.FlowSerializer, flow, 201)


class ReaderDismiss(APIView):
    """Say that its reads make no manual flow."""

    roles = {"POST": RESPONDERS}

    @extend_schema(request=shapes.ReaderDismissal, responses=shapes.ReaderSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        asked = validated(shapes.ReaderDismissal, request.data)
        logged = reader_dismiss(pk=pk, **asked, actor=str(request.user))
        return answer(request, shapes.ReaderSerializer, Readers([logged]).all[0])
