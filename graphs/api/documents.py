from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from backtrail._columns.document import Document
from graphs.analysis.emitting import events_of
from graphs.analysis.portable import Portable, document_of
from graphs.intake.documents.checking import check_document
from graphs.intake.documents.importing import Outcome, import_document
from graphs.intake.documents.reading import document_in
from graphs.selectors.exports import with_upstream
from graphs.selectors.versions import versions
from graphs.serializers import documents as shapes
from lineage_core import limits
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.parsers import LeaveUnread, inflated_body
from lineage_core.api.views import answer
from lineage_core.pages import validated
from lineage_core.roles import EVERYONE, READERS, RECORDERS

_DOCUMENT = {"application/json": OpenApiTypes.OBJECT}


class TakesDocument(APIView):
    # The body is a file as it was saved, in whatever encoding and under any Content-Type.
    parser_classes = [LeaveUnread]
    body_limit = limits.DOCUMENT_BYTES

    def document(self, table: str) -> Document:
        return document_in(inflated_body(self.request, self.body_limit), table=table)


class DocumentImport(TakesDocument):
    """Takes a dplyneage document, whole or not at all. Each table that it makes gets a version."""

    roles = {"POST": RECORDERS}

    @extend_schema(
        request=_DOCUMENT,
        parameters=[shapes.Versioning],
        responses={201: shapes.DocumentReceiptSerializer},
    )
    @confined
    def post(self, request: Request) -> Response:
        asked = validated(shapes.Versioning, request.query_params)
        document = self.document(asked.pop("table"))
        found = import_document(document, **asked, limit=limit_of(request), actor=str(request.user))
        status = 200 if all(each.outcome == Outcome.KNOWN for each in found) else 201
        return answer(request, shapes.DocumentReceiptSerializer, {"versions": found}, status)


class DocumentCheck(TakesDocument):
    """Compares a dplyneage document with the newest version of each table. It records nothing."""

    roles = {"POST": EVERYONE}

    @extend_schema(request=_DOCUMENT, parameters=[shapes.Naming], responses=shapes.CheckSerializer)
    @confined
    def post(self, request: Request) -> Response:
        asked = validated(shapes.Naming, request.query_params)
        document = self.document(asked.pop("table"))
        return Response(check_document(document, **asked, limit=limit_of(request)))


class DocumentExport(APIView):
    """The lineage of a version and of all upstream of it, as a dplyneage document."""

    roles = {"GET": READERS}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, uid: UUID) -> Response:
        return Response(document_of(_exported(uid)).as_json())


class EventExport(APIView):
    """OpenLineage events for a version and for all upstream of it, the oldest first."""

    roles = {"GET": READERS}

    @extend_schema(responses={200: {"type": "array", "items": {"type": "object"}}})
    def get(self, request: Request, uid: UUID) -> Response:
        itself, *upstream = _exported(uid)
        return Response([event for each in (*upstream, itself) for event in events_of(each)])


def _exported(uid: UUID) -> list[Portable]:
    return with_upstream(get_object_or_404(versions(), uid=uid))
