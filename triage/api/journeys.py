from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.selectors.pipelines import pipeline_run
from graphs.selectors.veil import Veil
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.views import answer
from lineage_core.pages import validated
from lineage_core.roles import READERS
from triage.selectors.journeys import journeys_in
from triage.serializers.journeys import JourneyQuery, JourneysSerializer


class Journeys(APIView):
    """Where did this row go?"""

    roles = {"GET": READERS}

    @extend_schema(parameters=[JourneyQuery], responses=JourneysSerializer)
    @confined
    def get(self, request: Request, uid: str) -> Response:
        run, asked = pipeline_run(uid), validated(JourneyQuery, request.query_params)
        limit_of(request).require([run.job.namespace], "That run")
        found = journeys_in(run=run, **asked, veil=Veil.of(request))
        return answer(request, JourneysSerializer, found)
