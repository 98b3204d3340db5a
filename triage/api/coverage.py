"""What the lineage does not see."""

from collections.abc import Iterator
from itertools import chain
from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from lineage_core.api.views import IgnoresAccept, Lists
from lineage_core.pages import validated
from lineage_core.roles import READERS, RESPONDERS
from lineage_core.spreadsheets import Cells, csv_download
from triage.api.incidents import OfIncident
from triage.selectors.coverage import Coverage, blind_spots, blind_spots_among
from triage.serializers import coverage as shapes
from triage.serializers.incidents import Reason
from triage.services.coverage import blind_spot_accept, blind_spot_reopen, coverage_request
from triage.services.outlines import outline_now


class BlindSpotList(Lists):
    """The blind spots that the last refresh found, those on the most critical data first."""

    @extend_schema(parameters=[shapes.CoverageQuery], responses=shapes.CoveragePage)
    def get(self, request: Request) -> Response:
        facts = shapes.CoverageFacts(Coverage()).data
        found = blind_spots(**validated(shapes.CoverageQuery, request.query_params))
        return Response(self.listed(found, shapes.BlindSpotSerializer).data | facts)


class IncidentBlindSpots(OfIncident, Lists):
    """The blind spots that touch the blast radius. The accepted come last."""

    @extend_schema(responses=shapes.CoveragePage)
    def get(self, request: Request, pk: int) -> Response:
        facts = shapes.CoverageFacts(Coverage()).data
        ids = outline_now(self.incident).blind_spots
        listed = self.listed(ids, shapes.BlindSpotSerializer, blind_spots_among)
        return Response(listed.data | facts)


class CoverageDownload(IgnoresAccept):
    """Each gap in the list is a row of the kind `incomplete`."""

    roles = {"GET": READERS}

    @extend_schema(
        parameters=[shapes.CoverageQuery], responses={(200, "text/csv"): OpenApiTypes.STR}
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        return csv_download("coverage", list(_rows(request)))


class CoverageRefresh(APIView):
    """Start a refresh now. It is over when the list no longer says `refreshing`."""

    roles = {"POST": RESPONDERS}

    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request) -> Response:
        coverage_request()
        return Response(status=202)


class Acceptance(APIView):
    roles = {"POST": RESPONDERS, "DELETE": RESPONDERS}

    @extend_schema(request=Reason, responses={204: None})
    def post(self, request: Request, pk: UUID) -> Response:
        """Take a blind spot off the list for as long as it lasts. Incidents still show it."""
        blind_spot_accept(pk=pk, **validated(Reason, request.data), actor=str(request.user))
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Takes back the acceptance of a blind spot."""
        blind_spot_reopen(pk=pk, actor=str(request.user))
        return Response(status=204)


def _rows(request: Request) -> Iterator[Cells]:
    shape = shapes.BlindSpotSerializer(context={"request": request})
    found = blind_spots(**validated(shapes.CoverageQuery, request.query_params))
    gaps = [{"kind": "incomplete", "missing": gap.message} for gap in Coverage().gaps]
    yield (header := list(shape.get_fields()))
    for row in chain(gaps, map(shape.to_representation, found.iterator())):
        yield [None if row.get(field) is None else str(row[field]) for field in header]
