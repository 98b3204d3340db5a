from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.intake.exception_rows import read_exceptions
from graphs.intake.manifest_fields import ReportFields
from graphs.models import Backfill
from graphs.selectors.backfills import backfill_by_id, backfill_runs, backfills_of
from graphs.selectors.covering import covering, subject_of
from graphs.selectors.exception_rows import ExceptionTable
from graphs.selectors.veil import Veil
from graphs.selectors.within import require_backfill, runs_within
from graphs.serializers import backfills as shapes
from graphs.services import backfills as services
from lineage_core import limits
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.parsers import LeaveUnread, file_body
from lineage_core.api.views import IgnoresAccept, Lists, answer
from lineage_core.pages import validated
from lineage_core.roles import READERS, RECORDERS, RESPONDERS
from lineage_core.spreadsheets import csv_download


class BackfillList(Lists):
    roles = {"GET": READERS, "POST": RECORDERS}

    @extend_schema(
        parameters=[shapes.BackfillQuery], responses=shapes.BackfillSerializer(many=True)
    )
    @confined
    def get(self, request: Request) -> Response:
        """Backfills and migrations, the newest first."""
        found = backfill_runs(**validated(shapes.BackfillQuery, request.query_params))
        return self.listed_within(runs_within, found, shapes.BackfillSerializer, backfills_of)

    @extend_schema(request=shapes.BackfillRequest, responses={201: shapes.BackfillSerializer})
    @confined
    def post(self, request: Request) -> Response:
        """Record one that no pipeline reported."""
        told = validated(shapes.BackfillRequest, request.data)
        limit_of(request).require([told["target"].namespace], "The target")
        made = services.backfill_record(**told, actor=str(request.user))
        return answer(request, shapes.BackfillSerializer, made, 201)


class BackfillDetail(APIView):
    roles = {"GET": READERS, "PATCH": RECORDERS}

    @extend_schema(responses=shapes.BackfillSerializer)
    @confined
    def get(self, request: Request, uid: str) -> Response:
        """Gives a backfill with its mapping, validation and checksums."""
        return answer(request, shapes.BackfillSerializer, _reached(request, uid))

    @extend_schema(request=ReportFields, responses=shapes.BackfillSerializer)
    @confined
    def patch(self, request: Request, uid: str) -> Response:
        """Say this of any run. It outranks what its pipeline says; a blank withdraws it."""
        said = validated(ReportFields, request.data)
        _reached(request, uid)
        found = services.backfill_describe(run_id=uid, **said, actor=str(request.user))
        return answer(request, shapes.BackfillSerializer, found)


class Cutover(APIView):
    roles = {"POST": RESPONDERS}

    @extend_schema(request=shapes.CutoverRequest, responses=shapes.BackfillSerializer)
    def post(self, request: Request, uid: str) -> Response:
        """Records the decision to go, hold or roll back."""
        told = validated(shapes.CutoverRequest, request.data)
        found = services.cutover_decide(run_id=uid, **told, actor=str(request.user))
        return answer(request, shapes.BackfillSerializer, found)


class ExceptionList(Lists):
    roles = {"GET": READERS, "POST": RECORDERS}
    parser_classes = [LeaveUnread]
    body_limit = limits.EXCEPTION_FILE_BYTES

    @extend_schema(responses=shapes.ExceptionSerializer(many=True))
    @confined
    def get(self, request: Request, uid: str) -> Response:
        """Lists a backfill's exception rows."""
        table = ExceptionTable(_reached(request, uid), Veil.of(request))
        return self.listed(
            table.rows,
            shapes.ExceptionSerializer,
            lambda rows: [
                {"cells": dict(zip(table.columns, c, strict=False))} for c in table.cells(rows)
            ],
        )

    @extend_schema(
        parameters=[shapes.ExceptionsQuery],
        request={"text/csv": OpenApiTypes.BINARY},
        responses=shapes.BackfillSerializer,
    )
    @confined
    def post(self, request: Request, uid: str) -> Response:
        """Takes CSV, JSON Lines or Parquet with a column `reason`. It replaces the rows held."""
        name = validated(shapes.ExceptionsQuery, request.query_params)["name"]
        _reached(request, uid)
        rows = read_exceptions(name, file_body(request, self.body_limit))
        found = services.exceptions_replace(run_id=uid, exceptions=rows, actor=str(request.user))
        return answer(request, shapes.BackfillSerializer, found)


class ExceptionDownload(IgnoresAccept):
    roles = {"GET": READERS}

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, uid: str) -> StreamingHttpResponse:
        """Gives a backfill's exception rows as CSV."""
        table = ExceptionTable(backfill_by_id(uid), Veil.of(request))
        return csv_download("exceptions", [table.columns, *table.cells(table.rows)])


class CoveringQuestion(APIView):
    """Whether a run covered a time or an offset; or which runs of a job or a dataset did."""

    roles = {"GET": READERS}

    @extend_schema(
        parameters=[shapes.CoveringSubject, shapes.CoveringPoint],
        responses=shapes.CoveringSerializer,
    )
    def get(self, request: Request) -> Response:
        asked = request.query_params.dict()
        subject = subject_of(**validated(shapes.CoveringSubject, asked))
        found = covering(subject, **validated(shapes.CoveringPoint, asked))
        return answer(request, shapes.CoveringSerializer, found)


def _reached(request: Request, uid: str) -> Backfill:
    backfill = backfill_by_id(uid)
    require_backfill(limit_of(request), backfill)
    return backfill
