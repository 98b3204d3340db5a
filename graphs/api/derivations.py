from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.models import Dataset
from graphs.selectors import revisions
from graphs.serializers import derivations as shapes
from lineage_core.api.views import Lists, answer
from lineage_core.pages import validated
from lineage_core.roles import READERS


class DerivationHistory(Lists):
    """A dataset's versions, the newest first: each a data refresh or a derivation change."""

    @extend_schema(parameters=[shapes.HistoryQuery], responses=shapes.RevisionSerializer(many=True))
    def get(self, request: Request, pk: UUID) -> Response:
        asked = validated(shapes.HistoryQuery, request.query_params)
        found = revisions.derivation_history(get_object_or_404(Dataset, pk=pk))
        found = revisions.changes_among(found) if asked["changes_only"] else found
        return self.listed(found, shapes.RevisionSerializer, revisions.revisions_in)


class VersionDiff(APIView):
    """The edges and columns that a version added, removed or changed."""

    roles = {"GET": READERS}

    @extend_schema(parameters=[shapes.DiffQuery], responses=shapes.DiffSerializer)
    def get(self, request: Request, uid: UUID) -> Response:
        asked = validated(shapes.DiffQuery, request.query_params)
        return answer(request, shapes.DiffSerializer, revisions.revision_between(uid, **asked))
