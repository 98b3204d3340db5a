"""Privacy requests. Only admins see them: a preview shows which values are held."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.selectors.erasures import erasure_by_id, erasures, holdings_of
from lineage_core.api.views import Lists, answer
from lineage_core.pages import validated
from lineage_core.roles import ADMINS
from triage.serializers import erasures as shapes
from triage.services.erasures import erasure_confirm, erasure_discard, erasure_preview


class ErasureList(Lists):
    roles = {"GET": ADMINS, "POST": ADMINS}

    @extend_schema(responses=shapes.ErasureSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Lists the erasures."""
        return self.listed(erasures(), shapes.ErasureSerializer)

    @extend_schema(request=shapes.ErasureRequest, responses={202: shapes.ErasureDetailSerializer})
    def post(self, request: Request) -> Response:
        """Start a preview. Nothing is erased until it is confirmed."""
        asked = validated(shapes.ErasureRequest, request.data)
        erasure = erasure_preview(**asked, actor=str(request.user))
        return answer(request, shapes.ErasureDetailSerializer, erasure, 202)


class ErasureDetail(APIView):
    roles = {"GET": ADMINS, "DELETE": ADMINS}

    @extend_schema(responses=shapes.ErasureDetailSerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        """Gives an erasure and its state."""
        return answer(request, shapes.ErasureDetailSerializer, erasure_by_id(pk))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Discard a preview, and its values."""
        erasure_discard(pk=pk, actor=str(request.user))
        return Response(status=204)


class ErasureConfirmation(APIView):
    """Erase what the preview found, and whatever has been recorded since. It cannot be undone."""

    roles = {"POST": ADMINS}

    @extend_schema(request=None, responses={202: shapes.ErasureDetailSerializer})
    def post(self, request: Request, pk: UUID) -> Response:
        erasure = erasure_confirm(pk=pk, actor=str(request.user))
        return answer(request, shapes.ErasureDetailSerializer, erasure, 202)


class ErasureVersions(Lists):
    """The rows that it found, by version."""

    roles = {"GET": ADMINS}

    @extend_schema(responses=shapes.HoldingSerializer(many=True))
    def get(self, request: Request, pk: UUID) -> Response:
        return self.listed(holdings_of(erasure_by_id(pk)), shapes.HoldingSerializer)
