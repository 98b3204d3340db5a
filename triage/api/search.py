from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.serializers.common import Search
from lineage_core.api.views import answer
from lineage_core.pages import validated
from lineage_core.roles import READERS
from triage.selectors.quotes import IncidentVeil
from triage.selectors.search import search
from triage.serializers.search import MatchesSerializer


class Searching(APIView):
    """The best matches among incidents, row keys, datasets, columns, jobs, runs and teams."""

    roles = {"GET": READERS}

    @extend_schema(parameters=[Search], responses=MatchesSerializer)
    def get(self, request: Request) -> Response:
        asked = validated(Search, request.query_params)
        return answer(request, MatchesSerializer, search(**asked, veil=IncidentVeil.of(request)))
